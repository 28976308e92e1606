import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from mhng_ros import InputError, load_settings, play, score_run, sweep, synthesize, write_table
from mhng_ros.data.output_directory import OutputDirectory
from mhng_ros.experiments.journal import read_journal

PLAN = {
    "world": {"categories": [2, 3]},
    "seeds": 2,
    "settings": {"preset": "paper", "rounds": 5},
    "grid": {"acceptance": ["mh", "never"], "world.scenes": [12, 20]},
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return sweep(PLAN, tmp_path_factory.mktemp("sweep"), workers=1).drop(columns="seconds")


def test_each_row_has_the_scores_of_its_settings(results):
    assert list(results)[:4] == ["acceptance", "world.scenes", "seed", "error"]
    assert len(results) == 8
    for row in results.to_dict("records"):
        world = synthesize(categories=[2, 3], scenes=row["world.scenes"], seed=row["seed"])
        settings = load_settings(**PLAN["settings"], acceptance=row["acceptance"], seed=row["seed"])
        assert row["word_ari"] == score_run(play(world, settings))["word_ari"]


def test_more_workers_give_the_same_numbers(results, tmp_path):
    parallel_results = sweep(PLAN, tmp_path, workers=2).drop(columns="seconds")
    pd.testing.assert_frame_equal(parallel_results, results, check_exact=True)


def test_a_cluster_gives_the_same_numbers_and_needs_no_shared_files(rows, scheduler, tmp_path):
    write_table(rows, tmp_path / "scenes.csv")
    plan = {"table": str(tmp_path / "scenes.csv"), "seeds": [3, 5]}
    cluster_results = sweep(plan, tmp_path / "out", scheduler=scheduler)
    expected = [score_run(play(rows, load_settings(seed=seed))) for seed in plan["seeds"]]
    assert cluster_results["mse_color"].tolist() == [scores["mse_color"] for scores in expected]


def test_a_failed_run_is_reported_and_the_others_are_kept(mhng, rows, tmp_path):
    write_table(rows, tmp_path / "scenes.csv")
    (tmp_path / "grid.yaml").write_text("table: scenes.csv\ngrid: {modalities: [[color], smell]}")
    output = mhng("sweep", tmp_path / "grid.yaml", "--out", tmp_path, status=1).output
    assert "With modalities=smell, seed=0" in output
    succeeded, failed = pd.read_csv(tmp_path / "results.csv").to_dict("records")
    assert (succeeded["modalities"], succeeded["word_ari"]) == ("color", 1)
    assert "no modality `smell`" in failed["error"]


def test_ctrl_c_keeps_the_finished_runs_and_a_second_start_plays_only_the_rest(tmp_path):
    # The second run would take hours, so the interruption always occurs during it.
    plan = tmp_path / "grid.yaml"
    plan.write_text("world: {}\nsettings: {preset: paper}\ngrid: {rounds: [3, 100000000]}")
    command = [sys.executable, "-m", "mhng_ros.cli", "sweep", plan, "--out", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        deadline = time.monotonic() + 120
        while not read_journal(tmp_path) and time.monotonic() < deadline:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        # This returns only once every worker has closed its copy of the pipe.
        assert b"Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == 130
    [finished] = read_journal(tmp_path).values()
    plan.write_text(plan.read_text().replace("100000000", "4"))
    resumed = sweep(plan, tmp_path)
    assert resumed["error"].tolist() == ["", ""]
    assert next(iter(read_journal(tmp_path).values())) == finished
    assert len((tmp_path / "journal.jsonl").read_text().split("\n")[1:]) == 2


def test_results_of_another_sweep_are_replaced_only_with_overwrite(tmp_path):
    sweep({"world": {}, "seeds": [1]}, tmp_path)
    with pytest.raises(InputError, match="--overwrite"):
        sweep({"world": {}, "seeds": [2]}, tmp_path)
    assert sweep({"world": {}, "seeds": [2]}, tmp_path, overwrite=True)["seed"].tolist() == [2]


def test_a_null_section_is_empty_and_a_scalar_is_a_one_value_axis(tmp_path):
    (tmp_path / "grid.yaml").write_text("world:\nsettings:\ngrid:\n  rounds: 2\n")
    assert sweep(tmp_path / "grid.yaml", tmp_path)[["rounds", "error"]].values.tolist() == [[2, ""]]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"world": {}, "gird": {}}, "Did you mean `grid`"),
        ({"world": {}, "grid": {"acceptence": ["mh"]}}, "Did you mean `acceptance`"),
        ({"world": {}, "grid": {"acceptance": ["mh", "nevr"]}}, "`acceptance` is 'nevr'"),
        ({"world": {}, "grid": {"rounds": []}}, "at least 1 item"),
        ({"world": {}, "grid": {"seed": [1]}}, "under `seeds`"),
        ({"grid": {"world.sceens": [5]}}, "Did you mean `scenes`"),
        ({"world": {}, "seeds": 100_000, "grid": {"mec": [True, False]}}, "200,000 runs"),
        ({"table": "absent.csv"}, "Cannot read absent.csv"),
        ({}, "needs `table: FILE` or `world"),
    ],
)
def test_an_invalid_plan_is_rejected_before_any_run(tmp_path, plan, message):
    with pytest.raises(InputError, match=message):
        sweep(plan, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [("results.csv", "seed,notes\n1,mine\n"), ("journal.jsonl", '{"key": "diary", "day": 1}\n')],
)
def test_overwrite_does_not_replace_a_user_file(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.* even --overwrite"):
        sweep({"world": {}}, tmp_path, overwrite=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: content}


def test_a_locked_directory_is_rejected(tmp_path):
    with (
        OutputDirectory(tmp_path, "run", [], overwrite=False),
        pytest.raises(InputError, match="locked"),
    ):
        sweep({"world": {}}, tmp_path)


def test_topology_files_are_relative_to_the_plan_in_settings_and_grid(tmp_path):
    (tmp_path / "pairs.txt").write_text("robot_a robot_b\nrobot_c robot_d\n")
    base = "world: {agents: 4}\nsettings: {preset: paper, rounds: 1, topology: pairs.txt}\n"
    (tmp_path / "settings.yaml").write_text(base)
    (tmp_path / "grid.yaml").write_text(base + "grid: {topology: [pairs.txt, ring]}")
    assert "disconnected" in sweep(tmp_path / "settings.yaml", tmp_path / "out")["warnings"][0]
    results = sweep(tmp_path / "grid.yaml", tmp_path / "out").set_index("topology")
    is_disconnected = results["warnings"].str.contains("disconnected")
    assert is_disconnected.to_dict() == {"pairs.txt": True, "ring": False}


def test_summary_counts_the_runs_that_have_each_score(mhng, tmp_path):
    plan = "world: {}\nseeds: 2\nsettings: {preset: paper, rounds: 2}\ngrid: {vocabulary: [1, 9]}"
    (tmp_path / "grid.yaml").write_text(plan)
    output = mhng("sweep", tmp_path / "grid.yaml", "--out", tmp_path, "--workers", 1).stdout
    header, single_word, nine_words = (line.split() for line in output.splitlines()[:3])
    assert header[-2:] == ["kappa", "runs"]
    assert single_word[-2:] == ["(n=0)", "2"]
    assert nine_words[-2:] == ["(n=2)", "2"]


@pytest.fixture
def legacy_directory(tmp_path):
    """Two sweeps as version 0.1.0 wrote them. Never regenerate these files."""
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "sweeps")


@pytest.mark.parametrize("name", ["table", "world"])
def test_a_legacy_journal_resumes_without_playing_again(legacy_directory, name):
    out = legacy_directory / name
    journal, expected = (out / "journal.jsonl").read_bytes(), pd.read_csv(out / "results.csv")
    results = sweep(legacy_directory / f"{name}.yaml", out)
    assert (out / "journal.jsonl").read_bytes() == journal
    pd.testing.assert_frame_equal(pd.read_csv(out / "results.csv")[expected.columns], expected)
    has_warning = results["warnings"].str.contains("default learner of version 0.1.0")
    assert has_warning.equals(results["preset"] == "default")


def test_legacy_results_are_replaceable_unless_a_column_was_added(legacy_directory):
    plan = {"world": {}, "settings": {"preset": "paper", "rounds": 1}}
    assert len(sweep(plan, legacy_directory / "table", overwrite=True)) == 1
    assert len(read_journal(legacy_directory / "table")) == 1
    path = legacy_directory / "world/results.csv"
    pd.read_csv(path).assign(notes="mine").to_csv(path, index=False)
    with pytest.raises(InputError, match=r"results\.csv is not a known"):
        sweep(plan, path.parent, overwrite=True)
