from itertools import product

import numpy as np
import pytest
from games import compute_scores
from scripted_runs import make_scripted_run

from mhng_ros import play, score_run, synthesize, write_table
from mhng_ros.analysis.summary import format_summary

# Columns 0 and 1 are independent, column 2 equals column 1, and column 3 is constant.
CLASSES = np.tile([(a, b, b, 0) for a, b in product(range(3), range(2))], (6, 1))


def test_the_recording_has_no_warnings(recording):
    assert compute_scores(recording)["warnings"] == []


@pytest.mark.parametrize(
    ("sentence", "scene_count", "settings", "expected"),
    [
        ("x:0 y:3", 36, {}, "`y` has only one word for a, b,"),
        ("x:0 y:1", 36, {"categories": 3}, "`x` reached the cap categories=3"),
        ("x:1 y:2", 36, {}, "`x` and `y` are confounded"),
        ("x:0 y:1", 13, {}, "Too few scenes: 9 training scenes"),
        (
            "x:0 y:1",
            36,
            {"agents": 4, "topology": [("a", "b"), ("robot_a", "robot_b")]},
            "disconnected: it has 2 components, each with its own lexicon. Add a path from a to r",
        ),
    ],
)
def test_each_problem_gives_one_warning_in_the_summary(sentence, scene_count, settings, expected):
    names = ["a", "b", "robot_a", "robot_b"][: settings.get("agents", 2)]
    run = make_scripted_run(dict.fromkeys(names, sentence), CLASSES[:scene_count], **settings)
    scores = score_run(run)
    [warning] = scores["warnings"]
    assert expected in warning
    assert f"Warning: {warning}" in format_summary(run, scores)


def test_a_connected_edge_list_gives_no_warning():
    edges = [("a", "b"), ("c", "b")]
    run = make_scripted_run(dict.fromkeys("abc", "x:0 y:1"), CLASSES, topology=edges)
    assert score_run(run)["warnings"] == []


def test_an_exhausted_vocabulary_is_reported(rows):
    warnings = compute_scores(rows, vocabulary=2, rounds=10)["warnings"]
    assert any("vocabulary=2 is in use" in warning for warning in warnings)


def test_an_outlier_warning_names_the_line_and_the_column(tmp_path):
    rows = synthesize(objects=2).sample(frac=1, random_state=0, ignore_index=True)
    rows.loc[17, "color_2"] = -999
    write_table(rows, tmp_path / "scenes.csv")
    warnings = score_run(play(tmp_path / "scenes.csv"))["warnings"]
    assert any("scenes.csv, line 19 has color_2=-999. " in warning for warning in warnings)
