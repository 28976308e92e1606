"""An agent's state within one game: it takes its turns in order, as their inputs arrive."""

from collections import deque

import numpy as np

from mhng_ros.game.agent import Agent
from mhng_ros.game.schedule import Turn
from mhng_ros.game.utterance import Utterance
from mhng_ros.model.arrays import Bools
from mhng_ros.protocol.messages import DecisionMessage, RoundMessage, Transport, UtteranceMessage


class AgentSession:
    """Calls `agent` in the same order as `play_rounds`, whatever the order of the messages."""

    def __init__(
        self,
        agent: Agent,
        game_id: str,
        next_round: int,
        scene_ids: list[str],
        transport: Transport,
    ) -> None:
        self.agent, self.game_id, self.scene_ids = agent, game_id, scene_ids
        self.round = next_round - 1
        self._transport = transport
        self._pending_turns: deque[tuple[int, Turn]] = deque()
        self._deferred_round: RoundMessage | None = None
        self._utterances: dict[tuple[int, int, Turn], Utterance] = {}
        self._is_awaiting_decision = False
        self._sent_messages: list[UtteranceMessage | DecisionMessage] = []

    @property
    def is_round_complete(self) -> bool:
        return not self._pending_turns

    def can_continue_at(self, next_round: int) -> bool:
        """Return whether this agent has sent every message of the rounds before `next_round`."""
        unsent_count = len(self._pending_turns) - self._is_awaiting_decision
        return next_round == self.round + 1 and unsent_count == 0

    def receive_round(self, message: RoundMessage) -> None:
        """Start the next round. A duplicate of the current one resends this agent's messages."""
        if message.round == self.round:
            for sent_message in self._sent_messages:
                self._transport.publish(sent_message)
        elif message.round == self.round + 1:
            # It may overtake the decision on this agent's last utterance.
            self._deferred_round = message
            self._take_turns()

    def receive_utterance(self, message: UtteranceMessage) -> None:
        """Store a partner's utterance, which may overtake the RoundMessage of its round."""
        key = message.round, message.turn_index, message.turn
        first_open_round = self.round + self.is_round_complete
        is_expected = first_open_round <= message.round <= self.round + 1
        if is_expected and message.turn.listener == self.agent.name and key not in self._utterances:
            self._utterances[key] = message.parse_utterance(self.scene_ids, len(self.agent.slots))
            self._take_turns()

    def receive_decision(self, message: DecisionMessage) -> None:
        """Pass the decision on the outstanding utterance to the agent, and ignore any other."""
        if not self._is_awaiting_decision or message.round != self.round:
            return
        if (message.turn_index, message.turn) == self._pending_turns[0]:
            accepted = message.parse_accepted(len(self.scene_ids), len(self.agent.slots))
            self.agent.receive_decision(accepted)
            self._is_awaiting_decision = False
            self._pending_turns.popleft()
            self._take_turns()

    def _take_turns(self) -> None:
        """Take every pending turn whose input has arrived."""
        while not self._is_awaiting_decision:
            if not self._pending_turns:
                if self._deferred_round is None:
                    return
                self._start_round(self._deferred_round)
                continue
            turn_index, turn = self._pending_turns[0]
            if turn.speaker == self.agent.name:
                self._speak(turn_index, turn)
            elif turn.speaker is None:
                self._decide(turn_index, turn, np.zeros(0, bool))
            elif utterance := self._utterances.get((self.round, turn_index, turn)):
                self._decide(turn_index, turn, self.agent.listen(utterance))
            else:
                return

    def _start_round(self, message: RoundMessage) -> None:
        self.round, self._deferred_round, self._sent_messages = message.round, None, []
        self._utterances = {
            key: utterance for key, utterance in self._utterances.items() if key[0] == self.round
        }
        self._pending_turns.extend(
            (index, turn) for index, turn in enumerate(message.turns) if self.agent.name in turn
        )

    def _speak(self, turn_index: int, turn: Turn) -> None:
        utterance = self.agent.speak()
        content = "\n".join(self.scene_ids), utterance.words, utterance.indices.ravel()
        self._send(UtteranceMessage(self.game_id, self.round, turn_index, turn, *content))
        self._is_awaiting_decision = True

    def _decide(self, turn_index: int, turn: Turn, accepted: Bools) -> None:
        self._send(DecisionMessage(self.game_id, self.round, turn_index, turn, accepted.flatten()))
        self.agent.learn()
        self._pending_turns.popleft()

    def _send(self, message: UtteranceMessage | DecisionMessage) -> None:
        self._sent_messages.append(message)
        self._transport.publish(message)
