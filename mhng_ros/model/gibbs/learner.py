"""The learning and perception steps of the papers' algorithms, for all their models."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Bools, Floats, Ints, State, count_pairs
from mhng_ros.model.gibbs.family import Family
from mhng_ros.model.gibbs.lexicon import Lexicon
from mhng_ros.model.gibbs.mixture import Mixture
from mhng_ros.model.gibbs.order import sample_orders
from mhng_ros.model.learner import NO_WORD, Learner
from mhng_ros.model.observations import Observations
from mhng_ros.model.sampling import draw_log_index, log_normalize


class GibbsLearner(Learner):
    """Algorithm 1 of Inter-CSL-PGM. With one slot it is Inter-MDM-H2H-G or Inter-MDM.

    category_count: the number of categories per slot (K).
    """

    def __init__(
        self,
        observations: Observations,
        slots: Sequence[tuple[str, ...]],
        word_count: int,
        *,
        category_count: int,
        category_prior: float,
        make_family: Callable[[Floats], Family],
        lexicon: Lexicon,
    ) -> None:
        super().__init__(observations, slots, word_count)
        self._category_count = category_count
        self._make_family, self._lexicon = make_family, lexicon
        self._category_prior = None if lexicon.words_emit_categories else category_prior
        self._mixtures = self._make_mixtures()
        self._orders: Ints = np.tile(self.order, (len(self.held), 1))
        self._set_log_theta(np.zeros((category_count * len(slots), max(word_count, 1))))

    def initialize(self, rng: Generator) -> None:
        for slot, mixture in enumerate(self._mixtures):
            self.categories[mixture.rows, slot] = mixture.initialize_categories(rng)
        self._orders = rng.permuted(self._orders, axis=1)
        self.held = rng.integers(self._log_theta.shape[1], size=self.held.shape)
        self._update_theta(rng)

    def propose_words(self, rng: Generator) -> Ints:
        sampled = draw_log_index(self._log_proposal[self._get_position_theta_rows()], rng)
        return np.where(self.taught & (self.held != NO_WORD), self.held, sampled)

    def compute_log_word_probabilities(self, words: Ints) -> Floats:
        return self._log_proposal[self._get_position_theta_rows(), words]

    def learn(self, accepted: Bools, rng: Generator) -> None:
        self._update_theta(rng)
        # The extra column, which NO_WORD indexes, is uninformative.
        log_theta = np.hstack([self._log_theta, np.zeros((len(self._log_theta), 1))])
        words = np.take_along_axis(self.held, self._orders.argsort(axis=1), axis=1)
        for slot, mixture in enumerate(self._mixtures):
            log_joint = mixture.sample_log_joint(self.categories[mixture.rows, slot], rng)
            start = slot * self._category_count
            slot_log_theta = log_theta[start : start + self._category_count]
            log_joint[mixture.attended_members] += slot_log_theta.T[words[:, slot]]
            self.categories[mixture.rows, slot] = draw_log_index(log_joint, rng)
        if len(self.slots) > 1:
            theta_rows = self._get_slot_theta_rows()
            log_likelihood = log_theta[theta_rows[:, None, :], self.held[:, :, None]]
            self._orders = sample_orders(log_likelihood, self._orders, rng)

    def teach(self, sentences: Sequence[Sequence[int]], rng: Generator) -> None:
        position_count = len(self.slots)
        for scene, sentence in enumerate(sentences):
            if len(sentence) > position_count:
                raise InputError(
                    f"A sentence has {len(sentence)} words, but the paper preset takes at most "
                    f"{position_count}, one per modality. Shorten it, or use the default preset."
                )
            if sentence:
                self.held[scene] = [*sentence, *[NO_WORD] * (position_count - len(sentence))]
                self.taught[scene] = True
        self._update_theta(rng)

    def get_scene_orders(self) -> Ints:
        return self._orders

    def compute_word_probabilities(self) -> list[Floats]:
        log_joint = self._log_theta
        if self._lexicon.words_emit_categories:
            # An unused word's theta is a sample from the prior, so it must get no probability.
            word_counts = np.bincount(self.held[self.held != NO_WORD], minlength=self.word_count)
            log_joint = log_joint + np.log(word_counts + 1e-9)
        return np.split(np.exp(log_normalize(log_joint)), len(self.slots))

    def compute_category_log_probabilities(self, features: dict[str, Floats]) -> list[Floats]:
        return [
            mixture.compute_log_posterior(self.categories[mixture.rows, slot], features)
            for slot, mixture in enumerate(self._mixtures)
        ]

    def resize_vocabulary(self, word_count: int) -> None:
        super().resize_vocabulary(word_count)
        padding = ((0, 0), (0, word_count - self._log_theta.shape[1]))
        self._set_log_theta(np.pad(self._log_theta, padding, mode="minimum"))

    def add_scenes(self, observations: Observations, rng: Generator) -> None:
        old_row_count = len(self.categories)
        log_posteriors = self.compute_category_log_probabilities(observations.features)
        super().add_scenes(observations, rng)
        self._mixtures = self._make_mixtures()
        for slot, mixture in enumerate(self._mixtures):
            new_rows = mixture.rows[mixture.rows >= old_row_count]
            new_categories = log_posteriors[slot].argmax(axis=1)
            self.categories[new_rows, slot] = new_categories[new_rows - old_row_count]
        orders = rng.permuted(np.tile(self.order, (len(observations.attended), 1)), axis=1)
        self._orders = np.vstack([self._orders, orders])

    def to_state(self) -> State:
        return super().to_state() | {"scene_orders": self._orders, "log_link": self._log_theta}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self._orders = state["scene_orders"]
        self._set_log_theta(state["log_link"])

    def _make_mixtures(self) -> list[Mixture]:
        return [
            Mixture(
                {modality: self.observations.features[modality] for modality in slot},
                self.observations.attended,
                self._category_count,
                self._make_family,
                self._category_prior,
            )
            for slot in self.slots
        ]

    def _update_theta(self, rng: Generator) -> None:
        has_word = self.held != NO_WORD
        shape = (len(self._log_theta), self._log_theta.shape[1])
        counts = count_pairs(self._get_position_theta_rows()[has_word], self.held[has_word], shape)
        self._set_log_theta(self._lexicon.estimate_log_theta(counts, rng))

    def _set_log_theta(self, log_theta: Floats) -> None:
        self._log_theta, self._log_proposal = (
            log_theta,
            self._lexicon.compute_log_proposal(log_theta),
        )

    def _get_slot_theta_rows(self) -> Ints:
        """Return the attended objects' rows of theta (l): (scene_count, slot_count)."""
        return self.categories[self.observations.attended] + self._category_count * np.arange(
            len(self.slots)
        )

    def _get_position_theta_rows(self) -> Ints:
        """Return the row of theta that each word refers to: (scene_count, position_count)."""
        return np.take_along_axis(self._get_slot_theta_rows(), self._orders, axis=1)
