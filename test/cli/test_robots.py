import os
import signal
import subprocess
import uuid
from contextlib import ExitStack

import pandas as pd
import pytest
from ros_games import (
    EXAMPLE_TABLE,
    ROBOTS_COMMAND,
    assert_same_as_in_one_process,
    find_node_processes,
    wait_until,
)

from mhng_ros.analysis.run_directory import load_run, write_run
from mhng_ros.bringup.launch_arguments import ARGUMENT_DESCRIPTIONS
from mhng_ros.data.table import read_table, write_table
from mhng_ros.game.play import play
from mhng_ros.game.resume import resume
from mhng_ros.settings import load_settings

pytestmark = pytest.mark.ros

ENDLESS_GAME_FLAGS = ["--table", EXAMPLE_TABLE, "--rounds", "1000000", "--rate", "10"]


class RobotsRunner:
    """Runs `mhng robots` as a subprocess, in a unique namespace and output directory."""

    def __init__(self, output_directory, stack):
        self.output_directory, self._stack = output_directory, stack
        self.namespace = f"/test_{uuid.uuid4().hex}"
        self.flags = ["--out", output_directory, "--namespace", self.namespace]

    def start_game(self, *flags):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = subprocess.Popen([*ROBOTS_COMMAND, *self.flags, *flags], **pipes)
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        return process

    def wait_for_exit(self, process, expected_status, timeout=240):
        """Wait until `process` and all nodes have exited, and return their output."""
        output, _ = process.communicate(timeout=timeout)
        assert "Traceback" not in output, output
        assert process.returncode == expected_status, output
        wait_until(lambda: not find_node_processes(self.namespace))
        return output

    def run_game(self, *flags, timeout=240):
        return self.wait_for_exit(self.start_game(*flags), 0, timeout)

    def wait_for_checkpoint(self):
        wait_until((self.output_directory / "unfinished/game.zip").exists)


@pytest.fixture
def runner(tmp_path):
    with ExitStack() as stack:
        yield RobotsRunner(tmp_path / "my run: 1", stack)


def test_every_launch_argument_is_a_flag(mhng):
    words = mhng("robots", "--help").output.split()
    flags = {word[2:].replace("-", "_") for word in words if word.startswith("--")}
    assert set(ARGUMENT_DESCRIPTIONS) - flags == {"bridge"}


def test_replay_gives_the_packaged_table_and_the_same_words(runner, mhng):
    output, directory = (
        runner.run_game("--source", "replay", "--seed", "3"),
        runner.output_directory,
    )
    assert "agreement" in output.lower() and str(directory) in output
    assert (directory / "report.html").exists() and not (directory / "unfinished").exists()
    assert_same_as_in_one_process(directory, EXAMPLE_TABLE)

    assert "--overwrite" in mhng("robots", *runner.flags, status=2).output


def test_sigint_stops_every_node_and_the_game_can_be_resumed(runner, mhng):
    flags, directory = (
        ["--preset", "paper", "--rounds", "60", "--no-report"],
        runner.output_directory,
    )
    process = runner.start_game(*flags, "--rate", "1")
    runner.wait_for_checkpoint()
    process.send_signal(signal.SIGINT)
    output = runner.wait_for_exit(process, 130)
    assert "Interrupted" in output and "--resume" in output
    assert len(read_table(directory / "unfinished/observations.csv").scenes) == 40

    assert "unfinished game" in mhng("robots", *runner.flags, *flags, status=2).output

    assert "from round 1." not in runner.run_game("--resume", directory, "--no-report")
    assert_same_as_in_one_process(directory, EXAMPLE_TABLE)


