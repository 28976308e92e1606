"""The categories that one agent finds alone, on generated clusters."""

import numpy as np
import pytest
from games import make_single_object_scenes
from sklearn.metrics import adjusted_rand_score

from mhng_ros import Agent, load_settings


def find_categories(values, **settings):
    observations = make_single_object_scenes({"shape": values})
    return Agent("alone", observations, load_settings(**settings)).get_beliefs().categories[:, 0]


def sample_clusters(sizes, dimensions, seed, separation=10, scales=1):
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(len(sizes), dimensions))
    gaps = np.linalg.norm(centers[:, None] - centers, axis=2)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    values = centers[labels] * separation / gaps[gaps > 0].min()
    return values + rng.normal(size=values.shape) * np.reshape(scales, (-1, 1)), labels


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("sizes", "dimensions"),
    [([7, 23], 1), ([7, 7, 8, 8], 2), ([10] * 3, 30), ([7, 20, 200], 4), ([7] * 30, 8)],
)
def test_the_number_of_categories_is_inferred(sizes, dimensions, seed):
    values, labels = sample_clusters(sizes, dimensions, seed)
    assert adjusted_rand_score(labels, find_categories(values)) == 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("sizes", "dimensions", "scales"),
    [
        ([200, 200], 30, np.repeat([0.25, 1], 200)),
        ([200, 200], 100, np.repeat([0.5, 1], 200)),
        ([200, 200], 30, np.random.default_rng(0).chisquare(5, 400) ** -0.5 * 1.5),
        ([50, *[10] * 9], 3, np.repeat([0.001, 1], [50, 90])),
    ],
    ids=["one wide", "one wide in many columns", "long tails", "one with hardly any noise"],
)
def test_unequal_noise_neither_splits_nor_merges_categories(sizes, dimensions, scales, seed):
    values, labels = sample_clusters(sizes, dimensions, seed, scales=scales)
    assert adjusted_rand_score(labels, find_categories(values)) > 0.98


@pytest.mark.parametrize(
    "transform",
    [
        lambda x: x * 1000,
        lambda x: x / 1000,
        lambda x: x + 1e6,
        lambda x: x * [1000, 1, 0.001, 1],
        lambda x: np.hstack([x, np.full((len(x), 5), 3.0)]),
        lambda x: np.hstack([x, *[x[:, :1]] * 20]),
    ],
    ids=["large", "small", "offset", "mixed units", "constant columns", "copied columns"],
)
def test_units_and_uninformative_columns_change_nothing(transform):
    values, labels = sample_clusters([8, 10, 12], 4, seed=0)
    assert adjusted_rand_score(labels, find_categories(transform(values))) == 1


@pytest.mark.parametrize("distribution", ["normal", "uniform", "zeros"])
def test_a_unimodal_distribution_is_one_category(distribution):
    rng = np.random.default_rng(0)
    values = (
        np.zeros((200, 3)) if distribution == "zeros" else getattr(rng, distribution)(size=(200, 3))
    )
    assert set(find_categories(values)) == {0}


def test_a_rare_category_is_found_outside_the_sample():
    values, labels = sample_clusters([10_000, 10_000, 7], 3, seed=1, separation=14)
    assert adjusted_rand_score(labels, find_categories(values)) == 1


def test_one_outlier_does_not_merge_the_categories():
    values, labels = sample_clusters([10, 10, 11], 3, seed=2)
    values[-1] = 1e9
    assert adjusted_rand_score(labels[:-1], find_categories(values)[:-1]) == 1


@pytest.mark.parametrize("seed", range(3))
def test_outliers_do_not_close_the_gap_between_categories(seed):
    labels = np.arange(240) % 3
    noise = np.random.default_rng(seed).normal(size=(240, 2))
    values = np.vstack([np.array([[0, 0], [8, 0], [0, 30]])[labels] + noise, [[-30, 0], [40, 0]]])
    assert adjusted_rand_score(labels, find_categories(values)[:-2]) == 1


def test_histograms_are_compared_by_shape_and_not_by_total():
    rng = np.random.default_rng(3)
    labels = np.arange(60) % 4
    totals = rng.choice([500, 50_000], size=60)
    counts = rng.multinomial(totals, rng.dirichlet(np.ones(30), size=4)[labels]) * 1.0
    assert adjusted_rand_score(labels, find_categories(counts, model="inter-mdm")) == 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("unit", [1, 1000, 1 / 20], ids=["counts", "scaled", "frequencies"])
def test_a_bin_with_zero_or_one_counts_does_not_split_a_category(unit, seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(150) % 3
    counts = rng.multinomial(20, (0.88 * np.eye(4) + 0.03)[labels]) * float(unit)
    assert adjusted_rand_score(labels, find_categories(counts, model="inter-mdm")) == 1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("step", [0.1, 1000])
def test_readings_rounded_to_the_size_of_their_noise_stay_together(step, seed):
    values, labels = sample_clusters([100, 150], 2, seed)
    assert adjusted_rand_score(labels, find_categories(values.round() * step)) == 1


def test_exact_integers_are_each_a_category():
    labels = np.repeat(np.arange(6), [7, 7, 60, 7, 20, 9])
    assert adjusted_rand_score(labels, find_categories(labels[:, None] * 1.0)) == 1


def test_histograms_of_a_single_count_are_distinguished():
    labels = np.arange(21) % 3
    assert adjusted_rand_score(labels, find_categories(np.eye(3)[labels], model="inter-mdm")) == 1


def test_no_more_categories_than_the_setting_allows():
    values, _ = sample_clusters([10] * 6, 4, seed=0)
    assert len(set(find_categories(values, categories=4))) <= 4


def test_150_categories_are_found_by_default():
    values, labels = sample_clusters([10] * 150, 16, seed=0)
    assert adjusted_rand_score(labels, find_categories(values)) == 1


def test_one_outlier_cell_does_not_merge_two_values():
    labels = np.arange(60) % 2
    values = np.random.default_rng(0).normal(2 + 6 * labels, 0.2)[:, None]
    values[10] = -999
    assert adjusted_rand_score(labels, find_categories(values)) == 1
