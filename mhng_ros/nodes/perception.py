"""One robot's perception node: converts camera frames to detected objects."""

from typing import Any

import cv2
from pydantic import Field
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from mhng_ros.errors import InvalidMessageError
from mhng_ros.msg import Cue, DetectedObjects
from mhng_ros.perception.calibration import load_calibration
from mhng_ros.perception.cue_handling import DetectionStage
from mhng_ros.perception.detection import annotate_image
from mhng_ros.perception.frame_processor import FrameProcessor, ProcessedFrame
from mhng_ros.perception.image_messages import describe_discarded_color
from mhng_ros.perception.images import ImageDecodeError
from mhng_ros.ros import perception_conversions as conversions
from mhng_ros.ros import qos
from mhng_ros.ros.camera_subscription import CameraSubscription
from mhng_ros.ros.node import BaseNode, run_node
from mhng_ros.ros.parameters import declare_parameters
from mhng_ros.ros.subscriptions import SensingOptions, subscribe_to_tf
from mhng_ros.timing import Deadline


class Options(SensingOptions):
    calibration: str = Field("", description="A file from `mhng calibrate`. Empty: use tf.")
    continuous: bool = Field(False, description="Whether the camera streams without a trigger.")


class PerceptionNode(BaseNode):
    def __init__(self, **node_options: Any) -> None:
        super().__init__("perception", **node_options)
        cv2.setNumThreads(1)  # The frames are small, and the other nodes need the cores.
        options = self._options = declare_parameters(self, Options)
        self._frame_count, self._frame_deadline = 0, Deadline(options.timeout)
        self._camera = CameraSubscription(self, self._on_frame, self._on_camera_info)
        self._processor = FrameProcessor(
            self._camera.topic,
            subscribe_to_tf(self, self._poll),
            options.table_frame,
            load_calibration(options.calibration) if options.calibration else None,
        )
        self._stage = DetectionStage(self._processor, options.timeout)
        self._objects = self.create_publisher(DetectedObjects, "objects", qos.LATCHED)
        self._cued = self.create_publisher(DetectedObjects, "scene_objects", qos.LATCHED_HISTORY)
        self._annotated = self.create_publisher(Image, "annotated_image", qos.LATCHED)
        self.create_validated_subscription(Cue, "cue", self._on_cue, qos.LATCHED_HISTORY)
        self.create_steady_timer(0.5, self._check_timeouts)

    def _on_frame(self, message: Image | CompressedImage) -> None:
        try:
            frame = self._processor.process_frame(message)
        except ImageDecodeError as error:
            raise InvalidMessageError(error) from error
        self._frame_deadline.reset()
        self._frame_count += 1
        self._poll()
        self._objects.publish(conversions.build_objects_message(frame))
        self._publish_annotated_image(frame)
        if self._stage.pending_cue is None:
            values = {"frames": self._frame_count, "objects": len(frame.detections.objects)}
            if frame.detections.has_color:
                self.set_status_ok(frame.describe_positions(), **values)
            else:
                self.set_status_warning(describe_discarded_color(self._camera.topic), **values)

    def _on_camera_info(self, camera_info: CameraInfo) -> None:
        self._processor.add_camera_info(camera_info)
        self._poll()

    def _on_cue(self, cue: Cue) -> None:
        conversions.check_cue(cue)
        self._stage.add_cue(cue)
        self._poll()

    def _poll(self) -> None:
        if result := self._stage.poll():
            cue, frame = result
            self._cued.publish(conversions.build_objects_message(frame, cue))
            if not self._options.continuous:  # A triggered frame may have preceded its pose.
                self._publish_annotated_image(frame)

    def _publish_annotated_image(self, frame: ProcessedFrame) -> None:
        if self._annotated.get_subscription_count() or not self._options.continuous:
            image = annotate_image(frame.image, frame.detections)
            self._annotated.publish(conversions.build_image_message(frame.header, image))

    def _check_timeouts(self) -> None:
        self._camera.check_message_type()
        if self._options.continuous and self._frame_deadline.has_expired:
            self.set_status_warning(self._camera.describe_timeout(self._options.timeout))
        elif scene := self._stage.find_overdue_scene():
            self.set_status_warning(
                f"Scene {scene} is waiting for {self._stage.missing_data}.{self.network_hint}"
            )


if __name__ == "__main__":
    run_node(PerceptionNode)
