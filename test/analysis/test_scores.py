"""Each score, recomputed independently from the files of the run directory."""

import json

import numpy as np
import pandas as pd
import pytest
from games import compute_scores
from pytest import approx
from sklearn.metrics import adjusted_rand_score, cohen_kappa_score

from mhng_ros import Agent, describe, load_settings, play, score_run, synthesize, write_run
from mhng_ros.analysis.metric_descriptions import METRIC_DESCRIPTIONS
from mhng_ros.analysis.scores import MAX_MSE_SPEAKERS
from mhng_ros.analysis.summary import format_summary

MODALITIES = ["action", "position", "object", "color"]


@pytest.fixture(scope="module")
def unconverged(rows, tmp_path_factory):
    """The scores, the words with their labels, and the predictions of an unconverged game."""
    directory = tmp_path_factory.mktemp("run")
    write_run(play(rows, load_settings(preset="paper", rounds=20)), directory, report=False)
    words = pd.read_csv(directory / "words.csv").merge(rows[rows["attended"] == 1])
    scores = json.loads((directory / "metrics.json").read_text())
    return scores, words, pd.read_csv(directory / "predictions.csv")


def test_agreement_kappa_and_ari(unconverged):
    scores, words, _ = unconverged
    a, b = (group for _, group in words[words["split"] == "train"].groupby("agent"))
    agent_words = [group.filter(like="word_").to_numpy() for group in (a, b)]
    assert 0.1 < scores["agreement"] == approx(np.mean(agent_words[0] == agent_words[1]))
    for m in MODALITIES:
        assert scores[f"kappa_{m}"] == approx(cohen_kappa_score(a[f"word_{m}"], b[f"word_{m}"]))
        aris = [
            adjusted_rand_score(group[f"label_{m}"], group[f"category_{m}"]) for group in (a, b)
        ]
        assert scores[f"ari_{m}"] == approx(np.mean(aris))
    pooled = adjusted_rand_score(a.filter(like="label_").to_numpy().ravel(), agent_words[0].ravel())
    assert scores["by_agent"]["robot_a"]["word_ari"] == approx(pooled)


def test_prediction_errors(unconverged):
    scores, words, predictions = unconverged
    actual = words.set_index(["scene", "agent"]).filter(regex=r"^color_\d")
    expected = predictions.set_index(["scene", "listener"])[actual.columns]
    errors = (expected.to_numpy() - actual.loc[expected.index].to_numpy()) ** 2
    assert scores["mse_color"] == approx(errors.sum(axis=1).mean())

    train, test = (words[words["split"] == split] for split in ("train", "test"))
    means = train.groupby(["agent", "label_color"])[list(actual)].mean()
    oracle = means.loc[pd.MultiIndex.from_frame(test[["agent", "label_color"]])].to_numpy()
    errors = (oracle - test[list(actual)].to_numpy()) ** 2
    assert scores["oracle_mse_color"] == approx(errors.sum(axis=1).mean())


def test_a_perfect_language(run):
    scores = score_run(run)
    for name in ("agreement", "kappa", "ear", "word_ari", "ari", "topsim", "test_word_ari"):
        assert scores[name] == approx(1), name
    assert scores["nmi"] == approx(0.74, abs=0.01)
    assert (scores["words"], scores["word_orders"]) == (13, 1)
    assert scores["mse_color"] < 1.25 * scores["oracle_mse_color"]
    assert set(METRIC_DESCRIPTIONS) - set(scores) == {"mse", "oracle_mse"}


@pytest.mark.parametrize("agent_count", [2, 5])
def test_referential_success_needs_a_shared_language(agent_count):
    rows = synthesize(objects=3, test_scenes=60, categories=[2, 4, 4, 4], agents=agent_count)
    mh_scores, never_scores = (compute_scores(rows, acceptance=rule) for rule in ("mh", "never"))
    assert mh_scores["referential_success"] > 0.9
    assert 1 / 3 < never_scores["referential_chance"] < 1 / 2
    assert never_scores["referential_success"] < never_scores["referential_chance"]


def test_scores_that_need_labels_or_several_objects_are_omitted():
    scores = score_run(play(synthesize().filter(regex="^(?!label)")))
    assert {"agreement", "kappa", "mse_color"} <= set(scores)
    assert not {"ari", "word_ari", "topsim", "oracle_mse_color", "referential_success"} & set(
        scores
    )


@pytest.mark.parametrize("model", ["inter-csl", "h2h"])
def test_a_label_for_the_whole_object_scores_the_whole_sentence(model):
    rows = synthesize(categories=[2, 2], scenes=60, separation=20)
    rows["label"] = rows.pop("label_action") + rows.pop("label_position")
    assert score_run(play(rows, load_settings(model=model)))["word_ari"] == 1


def test_the_summary_shows_the_lexicon_and_the_scores(run):
    text = format_summary(run, score_run(run))
    assert "The lexicon settled." in text
    assert all(word in text for words in run.agents["robot_a"].lexicon().values() for word in words)
    assert "color0 (100%)" in text
    lines = [line.split() for line in text.splitlines()]
    assert ["Word", "ARI", "1.00"] in lines
    assert lines[lines.index(["Agreement", "1.00"]) + 1] == ["Independent", "agreement", "1.00"]


def test_independent_agreement_compares_the_words_that_describe_gives():
    rows = synthesize(separation=3, scenes=80, categories=[2], dimensions=1)
    run = play(rows, load_settings(preset="paper", rounds=60, categories=2, vocabulary=2))
    described = describe(run, rows[rows["split"] == "train"])
    a, b = (group.filter(like="word_").to_numpy() for _, group in described.groupby("agent"))
    scores = score_run(run)
    assert scores["independent_agreement"] == approx(np.mean(a == b))
    assert scores["independent_agreement"] < scores["agreement"] - 0.02


@pytest.mark.parametrize("agent_count", [2, 3, 20])
def test_predictions_and_their_scoring_are_linear_in_the_agents(agent_count, tmp_path, monkeypatch):
    run = play(synthesize(), load_settings(preset="paper", rounds=1, agents=agent_count))
    sentence_counts = []

    def predict_features(agent, utterance, original=Agent.predict_features):
        sentence_counts.append(len(utterance.indices))
        return original(agent, utterance)

    monkeypatch.setattr(Agent, "predict_features", predict_features)
    write_run(run, tmp_path, report=False)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    test_count = run.table.is_test.sum()
    assert len(predictions) == agent_count * test_count
    assert set(predictions["listener"]) == set(predictions["speaker"]) == set(run.agents)
    assert (predictions["listener"] != predictions["speaker"]).all()
    assert 0 < sum(sentence_counts) <= (MAX_MSE_SPEAKERS + 1) * agent_count * test_count
