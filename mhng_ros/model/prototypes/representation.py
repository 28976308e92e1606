"""One slot's observations as points, and the structure that the agent finds in them alone."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import (
    Floats,
    Ints,
    compute_squared_distances,
    find_observed_rows,
    renumber_labels,
)
from mhng_ros.model.observations import Observations
from mhng_ros.model.prototypes import preprocessing
from mhng_ros.model.prototypes.classifier import Gaussians, NeighborGraph, count_labels
from mhng_ros.model.prototypes.embedding import Embedding, fit_neighbor_embedding
from mhng_ros.model.prototypes.gaussian_clustering import find_gaussian_categories
from mhng_ros.model.prototypes.metric import Inputs, StandardizedRows

MAX_SAMPLE_ROWS = 1000
# Rows this many times as far from a mean as 95% of the sample may be a rare category.
RARE_ROW_DISTANCE = 2.0
MIN_LANDMARKS, MAX_LANDMARKS, LANDMARKS_PER_COLUMN = 100, 10_000, 500


Anchors = tuple[Embedding, Gaussians]


class Representation:
    """Call `discover`, or set `embedding`, `anchors` and `landmarks`, before reading the points.

    anchors: the embedding and categories of the modality `parent`, which give the covariates.
    landmarks: the scenes in the neighbor graph. Empty if Gaussians describe the categories.
    """

    embedding: Embedding

    def __init__(
        self,
        observations: Observations,
        modalities: Sequence[str],
        parent: str | None,
        is_histogram: bool,
    ) -> None:
        self.modalities, self.parent, self._is_histogram = modalities, parent, is_histogram
        self._features, self._attended = observations.features, observations.attended
        observed = np.any([find_observed_rows(self._features[m]) for m in modalities], axis=0)
        self.rows, self.is_observed = np.flatnonzero(observed), observed[self._attended]
        self.unattended_rows = np.setdiff1d(self.rows, self._attended, assume_unique=True)
        self.anchors: Anchors | None = None
        self.landmarks: Ints = np.empty(0, dtype=np.intp)

    def build_inputs(self, features: dict[str, Floats], rows: Ints | slice) -> Inputs:
        """Return the blocks and covariates of some `rows` of any features."""
        blocks = [features[modality][rows] for modality in self.modalities]
        if self._is_histogram:
            blocks = [np.sqrt(b / np.maximum(b.sum(axis=1, keepdims=True), 1e-300)) for b in blocks]
        if self.parent is None or self.anchors is None:
            return Inputs(blocks, [])
        parent_points = self.anchors[0].transform(Inputs([features[self.parent][rows]], []))
        return Inputs(blocks, [parent_points, self.anchors[1].predict(parent_points)])

    @cached_property
    def points(self) -> Floats:
        """The attended objects: (scene_count, component_count)."""
        return self.embedding.transform(self.build_inputs(self._features, self._attended))

    @cached_property
    def graph(self) -> NeighborGraph | None:
        return NeighborGraph(self.points, self.landmarks) if len(self.landmarks) else None

    def discover(self, max_count: int, rng: Generator) -> tuple[Ints, Anchors | None]:
        """Fit the embedding. Return each scene's Gaussian category, and anchors for a child."""
        if not len(self.rows):
            self.anchors = None
            width = sum(self._features[modality].shape[1] for modality in self.modalities)
            self.embedding = Embedding(
                np.zeros((2, width)), np.zeros(width), np.zeros((width, 0)), np.empty(0)
            )
            return np.zeros(len(self._attended), dtype=np.intp), None
        inputs = self._build_imputed_inputs(self.rows)
        bounds = preprocessing.compute_bounds(inputs.stack())
        sample = rng.permutation(len(self.rows))[:MAX_SAMPLE_ROWS]
        unique = sample[self._select_unique_rows(self.rows[sample])]
        labels, is_separated = self._cluster(unique, bounds, max_count)
        # Repeats of a row are a category only if the distinct rows have none.
        if labels.any() or len(unique) == len(sample):
            sample = unique
        else:
            labels, is_separated = self._cluster(sample, bounds, max_count)
        points = self.embedding.transform(inputs)
        gaussians = Gaussians.fit(points[sample], count_labels(labels[None]))
        squares = compute_squared_distances(points @ gaussians.whitening, gaussians.means).min(1)
        distant = np.flatnonzero(
            squares > RARE_ROW_DISTANCE**2 * np.quantile(squares[sample], 0.95, method="lower")
        )
        if is_separated and len(rare := distant[~np.isin(squares[distant], squares[sample])]) > 1:
            sample = np.concatenate([sample, rng.permutation(rare)[: MAX_SAMPLE_ROWS // 4]])
            labels, is_separated = self._cluster(sample, bounds, max_count)
            points = self.embedding.transform(inputs)
            gaussians = Gaussians.fit(points[sample], count_labels(labels[None]))
        row_labels = np.full(len(next(iter(self._features.values()))), np.bincount(labels).argmax())
        row_labels[self.rows] = gaussians.predict(points).argmax(axis=1)
        row_labels[self.rows[sample]] = labels
        anchors = self.embedding, gaussians
        if not (is_separated and labels.any()):
            self._fit_graph(bounds)
        return renumber_labels(row_labels[self._attended]), anchors

    def learn_metric(self, labels: Ints, rng: Generator) -> None:
        """Fit a Gaussian embedding to (scene_count,) `labels`, of which -1 are unknown."""
        scenes = rng.permutation(np.flatnonzero((labels >= 0) & self.is_observed))[:MAX_SAMPLE_ROWS]
        if len(scenes) and not len(self.landmarks):
            rows = self._standardize(self._attended[scenes], self.embedding.bounds)
            self._set_metric(rows, renumber_labels(labels[scenes]), self.embedding.bounds)

    def compute_unit_points(self, is_learned: bool) -> Floats:
        """Return the scenes centered with total variance 1, and zero where they are unobserved.

        is_learned: use the embedding, and not principal components that no category has shaped.
        """
        points, rows = self.points[self.is_observed], self._attended[self.is_observed]
        if len(rows) and not is_learned:
            sample = self._standardize(
                self.rows[:: 1 + len(self.rows) // MAX_SAMPLE_ROWS], self.embedding.bounds
            )
            projection = sample.to_projection(sample.compute_fixed_metrics()[-1])
            points = (
                self._build_imputed_inputs(rows).clip(self.embedding.bounds).stack() @ projection
            )
        unit_points = np.zeros((len(self._attended), points.shape[1]))
        unit_points[self.is_observed] = points - points.sum(axis=0) / max(len(rows), 1)
        return unit_points / np.sqrt((unit_points**2).sum() / max(len(rows), 1) + 1e-300)

    def _cluster(self, sample: Ints, bounds: Floats, max_count: int) -> tuple[Ints, bool]:
        # The margin keeps a distant category apart, without letting it set the scale.
        ranges = bounds[1] - bounds[0]
        bounds = bounds + np.outer([-1, 1], np.where(ranges > 0, ranges, ranges.max()))
        rows = self._standardize(self.rows[sample], bounds)
        labels, is_separated = find_gaussian_categories(rows, max_count)
        self._set_metric(rows, labels, bounds)
        return labels, is_separated

    def _fit_graph(self, bounds: Floats) -> None:
        max_count = np.clip(
            LANDMARKS_PER_COLUMN * len(bounds[0]), 2 * MAX_SAMPLE_ROWS, MAX_LANDMARKS
        )
        # A fixed seed, so that agents with the same observations have the same landmarks.
        scenes = np.sort(
            np.random.default_rng(0).permutation(np.flatnonzero(self.is_observed))[:max_count]
        )
        if len(scenes) < MIN_LANDMARKS or (bounds[0] == bounds[1]).all():
            return
        if len(scenes := scenes[self._select_unique_rows(self._attended[scenes])]) >= MIN_LANDMARKS:
            self.landmarks = scenes
            # Only the Gaussian embedding removes the influence of covariates.
            if self.anchors is None:
                self.embedding = fit_neighbor_embedding(
                    self._build_imputed_inputs(self._attended[scenes]), bounds
                )

    def _set_metric(self, rows: StandardizedRows, labels: Ints, bounds: Floats) -> None:
        projection = rows.to_projection(rows.learn_metric(labels))
        self.embedding = Embedding(bounds, rows.center, projection, np.empty(0))
        vars(self).pop("points", None)

    def _standardize(self, rows: Ints, bounds: Floats) -> StandardizedRows:
        estimate = preprocessing.estimate_rounding_quantization
        if self._is_histogram:
            estimate = preprocessing.estimate_count_quantization
        variances = [estimate(_impute(self._features[m][rows])) for m in self.modalities]
        return StandardizedRows(
            self._build_imputed_inputs(rows).clip(bounds), np.concatenate(variances)
        )

    def _select_unique_rows(self, rows: Ints) -> Ints:
        blocks = {modality: _impute(values[rows]) for modality, values in self._features.items()}
        slot_features = np.hstack([blocks[modality] for modality in self.modalities])
        return preprocessing.select_unique_rows(np.hstack(list(blocks.values())), slot_features)

    def _build_imputed_inputs(self, rows: Ints) -> Inputs:
        inputs = self.build_inputs(self._features, rows)
        return inputs._replace(blocks=[_impute(block) for block in inputs.blocks])


def _impute(block: Floats) -> Floats:
    """Return `block` with its unobserved rows at the mean, or at zero if all are unobserved."""
    if (is_observed := find_observed_rows(block)).all():
        return block
    mean = block[is_observed].sum(axis=0) / max(int(is_observed.sum()), 1)
    return np.where(is_observed[:, None], block, mean)
