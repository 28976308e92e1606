"""Runs Gazebo: two iCubs that take trajectories, and publish images, joint states and tf."""

from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from tf2_msgs.msg import TFMessage

from mhng_ros.names import ROBOTS
from mhng_ros.option_fields import Gui, Room
from mhng_ros.ros import qos
from mhng_ros.ros.gazebo_bridge import MAX_STATE_RATE, start_bridge
from mhng_ros.ros.node import BaseNode, run_node
from mhng_ros.ros.parameters import declare_parameters
from mhng_ros.ros.simulated_robot import JointStateListener
from mhng_ros.ros.simulation import MESSAGE_FACTORY, GazeboOptions
from mhng_ros.sim import gazebo
from mhng_ros.sim.kinematics import Kinematics
from mhng_ros.sim.layout import ROBOT_PLACEMENTS
from mhng_ros.sim.world import write_world
from mhng_ros.timing import Deadline


class Options(GazeboOptions):
    gui: Gui
    room: Room


class SimulatorNode(BaseNode):
    """With bridge:=ros_gz it only publishes tf, like a robot_state_publisher."""

    def __init__(self, **node_arguments: Any) -> None:
        super().__init__("simulator", **node_arguments)
        options = declare_parameters(self, Options)
        self.server: gazebo.Server | None = None
        self._listeners = {robot: JointStateListener(self, robot) for robot in ROBOTS}
        self._kinematics = {robot: Kinematics(ROBOT_PLACEMENTS[robot]) for robot in ROBOTS}
        self._published_stamps: dict[str, int] = {}
        self._deadline = Deadline(gazebo.STARTUP_TIMEOUT)
        self._tf_publisher = self.create_publisher(TFMessage, "/tf", qos.VOLATILE_QUEUE)
        self.create_steady_timer(1 / MAX_STATE_RATE, self._publish_transforms)
        self.create_steady_timer(0.5, self._update_status)
        with ExitStack() as stack:
            if partition := options.get_partition(self):
                write_files = partial(write_world, room=options.room, real_time=options.gui)
                server = gazebo.Server(write_files, partition, options.gui, self.network)
                self.server = stack.enter_context(server)
                client = gazebo.Client(partition, network=self.network)
                start_bridge(self, stack.enter_context(closing(client)))
            self._cleanup = stack.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def _publish_transforms(self) -> None:
        for robot, listener in self._listeners.items():
            sample = listener.latest_sample
            if sample and sample.stamp != self._published_stamps.get(robot):
                self._published_stamps[robot] = sample.stamp
                poses = self._kinematics[robot].compute_frames(robot, sample.posture)
                self._tf_publisher.publish(MESSAGE_FACTORY.build_transforms(sample.stamp, poses))
                self._deadline = Deadline(gazebo.TIMEOUT)

    def _update_status(self) -> None:
        if self.server:
            self.server.check_running()
        if self._deadline.has_expired:
            topics = " or ".join(listener.joints_topic for listener in self._listeners.values())
            self.set_status_warning(f"Gazebo is paused or hung: no new message on {topics}.")
        elif stamps := self._published_stamps.values():
            self.set_status_ok("Running", simulated_seconds=max(stamps) // 10**9)


if __name__ == "__main__":
    run_node(SimulatorNode)
