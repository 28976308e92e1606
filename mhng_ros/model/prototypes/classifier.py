"""P(category | point): a mixture of a random walk on a neighbor graph and of Gaussians."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from mhng_ros.model.arrays import Bools, Floats, Ints, compute_squared_distances
from mhng_ros.model.prototypes.embedding import find_neighbors
from mhng_ros.model.prototypes.metric import NOISE_FLOOR, compute_whitening

NEIGHBOR_COUNT = 15
# An edge that only one of its ends has among its neighbors gets this fraction of the weight.
ONE_SIDED_EDGE_WEIGHT = 0.1
WALK_LENGTH = 4
# Added to each category's size, as a few examples say little about its frequency.
COUNT_PRIOR = 5
# The graph's weight in the mixture while words merge. Gaussians alone would make any cut stable.
GRAPH_WEIGHT = 0.9
# Added to P(own category | word), which weights a word by the categories that the agent found.
OWN_CATEGORY_FLOOR = 0.7

MIN_PROBABILITY = 1e-6
# Where scene_count * category_count is larger, a scene has the posterior of its nearest landmark.
MAX_POSTERIOR_SIZE = 2_500_000


def count_labels(labels: Ints, label_count: int | None = None) -> csr_array:
    """Return each column's distribution of (step_count, row_count) labels, as sparse rows."""
    step_count, row_count = labels.shape
    weights = np.full(labels.size, 1 / step_count, dtype=np.float32)
    row_starts = np.arange(0, labels.size + 1, step_count)
    counts = csr_array(
        (weights, labels.T.flatten(), row_starts), (row_count, label_count or labels.max() + 1)
    )
    counts.sum_duplicates()
    return counts


class Gaussians(NamedTuple):
    """One Gaussian for each category, with unit covariance in `points @ whitening`."""

    means: Floats
    whitening: Floats
    counts: Floats

    @classmethod
    def fit(cls, points: Floats, responsibilities: csr_array) -> "Gaussians":
        """Fit to (row_count, category_count) responsibilities, whose rows sum to 1 or 0."""
        counts, weights = responsibilities.sum(axis=0), responsibilities.sum(axis=1)
        means = responsibilities.T @ points / np.maximum(counts, 1e-9)[:, None]
        scatter = (points.T * weights) @ points
        spare_rows = max(counts.sum() - len(counts), 1)
        covariance = (scatter - (means.T * counts) @ means) / spare_rows
        floor = NOISE_FLOOR * scatter.trace() / max(counts.sum(), 1) + 1e-12
        whitening = compute_whitening(covariance, min(1, 2 * len(scatter) / spare_rows), floor)
        return cls(means @ whitening, whitening, counts)

    def predict(self, points: Floats, own_responsibilities: Floats | None = None) -> Floats:
        """Return P(category | point), with each point's `own_responsibilities` left out."""
        squares = compute_squared_distances(
            (points @ self.whitening).astype(np.float32), self.means.astype(np.float32)
        )
        if own_responsibilities is not None:
            counts = self.counts.astype(np.float32)
            squares *= (counts / np.maximum(counts - own_responsibilities, counts / 2 + 1e-9)) ** 2
        squares -= np.where(self.counts > 0, 2 * np.log(self.counts + COUNT_PRIOR), -1e30)
        # The bound avoids denormal numbers, which are slow.
        joint = np.exp(np.maximum((squares.min(axis=1, keepdims=True) - squares) / 2, -60))
        return joint / joint.sum(axis=1, keepdims=True)


