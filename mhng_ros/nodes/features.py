"""One robot's features node: converts a scene's detections and joint states to an observation."""

from typing import Any

from pydantic import Field
from sensor_msgs.msg import JointState

from mhng_ros.msg import Cue, DetectedObjects, Observation
from mhng_ros.option_fields import BodyPath, FeatureSet
from mhng_ros.perception.body import load_body
from mhng_ros.perception.cue_handling import ObservationStage
from mhng_ros.perception.features import load_extractor
from mhng_ros.perception.observation_builder import ObservationBuilder
from mhng_ros.ros import perception_conversions as conversions
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode, run_node
from mhng_ros.ros.parameters import declare_parameters
from mhng_ros.ros.subscriptions import AdaptiveSubscription, SensingOptions, subscribe_to_tf


class Options(SensingOptions):
    robot: str = Field("", description="The robot's name. Empty: the namespace's last component.")
    features: FeatureSet
    body: BodyPath


class FeaturesNode(BaseNode):
    def __init__(self, **node_options: Any) -> None:
        super().__init__("features", **node_options)
        options = declare_parameters(self, Options)
        self._builder = ObservationBuilder(
            options.robot or self.get_namespace().rpartition("/")[2],
            load_extractor(options.features),
            load_body(options.body),
            subscribe_to_tf(self, self._poll),
            options.table_frame,
        )
        self._stage = ObservationStage(self._builder, options.timeout)
        self._output = self.create_publisher(Observation, "observation", qos.LATCHED_FULL_HISTORY)
        self.create_validated_subscription(
            DetectedObjects, "scene_objects", self._on_objects, qos.LATCHED_HISTORY
        )
        self.create_validated_subscription(Cue, "cue", self._on_cue, qos.LATCHED_HISTORY)
        AdaptiveSubscription(self, [JointState], "joint_states", self._on_joint_state, depth=100)
        self.create_steady_timer(0.5, self._check_timeout)
        self.set_status_ok("Waiting for a scene")

    def _on_objects(self, message: DetectedObjects) -> None:
        conversions.check_cue(message.cue)
        self._stage.add_detections(message.cue, conversions.parse_objects_message(message))
        self._poll()

    def _on_cue(self, cue: Cue) -> None:
        conversions.check_cue(cue)
        self._stage.add_cue(cue)
        self._poll()

    def _on_joint_state(self, state: JointState) -> None:
        self._builder.joints.add(state)
        self._poll()

    def _poll(self) -> None:
        if (result := self._stage.poll()) is None:
            return
        cue, observation = result
        self._output.publish(conversions.build_observation_message(observation, cue))
        if self._builder.joints.has_samples and not cue.action_follows:
            self.get_logger().warning(
                f"Joint states are published, but {self.resolve_service_name('act')} has no "
                f"server, so the scenes have no action modality.{self.network_hint}",
                once=True,
            )
        if observation.problem:
            self.set_status_warning(f"Scene {cue.scene} is skipped: {observation.problem}.")
        else:
            self.set_status_ok(f"Observed scene {cue.scene}", objects=len(observation.features))

    def _check_timeout(self) -> None:
        if scene := self._stage.find_overdue_scene():
            self.set_status_warning(
                f"Scene {scene} is waiting for {self._stage.missing_data}. Check the `body` "
                f"parameter, /tf and {self.resolve_topic_name('joint_states')}.{self.network_hint}"
            )


if __name__ == "__main__":
    run_node(FeaturesNode)
