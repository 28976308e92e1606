"""The game must combine two agents' evidence, with one set of defaults."""

import numpy as np
import pandas as pd
import pytest
import two_views
from games import compute_scores
from sklearn.datasets import make_moons
from two_views import make_two_view_table

from mhng_ros import load_settings, play, score_run


def play_both_ways(table):
    """Return each agent's scores with talking and without."""
    talking, mute = compute_scores(table), compute_scores(table, acceptance="never", rounds=1)
    return talking, [
        (talking["by_agent"][name], mute["by_agent"][name]) for name in mute["by_agent"]
    ]


@pytest.mark.parametrize(
    ("load_views", "min_word_ari"),
    [
        (two_views.sample_overlap, 0.75),
        (two_views.sample_complementary, 0.97),
        (two_views.load_wine, 0.8),
        (two_views.load_digit_halves, 0.78),
        (two_views.sample_digit_pairs, 0.95),
    ],
)
def test_talking_finds_categories_that_neither_agent_finds_alone(load_views, min_word_ari):
    table = make_two_view_table(*load_views(np.random.default_rng(0)), test_fraction=0.15)
    scores, agents = play_both_ways(table)
    assert scores["word_ari"] >= min_word_ari
    assert scores["settled"]
    assert scores["agreement"] > 0.99 > scores["independent_agreement"]
    for talking, mute in agents:
        assert talking["word_ari"] >= mute["word_ari"] - 0.02
    assert np.mean([t["test_word_ari"] - m["test_word_ari"] for t, m in agents]) >= -0.02


def test_a_partner_that_observes_nothing_does_no_harm():
    digits, _, labels = two_views.load_same_digits(None)
    table = make_two_view_table(digits, np.full(digits.shape, np.nan), labels)
    _, ((talking, mute), (blind, _)) = play_both_ways(table)
    assert min(talking["word_ari"], blind["word_ari"]) >= mute["word_ari"] - 0.02 > 0.75


def test_the_joint_top_line_gives_the_same_accuracy():
    table = make_two_view_table(*two_views.sample_overlap(np.random.default_rng(1), 600))
    sampled, joint = (
        compute_scores(table, acceptance=rule)["word_ari"] for rule in ("mh", "joint")
    )
    assert sampled == pytest.approx(joint, abs=0.03)
    assert joint > 0.8


def test_agents_may_name_their_modalities_differently():
    views = two_views.sample_complementary(np.random.default_rng(0))
    table = make_two_view_table(*views, names=("sight", "touch"))
    scores = compute_scores(table)
    assert (scores["agreement"], scores["settled"]) == (1, True)
    assert scores["word_ari"] >= 0.97


def sample_shapes(shape, scene_count, rng):
    labels = rng.integers(3, size=scene_count)
    if shape == "curved":
        return make_moons(scene_count, noise=0.05, random_state=0)
    if shape == "histograms":
        values = abs(np.eye(10)[3 * labels] + 0.05 * rng.normal(size=(scene_count, 10)))
        return values / values.sum(axis=1, keepdims=True), labels
    noise = (
        rng.lognormal(0, 0.6, (scene_count, 4))
        if shape == "skewed"
        else rng.standard_t(4, (scene_count, 4))
    )
    return 10 * np.eye(4)[labels] + noise, labels


@pytest.mark.parametrize("scene_count", [600, 5000])
@pytest.mark.parametrize("shape", ["skewed", "long-tailed", "curved", "histograms"])
def test_more_scenes_do_not_split_a_category_that_is_not_gaussian(shape, scene_count):
    features, labels = sample_shapes(shape, scene_count, np.random.default_rng(0))
    scores = compute_scores({"shape": features, "label": labels})
    assert scores["word_ari"] >= 0.97


@pytest.mark.parametrize("distribution", ["normal", "uniform"])
def test_a_continuum_that_both_agents_observe_has_one_word(distribution):
    features = getattr(np.random.default_rng(0), distribution)(size=(1500, 2))
    assert compute_scores({"shape": features})["words"] == 1


def test_the_categories_setting_is_never_exceeded():
    table = make_two_view_table(*two_views.sample_complementary(np.random.default_rng(0)))
    run = play(table, load_settings(categories=4))
    assert max(record.words for record in run.history[1:]) <= 4
    assert score_run(run)["words"] <= 4


def test_a_population_with_overlapping_categories_reaches_one_lexicon():
    *views, labels = two_views.sample_overlap(np.random.default_rng(0), view_count=4)
    frames = [make_two_view_table(*views[i : i + 2], labels) for i in (0, 2)]
    frames[1]["agent"] += "2"
    scores = compute_scores(pd.concat(frames))
    assert (scores["words"], scores["settled"]) == (4, True)
    assert scores["word_ari"] >= 0.8
