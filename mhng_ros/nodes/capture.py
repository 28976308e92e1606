"""The scene source for real cameras: captures on request, or when the table is stable."""

import time
from functools import partial
from typing import Any

from geometry_msgs.msg import PointStamped
from pydantic import Field
from std_srvs.srv import Trigger

from mhng_ros import option_fields
from mhng_ros.msg import Cue, DetectedObjects
from mhng_ros.perception.capture_policy import CapturePolicy, NotReadyError, StartingError
from mhng_ros.ros import perception_conversions as conversions
from mhng_ros.ros import qos
from mhng_ros.ros.capture_client import CaptureClient, advance_scene
from mhng_ros.ros.node import BaseNode, run_node
from mhng_ros.ros.parameters import declare_parameters
from mhng_ros.ros.scene_source import SceneProgressTracker
from mhng_ros.ros.subscriptions import SensingOptions, subscribe_to_tf
from mhng_ros.timing import Deadline


class Options(SensingOptions):
    robots: option_fields.RobotNames
    scenes: int = Field(30, ge=1, description="The number of training scenes.")
    test_scenes: option_fields.TestSceneCount
    automatic: option_fields.Automatic
    rest: float = Field(1.0, ge=0, description="Seconds without change before a capture.")
    calibration_wait: float = Field(
        5.0, ge=0, description="Seconds to wait for calibration before using image positions."
    )
    seed: option_fields.Seed


class CaptureNode(BaseNode):
    def __init__(self, **node_options: Any) -> None:
        super().__init__("capture", **node_options)
        options = self._options = declare_parameters(self, Options)
        self._policy = CapturePolicy(
            options.robots,
            stable_duration=options.rest,
            timeout=options.timeout,
            calibration_timeout=options.calibration_wait,
            seed=options.seed,
        )
        self._tracker = SceneProgressTracker(self, options.robots)
        self._robots = [
            CaptureClient(self, robot, self._tracker, options.timeout) for robot in options.robots
        ]
        self._transforms = subscribe_to_tf(self)
        self._target_count = options.scenes + options.test_scenes
        self._scene_index, self._scene_deadline = -1, Deadline(options.timeout)
        for client in self._robots:
            topic, callback = f"{client.name}/objects", partial(self._on_objects, client)
            self.create_validated_subscription(DetectedObjects, topic, callback, qos.LATCHED)
        self.create_validated_subscription(
            PointStamped, "clicked_point", self._on_click, qos.VOLATILE_QUEUE
        )
        self.create_service(Trigger, "capture", self._on_capture)
        self.create_service(Trigger, "finish", self._on_finish)
        self.create_steady_timer(0.05, self._poll)
        trigger = "when the table has changed and is stable, or " * options.automatic
        self.get_logger().info(
            f"Capturing {self._target_count} scenes: one {trigger}on each call of "
            f"{self.resolve_service_name('capture')}. "
            f"Call {self.resolve_service_name('finish')} to play with fewer."
        )

    @property
    def _scene_count(self) -> int:
        return self._tracker.count - len(self._tracker.skipped)

    def _poll(self) -> None:
        if self._tracker.complete:
            self.set_status_ok("The scenes are complete", scenes=self._scene_count)
        elif self._scene_count >= self._target_count:
            self._tracker.finish()
        elif self._tracker.count <= self._scene_index:
            if (robots := advance_scene(self._robots)) and self._scene_deadline.has_expired:
                topics = ", ".join(self.resolve_topic_name(f"{r}/observation") for r in robots)
                message = f"Scene {self._scene_index} is waiting for {topics}.{self.network_hint}"
                self.set_status_warning(message)
        else:
            try:
                self._policy.check_ready(time.monotonic())
                if self._options.automatic and self._policy.has_new_scene():
                    self._capture_scene()
                self.set_status_ok("Waiting for a scene", scenes=self._scene_count)
            except StartingError as error:
                self.set_status_ok(str(error), scenes=self._scene_count)
            except NotReadyError as error:
                self.set_status_warning(str(error), scenes=self._scene_count)

    def _capture_scene(self) -> str:
        """Send every robot a LOOK cue and return a status message, or raise NotReadyError."""
        if self._tracker.complete:
            raise NotReadyError("The scenes are complete.")
        if (index := self._tracker.count) <= self._scene_index:
            raise NotReadyError(f"Scene {self._scene_index} is still being captured.")
        for client in self._robots:  # A features node that is still loading would miss the joints.
            if not self.count_publishers(topic := f"{client.name}/observation"):
                raise StartingError(f"{self.resolve_topic_name(topic)} has no publisher yet.")
        plan = self._policy.plan_scene(index, time.monotonic())
        split = "train" if self._scene_count < self._options.scenes else "test"
        cue = Cue(kind=Cue.LOOK, scene=str(index), index=index, split=split)
        cue.header.frame_id = self._options.table_frame
        if plan.attended_point is not None:
            cue.pointing, cue.attended = True, conversions.build_point_message(plan.attended_point)
        elif index == 0:
            self.get_logger().warning(
                "Not every camera is calibrated, so positions are in the image and each scene is "
                "its largest object. /diagnostics lists what each perception node lacks."
            )
        self._scene_index = index
        self._scene_deadline.reset()
        for client in self._robots:
            client.start_scene(cue)
        message = f"Took scene {self._scene_count + 1} of {self._target_count} ({split})."
        if plan.is_ambiguous:
            message += " Several objects are in view, and the largest may differ between cameras."
        self.get_logger().info(message)
        return message

    def _on_objects(self, client: CaptureClient, message: DetectedObjects) -> None:
        detections = conversions.parse_objects_message(message)
        self._policy.add_detections(client.name, detections, time.monotonic())
        client.frame_stamp = message.header.stamp

    def _on_click(self, message: PointStamped) -> None:
        self._policy.clicked_point = conversions.parse_point_message(
            message, self._transforms, self._options.table_frame
        )

    def _on_capture(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.message, response.success = self._capture_scene(), True
        except NotReadyError as error:
            response.message = str(error)
        return response

    def _on_finish(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._tracker.finish()
        response.message, response.success = f"Finished with {self._scene_count} scenes.", True
        return response


if __name__ == "__main__":
    run_node(CaptureNode)
