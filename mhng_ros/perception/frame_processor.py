"""Combines one camera's frames with its intrinsics and pose, and detects objects in them."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.buffers import DataUnavailableError, TimeBuffer, get_stamp_ns
from mhng_ros.perception.calibration import Calibration
from mhng_ros.perception.camera import CameraIntrinsics, compute_projection
from mhng_ros.perception.detection import FrameDetections, build_detections
from mhng_ros.perception.image_messages import decode_message, is_color_discarded
from mhng_ros.perception.images import ImageDecodeError, Message, Pixels
from mhng_ros.perception.segmentation.pipeline import segment_image
from mhng_ros.perception.segmentation.refinement import Silhouette
from mhng_ros.perception.transforms import TransformBuffer

_FRAME_BUFFER_CAPACITY = 8
_MAX_TF_AGE_NS = 10**9  # For frames that are not cued.

_logger = logging.getLogger(__name__)


class ProcessedFrame(NamedTuple):
    """The image that was segmented, its detections, and any calibration data that was missing."""

    header: Message
    image: Pixels
    detections: FrameDetections
    missing_calibration: str = ""

    def describe_positions(self) -> str:
        """Return a status message that names the coordinate frame of the positions."""
        if self.missing_calibration:
            return f"Positions are in the image. Missing: {self.missing_calibration}"
        return "Positions are in the table frame"


@dataclass
class _BufferedFrame:
    """An image message with its cached results, so that a cue does not compute them again."""

    message: Message
    topic: str
    # By the intrinsics with which the image was undistorted, or None for the original image.
    silhouettes: dict[CameraIntrinsics | None, list[Silhouette]] = field(default_factory=dict)

    @cached_property
    def image(self) -> Pixels:
        return decode_message(self.message, self.topic)


class FrameProcessor:
    """The state of the camera on `topic`. The pose in `calibration` takes precedence over tf."""

    def __init__(
        self,
        topic: str,
        transforms: TransformBuffer,
        table_frame: str,
        calibration: Calibration | None = None,
    ) -> None:
        self._topic, self._transforms, self._table_frame = topic, transforms, table_frame
        self._calibration = calibration
        self._intrinsics: CameraIntrinsics | None = None
        self._frames: TimeBuffer[_BufferedFrame] = TimeBuffer(_FRAME_BUFFER_CAPACITY)

    def add_camera_info(self, camera_info: Message) -> None:
        self._intrinsics = CameraIntrinsics.from_camera_info(camera_info, self._topic)

    def add_frame(self, message: Message) -> None:
        """Buffer an image message for later cues, without decoding it."""
        self._frames.add(get_stamp_ns(message.header), _BufferedFrame(message, self._topic))

    def process_frame(self, message: Message) -> ProcessedFrame:
        """Detect the objects in an image message, and buffer it for later cues.

        Positions are in the table frame if the calibration is available, and else in the image.
        """
        frame = _BufferedFrame(message, self._topic)
        try:
            result = self._detect_on_table(frame, _MAX_TF_AGE_NS)
        except DataUnavailableError as error:
            result = self._detect(frame, frame.image)._replace(missing_calibration=str(error))
        self._frames.add(get_stamp_ns(message.header), frame)
        return result

    def process_cue(self, cue: Message) -> ProcessedFrame:
        """Detect the objects in the first valid frame at or after the timestamp of a LOOK cue.

        Raises DataUnavailableError until that frame and, if cue.pointing, its pose have arrived.
        """
        while frame := self._frames.lookup(get_stamp_ns(cue.header)):
            try:
                if cue.pointing:
                    return self._detect_on_table(frame, max_tf_age_ns=0)
                result = self._detect(frame, frame.image)
                return result._replace(detections=result.detections.keep_largest())
            except ImageDecodeError as error:
                _logger.warning("Skipping a frame of scene %s: %s", cue.scene, error)
                self._frames.remove(get_stamp_ns(frame.message.header))
        raise DataUnavailableError(f"an image on {self._topic}")

    def _detect_on_table(self, frame: _BufferedFrame, max_tf_age_ns: int) -> ProcessedFrame:
        intrinsics, header = self._select_intrinsics(frame.image), frame.message.header
        if self._calibration:
            pose = self._calibration.table_from_camera
        else:
            pose = self._transforms.lookup_transform(
                header.frame_id, self._table_frame, get_stamp_ns(header), max_tf_age_ns
            )
        image, camera_matrix = intrinsics.undistort(frame.image)
        cache_key = None if image is frame.image else intrinsics
        return self._detect(frame, image, compute_projection(camera_matrix, pose), cache_key)

    def _select_intrinsics(self, image: Pixels) -> CameraIntrinsics:
        for intrinsics in (self._intrinsics, self._calibration and self._calibration.lens):
            if intrinsics and intrinsics.matches_aspect_ratio(image):
                return intrinsics
        height, width = image.shape[:2]
        raise DataUnavailableError(
            f"a calibrated CameraInfo for the {width}x{height} images on {self._topic}"
        )

    @staticmethod
    def _detect(
        frame: _BufferedFrame,
        image: Pixels,
        projection: Floats | None = None,
        cache_key: CameraIntrinsics | None = None,
    ) -> ProcessedFrame:
        if cache_key not in frame.silhouettes:
            frame.silhouettes[cache_key] = segment_image(image)
        detections = build_detections(frame.silhouettes[cache_key], image, projection)
        has_color = not is_color_discarded(frame.message)
        return ProcessedFrame(frame.message.header, image, replace(detections, has_color=has_color))
