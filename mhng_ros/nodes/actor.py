"""One robot after the game: converts observations to commands, and commands to intents."""

from pathlib import Path
from typing import Any

from pydantic import Field
from std_msgs.msg import String

from mhng_ros import msg
from mhng_ros.analysis.run_paths import load_agents
from mhng_ros.data.observation import Observation
from mhng_ros.errors import InputError, InvalidMessageError
from mhng_ros.option_fields import FeatureSet, SpokenModalities
from mhng_ros.perception.detection import FrameDetections
from mhng_ros.ros import qos
from mhng_ros.ros.intent_conversions import build_intent_message
from mhng_ros.ros.node import BaseNode, run_node
from mhng_ros.ros.parameters import Parameters, declare_parameters
from mhng_ros.ros.perception_conversions import parse_objects_message
from mhng_ros.sim.command_interpreter import CommandInterpreter, parse_modalities


class Options(Parameters):
    run: str = Field(description="The run directory that contains this robot's agent.")
    partner: str = Field(description="The robot that receives its commands.")
    features: FeatureSet
    say: SpokenModalities


class ActorNode(BaseNode):
    """The robot's name is the last part of the namespace. A command refers to its latest frame."""

    def __init__(self, **node_arguments: Any) -> None:
        super().__init__("actor", **node_arguments)
        options = declare_parameters(self, Options)
        game_namespace, _, name = self.get_namespace().rpartition("/")
        agents = load_agents(Path(options.run).expanduser())
        if name not in agents:
            raise InputError(f"{options.run} has no agent {name}. It has {', '.join(agents)}.")
        self._interpreter = CommandInterpreter(agents[name], options.features)
        self._modalities = parse_modalities(options.say)
        self._detections: FrameDetections | None = None
        self._pending_words: list[str] | None = None

        # Commands are not latched, because a restarted partner would execute the last one again.
        command_topic = f"{game_namespace}/{options.partner}/command"
        self._command_publisher = self.create_publisher(String, command_topic, qos.VOLATILE_QUEUE)
        self._intent_publisher = self.create_publisher(msg.Intent, "intent", qos.LATCHED)
        subscribe = self.create_validated_subscription
        subscribe(msg.DetectedObjects, "objects", self._on_detections, qos.LATCHED)
        subscribe(msg.Observation, "observation", self._on_observation, qos.LATCHED)
        subscribe(String, "command", self._on_command, qos.VOLATILE_QUEUE)
        self.create_steady_timer(0.1, self._publish_pending_command)
        self.set_status_ok("Waiting for a command")

    def _on_detections(self, message: msg.DetectedObjects) -> None:
        if message.calibrated:
            self._detections = parse_objects_message(message)

    def _on_observation(self, message: msg.Observation) -> None:
        observation = Observation.from_message(message)
        try:
            words = self._interpreter.describe_observation(observation, self._modalities)
        except InputError as error:  # Its features differ from those of the run.
            raise InvalidMessageError(str(error)) from error
        self._pending_words = words
        self._publish_pending_command()

    def _publish_pending_command(self) -> None:
        if self._pending_words is not None and self._command_publisher.get_subscription_count():
            self._command_publisher.publish(String(data=" ".join(self._pending_words)))
            self._pending_words = None

    def _on_command(self, message: String) -> None:
        intent = self._interpreter.interpret_command(message.data.split(), self._detections)
        self._intent_publisher.publish(build_intent_message(intent))
        self.set_status_ok(f"The last command's outcome was {intent.outcome}")


if __name__ == "__main__":
    run_node(ActorNode)
