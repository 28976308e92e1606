"""The map from a slot's features to the points that its classifier compares."""

from typing import NamedTuple

import numpy as np

from mhng_ros.model.arrays import Floats, Ints
from mhng_ros.model.prototypes.metric import MIN_RELEVANCE, Inputs, compute_whitening

# Features with more columns are reduced to this many components, and compared by angle.
MAX_COMPONENTS = 50
WHITENING_NEIGHBOR_COUNT, WHITENING_SHRINKAGE = 5, 0.05


class Embedding(NamedTuple):
    """points = (f(inputs) - center) @ projection. An unobserved modality stands at the center.

    bounds: (2, column_count). Inputs are clipped to them, which limits an outlier's influence.
    root_scales: (column_count,) if f is the square root of the scaled inputs, and else empty.
    is_spherical: whether the points, and the square roots, are normalized to unit length.
    """

    bounds: Floats
    center: Floats
    projection: Floats
    root_scales: Floats
    is_spherical: bool = False

    def transform(self, inputs: Inputs) -> Floats:
        """Return the (row_count, component_count) points of `inputs`."""
        points = np.nan_to_num(self.compress(inputs) - self.center, copy=False) @ self.projection
        return _normalize(points) if self.is_spherical else points

    def compress(self, inputs: Inputs) -> Floats:
        """Return f(inputs)."""
        values = np.clip(inputs.stack(), *self.bounds)
        if self.root_scales.size:
            values = np.sqrt((values - self.bounds[0]) / self.root_scales)
        return _normalize(values) if self.root_scales.size and self.is_spherical else values


def find_neighbors(
    points: Floats, count: int, queries: Floats | None = None
) -> tuple[Floats, Ints]:
    """Return the distances and indices of the nearest `points`. With no queries, the others."""
    from sklearn.neighbors import NearestNeighbors  # Slow to import, and small games need none.

    index = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(points.astype(np.float32))
    return index.kneighbors(None if queries is None else queries.astype(np.float32))


def fit_neighbor_embedding(inputs: Inputs, bounds: Floats) -> Embedding:
    """Return principal components in which the differences between neighbors are white.

    A direction in which neighbors differ as much as random rows do is shrunk.
    """
    from sklearn.utils.extmath import randomized_svd

    blocks = np.repeat(np.arange(len(inputs.blocks)), [block.shape[1] for block in inputs.blocks])
    ranges = bounds[1] - bounds[0]
    # Narrow columns keep their scale: in images and histograms they are mostly noise.
    medians = [
        np.median(r[r > 0]) if r.any() else 1
        for r in (ranges[blocks == b] for b in range(blocks[-1] + 1))
    ]
    scales = np.maximum(ranges, np.array(medians)[blocks])
    values = np.clip(inputs.stack(), *bounds)[:: 1 + len(inputs.blocks[0]) // 2000, ranges > 0]
    values -= values.mean(axis=0)
    is_skewed = (
        np.median((values * values * values).mean(axis=0) / (values.std(axis=0) ** 3 + 1e-300)) > 1
    )
    is_wide = len(blocks) > MAX_COMPONENTS
    embedding = Embedding(bounds, scales, scales, scales[: len(scales) * is_skewed], is_wide)

    values = embedding.compress(inputs)
    center, weights = values.mean(axis=0), np.ones(len(scales)) if is_skewed else 1 / scales
    values -= center
    weights /= np.sqrt(np.bincount(blocks, values.var(axis=0) * weights**2) + 1e-300)[blocks]
    count = min(MAX_COMPONENTS, np.count_nonzero(ranges))
    axes = randomized_svd((values * weights).astype(np.float32), count, n_iter=2, random_state=0)[2]
    projection = weights[:, None] * axes.T
    points = values @ projection
    neighbors = find_neighbors(_normalize(points) if is_wide else points, WHITENING_NEIGHBOR_COUNT)[
        1
    ]
    differences = (points[:, None] - points[neighbors]).reshape(-1, points.shape[1])
    noise = differences.T @ differences / len(differences) / 2
    whitening = compute_whitening(noise, WHITENING_SHRINKAGE, 1e-9)
    variances, rotation = np.linalg.eigh(
        whitening.T @ (points.T @ points / len(points)) @ whitening
    )
    whitening = whitening @ rotation
    relevance = 1 - ((noise @ whitening) * whitening).sum(axis=0) / np.maximum(variances, 1e-12)
    projection = projection @ whitening * np.maximum(relevance, MIN_RELEVANCE)
    return embedding._replace(center=center, projection=projection)


def _normalize(values: Floats) -> Floats:
    return values / np.sqrt(np.nansum(values * values, axis=1, keepdims=True) + 1e-300)
