"""The order of the turns and the end of the game, from the utterances and decisions alone."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mhng_ros.game.topology import build_adjacency_list, sample_spanning_pairs
from mhng_ros.game.utterance import Utterance
from mhng_ros.model.arrays import Bools, count_pairs
from mhng_ros.settings import Settings

# Rounds without a change of lexicon, if the utterances are constant, and if not. The second
# exceeds the longest time for which the default learner works without merging two words.
CONVERGENCE_WINDOW, SAMPLING_CONVERGENCE_WINDOW = 10, 40
# A word that an agent has not said for this many rounds has left its lexicon.
WORD_TIMEOUT_ROUNDS = 10
# Partners' lexicons may differ in less than this fraction of their uses after so many rounds.
TOLERATED_DIFFERENCE, TOLERANCE_DELAY_ROUNDS = 0.1, 100
FIRST_BATCH_SIZE, BATCH_GROWTH = 10, 0.05


def get_next_batch_size(scene_count: int) -> int:
    """Return the number of scenes that agents with `scene_count` have after their next batch.

    Batches grow with the total, so that the amortized cost of a scene is bounded.
    """
    return max(FIRST_BATCH_SIZE, scene_count + max(1, int(scene_count * BATCH_GROWTH)))


class Turn(NamedTuple):
    """The speaker proposes, and the listener decides and learns. With no speaker, it learns."""

    speaker: str | None
    listener: str


class RoundRecord(NamedTuple):
    """The statistics of one round. The fractions are NaN if nobody speaks.

    acceptance: the fraction of the proposed words that were accepted.
    agreement: the fraction of the words that a reply repeated, by scene and position.
    words: the number of distinct words.
    """

    round: int
    acceptance: float
    agreement: float
    words: int


class Schedule:
    """Call `record_turn` for each of `get_turns()`, and then `end_round`, until `finished`.

    The lexicon has settled when partners use the same words in the same positions, and no word
    has appeared or disappeared for the convergence window.
    """

    def __init__(self, names: Sequence[str], settings: Settings, first_round: int = 1) -> None:
        self._names, self._settings, self._first_round = list(names), settings, first_round
        self._neighbors = build_adjacency_list(names, settings.topology)
        self.round = first_round
        self.history: list[RoundRecord] = []
        # Agent -> (position, word) -> the last round in which it said that.
        self._last_said: dict[str, dict[tuple[int, str], int]] = {name: {} for name in names}
        self._last_change = self._last_difference = self._last_variation = first_round - 1
        self._checksums: list[int] = []  # Of the last round's distinct utterances.
        self._recorded_turns: list[tuple[Turn, Utterance, float]] = []

    def get_turns(self) -> list[Turn]:
        """Return this round's turns. In each pair one agent opens and one replies (Algorithm 1)."""
        names = self._names
        if self._settings.model == "csl":
            return [Turn(None, name) for name in names]
        rng = np.random.default_rng([self._settings.seed, self.round])
        return [
            Turn(names[speaker], names[listener])
            for pair in sample_spanning_pairs(len(names), self._neighbors, rng)
            for speaker, listener in (pair, pair[::-1])
        ]

    def record_turn(self, turn: Turn, utterance: Utterance, accepted: Bools) -> None:
        """Record a turn that had a speaker."""
        acceptance = int(np.count_nonzero(accepted)) / accepted.size
        self._recorded_turns.append((turn, utterance, acceptance))
        last_said = self._last_said[str(turn.speaker)]
        position_count = utterance.indices.shape[1]
        shape = (position_count, len(utterance.words))
        uses = count_pairs(np.arange(position_count), utterance.indices, shape)
        for position, word in zip(*(axis.tolist() for axis in uses.nonzero()), strict=True):
            if (position, utterance.words[word]) not in last_said:
                self._last_change = self.round
            last_said[position, utterance.words[word]] = self.round

    def end_round(self) -> RoundRecord:
        """Close the round, and append its record to `history`."""
        turns, self._recorded_turns = self._recorded_turns, []
        lexicons = {name: self._get_lexicon(name) for name in self._names}
        timed_out_round = self.round - WORD_TIMEOUT_ROUNDS
        if any(timed_out_round in rounds.values() for rounds in self._last_said.values()):
            self._last_change = max(self._last_change, timed_out_round + 1)
        agreements = []
        for (turn, opening, _), (_, reply, _) in zip(turns[::2], turns[1::2], strict=True):
            index = {word: position for position, word in enumerate(opening.words)}
            agreements.append(float(np.mean(reply.map_indices(index) == opening.indices)))
            is_tolerated = (
                self.round - self._last_change > TOLERANCE_DELAY_ROUNDS
                and agreements[-1] > 1 - TOLERATED_DIFFERENCE
            )
            if not is_tolerated and lexicons[str(turn.speaker)] != lexicons[turn.listener]:
                self._last_difference = self.round
        checksums = sorted({zlib.crc32(u.indices.astype(np.int32).tobytes()) for _, u, _ in turns})
        if min(agreements, default=1) < 1 or checksums != (self._checksums or checksums):
            self._last_variation = self.round
        self._checksums = checksums
        record = RoundRecord(
            self.round,
            sum(acceptance for _, _, acceptance in turns) / len(turns) if turns else np.nan,
            sum(agreements) / len(agreements) if turns else np.nan,
            len({word for _, utterance, _ in turns for word in utterance.words}),
        )
        self.history.append(record)
        self.round += 1
        return record

    @property
    def settled(self) -> bool | None:
        """Whether the lexicon has settled. None if the number of rounds is fixed."""
        if self._settings.rounds:
            return None
        is_sampling = self.round - self._last_variation <= CONVERGENCE_WINDOW
        window = SAMPLING_CONVERGENCE_WINDOW if is_sampling else CONVERGENCE_WINDOW
        return self.round - self._last_change > window and self.round - self._last_difference > 1

    @property
    def finished(self) -> bool:
        max_rounds = self._settings.rounds or self._settings.max_rounds
        return bool(self.settled) or self.round - self._first_round >= max_rounds

    def to_state(self) -> dict[str, Any]:
        """Return the state between two rounds, without the history, as JSON."""
        return {
            "first_round": self._first_round,
            "round": self.round,
            "last_new_word": self._last_change,
            "last_difference": self._last_difference,
            "last_variation": self._last_variation,
            "checksums": self._checksums,
            "last_said": [
                [[*use, round_number] for use, round_number in uses.items()]
                for uses in self._last_said.values()
            ],
        }

    @classmethod
    def from_state(
        cls, names: Sequence[str], settings: Settings, state: dict[str, Any]
    ) -> "Schedule":
        """Return a schedule that continues exactly as the one that gave `state`."""
        schedule = cls(names, settings, state["first_round"])
        schedule.round, schedule._last_change = state["round"], state["last_new_word"]
        schedule._last_difference = state["last_difference"]
        # Format version 1 lacks these two keys.
        schedule._checksums = state.get("checksums", [])
        schedule._last_variation = state.get("last_variation", state["last_difference"])
        for name, uses in zip(names, state["last_said"], strict=True):
            schedule._last_said[name] = {(position, word): last for position, word, last in uses}
        return schedule

    def _get_lexicon(self, name: str) -> set[tuple[int, str]]:
        uses = self._last_said[name].items()
        return {use for use, last in uses if last > self.round - WORD_TIMEOUT_ROUNDS}
