"""The base class of the nodes that run a blocking script against the simulation."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future

from mhng_ros.msg import Cue, Truth
from mhng_ros.names import ROBOTS
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode
from mhng_ros.ros.scene_source import SceneProgressTracker
from mhng_ros.ros.simulated_robot import SimulatedRobot
from mhng_ros.ros.simulation import MESSAGE_FACTORY, GazeboOptions
from mhng_ros.sim import gazebo
from mhng_ros.sim.action_classifier import Demonstration
from mhng_ros.sim.motion_executor import POLL_PERIOD, MotionExecutor
from mhng_ros.sim.object_spawner import ObjectSpawner
from mhng_ros.sim.scenes import Scene


class ScriptedSimulationNode(BaseNode):
    """Runs `run_script` in a worker thread while the node spins, and re-raises its exception."""

    def start_script(self, options: GazeboOptions) -> None:
        """Connect to Gazebo and start the thread. Call it last in the subclass's constructor."""
        self.robots = {name: SimulatedRobot(self, name) for name in ROBOTS}
        self.scene_tracker = SceneProgressTracker(self, ROBOTS)
        self._truth_publisher = self.create_publisher(Truth, "truth", qos.LATCHED_FULL_HISTORY)
        self._client = gazebo.Client(options.get_partition(self), network=self.network)
        spawner = ObjectSpawner(self._client)
        self.motion_executor = MotionExecutor(spawner, self.robots, self.sleep_once)
        self._is_closing = False
        self._script_future: Future[None] = Future()
        self._thread = threading.Thread(target=self._run_worker, daemon=True)
        self._thread.start()
        self.create_steady_timer(0.1, self._raise_script_error)

    def run_script(self) -> None:
        raise NotImplementedError

    def perform_scene(self, scene: Scene, robots: Sequence[str]) -> list[Demonstration]:
        """Publish the truth of the spawned `scene`, and have `robots` perform and observe it."""
        self.set_status_ok(f"Performing scene {scene.name}")
        stamp = self.motion_executor.get_joint_sample(robots[0]).stamp
        self._truth_publisher.publish(MESSAGE_FACTORY.build_truth(stamp, scene))
        return self.motion_executor.perform_scene(
            scene, robots, self._request_detections, self._request_observation
        )

    def wait_for_topic(
        self,
        topic: str,
        condition: Callable[[], object],
        sender: str,
        send_request: Callable[[], None] = lambda: None,
        is_first: bool = False,
    ) -> None:
        """Wait for `condition` on `topic`. If `is_first`, allow for the startup of `sender`."""
        self.motion_executor.wait_until(
            condition,
            f"response on {self.resolve_topic_name(topic)}",
            gazebo.STARTUP_TIMEOUT if is_first else gazebo.TIMEOUT,
            send_request,
            f"the {sender} node",
            self.network_hint,
        )

    def sleep_once(self) -> None:
        """Sleep for one poll period. Raises CancelledError if the node is closing."""
        if self._is_closing:
            raise CancelledError
        time.sleep(POLL_PERIOD)

    def close(self) -> None:
        self._is_closing = True
        self._client.close()
        self._thread.join()

    def _request_detections(self, robot: str, scene: Scene) -> None:
        def send_request() -> None:
            self._publish_cue(robot, Cue.LOOK, scene)
            self.robots[robot].trigger_camera()

        self.wait_for_topic(
            f"{robot}/scene_objects",
            lambda: self.scene_tracker.get_detections(robot, scene.index),
            "perception",
            send_request,
            is_first=scene.index == 0,
        )

    def _request_observation(self, robot: str, scene: Scene) -> None:
        self.wait_for_topic(
            f"{robot}/observation",
            lambda: self.scene_tracker.has_observation(robot, scene.index),
            "features",
            lambda: self._publish_cue(robot, Cue.ACTED, scene),
            is_first=scene.index == 0,
        )

    def _publish_cue(self, robot: str, kind: int, scene: Scene) -> None:
        """Use the current stamp. The robot is stationary, so a retry's samples are equivalent."""
        stamp = self.motion_executor.get_joint_sample(robot).stamp
        self.scene_tracker.publish_cue(robot, MESSAGE_FACTORY.build_cue(kind, stamp, scene))

    def _run_worker(self) -> None:
        try:
            self.motion_executor.wait_until_ready()
            self.run_script()
        except Exception as error:
            self._script_future.set_exception(error)

    def _raise_script_error(self) -> None:
        if self._script_future.done():
            self._script_future.result()
