"""The Dirichlet-distributed link between categories and words (theta), and mutual exclusivity."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import Floats, Ints
from mhng_ros.model.sampling import draw_log_dirichlet, log_normalize


@dataclass(frozen=True)
class Lexicon:
    """Estimates theta. Its arrays are (slot_count * category_count, word_count).

    words_emit_categories: theta is P(category | word), as in Inter-MDM, not P(word | category).
    samples_theta: sample theta from its posterior, instead of taking the posterior mean.
    """

    word_prior: float
    words_emit_categories: bool
    samples_theta: bool
    mutually_exclusive: bool

    def estimate_log_theta(self, counts: Ints, rng: Generator) -> Floats:
        """Return log theta, given the co-occurrence `counts` of categories and words."""
        axis = 0 if self.words_emit_categories else 1
        if self.samples_theta:
            return draw_log_dirichlet(counts + self.word_prior, rng, axis)
        return log_normalize(np.log(counts + self.word_prior), axis)

    def compute_log_proposal(self, log_theta: Floats) -> Floats:
        """Return log P(word | category), for proposals and the acceptance ratio (equation 11)."""
        return log_normalize(log_normalize(log_theta, 0) if self.mutually_exclusive else log_theta)
