"""Writing, loading and replacing a run directory."""

import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from mhng_ros import (
    InputError,
    __version__,
    load_run,
    load_settings,
    play,
    score_run,
    synthesize,
    write_report,
    write_run,
)
from mhng_ros.analysis import run_directory
from mhng_ros.analysis.summary import format_summary

MODALITIES = ["action", "position", "object", "color"]


def read_files(directory):
    return {
        str(path.relative_to(directory)): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }


def test_the_files_of_a_run(folder, run):
    assert set(read_files(folder)) == {
        *("words.csv", "predictions.csv", "metrics.json", "history.csv", "config.yaml"),
        *("observations.csv", "agents/robot_a.npz", "agents/robot_b.npz", ".mhng-manifest.json"),
    }
    assert json.loads((folder / "metrics.json").read_text()) == score_run(run)
    assert yaml.safe_load((folder / "config.yaml").read_text())["version"] == __version__
    assert len(pd.read_csv(folder / "history.csv")) == len(run.history)


def test_words_are_each_agents_own_in_its_own_order(rows, tmp_path):
    run = play(rows, load_settings(preset="paper", rounds=5))
    write_run(run, tmp_path, report=False)
    words = pd.read_csv(tmp_path / "words.csv")
    slot_columns = [
        f"{kind}_{modality}" for modality in MODALITIES for kind in ("category", "word")
    ]
    assert list(words) == ["scene", "agent", "split", *slot_columns, "sentence"]
    for name, agent in run.agents.items():
        novel = run.views[name].observations.select(run.table.is_test)
        for split, expected in {
            "train": agent.get_beliefs(),
            "test": agent.describe(novel),
        }.items():
            agent_rows = words[(words["agent"] == name) & (words["split"] == split)]
            assert agent_rows.filter(like="word_").to_numpy().tolist() == expected.words.tolist()
            assert (
                agent_rows.filter(like="category_").to_numpy().tolist()
                == expected.categories.tolist()
            )
            assert agent_rows["sentence"].str.split().tolist() == expected.utterance.sentences()


def test_predictions_are_what_the_listener_imagines_from_the_sentence(folder, run):
    predictions = pd.read_csv(folder / "predictions.csv")
    sentences = pd.read_csv(folder / "words.csv").set_index(["scene", "agent"])["sentence"]
    assert len(predictions) == 2 * 10
    for scene, speaker, listener, *values in predictions.itertuples(index=False):
        assert speaker != listener
        imagined = run.agents[listener].imagine(sentences[scene, speaker].split())
        np.testing.assert_allclose(values, np.hstack(list(imagined.values())))


def test_a_single_sign_model_with_no_test_scenes(tmp_path):
    write_run(play(synthesize(test_scenes=0), load_settings(model="h2h")), tmp_path, report=False)
    words, predictions = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("words", "predictions")
    )
    assert list(words) == ["scene", "agent", "split", "category", "word", "sentence"]
    assert predictions.empty
    assert list(predictions)[:4] == ["scene", "speaker", "listener", "action_0"]


def test_a_run_loads_unchanged_and_its_config_repeats_it(folder, run, tmp_path):
    loaded = load_run(folder)
    assert (loaded.settings, loaded.history, loaded.settled) == (run.settings, run.history, True)
    repeated = play(folder / "observations.csv", load_settings(folder / "config.yaml"))
    for name, copy in {"loaded": loaded, "repeated": repeated}.items():
        write_run(copy, tmp_path / name, report=False)
        for file in ("words.csv", "predictions.csv", "metrics.json", "observations.csv"):
            assert (tmp_path / name / file).read_bytes() == (folder / file).read_bytes()


def test_any_names_and_words_stay_text_and_inside_the_directory(tmp_path):
    names = {"robot_a": "../=A", "robot_b": "../=a"}
    rows = synthesize(categories=[2, 2], tutor=30).replace(names)
    rows["sentence"] = rows["sentence"].str.replace("action", "=1+").str.replace("position", "\x1b")
    rows["scene"] = "@" + rows["scene"].astype(str)
    run, folder = play(rows), tmp_path / "run"
    metrics = write_run(run, folder, report=False)
    assert list(tmp_path.iterdir()) == [folder]
    assert list(load_run(folder).agents) == sorted(names.values())
    for path in folder.glob("*.csv"):
        for _, column in pd.read_csv(path).select_dtypes(exclude="number").items():
            assert not column.dropna().str.match("[=+@-]").any()
    assert "'=1+0" in (folder / "words.csv").read_text()
    assert "=1+0" in format_summary(run, metrics)
    assert "\x1b" not in format_summary(run, metrics)


