import json
import signal
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner
from games import RECORDING

from mhng_ros import Settings, load_run, synthesize, write_table
from mhng_ros.cli import play
from mhng_ros.cli.main import SUMMARIES, main

MHNG = [sys.executable, "-m", "mhng_ros.cli"]


@pytest.fixture(autouse=True)
def change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_mhng(line, stdin_text=None):
    arguments = [str(RECORDING) if word == "TABLE" else word for word in line.split()]
    return CliRunner().invoke(main, [*arguments, "--no-report"], stdin_text, catch_exceptions=False)


def test_a_runs_config_repeats_it(tmp_path):
    (tmp_path / "edges.txt").write_text("robot_a robot_b\nrobot_b robot_c\n")
    first = run_mhng("play TABLE --out a --preset paper --rounds 3 --agents 3 --topology edges.txt")
    assert first.exit_code == run_mhng("play TABLE --out b --config a/config.yaml").exit_code == 0
    assert (tmp_path / "a/words.csv").read_bytes() == (tmp_path / "b/words.csv").read_bytes()


def test_a_saved_game_takes_a_new_agent(tmp_path):
    run_mhng("play TABLE --out a")
    assert run_mhng("play TABLE --out b --resume a --agents 3").exit_code == 0
    metrics = json.loads((tmp_path / "b/metrics.json").read_text())
    assert (len(metrics["by_agent"]), metrics["agreement"]) == (3, 1)


def test_an_earlier_run_is_replaced_only_when_asked(tmp_path):
    run_mhng("play TABLE --out a")
    words = (tmp_path / "a/words.csv").read_bytes()
    assert run_mhng("play TABLE --out a --seed 1").exit_code == 2
    assert (tmp_path / "a/words.csv").read_bytes() == words
    assert run_mhng("play TABLE --out a --seed 1 --overwrite").exit_code == 0
    assert (tmp_path / "a/words.csv").read_bytes() != words


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("play missing.csv --out a", "missing.csv"),
        ("play TABLE --out a --rounds 0", "`rounds` is 0"),
        ("play TABLE --out a --topology rnig", "complete, ring, star"),
        ("play TABLE --out a --modalities colour", "no modality `colour`"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(line, message):
    result = run_mhng(line)
    assert result.exit_code == 2
    assert message in result.output


def test_words_typed_at_the_prompt_reach_the_other_robot():
    rows = pd.read_csv(RECORDING).query("agent == 'robot_a' and attended == 1")[:15]
    run_mhng("play TABLE --out a")
    stdin_text = "\n".join(rows["label_color"] + " " + rows["label_object"]) + "\n"
    assert run_mhng("teach a --out b", stdin_text).exit_code == 0
    words = pd.read_csv("b/words.csv").query("agent == 'robot_b'")
    assert set(words["word_color"]) == {"red", "green", "blue"}


def test_help_lists_every_command_without_loading_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "mhng_ros.cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in result.stdout for name in SUMMARIES)
    assert "click" in result.stderr
    assert "numpy" not in result.stderr


def test_every_setting_is_a_flag():
    assert {option.name for option in play.command.params} >= set(Settings.model_fields)
    run_mhng(
        "play TABLE --out a --learner gibbs --vocabulary 9 --categories 4 --max-rounds 2 "
        "--no-mec --word-prior 0.5"
    )
    settings = load_run("a").settings
    assert (settings.learner, settings.max_rounds, settings.mec, settings.word_prior) == (
        "gibbs",
        2,
        False,
        0.5,
    )


@pytest.mark.parametrize("flag", ["", "--overwrite"])
def test_a_users_inputs_named_like_outputs_are_never_replaced(tmp_path, flag):
    write_table(synthesize(), "history.csv")
    (tmp_path / "config.yaml").write_text("seed: 3")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run_mhng(f"play history.csv --config config.yaml --out . {flag}")
    assert result.exit_code == 2
    assert "config.yaml is not a known" in result.output
    assert "pass --overwrite" not in result.output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_teach_holds_the_lock_at_its_prompt_and_ctrl_c_exits_with_130(tmp_path):
    run_mhng("play TABLE --out a --rounds 1")
    with subprocess.Popen(
        [*MHNG, "teach", "a", "--out", "b"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # A test runner that was started in the background ignores SIGINT, and so would its child.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline().startswith(b"Describe each scene")
        second = run_mhng("play TABLE --out b --overwrite")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert second.exit_code == 2
    assert "b is locked by another process" in second.output
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize(
    ("error", "exit_code", "message"),
    [(KeyboardInterrupt, 130, "Interrupted"), (MemoryError, 2, "Out of memory")],
)
def test_an_interrupt_or_exhausted_memory_gives_no_traceback(
    monkeypatch, error, exit_code, message
):
    def fail(*_):
        raise error

    monkeypatch.setattr("mhng_ros.game.play.play_rounds", fail)
    result = run_mhng("play TABLE --out a")
    assert result.exit_code == exit_code
    assert message in result.output
