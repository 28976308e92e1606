"""Which words to merge. The objective is stated in `select_merges`."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from mhng_ros.model.arrays import Bools, Floats, Ints, count_pairs
from mhng_ros.model.prototypes.classifier import NEIGHBOR_COUNT, NeighborGraph, count_labels

# The cost of having a lexicon at all, in nats. A larger value favors more words.
ENTROPY_OFFSET = 0.6
# Words that the chain confuses less than this are separated: only a lack of gap merges them.
MIN_CONFUSION = 0.005
# Partners that share errors this many times as often as by chance observe the same noise. Their
# agreement is then no evidence for a category.
MIN_REDUNDANCY = 2.0
# The odds ratio with which both partners must distinguish a fragment of a Gaussian category.
MIN_CONFIRMING_ODDS = 6.0
MAX_MERGED_FRACTION = 0.25

# A graph resolves the density within a word if its edges are shorter than this times the radius.
MAX_EDGE_LENGTH = 0.6
MIN_LOG_DENSITY_DROP = 0.6


def count_repeated_errors(
    states: Ints, openings: Ints, replies: Ints, word_count: int
) -> tuple[Floats, Floats]:
    """Count how often an opening and its reply proposed the same other word than the state.

    Returns symmetric (word_count, word_count) counts: observed, and for independent observations.
    """
    shape, is_repeated = (word_count, word_count), openings == replies
    repeats = count_pairs(states[is_repeated], replies[is_repeated], shape)
    counts = count_pairs(states, np.stack([openings, replies]), shape)
    expected = counts * (counts - 1) / np.maximum(2 * counts.sum(axis=1, keepdims=True) - 2, 1)
    is_error = 1 - np.eye(word_count)
    return (repeats + repeats.T) * is_error, (expected + expected.T) * is_error


def discount_small_words(confusion: Floats, landmark_count: int) -> Floats:
    """Shrink the confusion of words about as small as a neighborhood, which the graph blurs."""
    shares = confusion.sum(axis=1)
    sizes = landmark_count * np.sqrt(np.outer(shares, shares))
    discounts = confusion * NEIGHBOR_COUNT / (NEIGHBOR_COUNT + sizes)
    return confusion - discounts + np.diag(discounts.sum(axis=1))


def find_confused_pairs(confusion: Floats) -> tuple[Ints, Ints]:
    """Return the pairs in which one word is among the four most confused with the other."""
    shares = confusion.sum(axis=1)
    rates = confusion / np.sqrt(np.outer(shares, shares) + 1e-30)
    np.fill_diagonal(rates, 0)
    is_confused = (rates >= np.sort(rates)[:, [-min(len(rates), 4)]]) & (rates > 0)
    first, second = np.nonzero(np.triu(is_confused | is_confused.T))
    return first, second


def select_merges(
    confusion: Floats, first: Ints, second: Ints, is_gapless: Bools
) -> list[tuple[int, int]]:
    """Return disjoint pairs that have no gap, or whose merge raises I / (H + ENTROPY_OFFSET).

    confusion: the symmetric joint distribution of a scene's word at two steps of the chain.
    I is the information in a word's recurring, and H the Renyi entropy of order 1/2 of the words.
    """
    shares, recurring = confusion.sum(axis=1), confusion.diagonal()
    information, roots = _compute_information(recurring, shares), np.sqrt(shares)
    objective = information.sum() / (2 * np.log(roots.sum()) + ENTROPY_OFFSET)
    merged_shares = shares[first] + shares[second]
    merged_recurring = recurring[first] + recurring[second] + 2 * confusion[first, second]
    losses = information[first] + information[second]
    losses -= _compute_information(merged_recurring, merged_shares)
    savings = -2 * np.log1p((np.sqrt(merged_shares) - roots[first] - roots[second]) / roots.sum())
    is_separated = confusion[first, second] <= MIN_CONFUSION * roots[first] * roots[second]
    ratios = np.where(is_separated, np.inf, losses / (savings + 1e-15))
    merges: list[tuple[int, int]] = []
    is_used = np.zeros(len(shares), dtype=bool)
    for index in np.argsort(ratios, kind="stable"):
        pair = [first[index], second[index]]
        if ratios[index] < objective or is_gapless[index]:
            if not is_used[pair].any() and len(merges) < max(1, MAX_MERGED_FRACTION * len(shares)):
                merges.append((pair[0], pair[1]))
            is_used[pair] = True
    return merges


def find_gapless_pairs(
    graph: NeighborGraph, responsibilities: Floats, first: Ints, second: Ints
) -> Bools:
    """Return whether the density at each pair's boundary is that of its sparser word.

    Any cut through a densely sampled continuum is stable, so the objective would keep it.
    """
    # Hard labels, or the rare flips inside a word would count as its boundary.
    responsibilities = np.eye(responsibilities.shape[1], dtype=np.float32)[
        responsibilities.argmax(1)
    ]
    log_distances = np.log(graph.neighbors[0] + 1e-9)
    log_radii = log_distances[:, -1]
    inverse_dimensions = log_radii - log_distances[:, :-1].mean(axis=1)
    weights = responsibilities / (responsibilities.sum(axis=0) + 1e-9)
    variances = (graph.points**2).sum(axis=1) @ weights - ((weights.T @ graph.points) ** 2).sum(
        axis=1
    )
    adjacent = graph.transitions @ responsibilities

    def sum_over_boundaries(values: Floats) -> Floats:
        sums = (responsibilities.T * values.astype(np.float32)) @ adjacent
        return (sums + sums.T)[first, second] + 1e-12

    masses = sum_over_boundaries(np.ones(len(log_radii)))
    boundary_radii = sum_over_boundaries(log_radii) / masses
    word_radii = np.maximum((log_radii @ weights)[first], (log_radii @ weights)[second])
    drops = (boundary_radii - word_radii) * masses / sum_over_boundaries(inverse_dimensions)
    max_squares = MAX_EDGE_LENGTH**2 * np.minimum(variances[first], variances[second])
    is_resolved = (masses > 1) & (np.exp(2 * boundary_radii) < max_squares)
    return is_resolved & (drops < MIN_LOG_DENSITY_DROP)


def pair_rare_words(confusion: Floats, scene_counts: Ints) -> list[tuple[int, int]]:
    """Pair each word that names fewer than two scenes with the one that took its scenes."""
    rates = confusion * (scene_counts > 1)
    return [
        (int(word), rates[word].argmax())
        for word in np.flatnonzero(
            (scene_counts < 2) & (rates.any(axis=1) | ~confusion.any(axis=1))
        )
    ]


def pair_within_categories(
    counts: csr_array, own_categories: Ints, is_fragment: Bools, affinities: Ints
) -> list[tuple[int, int]]:
    """Pair each fragment with the closest other word in its own category, or with the largest."""
    table = (counts.T @ count_labels(own_categories[None])).toarray()
    categories, sizes = table.argmax(axis=1), table.sum(axis=1) / table.sum()
    scores = (categories[:, None] == categories) * (1e-9 + sizes + (1 + affinities) * ~is_fragment)
    return [(int(word), scores[word].argmax()) for word in np.flatnonzero(is_fragment)]


def is_unconfirmed(states: Ints, proposals: Ints, pair: tuple[int, int]) -> bool:
    """Return whether the openings or the replies do not distinguish the two words of `pair`."""
    counts = 0.5 + np.array(
        [
            [
                ((states == s) & (proposals == p)).reshape(-1, 2, states.shape[1]).sum((0, 2))
                for p in pair
            ]
            for s in pair
        ]
    )
    return bool(
        (counts[0, 0] * counts[1, 1] < MIN_CONFIRMING_ODDS * counts[0, 1] * counts[1, 0]).any()
    )


def find_survivors(pairs: list[tuple[int, int]], ranks: Ints) -> Ints:
    """Map each word to the lowest-ranked one that it is merged with. Two of rank -1 stay apart."""
    survivors = np.arange(len(ranks))
    for pair in pairs:
        senior, junior = sorted(survivors[list(pair)], key=ranks.__getitem__)
        if ranks[junior] >= 0:
            survivors[survivors == junior] = senior
    return survivors


def _compute_information(recurring: Floats, shares: Floats) -> Floats:
    """Return each word's share times the divergence of its recurrence from chance."""
    changing = np.maximum(shares - recurring, 0)
    return rel_entr(recurring, shares**2 + 1e-18) + rel_entr(
        changing, abs(shares - shares**2) + 1e-18
    )
