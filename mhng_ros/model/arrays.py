"""Array type aliases, and array functions that several packages use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
State = dict[str, NDArray[Any]]


def find_observed_rows(values: Floats) -> Bools:
    """Return a mask of the observed rows of (row_count, width) `values`. The others are NaN."""
    return ~np.isnan(values[:, 0])


def count_pairs(first: Ints, second: Ints, shape: tuple[int, int]) -> Ints:
    """Return the contingency table, of `shape`, of two arrays of indices."""
    flat = np.bincount((first * shape[1] + second).ravel(), minlength=shape[0] * shape[1])
    return flat.reshape(shape)


def compute_group_means(values: Floats, groups: Ints, group_count: int) -> tuple[Floats, Ints]:
    """Return each group's mean row, which is zero for an empty group, and its row count."""
    width = values.shape[1]
    cells = (groups[:, None] * width + np.arange(width)).ravel()
    sums = np.bincount(cells, values.ravel(), group_count * width).reshape(group_count, width)
    counts = np.bincount(groups, minlength=group_count)
    return sums / np.maximum(counts, 1)[:, None], counts


def compute_squared_distances(points: Floats, centers: Floats) -> Floats:
    """Return the (point_count, center_count) squared Euclidean distances."""
    squares = points @ (-2 * centers.T)
    squares += (centers**2).sum(axis=1)
    squares += (points**2).sum(axis=1)[:, None]
    return np.maximum(squares, 0, out=squares)


def renumber_labels(labels: Ints) -> Ints:
    """Return the same partition with consecutive labels from 0."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def run_k_means(points: Floats, labels: Ints, max_iterations: int = 5) -> Ints:
    """Return consecutive labels after Lloyd's iterations from `labels`."""
    for _ in range(max_iterations):
        means = compute_group_means(points, labels, labels.max() + 1)[0]
        previous = labels
        labels = renumber_labels(compute_squared_distances(points, means).argmin(axis=1))
        if (labels == previous).all():
            break
    return labels
