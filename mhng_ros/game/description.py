"""An agent's categories and words for some scenes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mhng_ros.game.utterance import Utterance
from mhng_ros.game.vocabulary import Vocabulary
from mhng_ros.model.arrays import Floats, Ints, find_observed_rows
from mhng_ros.model.learner import NO_CATEGORY, NO_WORD, Learner


@dataclass(frozen=True)
class Description:
    """Each attended object's categories, and the most probable word of each.

    categories: (scene_count, slot_count), -1 where a new scene is unobserved in that slot.
    words: (scene_count, slot_count) strings, "" where there is no category.
    order: (scene_count, position_count), the slot of each position of the sentence (F).
    utterance: the same words, in that order.
    """

    categories: Ints
    words: NDArray[Any]
    order: Ints
    utterance: Utterance

    @classmethod
    def from_categories(
        cls, categories: Ints, order: Ints, learner: Learner, vocabulary: Vocabulary
    ) -> "Description":
        """Name (scene_count, slot_count) `categories` with the words of `learner`."""
        thetas = learner.compute_word_probabilities()
        names = [np.append(theta.argmax(axis=1), NO_WORD) for theta in thetas]
        indices = np.transpose([words[categories[:, slot]] for slot, words in enumerate(names)])
        ordered = np.take_along_axis(indices, order, axis=1)
        words = np.array([*vocabulary.words, ""], dtype=object)[indices]
        return cls(categories, words, order, Utterance.from_indices(vocabulary.words, ordered))


def classify_objects(learner: Learner, features: dict[str, Floats]) -> Ints:
    """Return the most probable of the attended objects' categories (equations 12 to 15).

    Returns (object_count, slot_count), with NO_CATEGORY where a slot is unobserved.
    """
    attended_categories, columns = learner.categories[learner.observations.attended], []
    for slot, log_probabilities in enumerate(learner.compute_category_log_probabilities(features)):
        candidates = np.unique(attended_categories[:, slot])
        masks = [find_observed_rows(features[modality]) for modality in learner.slots[slot]]
        best = candidates[log_probabilities[:, candidates].argmax(axis=1)]
        columns.append(np.where(np.any(masks, axis=0), best, NO_CATEGORY))
    return np.column_stack(columns)
