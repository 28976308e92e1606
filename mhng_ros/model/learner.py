"""The interface between an agent and its learner, and the state that every learner has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import Bools, Floats, Ints, State
from mhng_ros.model.observations import Observations

NO_WORD = -1
NO_CATEGORY = -1


def append_empty_rows(indices: Ints, row_count: int) -> Ints:
    """Return word or category `indices` followed by `row_count` rows of -1."""
    return np.pad(indices, ((0, row_count), (0, 0)), constant_values=NO_WORD)


class Learner(ABC):
    """One agent's categories, lexicon and word order. Words are indices into its vocabulary.

    A slot is what one word refers to: one modality, or all of them in a single-sign model.
    A position is an index into the sentence. There are as many positions as slots.

    held: (scene_count, position_count), the current words of the Markov chain (w_dn).
    taught: (scene_count, position_count), where the held word is a tutor's and is never replaced.
    categories: (row_count, slot_count), each object's category (z).
    order: (position_count,), the slot at each position when the agent describes a new scene.
    parents: modality -> the modality on which its features depend within a category.
    """

    def __init__(
        self, observations: Observations, slots: Sequence[tuple[str, ...]], word_count: int
    ) -> None:
        self.observations = observations
        self.slots = tuple(slots)
        self.word_count = word_count
        self.held: Ints = np.full((len(observations.attended), len(slots)), NO_WORD)
        self.taught: Bools = np.zeros(self.held.shape, dtype=bool)
        self.categories: Ints = np.full((len(observations.scene_of_row), len(slots)), NO_CATEGORY)
        self.order: Ints = np.arange(len(slots))
        self.parents: dict[str, str] = {}

    @abstractmethod
    def initialize(self, rng: Generator) -> None:
        """Form the first categories and words, before any utterance is received."""

    @abstractmethod
    def propose_words(self, rng: Generator) -> Ints:
        """Draw each scene's words from the agent's beliefs: (scene_count, position_count)."""

    @abstractmethod
    def compute_log_word_probabilities(self, words: Ints) -> Floats:
        """Return the log probability that `propose_words` gives each of `words`."""

    def compute_log_support(self, words: Ints) -> Floats:
        """Return the listener's log weight of each of `words` in the acceptance ratio."""
        return self.compute_log_word_probabilities(words)

    def propose_jointly(self, listener: "Learner", listener_words: Ints, rng: Generator) -> Ints:
        """Draw from the product of both agents' beliefs, by the Gumbel-max trick.

        listener_words: (word_count,), the listener's index of each word.
        """
        shape = self.held.shape
        best_scores, words = np.full(shape, -np.inf), np.zeros(shape, dtype=np.intp)
        for word in np.flatnonzero(np.vstack(self.compute_word_probabilities()).any(axis=0)):
            scores = (
                self.compute_log_word_probabilities(np.full(shape, word))
                + listener.compute_log_support(np.full(shape, listener_words[word]))
                + rng.gumbel(size=shape)
            )
            words[scores > best_scores] = word
            best_scores = np.maximum(best_scores, scores)
        self.held = np.where(self.taught, self.held, words)
        return words

    def receive_proposal(self, words: Ints) -> None:  # noqa: B027
        """Read a partner's `words` before they are accepted or rejected. Optional."""

    def receive_decision(self, accepted: Bools, rng: Generator) -> None:  # noqa: B027
        """Update from the listener's decision on the last proposal. Optional."""

    @abstractmethod
    def learn(self, accepted: Bools, rng: Generator) -> None:
        """Update every belief from the held words. `accepted` marks those just adopted."""

    @abstractmethod
    def teach(self, sentences: Sequence[Sequence[int]], rng: Generator) -> None:
        """Learn a tutor's words for each scene, in any order. A sentence may be empty."""

    @abstractmethod
    def get_scene_orders(self) -> Ints:
        """Return the slot of each position in each scene (F): (scene_count, position_count)."""

    @abstractmethod
    def compute_word_probabilities(self) -> list[Floats]:
        """Return P(word | category) for each slot (theta): (category_count, word_count)."""

    @abstractmethod
    def compute_category_log_probabilities(self, features: dict[str, Floats]) -> list[Floats]:
        """Return log P(category | features) for each slot: (object_count, category_count)."""

    def resize_vocabulary(self, word_count: int) -> None:
        """Extend the arrays for words that were appended to the vocabulary."""
        self.word_count = word_count

    def add_scenes(self, observations: Observations, rng: Generator) -> None:
        """Append new scenes, for which no word is held yet."""
        self.observations = self.observations.concatenate(observations)
        self.held = append_empty_rows(self.held, len(observations.attended))
        self.taught = np.pad(self.taught, ((0, len(observations.attended)), (0, 0)))
        self.categories = append_empty_rows(self.categories, len(observations.scene_of_row))

    def to_state(self) -> State:
        """Return the arrays from which `load_state` continues exactly as this learner would."""
        return {
            "held": self.held,
            "taught": self.taught,
            "categories": self.categories,
            "order": self.order,
        }

    def load_state(self, state: State) -> None:
        """Restore a saved state, instead of `initialize`."""
        self.held, self.taught = state["held"].copy(), state["taught"].copy()
        self.categories, self.order = state["categories"].copy(), state["order"].copy()
