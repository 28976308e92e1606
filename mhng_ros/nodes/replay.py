"""The source of scenes without a simulator: replays a recording as fast as it is observed."""

from pathlib import Path
from typing import Any

from pydantic import Field

from mhng_ros.option_fields import BagPath
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode, run_node
from mhng_ros.ros.parameters import Parameters, declare_parameters
from mhng_ros.ros.scene_source import SceneProgressTracker
from mhng_ros.ros.simulation import convert_bag_message, load_message_type
from mhng_ros.sim.replay_index import EXAMPLE_BAG_PATH, read_recorded_scenes
from mhng_ros.sim.scene_player import ScenePlayer, get_recorded_robots


class Options(Parameters):
    bag: BagPath
    timeout: float = Field(10.0, gt=0, description="Seconds on one scene before a warning.")


class ReplayNode(BaseNode):
    def __init__(self, **node_arguments: Any) -> None:
        super().__init__("replay", **node_arguments)
        self._options = options = declare_parameters(self, Options)
        scenes = read_recorded_scenes(Path(options.bag or EXAMPLE_BAG_PATH).expanduser())
        tracker = SceneProgressTracker(self, get_recorded_robots(scenes), self._update_player)
        publishers = {}
        for topic, message in dict(entry for scene in scenes for entry in scene.messages).items():
            message_type = load_message_type(message.__msgtype__)
            profile = qos.LATCHED_FULL_HISTORY if topic == "truth" else qos.VOLATILE_QUEUE
            publishers[topic] = self.create_publisher(message_type, topic, profile)
        self._player = ScenePlayer(
            scenes,
            tracker,
            lambda topic, message: publishers[topic].publish(convert_bag_message(message)),
            lambda robot, cue: tracker.publish_cue(robot, convert_bag_message(cue)),
            options.timeout,
        )
        self.create_steady_timer(0.1, self._update_player)
        self._update_player()

    def _update_player(self) -> None:
        self._player.update()
        if robot := self._player.find_overdue_robot():
            self.set_status_warning(
                f"No message on {self.resolve_topic_name(f'{robot}/observation')} after "
                f"{self._options.timeout:g} s. Are its perception and features nodes running?"
                f"{self.network_hint}"
            )
        else:
            self.set_status_ok(self._player.format_status())


if __name__ == "__main__":
    run_node(ReplayNode)
