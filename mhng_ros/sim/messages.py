"""Builds the simulation's ROS messages, as rclpy objects for a node or rosbags ones for a bag."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from scipy.spatial.transform import Rotation

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.images import Message
from mhng_ros.sim.layout import TABLE_FRAME
from mhng_ros.sim.scenes import Scene

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

LOOK, ACTED = 0, 1  # The values of Cue.kind.


@cache
def load_typestore() -> "Typestore":
    """Return the rosbags types of ROS 2 and of this package's messages in a recording."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    typestore = get_typestore(Stores.ROS2_JAZZY)
    for name in ("Cue", "TrueObject", "Truth"):
        definition = (files("mhng_ros.definitions") / f"{name}.msg").read_text()
        typestore.register(get_types_from_msg(definition, f"mhng_ros/msg/{name}"))
    return typestore


def serialize_message(message: Message) -> bytes:
    """Return the CDR encoding of a rosbags message."""
    return bytes(load_typestore().serialize_cdr(message, message.__msgtype__))


class MessageFactory:
    """Builds messages. Stamps are in nanoseconds.

    get_message_type: returns the class for a name such as std_msgs/msg/Header.
    """

    def __init__(self, get_message_type: Callable[[str], Any]) -> None:
        self._get_message_type = get_message_type

    def build_message(self, type_name: str, /, **fields: Any) -> Message:
        """Build a message from a `type_name` such as std_msgs/Header."""
        return self._get_message_type(type_name.replace("/", "/msg/"))(**fields)

    def build_header(self, stamp: int, frame: str = TABLE_FRAME) -> Message:
        sec, nanosec = divmod(stamp, 10**9)
        time = self.build_message("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
        return self.build_message("std_msgs/Header", stamp=time, frame_id=frame)

    def build_cue(self, kind: int, stamp: int, scene: Scene) -> Message:
        return self.build_message(
            "mhng_ros/Cue",
            header=self.build_header(stamp),
            kind=kind,
            scene=scene.name,
            index=scene.index,
            split=scene.split,
            pointing=True,
            attended=self.build_vector("Point", scene.attended_object.center),
            action_follows=True,
        )

    def build_truth(self, stamp: int, scene: Scene) -> Message:
        objects = []
        for scene_object in scene.objects:
            is_attended = scene_object is scene.attended_object
            labels = scene.labels if is_attended else scene_object.labels
            objects.append(
                self.build_message(
                    "mhng_ros/TrueObject",
                    position=self.build_vector("Point", scene_object.center),
                    attended=is_attended,
                    modalities=list(labels),
                    labels=list(labels.values()),
                )
            )
        return self.build_message(
            "mhng_ros/Truth", header=self.build_header(stamp), scene=scene.name, objects=objects
        )

    def build_transforms(self, stamp: int, poses: Mapping[str, Floats]) -> Message:
        """Build a TFMessage from `poses`: frame id -> (4, 4) pose in the table frame."""
        transforms = []
        for frame, pose in poses.items():
            quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()
            transform = self.build_message(
                "geometry_msgs/Transform",
                translation=self.build_vector("Vector3", pose[:3, 3]),
                rotation=self.build_vector("Quaternion", quaternion),
            )
            transforms.append(
                self.build_message(
                    "geometry_msgs/TransformStamped",
                    header=self.build_header(stamp),
                    child_frame_id=frame,
                    transform=transform,
                )
            )
        return self.build_message("tf2_msgs/TFMessage", transforms=transforms)

    def build_vector(self, type_name: str, values: Floats) -> Message:
        """Build a Point, Vector3 or Quaternion of geometry_msgs."""
        fields = dict(zip("xyzw", values.tolist(), strict=False))
        return self.build_message(f"geometry_msgs/{type_name}", **fields)
