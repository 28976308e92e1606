"""The log Bayes factor of a partition against one category, under Gaussians."""

from functools import lru_cache

import numpy as np
from scipy.special import chdtri, gammaln

from mhng_ros.model.arrays import Floats, Ints, compute_group_means, compute_squared_distances
from mhng_ros.model.prototypes.metric import NOISE_FLOOR, StandardizedRows

# The concentration of the Chinese restaurant process is at most row_count over this.
ROWS_PER_CONCENTRATION = 25


def compute_log_split_prior(first: Floats | Ints, second: Floats | Ints) -> Floats:
    """Return the Chinese restaurant process's log odds of a split into these two sizes."""
    return gammaln(first) + gammaln(second) - gammaln(first + second)


@lru_cache
def _compute_log_count_priors(row_count: int) -> Floats:
    """Return the term that the best concentration adds for each number of categories."""
    alpha = np.geomspace(1, max(1, row_count / ROWS_PER_CONCENTRATION), 8)
    log_odds = np.outer(range(row_count + 1), np.log(alpha)) - gammaln(row_count + alpha)
    return (log_odds + gammaln(alpha)).max(axis=1) + gammaln(row_count + 1)


def compute_robust_weights(points: Floats, labels: Ints) -> Floats:
    """Return row weights that scale unusually large noise down to that of the closest tenth.

    With one covariance for all rows, the evidence favors splitting a wide category many times.
    """
    means, counts = compute_group_means(points, labels, labels.max() + 1)
    squares = compute_squared_distances(points, means) * counts / (counts + 1)
    # Each row is left out of its own mean, or the rows of a tiny cluster would seem to fit.
    own, others = (np.arange(len(labels)), labels), counts[labels] - 1
    squares[own] = np.where(others, squares[own] * (others + 2) / np.maximum(others, 1), np.inf)
    noise, width = squares.min(axis=1) + 1e-12, points.shape[1]
    noise *= chdtri(width, 0.9) / np.quantile(noise, 0.1)
    return np.where(noise > chdtri(width, 0.05), np.maximum(width / noise / 2, 1e-3), 1)


class PartitionScorer:
    """Scores partitions in a fixed metric, so that a learned metric cannot bias its own score.

    The categories share one covariance. Each component is regressed on the covariates and the
    earlier components under a g-prior, and has a prior probability of 1/2 of being noise.
    """

    def __init__(self, rows: StandardizedRows, metric: Floats, weights: Floats) -> None:
        table = np.hstack([rows.covariates, rows.table @ metric])
        table -= weights @ table / weights.sum()
        # The sum of a category's rows is its weighted sum and, in the last column, its weight.
        self._table = np.column_stack([table * weights[:, None], weights])
        self._offset, width = rows.covariates.shape[1], metric.shape[1]
        scatter = table.T @ self._table[:, :-1]
        components = scatter[self._offset :, self._offset :]
        components += weights.sum() * rows.compute_quantization_covariance(metric)
        floors = np.repeat([1e-6, NOISE_FLOOR * components.trace()], [self._offset, width])
        self._scatter = scatter + np.diag(floors)
        self._total = self._compute_conditional_squares(self._scatter)
        self._degrees_of_freedom = rows.degrees_of_freedom - 1 - np.arange(width)

    def score_partition(self, labels: Ints) -> float:
        """Return the evidence for (row_count,) consecutive `labels`, in nats."""
        means, counts = compute_group_means(self._table, labels, labels.max() + 1)
        within = self._scatter - (means[:, :-1].T * counts / means[:, -1]) @ means[:, :-1]
        prior = compute_log_split_prior(np.cumsum(counts)[:-1], counts[1:]).sum()
        return float(self._score_scatters(within[None], np.array([len(counts)]))[0] + prior)

    def score_cuts(self, links: Floats, max_count: int) -> Floats:
        """Return the evidence for the cuts of a SciPy linkage into 2 to `max_count` categories."""
        row_count, children = len(self._table), links[:, :2].astype(int)
        sums = np.vstack([self._table, np.empty((row_count - 1, self._table.shape[1]))])
        for node, (first, second) in enumerate(children.tolist(), row_count):
            sums[node] = sums[first] + sums[second]
        counts = np.concatenate([np.ones(row_count), links[:, 3]])
        left, right = children[::-1][: max_count - 1].T
        means, weights = sums[:, :-1] / sums[:, -1:], sums[:, -1:]
        gaps = (means[left] - means[right]) / np.sqrt(1 / weights[left] + 1 / weights[right])
        within = self._scatter - np.cumsum(gaps[:, :, None] * gaps[:, None], axis=0)
        priors = np.cumsum(compute_log_split_prior(counts[left], counts[right]))
        return self._score_scatters(within, np.arange(2, max_count + 1)) + priors

    def _score_scatters(self, within: Floats, category_counts: Ints) -> Floats:
        residual = np.minimum(self._compute_conditional_squares(within) / self._total, 1)
        between = category_counts[:, None] - 1
        spare_rows = self._degrees_of_freedom - between
        f_ratios = np.maximum((1 - residual) / np.maximum(between, 1) * spare_rows / residual, 1)
        log_factors = -between * np.log(f_ratios)
        log_factors -= self._degrees_of_freedom * np.log(residual + (1 - residual) / f_ratios)
        gains = np.logaddexp(0, np.where(spare_rows >= 2, log_factors / 2, 0)) - np.log(2)
        return gains.sum(axis=1) + _compute_log_count_priors(len(self._table))[category_counts]

    def _compute_conditional_squares(self, scatter: Floats) -> Floats:
        pivots = np.diagonal(np.linalg.cholesky(scatter), axis1=-2, axis2=-1)
        return pivots[..., self._offset :] ** 2
