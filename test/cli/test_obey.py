import os
import signal
import subprocess
import sys

import pytest
from learned import find_word, play_example_game

from mhng_ros.analysis.run_directory import write_run
from mhng_ros.sim.command_trials import plan_trials


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("obey") / "run"
    write_run(play_example_game(), path, report=False)
    return path


@pytest.mark.sim
def test_obey_prints_each_trial_and_the_summary(mhng, run_directory):
    first, second, summary = mhng("obey", run_directory, "--commands", 2).output.splitlines()
    assert first.startswith('robot_a says "') and second.startswith('robot_b says "')
    assert summary == "2 of 2 commands were obeyed."


@pytest.mark.sim
def test_obey_executes_commands_from_stdin_and_exits_with_130_on_ctrl_c(run_directory):
    run = play_example_game()
    target = plan_trials(run, 1, seed=0)[0].scene.attended_object
    grasp, position = find_word(run, "action", "grasp"), find_word(run, "position", target.region)
    command = [sys.executable, "-m", "mhng_ros.cli", "obey", run_directory, "--commands", "0"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        print(f"{grasp.upper()} {position}!\n\n{grasp}\ndance", file=process.stdin, flush=True)
        assert any(line.startswith("Type one command") for line in process.stdout)
        responses = [process.stdout.readline().strip() for _ in range(3)]
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert responses == [
        f"robot_b grasps the {target}.",
        "robot_b sees more than one such object.",
        "robot_b does not understand.",
    ]


def test_a_directory_without_a_run_is_rejected(mhng, tmp_path):
    assert "config.yaml" in mhng("obey", tmp_path, status=2).output


def test_an_unknown_modality_is_rejected(mhng, run_directory):
    assert "no words for `smell`" in mhng("obey", run_directory, "--say", "Smell", status=2).output
