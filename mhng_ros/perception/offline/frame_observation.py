"""Detection and feature extraction for images that have no cue."""

import logging
from dataclasses import replace
from pathlib import Path

from mhng_ros.data.observation import Observation
from mhng_ros.errors import InputError
from mhng_ros.perception.calibration import Calibration
from mhng_ros.perception.camera import compute_projection
from mhng_ros.perception.detection import (
    FrameDetections,
    build_detections,
    build_full_image_detections,
    find_objects,
)
from mhng_ros.perception.features import Extractor
from mhng_ros.perception.images import Pixels
from mhng_ros.perception.observation_builder import NO_OBJECT_PROBLEM, extract_features
from mhng_ros.perception.segmentation.closeup import segment_photograph

_logger = logging.getLogger(__name__)


def detect_objects(image: Pixels, calibration: Calibration | None, source: Path) -> FrameDetections:
    """Detect the objects in an image of the file `source`, which has no CameraInfo or tf."""
    if calibration is None:
        return build_detections(segment_photograph(image), image, None)
    if not (calibration.lens and calibration.lens.matches_aspect_ratio(image)):
        raise InputError(f"{source} is not from the calibrated camera. Omit --calibration.")
    image, matrix = calibration.lens.undistort(image)
    return find_objects(image, compute_projection(matrix, calibration.table_from_camera))


def observe_frame(
    template: Observation, image: Pixels, detections: FrameDetections, extractor: Extractor
) -> Observation:
    """Return `template` with the features of `detections`, of which the largest is attended.

    Without detections, an uncalibrated `image` counts as one object, and a calibrated one fails.
    """
    if not detections.objects:
        if detections.calibrated:
            return replace(template, problem=NO_OBJECT_PROBLEM)
        _logger.warning(
            "Scene %s: %s, so the entire image is used.", template.scene, NO_OBJECT_PROBLEM
        )
        detections = replace(build_full_image_detections(image), has_color=detections.has_color)
    return extract_features(template, detections, extractor)
