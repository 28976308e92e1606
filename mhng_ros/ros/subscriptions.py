"""Subscriptions that adapt to the message type and QoS of a driver's publishers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import Field
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from tf2_msgs.msg import TFMessage

from mhng_ros.option_fields import TableFrame
from mhng_ros.perception.transforms import TransformBuffer
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode
from mhng_ros.ros.parameters import Parameters

DISCOVERY_PERIOD = 0.1  # Seconds.


class SensingOptions(Parameters):
    table_frame: TableFrame
    timeout: float = Field(10.0, gt=0, description="Seconds to wait for data before a warning.")


class AdaptiveSubscription:
    """A subscription with the message type, reliability and durability of the topic's publishers.

    Best effort would match every publisher, but loses large frames that a reliable one resends.
    """

    def __init__(
        self,
        node: BaseNode,
        message_types: list[type],
        topic: str,
        callback: Callable[[Any], None],
        depth: int,
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self._node, self._callback, self._depth = node, callback, depth
        self._message_types = {_get_type_name(item): item for item in message_types}
        self._subscription: Subscription | None = None
        self._configuration: tuple[type, bool, bool] | None = None
        node.create_steady_timer(DISCOVERY_PERIOD, self._match_publishers)

    def find_published_types(self) -> list[str]:
        """Return the type names of the topic's publishers, including unsupported ones."""
        return [info.topic_type for info in self._node.get_publishers_info_by_topic(self.topic)]

    def find_other_topics(self) -> list[str]:
        """Return the other topics in the graph that have one of the message types."""
        return [
            topic
            for topic, type_names in self._node.get_topic_names_and_types()
            if topic != self.topic and self._message_types.keys() & set(type_names)
        ]

    def _match_publishers(self) -> None:
        publishers = [
            info
            for info in self._node.get_publishers_info_by_topic(self.topic)
            if info.topic_type in self._message_types
        ]
        if not publishers:
            return
        profiles = [info.qos_profile for info in publishers]
        reliable = all(item.reliability == ReliabilityPolicy.RELIABLE for item in profiles)
        latched = all(item.durability == DurabilityPolicy.TRANSIENT_LOCAL for item in profiles)
        message_type = self._message_types[publishers[0].topic_type]
        if (message_type, reliable, latched) == self._configuration:
            return
        self._configuration = (message_type, reliable, latched)
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        profile = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        self._subscription = self._node.create_validated_subscription(
            message_type, self.topic, self._callback, profile
        )


def subscribe_to_tf(
    node: BaseNode, on_change: Callable[[], None] = lambda: None
) -> TransformBuffer:
    """Return a buffer that /tf and /tf_static update. `on_change` runs after each message."""
    transforms = TransformBuffer()

    def on_message(message: TFMessage, static: bool) -> None:
        transforms.add(message, static)
        on_change()

    for topic, profile, static in (
        ("/tf", qos.VOLATILE_QUEUE, False),
        ("/tf_static", qos.LATCHED_HISTORY, True),
    ):
        callback = partial(on_message, static=static)
        node.create_validated_subscription(TFMessage, topic, callback, profile)
    return transforms


def _get_type_name(message_type: type) -> str:
    return f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"
