"""Message types and parameters that the simulation's nodes share."""

import os
from importlib import import_module
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message

from mhng_ros.option_fields import Bridge
from mhng_ros.perception.images import Message
from mhng_ros.ros.parameters import Parameters
from mhng_ros.sim.messages import MessageFactory, serialize_message


def load_message_type(name: str) -> Any:
    """Return the rclpy class for a `name` such as sensor_msgs/msg/Image."""
    module_name, _, class_name = name.replace("/", ".").rpartition(".")
    return getattr(import_module(module_name), class_name)


def convert_bag_message(message: Message) -> Any:
    """Convert a rosbags message to the rclpy message of the same type."""
    return deserialize_message(serialize_message(message), load_message_type(message.__msgtype__))


MESSAGE_FACTORY = MessageFactory(load_message_type)


class GazeboOptions(Parameters):
    bridge: Bridge

    def get_partition(self, node: Node) -> str | None:
        """Return a Gazebo partition unique to the game, or None: ros_gz uses GZ_PARTITION."""
        if self.bridge == "ros_gz":
            return None
        game_id = f"{node.context.get_domain_id()}{node.get_namespace()}".replace("/", "-")
        return f"{os.environ.get('GZ_PARTITION', 'mhng')}-{game_id}"
