"""Scores of agents that observe different modalities."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scripted_runs import make_scripted_run

from mhng_ros import load_settings, play, score_run, write_run
from mhng_ros.analysis.summary import format_summary

CLASSES = np.tile(list(product(range(3), range(2), range(2))), (3, 1))
AGREEMENT_SCORES = ("agreement", "independent_agreement", "test_agreement", "kappa", "ear")
DISJOINT = {"a": "fou:0 pix", "b": "pix:0 fou"}


@pytest.mark.parametrize(
    ("sentences", "label_columns", "word_count"),
    [
        (DISJOINT, {"label": 0}, 3),
        (DISJOINT, {"label_fou": 0, "label_pix": 0}, 3),
        (DISJOINT, {"label_pix": 0}, 3),
        ({"a": "x y fou:0", "b": "fou y x:0", "c": "x fou y:0"}, {"label": 0}, 3),
        (
            {"a": "fou:0 size:1 pix", "b": "pix:0 size:1 fou"},
            {"label_fou": 0, "label_pix": 0, "label_size": 1},
            5,
        ),
    ],
)
def test_equal_sentences_about_disjoint_modalities_score_one(sentences, label_columns, word_count):
    scores = score_run(make_scripted_run(sentences, CLASSES, label_columns))
    for name in (*AGREEMENT_SCORES, "word_ari", "test_word_ari", "ari", "kappa_fou"):
        assert scores[name] == approx(1), name
    assert (scores["words"], scores["word_orders"], scores["warnings"]) == (word_count, 1, [])


def test_the_order_of_unobserved_slots_does_not_matter():
    run = make_scripted_run({"a": "x:0 y:1 z:2", "b": "x:0 z~1 y~2"}, CLASSES, {"label_y": 1})
    scores = score_run(run)
    assert [scores[name] for name in ("agreement", "ear", "word_orders", "word_ari")] == [1] * 4
    assert scores["independent_agreement"] == approx(1 / 3)


@pytest.mark.parametrize(
    "sentences",
    [
        {"a": "x:0 y:1", "b": "y:0 x:1"},
        {"a": "x:0 y:1", "b": "y:0 x~1"},
        {"a": "x:0 y:1 z", "b": "y:0 x:1 z", "c": "z:0 x~1 y"},
    ],
)
def test_equal_sentences_with_swapped_observed_modalities_score_low(sentences):
    scores = score_run(make_scripted_run(sentences, CLASSES))
    assert max(scores[name] for name in AGREEMENT_SCORES) <= 1 / 3
    assert scores["word_orders"] == 2
    assert any("2 different word orders" in warning for warning in scores["warnings"])


@pytest.mark.parametrize(
    "sentences",
    [{"a": "fou:0 pix", "b": "pix:1 fou"}, {"a": "x:0 y:1", "b": "x:2 y", "c": "x:1 y"}],
)
def test_a_common_filler_word_is_not_agreement(sentences):
    assert score_run(make_scripted_run(sentences, CLASSES))["agreement"] == 0


def test_predictions_summary_and_report_pair_the_disjoint_modalities(tmp_path):
    run = make_scripted_run(DISJOINT, CLASSES, {"label": 0})
    scores = write_run(run, tmp_path)
    predictions = pd.read_csv(tmp_path / "predictions.csv", index_col="listener")
    for listener, observed, unobserved in (("a", "fou_0", "pix_0"), ("b", "pix_0", "fou_0")):
        assert predictions.loc[listener, observed].tolist() == approx(CLASSES[-4:, 0], abs=0.05)
        assert predictions.loc[listener, unobserved].isna().all()
    assert max(scores["mse_fou"], scores["mse_pix"], scores["oracle_mse_pix"]) < 0.01
    summary = format_summary(run, scores)
    assert "Word order: fou/pix, (unused)." in summary
    assert summary.count("(100%)") == 3
    page = (tmp_path / "report.html").read_text()
    assert "Words for fou/pix" in page
    assert "All agents ended with the same order." in page
    assert "not used" not in page
    assert 'class="word differs"' not in page
    assert "does not observe" not in (tmp_path / "figures/map.svg").read_text()


def test_a_game_on_an_empty_modality_is_written(rows, tmp_path):
    rows = rows.assign(empty_0=np.nan)
    run = play(rows, load_settings(preset="paper", modalities="empty", rounds=1, vocabulary=1))
    assert "`empty` has only one word" in write_run(run, tmp_path, report=False)["warnings"][0]
