"""Metrics of a shared lexicon. Each maps arrays to one number, which is NaN if undefined.

Words, categories and labels are integer codes. A negative code is a missing value.
Equation numbers are those of the Inter-CSL-PGM paper.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr
from sklearn.metrics import adjusted_rand_score, cohen_kappa_score

from mhng_ros.model.arrays import Floats, Ints, count_pairs


class Entropies(NamedTuple):
    """The marginal entropies and the mutual information of a contingency table, in nats."""

    row_entropy: float
    column_entropy: float
    mutual_information: float


def compute_ari(clusters: Ints, labels: Ints) -> float:
    """Return the adjusted Rand index (equation 26) over labelled items. Both: (item_count,)."""
    is_labelled = labels >= 0
    if is_labelled.sum() < 2:
        return np.nan
    return adjusted_rand_score(labels[is_labelled], clusters[is_labelled])


def word_ari(words: Ints, labels: Ints) -> float:
    """Return the ARI between words and (modality, label) pairs. Both: (scene_count, slot_count).

    It is 1 only for one word per concept, with no synonyms and no homonyms.
    """
    concepts = np.where(labels >= 0, labels * labels.shape[1] + np.arange(labels.shape[1]), -1)
    return compute_ari(words.ravel(), concepts.ravel())


def agreement(choices: Ints) -> float:
    """Return the fraction of items with equal values, averaged over all pairs of agents.

    choices: (agent_count, ...). For words this is the agreement, and for the modality at each
    sentence position it is the EAR (equation 28). A missing value equals no other value, and items
    that are missing for every agent are excluded.
    """
    choices = choices.reshape(len(choices), -1)
    sorted_choices = np.sort(choices[:, (choices >= 0).any(axis=0)], axis=0)
    agent_count, item_count = sorted_choices.shape
    if agent_count < 2 or item_count == 0:
        return np.nan
    # Sorting makes equal values adjacent, so each pairs with the run of equal values before it.
    run_lengths, equal_pair_count = np.zeros(item_count, dtype=np.int64), 0
    for previous, current in pairwise(sorted_choices):
        run_lengths = np.where((current == previous) & (current >= 0), run_lengths + 1, 0)
        equal_pair_count += int(run_lengths.sum())
    return equal_pair_count / (item_count * agent_count * (agent_count - 1) / 2)


def compute_kappa(words: Ints) -> float:
    """Return Cohen's kappa (equation 27), or Conger's kappa for more than two agents.

    words: (agent_count, scene_count). Scenes in which any agent has no word are excluded.
    """
    words = words[:, (words >= 0).all(axis=0)]
    agent_count, scene_count = words.shape
    if agent_count < 2 or scene_count == 0 or (words == words[0, 0]).all():
        return np.nan
    if agent_count == 2:
        return float(cohen_kappa_score(*words))
    word_count = words.max() + 1
    frequencies = np.array([np.bincount(row, minlength=word_count) for row in words]) / scene_count
    pair_sum = (frequencies.sum(axis=0) ** 2).sum() - (frequencies**2).sum()
    chance = pair_sum / (agent_count * (agent_count - 1))
    return (agreement(words) - chance) / (1 - chance)


def compute_word_modality_nmi(word_given_modality: Floats) -> float:
    """Return the NMI of word and modality (equation 25) from P(w | m): (slot_count, word_count)."""
    if len(word_given_modality) < 2:
        return np.nan
    modality_entropy, word_entropy, information = compute_entropies(word_given_modality)
    if information <= 1e-12:
        return 0.0
    return information / float(np.sqrt(modality_entropy * word_entropy))


def count_cooccurrences(first: Ints, second: Ints) -> Ints:
    """Return the contingency table of two arrays of non-negative codes."""
    return count_pairs(first, second, (first.max() + 1, second.max() + 1))


def compute_entropies(weights: Floats | Ints) -> Entropies:
    """Return the entropies of the contingency table `weights`.

    scikit-learn's mutual information accepts only integer counts, not probabilities.
    """
    joint = weights / weights.sum()
    row_entropy, column_entropy = (float(entr(joint.sum(axis=axis)).sum()) for axis in (1, 0))
    joint_entropy = float(entr(joint).sum())
    return Entropies(row_entropy, column_entropy, row_entropy + column_entropy - joint_entropy)


def compute_mse(predicted: Floats, actual: Floats) -> float:
    """Return the squared error (equation 29), summed over features and averaged over scenes.

    predicted: (scene_count, feature_count), or (speaker_count, scene_count, feature_count).
    actual: (scene_count, feature_count). Scenes that are NaN in either are excluded.
    """
    return compute_nan_mean(((predicted - actual) ** 2).sum(axis=-1))


def compute_nan_mean(values: ArrayLike) -> float:
    """Return the mean of the values that are not NaN, or NaN if there are none."""
    array = np.asarray(values, dtype=float)
    defined = array[~np.isnan(array)]
    return float(defined.mean()) if defined.size else np.nan
