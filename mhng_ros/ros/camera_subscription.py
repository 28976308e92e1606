"""The subscriptions to one camera's images and CameraInfo, and the diagnosis of their absence."""

from collections.abc import Callable

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from mhng_ros.errors import InputError
from mhng_ros.perception.image_topics import (
    VIDEO_MESSAGE_TYPES,
    describe_video_topic,
    get_camera_info_topic,
)
from mhng_ros.ros.node import BaseNode
from mhng_ros.ros.subscriptions import AdaptiveSubscription

_IMAGE_TOPIC, _CAMERA_INFO_TOPIC = "camera/image_raw", "camera/camera_info"


class CameraSubscription:
    """Subscribes to camera/image_raw, and to the CameraInfo beside it unless that is remapped."""

    def __init__(
        self,
        node: BaseNode,
        on_frame: Callable[[Image | CompressedImage], None],
        on_camera_info: Callable[[CameraInfo], None],
    ) -> None:
        self._node = node
        self._images = AdaptiveSubscription(
            node, [Image, CompressedImage], _IMAGE_TOPIC, on_frame, depth=1
        )
        self.topic = self._images.topic
        unmapped_topic = node.resolve_topic_name(_CAMERA_INFO_TOPIC, only_expand=True)
        is_remapped = node.resolve_topic_name(_CAMERA_INFO_TOPIC) != unmapped_topic
        info_topic = _CAMERA_INFO_TOPIC if is_remapped else get_camera_info_topic(self.topic)
        AdaptiveSubscription(node, [CameraInfo], info_topic, on_camera_info, depth=1)

    def check_message_type(self) -> None:
        """Raise InputError if the image topic carries the packets of a video codec."""
        for type_name in self._images.find_published_types():
            if type_name in VIDEO_MESSAGE_TYPES:
                raise InputError(describe_video_topic(self.topic, VIDEO_MESSAGE_TYPES[type_name]))

    def describe_timeout(self, timeout: float) -> str:
        """Return the warning for a camera that has sent no image for `timeout` seconds."""
        topics = [
            name for name in self._images.find_other_topics() if "annotated_image" not in name
        ]
        robot_suffix = self._node.get_namespace().rpartition("_")[2]
        return (
            f"No image on {self.topic} after {timeout:g} s. "
            f"Other topics with images: {', '.join(topics) or 'none'}. "
            f"Check the driver, or set camera_{robot_suffix}:=<topic>.{self._node.network_hint}"
        )
