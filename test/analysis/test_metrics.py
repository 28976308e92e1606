"""Small cases with analytically derived values."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from mhng_ros.analysis import coding, metrics


def test_codes_keep_the_shape_and_mark_missing_values():
    assert coding.codes([["a", ""], ["b", "a"]]).tolist() == [[0, -1], [2, 0]]


def test_encode_rows_distinguishes_rows_and_marks_the_empty_one():
    row_codes = coding.encode_rows(np.array([[0, 1], [1, 0], [0, 1], [-1, -1], [0, -1]]))
    assert row_codes[0] == row_codes[2]
    assert row_codes[3] == -1
    assert len(set(row_codes)) == 4


def test_ari():
    # 1 pair together in both, 1 in the clusters, 2 in the labels, of 6: (1 - 1/3) / (3/2 - 1/3).
    assert metrics.compute_ari(np.array([0, 0, 1, 2]), np.array([0, 0, 1, 1])) == approx(4 / 7)


def test_ari_excludes_unlabelled_items():
    assert metrics.compute_ari(np.array([5, 5, 7, 7, 5]), np.array([0, 0, 1, 1, -1])) == 1
    assert np.isnan(metrics.compute_ari(np.array([0, 1]), np.array([-1, -1])))


def test_word_ari_is_one_only_without_homonyms():
    labels = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert metrics.word_ari(labels + np.array([0, 2]), labels) == 1
    # Both modalities use the same two words: 4 pairs in both, 12 and 4 in each, of 28.
    assert metrics.word_ari(labels, labels) == approx((4 - 48 / 28) / (8 - 48 / 28))


def test_agreement_of_two_agents():
    words = np.array([[[0, 1], [2, 3]], [[0, 1], [2, 4]]])
    assert metrics.agreement(words) == 3 / 4


def test_agreement_of_three_agents_is_over_all_pairs():
    # 3 of 3 pairs agree on the first item, 1 on the second and none on the third.
    assert metrics.agreement(np.array([[0, 0, 0], [0, 1, 1], [0, 0, 2]])) == approx(4 / 9)


def test_missing_words_do_not_agree():
    assert metrics.agreement(np.array([[0, -1, -1], [0, 3, -1]])) == 1 / 2
    assert np.isnan(metrics.agreement(np.array([[0, 1]])))


@pytest.mark.parametrize("agent_count", [2, 5, 32])
def test_agreement_equals_the_mean_over_pairs(agent_count):
    words = np.random.default_rng(agent_count).integers(3, size=(agent_count, 20, 4))
    expected = np.mean([np.mean(a == b) for a, b in combinations(words, 2)])
    assert metrics.agreement(words) == approx(expected)


def test_kappa_of_two_agents():
    # They agree on 3/4, and by chance on 1/2 * 1/4 + 1/2 * 3/4.
    assert metrics.compute_kappa(np.array([[0, 0, 1, 1], [0, 1, 1, 1]])) == approx(0.5)


def test_kappa_of_three_agents():
    # The pairs agree on 1, 3/4 and 3/4, and each by chance on 1/2.
    words = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 1, 1]])
    assert metrics.compute_kappa(words) == approx((5 / 6 - 1 / 2) / (1 / 2))


def test_a_constant_word_has_agreement_one_and_no_kappa():
    words = np.zeros((2, 5), dtype=int)
    assert metrics.agreement(words) == 1
    assert np.isnan(metrics.compute_kappa(words))


def test_nmi_of_a_perfect_lexicon_of_13_words():
    sizes = [3, 4, 3, 3]
    lexicon = np.repeat(np.eye(4), sizes, axis=1) / np.array(sizes)[:, None]
    word_entropy = np.log(4) + np.mean(np.log(sizes))
    assert metrics.compute_word_modality_nmi(lexicon) == approx(np.sqrt(np.log(4) / word_entropy))
    assert metrics.compute_word_modality_nmi(lexicon) == approx(0.74, abs=0.005)


def test_nmi_of_words_that_ignore_the_modality():
    assert metrics.compute_word_modality_nmi(np.full((4, 13), 1 / 13)) == 0
    assert metrics.compute_word_modality_nmi(np.array([[1.0, 0], [1.0, 0]])) == 0


def test_mse_sums_features_and_skips_unobserved_scenes():
    actual = np.array([[3.0, 4.0], [1.0, 0.0], [np.nan, np.nan]])
    assert metrics.compute_mse(np.zeros((3, 2)), actual) == (25 + 1) / 2
