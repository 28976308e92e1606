"""Measurement artifacts that are not categories: outliers, repeated frames and rounding."""

import numpy as np
from scipy.spatial import KDTree

from mhng_ros.model.arrays import Floats, Ints, count_pairs

# A row this many times as far from the median as the 90th percentile is an outlier.
OUTLIER_DISTANCE = 20.0
# Rows that differ by less, in standard deviations a column, show the same thing again.
REPEAT_TOLERANCES = (0.02, 0.01, 0.005, 1e-6)
# Fewer distinct rows cannot show two categories.
MIN_DISTINCT_ROWS = 14
# A column with fewer distinct values is exact, and a value with fewer rows is in its tail.
MIN_LEVELS, MAX_TAIL_ROWS = 5, 6


def compute_bounds(values: Floats) -> Floats:
    """Return the (2, column_count) range of the rows that are not outliers."""
    distances = np.linalg.norm(values - np.median(values, axis=0), axis=1)
    inliers = values[distances <= OUTLIER_DISTANCE * (np.quantile(distances, 0.9) or np.inf)]
    return np.stack([inliers.min(axis=0), inliers.max(axis=0)])


def select_unique_rows(all_features: Floats, slot_features: Floats) -> Ints:
    """Return the rows that do not repeat an earlier one in every modality.

    All are returned if the slot's values are discrete: there the repeats are the categories.
    """
    rows = _drop_repeats(all_features, 2 * REPEAT_TOLERANCES[0])
    if len(rows) == len(all_features):
        return rows
    for tolerance in REPEAT_TOLERANCES:
        coarser_count, rows = len(rows), _drop_repeats(all_features, tolerance)
        # Unlike repeats, densely sampled rows go on merging as the tolerance doubles.
        if coarser_count >= 0.7 * len(rows):
            break
    distinct_count = len(_drop_repeats(slot_features[rows], 1e-6))
    is_discrete = distinct_count < max(MIN_DISTINCT_ROWS, 0.8 * len(rows))
    return np.arange(len(all_features)) if is_discrete else rows


def estimate_count_quantization(values: Floats) -> Floats:
    """Return the variance that one count, in any unit, adds to the square root of a frequency."""
    counts = values[values.sum(axis=1) > 0]
    if not len(counts):
        return np.zeros(counts.shape[1])
    unit = np.diff(np.unique(np.append(counts, 0))).min()
    return np.full(counts.shape[1], unit / 24 / np.median(counts.sum(axis=1)))


def estimate_rounding_quantization(values: Floats) -> Floats:
    """Return each column's rounding variance. Unlike exact values, rounded ones have tails."""
    gaps = np.diff(np.sort(values, axis=0), axis=0, prepend=-np.inf)
    row_count, column_count = gaps.shape
    levels = np.cumsum(gaps > 0, axis=0, dtype=np.intp)
    counts = count_pairs(levels, np.arange(column_count), (row_count + 1, column_count))
    has_ties = (levels[-1] >= MIN_LEVELS) & (levels[-1] < 0.9 * row_count)
    steps = np.where(has_ties, gaps.min(axis=0, where=gaps > 0, initial=np.inf), 0)
    is_tail = (counts > 0) & (counts <= MAX_TAIL_ROWS) & (3 * counts <= counts.max(axis=0))
    # Columns with equal steps come from one sensor, so their tails are pooled.
    sensors = np.unique(np.log(steps + 1e-300).round(6), return_inverse=True)[1]
    return np.where(np.bincount(sensors, is_tail.sum(axis=0))[sensors] > 1, (steps / 2) ** 2, 0)


def _drop_repeats(values: Floats, tolerance: float) -> Ints:
    """Return the rows that are not within `tolerance` of an earlier one."""
    scales = values.std(axis=0)
    is_varying = scales > 1e-9 * abs(values.mean(axis=0))
    # A random projection keeps small distances small, and lets a k-d tree find them.
    projection = (
        np.random.default_rng(0).normal(size=(is_varying.sum(), 8)) / scales[is_varying, None]
    )
    points = values[:, is_varying] @ projection / np.sqrt(8 * max(is_varying.sum(), 1))
    rows = np.sort(np.unique(points.round(9), axis=0, return_index=True)[1])
    while True:
        neighbors = KDTree(points[rows]).query(points[rows], 8, distance_upper_bound=tolerance)[1]
        if (is_first := neighbors.min(axis=1) == np.arange(len(rows))).all():
            return rows
        rows = rows[is_first]
