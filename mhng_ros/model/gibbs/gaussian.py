"""Full-covariance Gaussians with a Gaussian-inverse-Wishart prior (equations 5 to 9)."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.linalg import lapack

from mhng_ros.model.arrays import Floats, Ints

# The largest element count of an intermediate array in `compute_log_density`.
MAX_CHUNK_SIZE = 2**20


class Gaussians(NamedTuple):
    """One Gaussian per category, such that `x @ precision_factors - offsets` is standard normal.

    precision_factors: (category_count, feature_count, feature_count), upper triangular U such that
        U U' is the precision matrix.
    offsets: (category_count, feature_count).
    """

    precision_factors: Floats
    offsets: Floats

    def compute_log_density(self, values: Floats) -> Floats:
        """Map (row_count, feature_count) to (row_count, category_count), omitting the 2 pi term."""
        factors = self.precision_factors
        squared_distances = np.empty((len(values), len(factors)))
        step = max(1, MAX_CHUNK_SIZE // self.offsets.size)
        for start in range(0, len(values), step):
            whitened = values[start : start + step] @ factors - self.offsets[:, None]
            squared_distances[start : start + step] = np.einsum("knd,knd->nk", whitened, whitened)
        return np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1) - squared_distances / 2


class GaussianFamily:
    """The prior is m_0 = 0, kappa_0 = mean_prior, V_0 = scatter_prior I, nu_0 = features + 2."""

    def __init__(
        self, values: Floats, category_count: int, mean_prior: float, scatter_prior: float
    ) -> None:
        self._values, self._mean_prior, self._scatter_prior = values, mean_prior, scatter_prior
        feature_count = values.shape[1]
        self._upper_indices = np.flatnonzero(np.triu(np.ones((feature_count, feature_count)), 1))
        self._fitted_categories: Ints | None = None
        self._counts = np.zeros(category_count)
        self._means = np.zeros((category_count, feature_count))
        self._inverse_scatter_factors = np.zeros((category_count, feature_count, feature_count))

    def sample_parameters(self, categories: Ints, rng: Generator) -> Gaussians:
        """Sample from the posterior, with Bartlett's decomposition of the Wishart precision."""
        self._update_posterior(categories)
        category_count, feature_count = self._means.shape
        bartlett = np.zeros((category_count, feature_count**2))
        bartlett[:, self._upper_indices] = rng.standard_normal(
            (category_count, len(self._upper_indices))
        )
        # The degrees of freedom rise from nu_N - feature_count + 1 in the first row to nu_N.
        bartlett[:, :: feature_count + 1] = np.sqrt(
            rng.chisquare(self._counts[:, None] + 3 + np.arange(feature_count))
        )
        factors = self._inverse_scatter_factors @ bartlett.reshape(-1, feature_count, feature_count)
        kappas = self._mean_prior + self._counts
        noise = rng.standard_normal(self._means.shape) / np.sqrt(kappas)[:, None]
        return Gaussians(factors, (self._means[:, None] @ factors)[:, 0] + noise)

    def sample_log_likelihood(self, categories: Ints, rng: Generator) -> Floats:
        return self.sample_parameters(categories, rng).compute_log_density(self._values)

    def compute_log_likelihood(self, categories: Ints, values: Floats) -> Floats:
        self._update_posterior(categories)
        degrees_of_freedom = self._counts + values.shape[1] + 2
        factors = self._inverse_scatter_factors * np.sqrt(degrees_of_freedom)[:, None, None]
        offsets = (self._means[:, None] @ factors)[:, 0]
        return Gaussians(factors, offsets).compute_log_density(values)

    def _update_posterior(self, categories: Ints) -> None:
        """Update m_N and the factor of V_N's inverse, for the categories whose members changed."""
        if self._fitted_categories is None:
            stale = set(range(len(self._counts)))
        else:
            is_changed = categories != self._fitted_categories
            stale = {
                *categories[is_changed].tolist(),
                *self._fitted_categories[is_changed].tolist(),
            }
        self._fitted_categories = categories.copy()
        for category in stale:
            members = self._values[categories == category]
            mean = members.sum(axis=0) / (self._mean_prior + len(members))
            # The prior mean, zero, is one more member with the weight kappa_0.
            deviations = np.vstack([members - mean, np.sqrt(self._mean_prior) * mean])
            scatter = deviations.T @ deviations
            scatter.flat[:: len(mean) + 1] += self._scatter_prior
            cholesky_factor, status = lapack.dpotrf(scatter)
            if status != 0:
                raise FloatingPointError("A category's covariance is singular.")
            self._inverse_scatter_factors[category] = lapack.dtrtri(cholesky_factor)[0]
            self._counts[category], self._means[category] = len(members), mean