class NeighborGraph:
    """A symmetric nearest-neighbor graph on the scenes `landmarks` among `scene_points`."""

    def __init__(self, scene_points: Floats, landmarks: Ints) -> None:
        self._scene_points, self.landmarks = scene_points, landmarks
        self.points = scene_points[landmarks].astype(np.float32)

    def restrict(self) -> "NeighborGraph":
        """Return this graph for the landmarks as the only scenes."""
        graph = NeighborGraph(self.points, np.arange(len(self.points)))
        graph.neighbors = self.neighbors
        return graph

    @cached_property
    def nearest_landmarks(self) -> Ints:
        """The index of each scene's nearest landmark."""
        nearest = np.full(len(self._scene_points), -1)
        nearest[self.landmarks] = np.arange(len(self.landmarks))
        if (is_other := nearest < 0).any():
            nearest[is_other] = find_neighbors(self.points, 1, self._scene_points[is_other])[1][
                :, 0
            ]
        return nearest

    @cached_property
    def neighbors(self) -> tuple[Floats, Ints]:
        """The distances and indices of each landmark's neighbors."""
        return find_neighbors(self.points, NEIGHBOR_COUNT)

    @cached_property
    def transitions(self) -> csr_array:
        """The random walk's matrix. It is nearly doubly stochastic, which discounts hubs."""
        directed = self._weight_edges(*self.neighbors)
        edges = ONE_SIDED_EDGE_WEIGHT * (directed + directed.T) + (directed * directed.T).sqrt()
        for _ in range(3):
            scales = diags_array(edges.sum(axis=1) ** -0.5)
            edges = scales @ edges @ scales
        return csr_array(diags_array(1 / edges.sum(axis=1)) @ edges, dtype=np.float32)

    @cached_property
    def _return_probabilities(self) -> Floats:
        return (self.transitions * self.transitions.T).sum(axis=1)[:, None]

    def predict_landmarks(self, responsibilities: Floats) -> Floats:
        """Return the categories at the ends of walks that do not return to their start at once."""
        one_step = self.transitions @ responsibilities
        two_steps = self.transitions @ one_step - self._return_probabilities * responsibilities
        probabilities = one_step + np.maximum(two_steps, 0)
        for _ in range(WALK_LENGTH - 3):
            probabilities = self.transitions @ probabilities
        return probabilities / (probabilities.sum(axis=1, keepdims=True) + 1e-30)

    def predict(self, points: Floats, responsibilities: Floats) -> Floats:
        """Return P(category | point) for points that are not landmarks."""
        neighbors = find_neighbors(self.points, NEIGHBOR_COUNT, points)
        return self._weight_edges(*neighbors) @ responsibilities

    def _weight_edges(self, distances: Floats, indices: Ints) -> csr_array:
        squares = distances**2 - distances[:, :1] ** 2
        weights = np.exp(-squares / (squares[:, 2 * NEIGHBOR_COUNT // 3, None] + 1e-12))
        weights /= weights.sum(axis=1, keepdims=True)
        row_starts = np.arange(0, weights.size + 1, NEIGHBOR_COUNT)
        shape = (len(weights), len(self.points))
        return csr_array((weights.ravel(), indices.ravel(), row_starts), shape)


class Classifier(NamedTuple):
    """The parameters that are refitted after each epoch.

    responsibilities: (landmark_count, category_count), P(category) of the scenes at each.
    own_likelihoods: (own_count, category_count), P(own category | category), with a graph.
    groups: (category_count,), equal for the categories that the agent cannot distinguish.
    """

    gaussians: Gaussians
    responsibilities: Floats
    graph_weight: float
    own_likelihoods: Floats
    prior: Floats
    groups: Ints

    @classmethod
    def fit(
        cls,
        points: Floats,
        is_observed: Bools,
        graph: NeighborGraph | None,
        own_categories: Ints,
        counts: csr_array,
        is_final: bool,
    ) -> "Classifier":
        """Fit to the chain's (scene_count, category_count) `counts`.

        is_final: fit the mixture weight too, by maximum leave-one-out likelihood.
        """

        prior = (counts.sum(axis=0) + 0.1) / (len(points) + 0.1 * counts.shape[1])
        counts = csr_array(diags_array(is_observed.astype(np.float32)) @ counts)
        gaussians = Gaussians.fit(points, counts)
        # Leaving a scene out of its own category matters only where there are few.
        responsibilities, weight = counts[: len(points) * (len(points) <= 1000)].toarray(), 0.0
        own_likelihoods = responsibilities[:0]
        if graph:
            own_likelihoods = (count_labels(own_categories[None]).T @ counts).toarray()
            own_likelihoods /= own_likelihoods.sum(axis=0) + 1e-9
            responsibilities = (count_labels(graph.nearest_landmarks[None]).T @ counts).toarray()
            responsibilities /= responsibilities.sum(axis=1, keepdims=True)
            weight = GRAPH_WEIGHT
        if graph and is_final:
            tables = (
                graph.predict_landmarks(responsibilities),
                gaussians.predict(graph.points, responsibilities),
            )
            by_graph, by_gaussians = (
                (counts[graph.landmarks] * table).sum(axis=1) + 1e-4 for table in tables
            )
            for _ in range(50):
                weight = np.mean(
                    weight * by_graph / (weight * by_graph + (1 - weight) * by_gaussians)
                )
        return cls(
            gaussians,
            responsibilities,
            float(weight),
            own_likelihoods,
            prior,
            np.arange(len(prior)),
        )

    def predict_scenes(
        self, points: Floats, is_observed: Bools, graph: NeighborGraph | None, own_categories: Ints
    ) -> tuple[Ints, Floats]:
        """Return each scene's row in a table of leave-one-out posteriors, and that table."""
        rows: Ints = np.arange(len(points))
        if graph is None:
            table = self.gaussians.predict(
                points, self.responsibilities if self.responsibilities.size else None
            )
        else:
            by_graph, nearest = (
                graph.predict_landmarks(self.responsibilities),
                graph.nearest_landmarks,
            )
            if len(points) == len(by_graph) or len(points) * len(self.prior) > MAX_POSTERIOR_SIZE:
                rows, own_categories = nearest, own_categories[graph.landmarks]
                table = self.gaussians.predict(graph.points, self.responsibilities)
            else:
                by_graph, table = by_graph[nearest], self.gaussians.predict(points)
            table += self.graph_weight * (by_graph - table)
            # Without this, a partner with no evidence would let the agent's categories diffuse.
            table *= (self.own_likelihoods + OWN_CATEGORY_FLOOR)[own_categories]
            table /= table.sum(axis=1, keepdims=True)
        table = np.vstack([table + MIN_PROBABILITY, self.prior], dtype=np.float32)
        return np.where(is_observed, rows, len(table) - 1), table

    def predict(self, points: Floats, graph: NeighborGraph | None) -> Floats:
        """Return P(category | point) for new objects. Within a group it follows the prior."""
        table = self.gaussians.predict(points)
        if graph and len(points):
            table += self.graph_weight * (graph.predict(points, self.responsibilities) - table)
        shares = (self.groups[:, None] == self.groups) * self.prior
        return table @ (shares / shares.sum(axis=1, keepdims=True))
