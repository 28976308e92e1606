"""The launch_testing test that `colcon test` runs on a ROS installation."""

import os
import tempfile
import unittest
from importlib.resources import files
from pathlib import Path

import launch_testing
from launch.actions import IncludeLaunchDescription
from launch.substitutions import PathJoinSubstitution
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription
from mhng_ros.analysis.run_directory import load_run
from mhng_ros.game.play import play


def generate_test_description():
    output_directory = tempfile.TemporaryDirectory()
    game = IncludeLaunchDescription(
        PathJoinSubstitution([FindPackageShare("mhng_ros"), "launch", "game.launch.py"]),
        launch_arguments=[
            ("source", "replay"),
            ("seed", "3"),
            ("out", output_directory.name),
            ("namespace", f"test_{os.getpid()}"),
            ("stay", "true"),  # launch_testing must be the one to shut the launch down.
        ],
    )
    actions = [game, launch_testing.actions.ReadyToTest()]
    return LaunchDescription(actions), {"output_directory": output_directory}


class TestWhileRunning(unittest.TestCase):
    def test_the_words_equal_those_of_one_process(self, proc_output, output_directory):
        proc_output.assertWaitFor("The run is in", timeout=240, stream="stdout")
        run = load_run(output_directory.name)
        expected_run = play(str(files("mhng_ros.examples") / "two-icubs.csv"), run.settings)
        self.assertEqual(run.settings.seed, 3)
        for name, expected_agent in expected_run.agents.items():
            words = run.agents[name].get_beliefs().words
            self.assertEqual(words.tolist(), expected_agent.get_beliefs().words.tolist())


@launch_testing.post_shutdown_test()
class TestAfterShutdown(unittest.TestCase):
    def test_every_node_exits_with_status_0(self, proc_info, output_directory):
        launch_testing.asserts.assertExitCodes(proc_info)
        self.assertFalse(Path(output_directory.name, "unfinished").exists())
