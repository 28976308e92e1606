"""One agent's search for Gaussian categories, and the test of whether they are separated."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from mhng_ros.model.arrays import (
    Floats,
    Ints,
    compute_group_means,
    compute_squared_distances,
    renumber_labels,
    run_k_means,
)
from mhng_ros.model.prototypes.evidence import (
    PartitionScorer,
    compute_log_split_prior,
    compute_robust_weights,
)
from mhng_ros.model.prototypes.metric import StandardizedRows

METRIC_REFINEMENTS = 2
# Two clusters are one if the line through their means shows less evidence of a gap, in nats.
MIN_GAP_EVIDENCE = 2.0
# Halving a uniform distribution gains exactly what its labels cost. This factor breaks the tie.
LABEL_COST_FACTOR = 1.15
MIN_SEPARATION = 5.0  # Standard deviations.
# A cluster with fewer rows is a variety of its neighbor if all others are VARIETY_ISOLATION times
# as far away, unless the two are DISTINCT_RADII apart.
MIN_CATEGORY_ROWS, VARIETY_ISOLATION, DISTINCT_RADII = 7, 1.7, 6.0


class _Tree(NamedTuple):
    points: Floats
    links: Floats

    def cut(self, count: int) -> Ints:
        return run_k_means(self.points, fcluster(self.links, count, "maxclust") - 1)

    def select_count(self, scorers: list[PartitionScorer], max_count: int) -> int:
        return 2 + int(np.max([s.score_cuts(self.links, max_count) for s in scorers], 0).argmax())


def find_gaussian_categories(rows: StandardizedRows, max_count: int) -> tuple[Ints, bool]:
    """Return each row's category, and whether the categories are separated Gaussians."""
    labels: Ints = np.zeros(len(rows.table), dtype=np.intp)
    max_count = min(max_count, max(len(labels) // 3, min(4, len(labels) // 2)))
    if max_count < 2 or not rows.values.size:
        return labels, True
    metrics = rows.compute_fixed_metrics()
    scorers = [PartitionScorer(rows, metric, np.ones(len(labels))) for metric in metrics]

    def compute_evidence(partition: Ints) -> float:
        return max(scorer.score_partition(partition) for scorer in scorers)

    proposals = _propose_partitions(
        rows, [*metrics, rows.compute_low_entropy_metric()], scorers, max_count
    )
    labels, tree = max([(labels, None), *proposals], key=lambda pair: compute_evidence(pair[0]))
    points = rows.table @ rows.learn_metric(labels)
    # A wide category was over-segmented if robust weights halve the number of clusters.
    while tree and labels.max() >= 3:
        weights = compute_robust_weights(points, labels)
        robust_scorers = [PartitionScorer(rows, metric, weights) for metric in metrics]
        if 2 * (count := tree.select_count(robust_scorers, max_count)) > labels.max() + 1:
            break
        scorers, labels = robust_scorers, tree.cut(count)
        points = rows.table @ rows.learn_metric(labels)
    # Where all clusters overlap, merging without this bound would leave one.
    min_evidence = compute_evidence(labels) / 2 - 5
    if (merged := _merge_varieties(points, labels)).max() < labels.max():
        labels, points = merged, rows.table @ rows.learn_metric(merged)
    while labels.max() > 0:
        first, second, evidence, separations = _compare_neighbors(points, labels)
        weakest = evidence.argmin()
        merged = renumber_labels(np.where(labels == first[weakest], second[weakest], labels))
        is_too_costly = np.isfinite(evidence[weakest]) and compute_evidence(merged) < min_evidence
        if evidence[weakest] >= MIN_GAP_EVIDENCE or is_too_costly:
            is_overlapping = np.isin(labels, first[separations < MIN_SEPARATION])
            return _merge_varieties(points, labels), bool(is_overlapping.mean() < 0.1)
        labels = merged
    return labels, True


def _propose_partitions(
    rows: StandardizedRows, metrics: list[Floats], scorers: list[PartitionScorer], max_count: int
) -> Iterator[tuple[Ints, _Tree]]:
    """Yield the best cut of a Ward tree in each metric, and in metrics learned from those trees."""
    visited = set()
    for metric in metrics:
        for remaining_count in range(METRIC_REFINEMENTS, -1, -1):
            points = rows.table @ metric
            tree = _Tree(points, linkage(points, "ward"))
            count = tree.select_count(scorers, max_count)
            yield tree.cut(count), tree
            if remaining_count:
                # A finer cut, so that categories that are not found yet do not count as noise.
                finer = tree.cut(min(max_count, count * 3 // 2 + 1))
                if (key := np.unique(finer, return_index=True)[1][finer].tobytes()) in visited:
                    break
                visited.add(key)
                metric = rows.learn_metric(finer)


def _compare_neighbors(points: Floats, labels: Ints) -> tuple[Ints, Ints, Floats, Floats]:
    """Pair each cluster with its two nearest, and add the evidence of a gap and the separation.

    Both are measured along the line through the two means. A lone row has no evidence.
    """
    count = labels.max() + 1
    means, sizes = compute_group_means(points, labels, count)
    distances = compute_squared_distances(means, means) + np.diag(np.full(count, np.inf))
    offsets = (points - means[labels]) @ means.T
    offsets -= offsets[np.arange(len(points)), labels, None]
    # An outlier counts no more than a row at the other mean.
    offsets = np.minimum(abs(offsets), distances[labels])
    squares = compute_group_means(offsets**2, labels, count)[0] * sizes[:, None]
    first = np.repeat(np.arange(count), min(2, count - 1))
    second = np.argsort(distances, axis=1)[:, : min(2, count - 1)].ravel()
    ratios = distances[first, second] ** 2 / (
        squares[first, second] + squares[second, first] + 1e-12
    )
    totals = sizes[first] + sizes[second]
    evidence = totals / 2 * np.log1p(ratios * sizes[first] * sizes[second] / totals)
    evidence += LABEL_COST_FACTOR * compute_log_split_prior(sizes[first], sizes[second])
    return first, second, np.where(sizes[first] > 1, evidence, -np.inf), np.sqrt(ratios * totals)


def _merge_varieties(points: Floats, labels: Ints) -> Ints:
    """Merge small clusters that are near each other and far from the rest, as a box's poses are."""
    if (count := labels.max() + 1) < 3:
        return labels
    means, sizes = compute_group_means(points, labels, count)
    squares = np.bincount(labels, ((points - means[labels]) ** 2).sum(axis=1))
    groups, widths, merged = [[label] for label in range(count)], [0.0] * count, np.arange(count)
    for first, second, distance, _ in linkage(means, "single"):
        for group, width in ((groups[int(node)], widths[int(node)]) for node in (first, second)):
            is_isolated = VARIETY_ISOLATION * width < distance and 2 * sizes[group].sum() <= len(
                labels
            )
            is_distinct = (
                width**2 * (sizes[group] - 1).sum() > DISTINCT_RADII**2 * squares[group].sum()
            )
            if is_isolated and not is_distinct and (sizes[group] >= MIN_CATEGORY_ROWS).sum() < 2:
                merged[group] = group[0]
        groups.append(groups[int(first)] + groups[int(second)])
        widths.append(distance)
    return renumber_labels(merged[labels])
