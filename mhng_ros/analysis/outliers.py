"""Find cells such as a -999 sentinel, without flagging sparse or long-tailed features."""

import numpy as np

from mhng_ros.model.arrays import Floats, Ints, find_observed_rows

MIN_ROW_COUNT = 10
# More rows than this fraction are a category, not outliers.
MAX_OUTLIER_FRACTION = 0.05
# An outlier is separated from its column by a gap of this many times the range of the rest.
MIN_GAP_RATIO = 20
# A light-tailed column's central 90% span at most this many interquartile ranges (normal: 2.4).
MAX_LIGHT_TAIL_RATIO = 4


def find_outlier_cells(features: Floats) -> tuple[Ints, Ints]:
    """Return the row and column indices of the outliers in (row_count, feature_count).

    In a sparse or heavy-tailed column, a single large value is normal. There the gap must also be
    MIN_GAP_RATIO times the range of every other column.
    """
    rows = np.flatnonzero(find_observed_rows(features))
    if len(rows) < MIN_ROW_COUNT:
        return rows[:0], rows[:0]
    values = features[rows]
    sorted_columns = values.T.copy()
    sorted_columns.sort(axis=1)
    tail_count = max(1, int(MAX_OUTLIER_FRACTION * len(rows)))
    min_scales = _compute_min_scales(sorted_columns, tail_count)
    upper_limits = _find_upper_limits(sorted_columns, tail_count, min_scales)
    lower_limits = -_find_upper_limits(-sorted_columns[:, ::-1], tail_count, min_scales)
    is_outlier = (values > upper_limits) | (values < lower_limits)
    if is_outlier.any(axis=1).sum() > tail_count:
        return rows[:0], rows[:0]
    outlier_rows, columns = is_outlier.nonzero()
    return rows[outlier_rows], columns


def _compute_min_scales(sorted_columns: Floats, tail_count: int) -> Floats:
    """Return 0 for a light-tailed column, and else the largest range of another column."""

    def compute_ranges(trimmed_count: int) -> Floats:
        return sorted_columns[:, -1 - trimmed_count] - sorted_columns[:, trimmed_count]

    interquartile_ranges = compute_ranges(sorted_columns.shape[1] // 4)
    is_light_tailed = compute_ranges(tail_count) < MAX_LIGHT_TAIL_RATIO * interquartile_ranges
    # Among many heavy-tailed columns, some are light-tailed in a sample by chance.
    is_light_tailed &= is_light_tailed.mean() >= 0.5
    ranges = compute_ranges(0)
    second_largest, largest = np.sort(np.append(ranges, 0))[-2:]
    return np.where(is_light_tailed, 0, np.where(ranges == largest, second_largest, largest))


def _find_upper_limits(sorted_columns: Floats, tail_count: int, min_scales: Floats) -> Floats:
    """Return each column's value below the first outlier gap in its upper tail, or infinity."""
    tails = sorted_columns[:, -1 - tail_count :]
    scales = np.maximum(tails[:, :-1] - sorted_columns[:, [tail_count]], min_scales[:, None])
    is_gap = (scales > 0) & (np.diff(tails, axis=1) > MIN_GAP_RATIO * scales)
    return np.where(is_gap, tails[:, :-1], np.inf).min(axis=1)
