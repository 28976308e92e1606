"""The expected values are those of facebookresearch/EGG (commit 54eb11c) on the same messages.

EGG was given each symbol plus 1, as its bag-of-symbols metric ignores symbol 0.
"""

from itertools import product

import numpy as np
import pytest
from pytest import approx

from mhng_ros.analysis.compositionality import (
    bag_of_symbols_disentanglement,
    positional_disentanglement,
    topographic_similarity,
)

METRICS = (topographic_similarity, positional_disentanglement, bag_of_symbols_disentanglement)
MEANINGS = np.array(list(product(range(3), range(4), range(2))))
FIRST, SECOND, THIRD = MEANINGS.T
INDICES = np.arange(24)
PERFECT = np.c_[FIRST, SECOND + 3, THIRD + 7]
LANGUAGES = {
    "perfect": (PERFECT, [1, 1, 1]),
    "holistic": (
        np.c_[INDICES * 7 % 5, INDICES**2 % 7, (INDICES * 11 + 3) % 6],
        [-0.137399, 0.183207, 0.123801],
    ),
    "free order": (
        np.array([np.roll(PERFECT[n], n % 5) for n in INDICES]),
        [0.385234, 0.129328, 1],
    ),
    "entangled": (np.c_[(FIRST + SECOND) % 3, SECOND, THIRD], [0.577134, 0.684535, 0.297615]),
    "a constant slot": (np.c_[FIRST, SECOND // 2 + 3, 0 * INDICES + 9], [0.552771, 1, 1]),
    "one sign": (np.c_[INDICES // 2], [0.295163, 0.115772, 0.098720]),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_metrics_equal_those_of_egg(language):
    messages, expected = LANGUAGES[language]
    assert [metric(MEANINGS, messages) for metric in METRICS] == approx(expected, abs=1e-6)


@pytest.mark.parametrize("metric", METRICS)
def test_constant_messages_give_nan(metric):
    assert np.isnan(metric(MEANINGS, np.zeros_like(MEANINGS)))


def test_sampled_topographic_similarity_is_close_to_that_of_the_distinct_scenes():
    messages, (expected, *_) = LANGUAGES["entangled"]
    scenes = np.repeat(INDICES, 4000)
    # Pairs of identical scenes, which the 24 distinct scenes lack, raise it a little.
    assert expected < topographic_similarity(MEANINGS[scenes], messages[scenes]) < expected + 0.1
