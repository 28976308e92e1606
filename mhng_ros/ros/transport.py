"""The protocol's Transport on ROS topics.

An agent subscribes only to the utterances and decisions of its own turns. If every agent received
every turn, the cost of a round would be quadratic in the number of agents.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile

from mhng_ros import msg
from mhng_ros.names import get_agent_namespace
from mhng_ros.protocol.messages import (
    AgentReply,
    AgentRequest,
    DecisionMessage,
    Message,
    RoundMessage,
    UtteranceMessage,
)
from mhng_ros.ros import game_conversions as conversions
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode

Receiver = Callable[[Message], None]
_Subscription = tuple[type, str, Callable[[Any], Message], QoSProfile]


class AgentTransport:
    """The topics of the agent `name`. The parent of its node's namespace is the game's."""

    def __init__(self, node: BaseNode, name: str) -> None:
        self._node, self._name = node, name
        self._namespace = namespace = node.get_namespace().rpartition("/")[0]
        self.reply_publisher = node.create_publisher(msg.AgentReply, "reply", qos.REQUESTS)
        self._utterance_publisher = node.create_publisher(
            msg.Utterance, f"{namespace}/utterance", qos.VOLATILE_QUEUE
        )
        self._decision_publisher = node.create_publisher(
            msg.Decision, f"{namespace}/decision", qos.VOLATILE_QUEUE
        )
        self._listener_publishers: dict[str, Publisher] = {}

    def connect(self, receive: Receiver) -> None:
        """Pass each incoming message to `receive`."""
        parse_request = partial(conversions.parse_request_message, self._name)
        round_topic = f"{self._namespace}/round"
        subscriptions: list[_Subscription] = [
            (msg.AgentRequest, "request", parse_request, qos.REQUESTS),
            (msg.Decision, "feedback", conversions.parse_decision_message, qos.VOLATILE_QUEUE),
            (msg.Round, round_topic, conversions.parse_round_message, qos.VOLATILE_QUEUE),
            (msg.Utterance, "heard", conversions.parse_utterance_message, qos.LATCHED_HISTORY),
        ]
        for subscription in subscriptions:
            _subscribe(self._node, receive, *subscription)

    def publish(self, message: Message) -> None:
        match message:
            case UtteranceMessage():
                utterance = conversions.build_utterance_message(message)
                self._get_listener_publisher(message.turn.listener).publish(utterance)
                self._utterance_publisher.publish(utterance)
            case DecisionMessage():
                self._decision_publisher.publish(conversions.build_decision_message(message))
            case AgentReply():
                self.reply_publisher.publish(conversions.build_reply_message(message))

    def _get_listener_publisher(self, listener: str) -> Publisher:
        if listener not in self._listener_publishers:
            topic = f"{self._namespace}/{get_agent_namespace(listener)}/heard"
            # Latched, as the first utterance is published before DDS has matched the subscription.
            publisher = self._node.create_publisher(msg.Utterance, topic, qos.LATCHED)
            self._listener_publishers[listener] = publisher
        return self._listener_publishers[listener]


class CoordinatorTransport:
    """The coordinator's topics. Its node's namespace is the game's."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._round_publisher = node.create_publisher(msg.Round, "round", qos.VOLATILE_QUEUE)
        self._request_publishers: dict[str, Publisher] = {}
        self._feedback_publishers: dict[str | None, Publisher] = {}

    def connect(self, agent_names: Iterable[str], receive: Receiver) -> None:
        """Create the topics of these agents, and pass each incoming message to `receive`."""
        subscriptions: list[_Subscription] = [
            (msg.Utterance, "utterance", conversions.parse_utterance_message, qos.VOLATILE_QUEUE),
            (msg.Decision, "decision", conversions.parse_decision_message, qos.VOLATILE_QUEUE),
        ]
        for name in agent_names:
            prefix = get_agent_namespace(name)
            self._request_publishers[name] = self._node.create_publisher(
                msg.AgentRequest, f"{prefix}/request", qos.REQUESTS
            )
            self._feedback_publishers[name] = self._node.create_publisher(
                msg.Decision, f"{prefix}/feedback", qos.VOLATILE_QUEUE
            )
            parse_reply = partial(conversions.parse_reply_message, name)
            subscriptions.append((msg.AgentReply, f"{prefix}/reply", parse_reply, qos.REQUESTS))
        for subscription in subscriptions:
            _subscribe(self._node, receive, *subscription)

    def publish(self, message: Message) -> None:
        match message:
            case RoundMessage():
                self._round_publisher.publish(conversions.build_round_message(message))
            case DecisionMessage():
                decision = conversions.build_decision_message(message)
                self._feedback_publishers[message.turn.speaker].publish(decision)
            case AgentRequest():
                request = conversions.build_request_message(message)
                self._request_publishers[message.agent].publish(request)


def _subscribe(
    node: BaseNode,
    receive: Receiver,
    message_type: type,
    topic: str,
    parse: Callable[[Any], Message],
    profile: QoSProfile,
) -> None:
    node.create_validated_subscription(
        message_type, topic, lambda message: receive(parse(message)), profile
    )
