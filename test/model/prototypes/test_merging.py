"""The merge criterion against a direct evaluation of the objective."""

from itertools import combinations

import numpy as np
import pytest

from mhng_ros.model.prototypes import merging


def compute_objective(confusion):
    information = 0.0
    for word, row in enumerate(confusion):
        share, recurrence = row.sum(), row[word] / row.sum()
        information += share * recurrence * np.log(recurrence / share)
        information += share * (1 - recurrence) * np.log((1 - recurrence) / (1 - share))
    entropy = 2 * np.log(np.sqrt(confusion.sum(axis=1)).sum())
    return information / (entropy + merging.ENTROPY_OFFSET)


@pytest.mark.parametrize("seed", range(5))
def test_a_pair_is_merged_exactly_if_that_raises_the_objective(seed):
    rng = np.random.default_rng(seed)
    confusion = rng.random((6, 6)) ** 8 + np.eye(6, k=5) + np.diag(3 * rng.random(6) + 1) + 1e-3
    confusion = (confusion + confusion.T) / (2 * confusion.sum())
    outcomes = set()
    for first, second in combinations(range(6), 2):
        projection = np.delete(np.eye(6), second, axis=1)
        projection[second, first] = 1
        gain = compute_objective(projection.T @ confusion @ projection) - compute_objective(
            confusion
        )
        merges = merging.select_merges(confusion, np.array([first]), np.array([second]), [False])
        assert bool(merges) == (gain > 0)
        outcomes.add(bool(merges))
    assert outcomes == {True, False}


def test_words_that_the_chain_never_confuses_are_not_candidates():
    confusion = np.array([[4, 1, 0], [1, 4, 0], [0, 0, 1]]) / 11
    assert np.transpose(merging.find_confused_pairs(confusion)).tolist() == [[0, 1]]


def test_a_persons_words_survive_merges_and_stay_apart():
    survivors = merging.find_survivors([(0, 1), (1, 2), (3, 4)], np.array([5, -1, -1, 9, 7]))
    assert survivors.tolist() == [1, 1, 2, 4, 4]
