"""Bridges the topics of config/bridge.yaml between Gazebo and ROS, in place of ros_gz_bridge."""

from array import array
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np
import yaml
from builtin_interfaces.msg import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Bool, Header
from trajectory_msgs.msg import JointTrajectory

from mhng_ros.errors import InvalidMessageError
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode
from mhng_ros.ros.simulation import load_message_type
from mhng_ros.sim import gazebo, icub

# Hz. Gazebo publishes its clock and joint states at every physics step, so they are throttled.
MAX_STATE_RATE = 30


def start_bridge(node: BaseNode, client: gazebo.Client) -> None:
    """Forward every topic until `client` is closed."""
    for entry in yaml.safe_load((files("mhng_ros.config") / "bridge.yaml").read_text()):
        ros_type, ros_topic = load_message_type(entry["ros_type_name"]), entry["ros_topic_name"]
        gz_topic, gz_type = entry["gz_topic_name"], entry["gz_type_name"]
        convert = _CONVERTERS[ros_type]
        if entry["direction"] == "GZ_TO_ROS":
            publish = node.create_publisher(ros_type, ros_topic, qos.STREAM).publish
            max_rate = MAX_STATE_RATE if ros_type in (Clock, JointState) else None
            client.subscribe(
                gz_topic, gz_type, partial(_forward_to_ros, convert, publish), max_rate
            )
        else:
            callback = partial(
                _forward_to_gazebo, convert, client.create_publisher(gz_topic, gz_type)
            )
            node.create_validated_subscription(ros_type, ros_topic, callback, qos.VOLATILE_QUEUE)


def convert_trajectory(trajectory: JointTrajectory) -> dict[str, Any]:
    """Validate `trajectory` and return the fields of Gazebo's message.

    Gazebo crashes on an empty trajectory or NaN, and ignores an unknown joint.
    """
    names, points = trajectory.joint_names, trajectory.points
    if unknown_names := [name for name in names if name not in icub.JOINTS]:
        raise InvalidMessageError(
            f"JointTrajectory.joint_names has {unknown_names[0]!r}, expected actuated joints: "
            f"{', '.join(icub.JOINTS)}."
        )
    if not names or not points or any(len(point.positions) != len(names) for point in points):
        raise InvalidMessageError(
            "JointTrajectory needs at least 1 joint and 1 point, with one position for each joint."
        )
    angles = np.array([point.positions for point in points])
    if not np.isfinite(angles).all():
        raise InvalidMessageError("JointTrajectory.points has a position that is not finite.")
    times = [point.time_from_start.sec + point.time_from_start.nanosec / 1e9 for point in points]
    return gazebo.build_trajectory_fields(names, np.array(times), angles)


def _forward_to_ros(
    convert: Callable[[Any], Any], publish: Callable[..., None], message: Any
) -> None:
    publish(convert(message))


def _forward_to_gazebo(
    convert: Callable[[Any], Any], publish: Callable[..., None], message: Any
) -> None:
    publish(**convert(message))


def _convert_image(image: Any) -> Image:
    return Image(
        header=_convert_header(image.header),
        height=image.height,
        width=image.width,
        encoding="rgb8",  # The format of the cameras in worlds/.
        step=image.step,
        data=array("B", image.data),
    )


def _convert_camera_info(info: Any) -> CameraInfo:
    return CameraInfo(
        header=_convert_header(info.header),
        height=info.height,
        width=info.width,
        distortion_model="plumb_bob",
        d=list(info.distortion.k),
        k=list(info.intrinsics.k),
        r=list(info.rectification_matrix),
        p=list(info.projection.p),
    )


def _convert_joint_state(model: Any) -> JointState:
    return JointState(
        header=_convert_header(model.header),
        name=[joint.name for joint in model.joint],
        position=[joint.axis1.position for joint in model.joint],
        velocity=[joint.axis1.velocity for joint in model.joint],
    )


def _convert_header(header: Any) -> Header:
    frame_id = next((entry.value[0] for entry in header.data if entry.key == "frame_id"), "")
    return Header(stamp=_convert_time(header.stamp), frame_id=frame_id)


def _convert_time(time: Any) -> Time:
    return Time(sec=time.sec, nanosec=time.nsec)


# By ROS type. Each returns a ROS message, or the fields of a Gazebo message.
_CONVERTERS: dict[type, Callable[[Any], Any]] = {
    Clock: lambda clock: Clock(clock=_convert_time(clock.sim)),
    Image: _convert_image,
    CameraInfo: _convert_camera_info,
    JointState: _convert_joint_state,
    Bool: lambda trigger: {"data": trigger.data},
    JointTrajectory: convert_trajectory,
}