def test_resuming_with_a_table_matches_one_process(runner, tmp_path):
    frame = read_table(EXAMPLE_TABLE).frame
    first_scenes = frame[frame["scene"].isin(frame["scene"].unique()[:15])]
    first_run = play(first_scenes, load_settings(preset="paper", rounds=5))
    write_run(first_run, tmp_path / "first", report=False)
    # The new agent sorts first, but must listen before it speaks.
    new_agent_rows = frame[frame["agent"] == "robot_a"].assign(agent="alice")
    write_table(pd.concat([new_agent_rows, frame]), table_path := tmp_path / "later.csv")
    write_run(resume(first_run, table_path), tmp_path / "expected", report=False)

    output = runner.run_game("--resume", tmp_path / "first", "--table", table_path, "--no-report")
    assert "3 agents play on 30 scenes, from round 6." in output
    for name in ("history.csv", "words.csv", "predictions.csv"):
        expected_text = (tmp_path / "expected" / name).read_text()
        assert (runner.output_directory / name).read_text() == expected_text, name


def test_resuming_with_new_scenes_and_a_new_agent_keeps_the_words(runner, tmp_path):
    write_run(first_run := play(EXAMPLE_TABLE), tmp_path / "first", report=False)
    runner.run_game(
        "--resume", tmp_path / "first", "--source", "replay", "--agents", "3", "--no-report"
    )
    resumed_run, scenes = load_run(runner.output_directory), first_run.table.scenes
    assert resumed_run.table.scenes == [f"earlier-{scene}" for scene in scenes] + scenes
    words = first_run.agents["robot_a"].get_beliefs().words.tolist()
    assert resumed_run.agents["robot_c"].get_beliefs().words.tolist() == words * 2


@pytest.mark.parametrize(
    ("node", "signal_number", "expected_cause"),
    [
        ("robot_b/agent", signal.SIGKILL, "was killed by SIGKILL"),
        ("coordinator", signal.SIGTERM, "was stopped"),
    ],
)
def test_a_node_exit_ends_the_game_and_is_named(runner, node, signal_number, expected_cause):
    process, path = runner.start_game(*ENDLESS_GAME_FLAGS), f"{runner.namespace}/{node}"
    runner.wait_for_checkpoint()
    os.kill(find_node_processes(runner.namespace)[path], signal_number)
    assert f"{path} {expected_cause}" in runner.wait_for_exit(process, 1)


def test_the_locks_reject_a_second_run_and_end_with_a_killed_supervisor(runner, mhng, tmp_path):
    process, directory = runner.start_game(*ENDLESS_GAME_FLAGS), runner.output_directory
    config_path = directory / "unfinished/terms.json"
    wait_until(config_path.exists)  # The coordinator has not started yet.
    config_text = config_path.read_text()
    for arguments in (
        ["play", EXAMPLE_TABLE, "--overwrite"],
        ["robots", "--namespace", f"{runner.namespace}_b", "--seed", "1", "--overwrite"],
    ):
        assert "is locked" in mhng(*arguments, "--out", directory, status=2).output
    runner.wait_for_checkpoint()
    assert "is locked" in mhng("robots", "--resume", directory, status=2).output
    assert config_path.read_text() == config_text

    result = mhng("robots", *runner.flags, "--out", tmp_path / "second", status=2)
    assert "Another game is running" in result.output
    assert len(find_node_processes(runner.namespace)) == 3

    process.kill()
    runner.wait_for_exit(process, -signal.SIGKILL)
    mhng("play", EXAMPLE_TABLE, "--rounds", "1", "--no-report", "--overwrite", "--out", directory)


def test_an_input_error_is_one_message_and_status_2(runner):
    process = runner.start_game("--table", EXAMPLE_TABLE, "--modalities", "smell")
    output = runner.wait_for_exit(process, 2)
    assert output.count("Error:") == 1 and "smell" in output, output


@pytest.mark.sim
def test_a_short_game_in_gazebo(runner):
    flags = ["--source", "gazebo", "--scenes", "4", "--test-scenes", "1", "--no-report"]
    runner.run_game(*flags, timeout=600)
    assert len(read_table(runner.output_directory / "observations.csv").scenes) == 5
    assert_same_as_in_one_process(runner.output_directory)
