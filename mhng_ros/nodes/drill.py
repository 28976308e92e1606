"""Runs the command trials over ROS: spawns each scene, and executes the actors' intents."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from mhng_ros import msg
from mhng_ros.analysis.run_directory import load_run
from mhng_ros.names import ROBOTS
from mhng_ros.option_fields import CommandCount, Seed, SpokenModalities
from mhng_ros.perception.buffers import get_stamp_ns
from mhng_ros.ros import qos
from mhng_ros.ros.intent_conversions import parse_intent_message
from mhng_ros.ros.node import run_node
from mhng_ros.ros.parameters import declare_parameters
from mhng_ros.ros.scripted_simulation import ScriptedSimulationNode
from mhng_ros.ros.simulation import GazeboOptions
from mhng_ros.sim.command_interpreter import Intent, parse_modalities
from mhng_ros.sim.command_trials import TrialSpec, plan_trials, run_trials, run_user_commands


class Options(GazeboOptions):
    run: str = Field(description="The run directory of the game in which the robots learned.")
    commands: CommandCount
    seed: Seed
    say: SpokenModalities


class DrillNode(ScriptedSimulationNode):
    """A TrialBackend whose robots are the perception, features and actor nodes."""

    def __init__(self, **node_arguments: Any) -> None:
        super().__init__("drill", **node_arguments)
        options = declare_parameters(self, Options)
        run, modalities = load_run(Path(options.run).expanduser()), parse_modalities(options.say)
        self.specs = plan_trials(run, options.commands or 1, options.seed, modalities)
        self._is_interactive = options.commands == 0
        self._detection_stamps: dict[str, int] = {}
        self._intents = {robot: deque[Intent](maxlen=100) for robot in ROBOTS}
        subscribe = self.create_validated_subscription
        for robot in ROBOTS:
            on_detections = partial(self._on_detections, robot)
            subscribe(msg.DetectedObjects, f"{robot}/objects", on_detections, qos.LATCHED)
            subscribe(msg.Intent, f"{robot}/intent", partial(self._on_intent, robot), qos.LATCHED)
        self.start_script(options)

    def run_script(self) -> None:
        if self._is_interactive:
            run_user_commands(self, self.specs[0], self.get_logger().info)
        else:
            run_trials(self, self.specs, self.get_logger().info)
        self.done = True

    def request_intent(self, spec: TrialSpec) -> Intent:
        intents = self._intents[spec.listener]
        self._wait_for_detections(spec.listener)
        intents.clear()
        self.perform_scene(spec.scene, [spec.speaker])
        self.wait_for_topic(f"{spec.listener}/intent", lambda: intents, "actor")
        return intents.popleft()

    def iter_user_intents(self, spec: TrialSpec) -> Iterator[tuple[str, Intent]]:
        for robot in ROBOTS:
            self._wait_for_detections(robot)
        topics = " or ".join(self.resolve_topic_name(f"{robot}/command") for robot in ROBOTS)
        self.set_status_ok("Waiting for commands")
        self.get_logger().info(f"Publish commands on {topics}.")
        while True:
            self.sleep_once()
            for robot, intents in self._intents.items():
                if intents:
                    intent = intents.popleft()
                    self.get_logger().info(f'{robot} received "{intent.command}".')
                    yield robot, intent

    def _wait_for_detections(self, robot: str) -> None:
        """Trigger a frame without a cue, so that `robot` is not told the attended object."""
        min_stamp = self.motion_executor.get_joint_sample(robot).stamp
        self.wait_for_topic(
            f"{robot}/objects",
            lambda: self._detection_stamps.get(robot, -1) >= min_stamp,
            "perception",
            self.robots[robot].trigger_camera,
            is_first=robot not in self._detection_stamps,
        )

    def _on_detections(self, robot: str, message: msg.DetectedObjects) -> None:
        if message.calibrated:
            self._detection_stamps[robot] = get_stamp_ns(message.header)

    def _on_intent(self, robot: str, message: msg.Intent) -> None:
        self._intents[robot].append(parse_intent_message(message))


if __name__ == "__main__":
    run_node(DrillNode)
