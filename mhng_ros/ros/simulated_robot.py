"""A simulated iCub, accessed through its ROS topics."""

import numpy as np
from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from mhng_ros.errors import InvalidMessageError
from mhng_ros.perception.buffers import get_stamp_ns
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode
from mhng_ros.sim import icub
from mhng_ros.sim.motion_types import JointSample, Trajectory


class JointStateListener:
    """Stores the latest joint sample of `robot`."""

    def __init__(self, node: BaseNode, robot: str) -> None:
        self.latest_sample: JointSample | None = None
        self.joints_topic = node.resolve_topic_name(f"{robot}/joint_states")
        node.create_validated_subscription(
            JointState, self.joints_topic, self._on_joint_state, qos.SENSOR
        )

    def _on_joint_state(self, message: JointState) -> None:
        posture = dict(zip(message.name, message.position, strict=False))
        is_finite = np.isfinite([posture.get(joint, np.nan) for joint in icub.JOINTS])
        if not is_finite.all():
            joint = icub.JOINTS[is_finite.argmin()]
            raise InvalidMessageError(f"JointState.position has no finite value for {joint}.")
        self.latest_sample = JointSample(get_stamp_ns(message.header), posture)


class SimulatedRobot(JointStateListener):
    """A `Robot` on ROS topics, with a camera trigger."""

    def __init__(self, node: BaseNode, robot: str) -> None:
        super().__init__(node, robot)
        self._trajectory_publisher = node.create_publisher(
            JointTrajectory, f"{robot}/joint_trajectory", qos.VOLATILE_QUEUE
        )
        self._trigger_publisher = node.create_publisher(
            Bool, f"{robot}/camera/trigger", qos.VOLATILE_QUEUE
        )

    def send_trajectory(self, trajectory: Trajectory) -> None:
        points = [
            JointTrajectoryPoint(positions=angles, time_from_start=Duration(seconds=time).to_msg())
            for time, angles in zip(trajectory.times, trajectory.angles.tolist(), strict=True)
        ]
        self._trajectory_publisher.publish(JointTrajectory(joint_names=icub.JOINTS, points=points))

    def trigger_camera(self) -> None:
        self._trigger_publisher.publish(Bool(data=True))
