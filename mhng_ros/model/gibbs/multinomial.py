"""Multinomial histograms with a Dirichlet prior, as in Inter-MDM."""

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import Floats, Ints, compute_group_means
from mhng_ros.model.sampling import draw_log_dirichlet, log_normalize


class MultinomialFamily:
    """Each category's bin probabilities (phi) follow Dir(count_prior). Counts may be fractional."""

    def __init__(self, values: Floats, category_count: int, count_prior: float) -> None:
        self._values, self._category_count, self._count_prior = values, category_count, count_prior

    def sample_log_likelihood(self, categories: Ints, rng: Generator) -> Floats:
        return self._values @ draw_log_dirichlet(self._compute_concentration(categories), rng).T

    def compute_log_likelihood(self, categories: Ints, values: Floats) -> Floats:
        return values @ log_normalize(np.log(self._compute_concentration(categories))).T

    def _compute_concentration(self, categories: Ints) -> Floats:
        means, row_counts = compute_group_means(self._values, categories, self._category_count)
        return means * row_counts[:, None] + self._count_prior
