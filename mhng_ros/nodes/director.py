"""The source of scenes in live Gazebo: spawns each scene, moves the robots and cues them."""

from typing import Any

from pydantic import Field

from mhng_ros.names import ROBOTS
from mhng_ros.option_fields import Seed, TestSceneCount
from mhng_ros.ros.node import run_node
from mhng_ros.ros.parameters import declare_parameters
from mhng_ros.ros.scripted_simulation import ScriptedSimulationNode
from mhng_ros.ros.simulation import GazeboOptions
from mhng_ros.sim.action_classifier import summarize_motions
from mhng_ros.sim.scenes import sample_scenes


class Options(GazeboOptions):
    scenes: int = Field(30, ge=1, description="The number of training scenes.")
    test_scenes: TestSceneCount
    seed: Seed


class DirectorNode(ScriptedSimulationNode):
    def __init__(self, **node_arguments: Any) -> None:
        super().__init__("director", **node_arguments)
        options = declare_parameters(self, Options)
        self._scenes = sample_scenes(options.scenes, options.test_scenes, options.seed)
        self.start_script(options)

    def run_script(self) -> None:
        demonstrations = []
        for scene in self._scenes:
            self.motion_executor.spawn_objects(scene.objects)
            demonstrations += self.perform_scene(scene, ROBOTS)
        self.scene_tracker.finish()
        summary = summarize_motions(demonstrations)
        self.set_status_ok(summary)
        self.get_logger().info(summary)


if __name__ == "__main__":
    run_node(DirectorNode)
