"""From words to features and objects: interpersonal cross-modal inference (equations 17 to 24)."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from mhng_ros.model.arrays import Floats, Ints, compute_group_means, find_observed_rows
from mhng_ros.model.learner import NO_WORD, Learner

# An object matches a command with at least this probability, and this fraction of the highest.
MIN_MATCH_PROBABILITY = 0.02
MIN_MATCH_RATIO = 1 / 3


class Choice(NamedTuple):
    """The object to which a command refers: a row of the observations, or None and the reason."""

    row: int | None
    outcome: Literal["chosen", "ambiguous", "absent", "unknown"]


class Meanings:
    """The current meaning of each word for one learner."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._thetas = learner.compute_word_probabilities()
        attended_categories = learner.categories[learner.observations.attended]
        # P(category | word) for each slot: (word_count + 1, category_count). The last row, which
        # NO_WORD indexes, is the prior, and so is the row of a word that the slot never uses.
        self._category_probabilities: list[Floats] = []
        self._is_occupied, uses = [], []
        for slot, theta in enumerate(self._thetas):
            self._is_occupied.append(np.isin(np.arange(len(theta)), learner.categories[:, slot]))
            # A category that only unattended objects have is still a possible meaning.
            counts = np.bincount(attended_categories[:, slot], minlength=len(theta))
            weights = counts + 1e-6 * self._is_occupied[-1]
            joint = np.vstack([theta.T * weights, weights])
            uses.append(joint[:-1].sum(axis=1))
            joint[~joint.any(axis=1)] = weights
            self._category_probabilities.append(joint / joint.sum(axis=1, keepdims=True))
        self._uses = np.transpose(uses)

    def assign_slots(self, words: Sequence[int]) -> Ints | None:
        """Return unordered `words` by slot: (slot_count,). None if no assignment is possible."""
        from scipy.optimize import linear_sum_assignment

        if NO_WORD in words or not 0 < len(words) <= len(self._thetas):
            return None
        uses = self._uses[list(words)]
        indices, slots = linear_sum_assignment(np.log(uses + 1e-300), maximize=True)
        if not uses[indices, slots].all():
            return None
        slot_words = np.full(len(self._thetas), NO_WORD)
        slot_words[slots] = np.array(words)[indices]
        return slot_words

    def predict_features(self, words: Ints) -> dict[str, Floats]:
        """Return the mean features of (sentence_count, slot_count) words, NaN if never observed."""
        learner = self._learner
        slots = {
            modality: i for i, modalities in enumerate(learner.slots) for modality in modalities
        }
        predictions = {}
        for modality in sorted(slots, key=learner.parents.__contains__):
            slot, parent = slots[modality], learner.parents.get(modality)
            values = learner.observations.features[modality]
            if parent:
                values = np.hstack([values, learner.observations.features[parent]])
            is_observed = ~np.isnan(values).any(axis=1)
            values, categories = values[is_observed], learner.categories[is_observed, slot]
            means, counts = compute_group_means(values, categories, len(self._thetas[slot]))
            weights = self._category_probabilities[slot] * (counts > 0) + 1e-12 * counts
            with np.errstate(invalid="ignore"):
                word_means = weights @ means / weights.sum(axis=1, keepdims=True)
            predictions[modality] = word_means[words[:, slot]]
            if parent:
                width = values.shape[1] - predictions[parent].shape[1]
                residuals = values - means[categories]
                slopes = np.linalg.lstsq(residuals[:, width:], residuals[:, :width], rcond=None)[0]
                mean, parent_mean = np.hsplit(predictions[modality], [width])
                predictions[modality] = mean + (predictions[parent] - parent_mean) @ slopes
        return {modality: predictions[modality] for modality in slots}

    def select_object(
        self, words: Ints, features: dict[str, Floats], posteriors: list[Floats]
    ) -> Choice:
        """Return the one object of a scene that (slot_count,) `words` describe.

        posteriors: P(category | features) for each slot: (object_count, category_count).
        """
        matches = np.ones(len(posteriors[0]))
        for slot, modalities in enumerate(self._learner.slots):
            # A modality that only some objects have, such as an action, reveals the attended one.
            is_comparable = any(find_observed_rows(features[name]).all() for name in modalities)
            if words[slot] != NO_WORD and is_comparable:
                likelihoods = self._thetas[slot][:, words[slot]] * self._is_occupied[slot]
                matches *= posteriors[slot] @ likelihoods / likelihoods.max()
        if matches.max() < MIN_MATCH_PROBABILITY:
            return Choice(None, "absent")
        if np.count_nonzero(matches >= MIN_MATCH_RATIO * matches.max()) > 1:
            return Choice(None, "ambiguous")
        return Choice(int(matches.argmax()), "chosen")
