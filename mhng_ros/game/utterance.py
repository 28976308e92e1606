"""The words that a speaker sends to a listener."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mhng_ros.model.arrays import Ints
from mhng_ros.model.learner import NO_WORD


@dataclass(frozen=True, eq=False)
class Utterance:
    """A sentence for each scene, with each distinct word stored once.

    words: the distinct words, sorted.
    indices: (scene_count, position_count), into `words`. Only a description has NO_WORD.
    """

    words: tuple[str, ...]
    indices: Ints

    @classmethod
    def from_indices(cls, vocabulary: Sequence[str], indices: Ints) -> "Utterance":
        """Convert (scene_count, position_count) `indices` into a speaker's `vocabulary`."""
        counts = np.bincount(indices.ravel() - NO_WORD)[1:]
        used = sorted(np.flatnonzero(counts).tolist(), key=vocabulary.__getitem__)
        renumbered = np.full(len(counts) + 1, NO_WORD)
        renumbered[used] = np.arange(len(used))
        return cls(tuple(vocabulary[index] for index in used), renumbered[indices])

    def sentences(self) -> list[list[str]]:
        """Return each scene's words, with "" for a missing one."""
        return np.array([*self.words, ""], dtype=object)[self.indices].tolist()

    def map_indices(self, index: dict[str, int]) -> Ints:
        """Return the words as `index` numbers them, and NO_WORD for those that it lacks."""
        return np.array([*(index.get(word, NO_WORD) for word in self.words), NO_WORD])[self.indices]
