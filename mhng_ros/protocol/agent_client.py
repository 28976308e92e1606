"""The coordinator's side of the protocol: one outstanding request or round, with retries."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mhng_ros.errors import InputError, InvalidMessageError
from mhng_ros.game.schedule import Turn
from mhng_ros.game.utterance import Utterance
from mhng_ros.model.arrays import Bools
from mhng_ros.names import get_agent_namespace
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
from mhng_ros.timing import Clock, RetryTimer

Replies = dict[str, AgentReply]


class TurnResult(NamedTuple):
    """A turn that had a speaker. accepted: (scene_count, sentence_length)."""

    turn: Turn
    utterance: Utterance
    accepted: Bools


@dataclass
class _PendingRequest:
    """unanswered: the requests without a final reply. replies: the latest one of each agent."""

    unanswered: dict[str, AgentRequest]
    on_complete: Callable[[Replies], object]
    replies: Replies = field(default_factory=dict)


@dataclass
class _PendingRound:
    """utterances, decisions: by turn index. remaining_count: how many of them are missing."""

    message: RoundMessage
    on_complete: Callable[[list[TurnResult]], None]
    remaining_count: int
    utterances: dict[int, Utterance] = field(default_factory=dict)
    decisions: dict[int, Bools] = field(default_factory=dict)


class AgentClient:
    """Talks to the agents under one `game_id`, so that no message of an earlier client counts.

    namespace: the game's ROS namespace, to name the agents' nodes in messages.
    restarted_agent: the name of an agent that has lost its session, which ends this game id.
    operation_count: the number of requests and rounds that have been started.
    """

    def __init__(
        self,
        names: Sequence[str],
        scene_ids: list[str],
        next_round: int,
        transport: Transport,
        namespace: str,
        clock: Clock,
    ) -> None:
        self.game_id, self.scene_ids = uuid.uuid4().hex[:12], scene_ids
        self.restarted_agent: str | None = None
        self.operation_count = 0
        self._names, self._transport, self._namespace = names, transport, namespace.rstrip("/")
        self._retry_timer = RetryTimer(clock=clock)
        self._pending: _PendingRequest | _PendingRound | None = None
        self._request_number, self._next_round = -1, next_round
        self._sentence_length = 0
        self._forwarded_decisions: list[DecisionMessage] = []

    @property
    def is_waiting(self) -> bool:
        return self._pending is not None

    def broadcast_request(
        self,
        kind: RequestKind,
        on_complete: Callable[[Replies], object] = lambda _: None,
        fields_by_agent: Mapping[str, Mapping[str, Any]] | None = None,
        **fields: Any,
    ) -> None:
        """Send each agent a request with `fields` and its entry of `fields_by_agent`."""
        self._request_number += 1
        fields.update(game_id=self.game_id, number=self._request_number, kind=kind)
        fields.update(next_round=self._next_round)
        requests = {
            name: AgentRequest(name, **fields, **(fields_by_agent or {}).get(name, {}))
            for name in self._names
        }
        self._start_operation(_PendingRequest(requests, on_complete))

    def start_round(
        self, turns: list[Turn], on_complete: Callable[[list[TurnResult]], None]
    ) -> None:
        """Announce the next round. `on_complete` gets the result of each turn with a speaker."""
        round_number = self._next_round
        self._next_round += 1
        # Every agent has a turn in every round, so none can be two rounds behind.
        self._forwarded_decisions = [
            decision for decision in self._forwarded_decisions if decision.round == round_number - 1
        ]
        message_count = len(turns) + sum(turn.speaker is not None for turn in turns)
        message = RoundMessage(self.game_id, round_number, turns)
        self._start_operation(_PendingRound(message, on_complete, message_count))

    def receive(self, message: Message) -> None:
        """Handle one message. Raises InputError if it reports that a request has failed."""
        if message.game_id != self.game_id:
            return
        match message, self._pending:
            case AgentReply(is_session_lost=True) as reply, _:
                self.restarted_agent = reply.agent
            case AgentReply() as reply, _PendingRequest() as request:
                self._receive_reply(reply, request)
            case UtteranceMessage() | DecisionMessage() as result, _PendingRound() as pending_round:
                self._receive_turn_message(result, pending_round)

    def retry_if_due(self) -> None:
        """Resend the outstanding operation, and any decision that a speaker may be waiting for."""
        if self._pending and self._retry_timer.poll():
            for decision in self._forwarded_decisions:
                self._transport.publish(decision)
            self._send_pending()

    def describe_missing(self) -> str | None:
        """Describe the first message that the outstanding operation lacks, or return None."""
        pending = self._pending
        if isinstance(pending, _PendingRequest):
            name = next(iter(pending.unanswered))
            reply = pending.replies.get(name)
            cause = f", which lacks {reply.waiting_for}" if reply else ""
            return f"a reply from {self._get_node_name(name)}{cause}"
        if isinstance(pending, _PendingRound):
            for index, (speaker, listener) in enumerate(pending.message.turns):
                if speaker and index not in pending.utterances:
                    return f"an utterance from {self._get_node_name(speaker)}"
                if index not in pending.decisions:
                    return f"a decision from {self._get_node_name(listener)}"
        return None

    def _start_operation(self, pending: _PendingRequest | _PendingRound) -> None:
        self._pending = pending
        self.operation_count += 1
        self._retry_timer.reset()
        self._send_pending()

    def _send_pending(self) -> None:
        if isinstance(self._pending, _PendingRound):
            self._transport.publish(self._pending.message)
        elif self._pending:
            for request in self._pending.unanswered.values():
                self._transport.publish(request)

    def _receive_reply(self, reply: AgentReply, pending: _PendingRequest) -> None:
        if reply.number != self._request_number or reply.agent not in pending.unanswered:
            return
        if reply.error:
            raise InputError(f"{self._get_node_name(reply.agent)}: {reply.error}")
        pending.replies[reply.agent] = reply
        if reply.waiting_for:
            return
        if pending.unanswered.pop(reply.agent).kind == RequestKind.START:
            self._sentence_length = reply.sentence_length
        if not pending.unanswered:
            self._pending = None
            pending.on_complete(pending.replies)

    def _receive_turn_message(
        self, message: UtteranceMessage | DecisionMessage, pending: _PendingRound
    ) -> None:
        turns, index, length = pending.message.turns, message.turn_index, self._sentence_length
        if message.round != pending.message.round:
            return
        if index >= len(turns) or turns[index] != message.turn:
            raise InvalidMessageError(
                f"Turn {index} of round {message.round} does not have the speaker "
                f"{message.turn.speaker!r} and the listener {message.turn.listener!r}."
            )
        if isinstance(message, DecisionMessage):
            if index in pending.decisions:
                return
            pending.decisions[index] = message.parse_accepted(len(self.scene_ids), length)
            if message.turn.speaker:
                self._forwarded_decisions.append(message)
                self._transport.publish(message)
        elif message.turn.speaker and index not in pending.utterances:
            pending.utterances[index] = message.parse_utterance(self.scene_ids, length)
        else:
            return
        pending.remaining_count -= 1
        if not pending.remaining_count:
            self._pending = None
            pending.on_complete(
                [
                    TurnResult(turns[i], pending.utterances[i], pending.decisions[i])
                    for i in sorted(pending.utterances)
                ]
            )

    def _get_node_name(self, name: str) -> str:
        return f"{self._namespace}/{get_agent_namespace(name)}/agent"
