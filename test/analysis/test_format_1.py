"""Runs that version 0.1.0 wrote must open in every later release. Never regenerate them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from mhng_ros import InputError, load_run, resume, score_run, write_report, write_run


@pytest.fixture(params=["default", "paper"])
def stored(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1") / request.param, tmp_path / "old")


def test_it_opens_with_the_same_words_predictions_and_scores(stored, tmp_path):
    scores = write_run(load_run(stored), tmp_path / "new", report=False)
    for name in ("words.csv", "predictions.csv", "history.csv", "observations.csv"):
        old, new = (pd.read_csv(directory / name) for directory in (stored, tmp_path / "new"))
        pd.testing.assert_frame_equal(new[old.columns], old)
    old_scores = json.loads((stored / "metrics.json").read_text())
    for name in old_scores.keys() - {"by_agent"}:
        assert scores[name] == pytest.approx(old_scores[name])


def test_it_resumes_and_gets_a_report(stored):
    run = load_run(stored)
    assert score_run(resume(run, agents=2, rounds=3))["rounds"] == len(run.history) + 3
    write_report(stored)
    assert run.agents["robot_a"].lexicon()["action"][0] in (stored / "report.html").read_text()


def test_it_is_replaceable_and_a_users_files_beside_it_remain(stored):
    run = load_run(stored)
    user_files = ["agents/notes.npz", "figures/poster.svg", ".partial/draft.txt", "notes.txt"]
    for name in user_files:
        (stored / name).parent.mkdir(exist_ok=True)
        (stored / name).write_text(name)
    write_run(resume(run, rounds=1), stored, report=False, overwrite=True)
    assert len(load_run(stored).history) == len(run.history) + 1
    assert [(stored / name).read_text() for name in user_files] == user_files


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("config.yaml", "seed: 0", "seed: 0  # mine"),
        ("config.yaml", "seed: 0", "seed: 5"),
        ("words.csv", "\n", ",notes\n"),
        ("words.csv", "\n", "\r\n"),
        ("words.csv", "robot_a,train,0,", "robot_a,train,0,my-"),
        ("predictions.csv", "\n14,", "\nmy note\n14,"),
        ("history.csv", "round,", "scene,"),
        ("observations.csv", "\n", ",notes\n"),
        ("metrics.json", "  ", "    "),
    ],
)
def test_a_modified_file_in_it_is_refused(stored, name, old, new):
    run, path = load_run(stored), stored / name
    modified = path.read_text().replace(old, new).encode()
    path.write_bytes(modified)
    with pytest.raises(InputError, match=f"{name} is not a known, unmodified output"):
        write_run(run, stored, overwrite=True)
    assert path.read_bytes() == modified
