"""The agent's side of the protocol. It executes each request of the coordinator exactly once."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from mhng_ros.errors import InputError, InvalidMessageError
from mhng_ros.game.agent import Agent
from mhng_ros.game.checkpoint import agent_from_bytes, agent_to_bytes
from mhng_ros.protocol.agent_session import AgentSession
from mhng_ros.protocol.messages import (
    AgentReply,
    AgentRequest,
    DecisionMessage,
    Message,
    RequestKind,
    RoundMessage,
    Transport,
    UtteranceMessage,
)
from mhng_ros.protocol.observation_sources import ObservationSource
from mhng_ros.settings import Settings

MAX_REMEMBERED_GAMES = 1000


class AgentServer:
    """Stores nothing on disk: after a restart, the coordinator sends the last checkpoint.

    has_game_ended: whether the coordinator has sent END.
    """

    def __init__(self, name: str, source: ObservationSource, transport: Transport) -> None:
        self.name, self._source, self._transport = name, source, transport
        self.session: AgentSession | None = None
        self.has_game_ended = False
        self._columns: Sequence[str] = ()
        self._last_reply: AgentReply | None = None
        self._deferred_request: AgentRequest | None = None
        self._started_game_ids: deque[str] = deque(maxlen=MAX_REMEMBERED_GAMES)

    def receive(self, message: Message) -> None:
        """Handle one message. Raises InvalidMessageError, with no change of state, if malformed."""
        session = self.session if self.session and self.session.game_id == message.game_id else None
        match message:
            case AgentRequest():
                self._receive_request(message, session)
            case RoundMessage() if session and (
                message.round <= session.round or session.can_continue_at(message.round)
            ):
                session.receive_round(message)
            case RoundMessage():
                self._transport.publish(
                    AgentReply(self.name, message.game_id, is_session_lost=True)
                )
            case UtteranceMessage() if session:
                session.receive_utterance(message)
            case DecisionMessage() if session:
                session.receive_decision(message)
                request, self._deferred_request = self._deferred_request, None
                if request:
                    self.receive(request)

    def _receive_request(self, request: AgentRequest, session: AgentSession | None) -> None:
        if len(request.sentences) != len(request.scene_ids):
            raise InvalidMessageError(
                f"AgentRequest.sentences has {len(request.sentences)} entries, expected "
                f"{len(request.scene_ids)} (one for each of AgentRequest.scenes)."
            )
        if not (session and self._last_reply):
            self._transport.publish(self._build_reply(request, None))
        elif request.number <= self._last_reply.number:
            self._transport.publish(self._last_reply)
        elif request.number > self._last_reply.number + 1 or not session.can_continue_at(
            request.next_round
        ):
            # After a restart, a delayed duplicate of START creates a session that is behind.
            self._transport.publish(AgentReply(self.name, request.game_id, is_session_lost=True))
        elif session.is_round_complete:
            self._transport.publish(self._build_reply(request, session))
        else:
            # It has overtaken the decision on this agent's last utterance.
            self._deferred_request = request

    def _build_reply(self, request: AgentRequest, session: AgentSession | None) -> AgentReply:
        reply = AgentReply(self.name, request.game_id, request.number)
        if request.kind == RequestKind.END and self.session is None:
            self.has_game_ended = True  # It has restarted since the run was written.
            return reply
        is_new = request.kind == RequestKind.START and request.game_id not in self._started_game_ids
        if not (session or is_new):
            return replace(reply, is_session_lost=True)
        known_ids = set(session.scene_ids if session else ())
        new_ids = [scene_id for scene_id in request.scene_ids if scene_id not in known_ids]
        # The coordinator's copy of an observation may arrive before the agent's.
        if not request.checkpoint and (missing := self._source.describe_missing(new_ids)):
            return replace(reply, waiting_for=missing)
        try:
            if session is None:
                session = self._start_session(request)
                reply = replace(reply, sentence_length=len(session.agent.slots))
            elif request.kind == RequestKind.LEARN:
                self._learn(session, request, new_ids)
            elif request.kind == RequestKind.SAVE:
                reply = replace(reply, checkpoint=agent_to_bytes(session.agent))
            elif request.kind == RequestKind.END:
                self.has_game_ended = True
        except InputError as error:
            return replace(reply, error=str(error))
        self._last_reply = reply
        return reply

    def _start_session(self, request: AgentRequest) -> AgentSession:
        if request.checkpoint:
            agent = agent_from_bytes(request.checkpoint)
        else:
            try:
                settings = Settings.model_validate_json(request.settings_json)
            except ValueError as error:
                raise InvalidMessageError(
                    "AgentRequest.settings is not valid for this version of mhng_ros."
                ) from error
            observations = self._source.get_observations(request.scene_ids, request.columns)
            sentences = [sentence.split() for sentence in request.sentences]
            agent = Agent(self.name, observations, settings, sentences)
        self._columns, self._deferred_request = request.columns, None
        self._started_game_ids.append(request.game_id)
        self.session = AgentSession(
            agent, request.game_id, request.next_round, list(request.scene_ids), self._transport
        )
        return self.session

    def _learn(self, session: AgentSession, request: AgentRequest, new_ids: list[str]) -> None:
        if new_ids:
            session.agent.add_scenes(self._source.get_observations(new_ids, self._columns))
            session.scene_ids += new_ids
        sentence_by_scene = dict(zip(request.scene_ids, request.sentences, strict=True))
        session.agent.teach([sentence_by_scene.get(key, "").split() for key in session.scene_ids])
