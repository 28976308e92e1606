"""The categories of one slot: a finite mixture over one or more modalities."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import Floats, Ints, compute_group_means, find_observed_rows
from mhng_ros.model.gibbs.family import Family
from mhng_ros.model.sampling import draw_index, draw_log_dirichlet, log_normalize

K_MEANS_ITERATIONS = 20


class Mixture:
    """A mixture over the rows that are observed in this slot, or attended.

    rows: (member_count,), the indices of those rows. A `categories` argument has the same shape.
    attended_members: (scene_count,), the index in `rows` of each scene's attended object.
    category_prior: alpha of the weights (pi), or None if words emit the categories.
    """

    def __init__(
        self,
        features: dict[str, Floats],
        attended: Ints,
        category_count: int,
        make_family: Callable[[Floats], Family],
        category_prior: float | None,
    ) -> None:
        is_member = np.any([find_observed_rows(values) for values in features.values()], axis=0)
        is_member[attended] = True
        self.rows = np.flatnonzero(is_member)
        self.attended_members = np.searchsorted(self.rows, attended)
        self._features = features
        self._category_count, self._category_prior = category_count, category_prior
        self._families = {}
        for modality, values in features.items():
            if len(members := np.flatnonzero(find_observed_rows(values[self.rows]))):
                self._families[modality] = members, make_family(values[self.rows[members]])

    def sample_log_joint(self, categories: Ints, rng: Generator) -> Floats:
        """Sample pi and phi. Return log P(category, features): (member_count, category_count)."""
        category_count = self._category_count
        log_joint = np.zeros((len(categories), category_count))
        if self._category_prior is not None:
            # Dir(alpha / K) is the K-category limit of the paper's stick-breaking prior.
            counts = np.bincount(categories, minlength=category_count)
            log_joint += draw_log_dirichlet(counts + self._category_prior / category_count, rng)
        for members, family in self._families.values():
            log_joint[members] += family.sample_log_likelihood(categories[members], rng)
        return log_joint

    def compute_log_posterior(self, categories: Ints, features: dict[str, Floats]) -> Floats:
        """Return log P(category | features) of new rows: (row_count, category_count).

        An empty category has the probability zero.
        """
        counts = np.bincount(categories, minlength=self._category_count)
        log_weights = np.where(counts > 0, np.log(np.maximum(counts, 1)), -np.inf)
        log_joint = np.tile(log_weights, (len(next(iter(features.values()))), 1))
        for modality, (members, family) in self._families.items():
            is_observed = find_observed_rows(features[modality])
            log_joint[is_observed] += family.compute_log_likelihood(
                categories[members], features[modality][is_observed]
            )
        return log_normalize(log_joint)

    def initialize_categories(self, rng: Generator) -> Ints:
        """Return the clusters of k-means++ on the concatenated features: (member_count,)."""
        if not self._families:
            return rng.integers(self._category_count, size=len(self.rows))
        values = np.hstack([self._features[modality][self.rows] for modality in self._families])
        values = np.nan_to_num(values - np.nanmean(values, axis=0))
        centers: list[Floats] = []
        weights = np.ones(len(values))
        while len(centers) < self._category_count and weights.any():
            centers.append(values[draw_index(weights, rng)])
            squared_distances = ((values - centers[-1]) ** 2).sum(axis=1)
            is_first = len(centers) == 1
            weights = squared_distances if is_first else np.minimum(weights, squared_distances)
        means = np.array(centers)
        for _ in range(K_MEANS_ITERATIONS):
            categories = ((means**2).sum(axis=1) - 2 * values @ means.T).argmin(axis=1)
            means = compute_group_means(values, categories, len(means))[0]
        return categories
