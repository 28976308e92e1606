"""The protocol's messages, and the transport that carries them. See msg/ for the wire format."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

import numpy as np

from mhng_ros.errors import InvalidMessageError
from mhng_ros.game.schedule import Turn
from mhng_ros.game.utterance import Utterance
from mhng_ros.model.arrays import Bools, Ints


@dataclass(frozen=True)
class RoundMessage:
    """Starts a round. The coordinator sends it to every agent."""

    game_id: str
    round: int
    turns: Sequence[Turn]


@dataclass(frozen=True, eq=False)
class TurnMessage:
    """The fields that identify a turn."""

    game_id: str
    round: int
    turn_index: int
    turn: Turn


@dataclass(frozen=True, eq=False)
class UtteranceMessage(TurnMessage):
    """The speaker sends it to the listener and to the coordinator.

    scenes: the scene ids, joined by newlines.
    word_indices: (scene_count * sentence_length,), into `words`.
    """

    scenes: str
    words: Sequence[str]
    word_indices: Ints

    def parse_utterance(self, scene_ids: Sequence[str], sentence_length: int) -> Utterance:
        """Return an Utterance of shape (len(scene_ids), sentence_length), after validation."""
        if self.scenes != "\n".join(scene_ids):
            if unknown_ids := set(self.scenes.split("\n")).difference(scene_ids):
                raise InvalidMessageError(f"Utterance.scenes has unknown id {min(unknown_ids)!r}.")
            raise InvalidMessageError(
                f"Utterance.scenes must list all {len(scene_ids)} ids in order."
            )
        words, indices = self.words, self.word_indices
        if len(indices) != len(scene_ids) * sentence_length:
            raise InvalidMessageError(
                f"Utterance.sentences has {len(indices)} indices, expected {sentence_length} for "
                f"each of {len(scene_ids)} scenes."
            )
        if any(word.split() != [word] for word in words):
            raise InvalidMessageError("Utterance.words has a word that is empty or has whitespace.")
        if len(set(words)) < len(words) or indices.max() >= len(words):
            raise InvalidMessageError("Utterance.words must list each word of `sentences` once.")
        return Utterance.from_indices(words, indices.reshape(-1, sentence_length))


@dataclass(frozen=True, eq=False)
class DecisionMessage(TurnMessage):
    """The listener sends it to the coordinator, which forwards it to the speaker.

    accepted: (scene_count * sentence_length,), or empty in a turn with no speaker.
    """

    accepted: Bools

    def parse_accepted(self, scene_count: int, sentence_length: int) -> Bools:
        """Return `accepted` as (scene_count, sentence_length), after validation."""
        expected_count = scene_count * sentence_length if self.turn.speaker else 0
        if len(self.accepted) != expected_count:
            raise InvalidMessageError(
                f"Decision.accepted has {len(self.accepted)} entries, expected {expected_count}."
            )
        return np.reshape(self.accepted, (-1, sentence_length))


class RequestKind(IntEnum):
    """The constants of AgentRequest.msg."""

    START = 0
    LEARN = 1
    SAVE = 2
    END = 3


@dataclass(frozen=True)
class AgentRequest:
    """The coordinator sends it to `agent` between rounds. `number` counts a game's requests."""

    agent: str
    game_id: str
    number: int
    kind: RequestKind
    next_round: int = 0
    settings_json: str = ""
    checkpoint: bytes = b""
    columns: Sequence[str] = ()
    scene_ids: Sequence[str] = ()
    sentences: Sequence[str] = ()


@dataclass(frozen=True)
class AgentReply:
    """`agent` sends it to the coordinator.

    is_session_lost: the agent has no session for `game_id`, as after a restart.
    waiting_for: the input that the request still needs. error: why the request failed.
    """

    agent: str
    game_id: str
    number: int = 0
    is_session_lost: bool = False
    waiting_for: str = ""
    error: str = ""
    sentence_length: int = 0
    checkpoint: bytes = b""


Message = RoundMessage | UtteranceMessage | DecisionMessage | AgentRequest | AgentReply


class Transport(Protocol):
    """The outgoing channel of one agent or of the coordinator."""

    def publish(self, message: Message) -> None:
        """Send `message` to the recipients that its class documents, without blocking.

        It may be lost, duplicated, delayed or reordered.
        """
