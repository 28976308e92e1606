"""Compositionality metrics, as facebookresearch/EGG defines them.

meanings: (scene_count, attribute_count), the codes of the true labels.
messages: (scene_count, position_count), the codes of the words in sentence order.
A metric that is undefined is NaN.
"""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from mhng_ros.analysis.coding import encode_rows
from mhng_ros.analysis.metrics import compute_entropies, compute_nan_mean, count_cooccurrences
from mhng_ros.model.arrays import Ints

# The number of scene pairs is quadratic: 500 scenes give 124,750.
MAX_TOPSIM_SCENES = 500


def topographic_similarity(meanings: Ints, messages: Ints) -> float:
    """Return Spearman's correlation of the meanings' Hamming and the messages' edit distances.

    Above MAX_TOPSIM_SCENES scenes, it is estimated from a fixed sample of that size.
    """
    if len(meanings) > MAX_TOPSIM_SCENES:
        sample = np.random.default_rng(0).choice(len(meanings), MAX_TOPSIM_SCENES, replace=False)
        meanings, messages = meanings[sample], messages[sample]
    first, second = np.triu_indices(len(messages), k=1)
    meaning_distances = pdist(meanings, "hamming")
    message_distances = _compute_edit_distances(messages[first], messages[second])
    if len(np.unique(meaning_distances)) < 2 or len(np.unique(message_distances)) < 2:
        return np.nan
    return float(spearmanr(meaning_distances, message_distances).statistic)


def positional_disentanglement(meanings: Ints, messages: Ints) -> float:
    """Return posdis: the degree to which each message position encodes a single attribute."""
    return _compute_information_gap(meanings, messages.T)


def bag_of_symbols_disentanglement(meanings: Ints, messages: Ints) -> float:
    """Return bosdis: the degree to which each word's count encodes a single attribute.

    EGG skips symbol 0, its end-of-message token, so add 1 to `messages` for EGG.
    """
    words = np.unique(messages[messages >= 0])
    by_position = np.ascontiguousarray(messages.T)
    return _compute_information_gap(meanings, ((by_position == word).sum(axis=0) for word in words))


def _compute_information_gap(meanings: Ints, variables: Iterable[Ints]) -> float:
    """Return the mean over `variables` of (largest - second largest information) / entropy."""
    if meanings.shape[1] < 2:
        return np.nan
    attributes = [encode_rows(attribute[:, None]) for attribute in meanings.T]
    gaps = []
    for variable in variables:
        values = variable - variable.min()
        if values.any():
            entropies = [compute_entropies(count_cooccurrences(values, a)) for a in attributes]
            second, first = sorted(entry.mutual_information for entry in entropies)[-2:]
            gaps.append((first - second) / entropies[0].row_entropy)
    return compute_nan_mean(gaps)


def _compute_edit_distances(first: Ints, second: Ints) -> Ints:
    """Return the Levenshtein distance of each row pair. Both: (pair_count, position_count)."""
    first, second = np.ascontiguousarray(first.T), np.ascontiguousarray(second.T)
    previous = np.repeat(np.arange(len(second) + 1)[:, None], first.shape[1], axis=1)
    for word in first:
        current = previous + 1
        current[1:] = np.minimum(current[1:], previous[:-1] + (second != word))
        for j in range(1, len(current)):
            current[j] = np.minimum(current[j], current[j - 1] + 1)
        previous = current
    return previous[-1]