def test_an_earlier_run_is_replaced_only_when_asked_and_other_files_stay(folder, rows):
    (folder / "notes.txt").write_text("mine")
    write_report(folder)
    before, later = read_files(folder), play(rows.replace({"robot_b": "robot_c"}))
    with pytest.raises(InputError, match="--overwrite"):
        write_run(later, folder)
    assert read_files(folder) == before
    write_run(later, folder, report=False, overwrite=True)
    assert set(read_files(folder)) ^ set(before) == {
        *(*run_directory.REPORT_FILES, "agents/robot_b.npz", "agents/robot_c.npz")
    }


def test_a_users_own_table_is_not_treated_as_an_earlier_run(run, tmp_path):
    (tmp_path / "observations.csv").write_text("scene,size_0,notes")
    with pytest.raises(InputError, match=r"observations\.csv is not a known"):
        write_run(run, tmp_path, overwrite=True)
    assert read_files(tmp_path) == {"observations.csv": b"scene,size_0,notes"}


def test_a_file_in_the_output_path_is_named(run, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="file is a file, expected a directory"):
        write_run(run, tmp_path / "file" / "run")


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failure_while_writing_leaves_the_earlier_run_intact(folder, rows, monkeypatch, failure):
    def fail(*_):
        raise failure

    before = read_files(folder)
    monkeypatch.setattr(run_directory, "write_table_files", fail)
    with pytest.raises(type(failure)):
        write_run(play(rows, load_settings(seed=1)), folder, overwrite=True)
    assert read_files(folder) == before


def test_ctrl_c_during_the_commit_leaves_a_complete_new_run(folder, rows, monkeypatch):
    later, replace, moves = play(rows, load_settings(seed=1)), Path.replace, []

    def replace_or_interrupt(path, target):
        moves.extend([target] * (target.parent == folder))
        if len(moves) == 3:
            raise KeyboardInterrupt
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_run(later, folder, report=False, overwrite=True)
    loaded = load_run(folder)
    assert {item.settings.seed for item in (loaded, *loaded.agents.values())} == {1}
    assert json.loads((folder / "metrics.json").read_text()) == score_run(later)


@pytest.mark.parametrize(
    "name", ["config.yaml", "observations.csv", "metrics.json", "history.csv", "agents/robot_b.npz"]
)
def test_a_missing_or_damaged_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:3])
    with pytest.raises(InputError, match=name):
        load_run(folder)
    (folder / name).unlink()
    with pytest.raises(InputError, match=name):
        load_run(folder)


def test_a_table_of_another_game_is_refused(folder, tmp_path):
    write_run(play(synthesize(scenes=20)), tmp_path / "other", report=False)
    shutil.copy(tmp_path / "other" / "observations.csv", folder)
    with pytest.raises(InputError, match="not from a game on the 20 training scenes"):
        load_run(folder)


@pytest.mark.parametrize("name", ["config.yaml", "words.csv", "agents/robot_a.npz"])
def test_a_modified_file_is_refused_by_name(folder, run, name):
    with (folder / name).open("ab") as file:
        file.write(b"# mine")
    before = read_files(folder)
    with pytest.raises(InputError, match=f"{name} was modified"):
        write_run(run, folder, overwrite=True)
    assert read_files(folder) == before


def test_write_report_keeps_a_modified_report_and_ignores_other_modified_files(folder, run):
    with (folder / "words.csv").open("a") as file:
        file.write("mine")
    report_path = write_report(folder)
    with pytest.raises(InputError, match=r"words\.csv was modified"):
        write_run(run, folder, overwrite=True)
    report_path.write_text("mine")
    with pytest.raises(InputError, match=r"report\.html was modified"):
        write_report(folder)
    assert report_path.read_text() == "mine"
