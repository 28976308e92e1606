"""Builds observations from a video file."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path

import cv2
from tqdm import tqdm

from mhng_ros import limits
from mhng_ros.data.observation import Observation
from mhng_ros.errors import InputError
from mhng_ros.perception.calibration import Calibration
from mhng_ros.perception.features import Extractor
from mhng_ros.perception.images import Pixels, check_image_size
from mhng_ros.perception.offline.frame_observation import detect_objects, observe_frame

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ogv"}
_MIN_DECODED_FRACTION = 0.9  # Some containers only estimate their frame count.

_logger = logging.getLogger(__name__)


def observe_video(
    path: Path, extractor: Extractor, calibration: Calibration | None, interval: float
) -> list[Observation]:
    """Return one observation for each frame, or one every `interval` seconds."""
    observations = []
    frames = tqdm(iter_video_frames(path, interval), unit="frame", disable=None, delay=1)
    for index, image in enumerate(frames):
        if index >= limits.MAX_IMAGES:
            raise InputError(f"{path} has over {limits.MAX_IMAGES:,} scenes. Increase --every.")
        detections = detect_objects(image, calibration, path)
        template = Observation("", str(index), index)
        observations.append(observe_frame(template, image, detections, extractor))
    return observations


def iter_video_frames(path: Path, interval: float = 0.0) -> Iterator[Pixels]:
    """Yield the first BGR frame of each period of `interval` seconds, or every frame if it is 0."""
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        width, height = (
            capture.get(cv2.CAP_PROP_FRAME_WIDTH),
            capture.get(cv2.CAP_PROP_FRAME_HEIGHT),
        )
        check_image_size(int(width), int(height), str(path))
        expected_count = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        frame_count, last_period = 0, None
        while (result := capture.read())[0]:
            frame_count += 1
            seconds = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            period = math.floor(seconds / interval + 1e-6) if interval else frame_count
            if period != last_period:
                last_period = period
                yield result[1]
    finally:
        capture.release()
    if not frame_count:
        raise InputError(f"{path} is not a readable video. Convert it to H.264 in an MP4 file.")
    if frame_count < _MIN_DECODED_FRACTION * expected_count:
        _logger.warning("%s: only %d of %d frames decode.", path, frame_count, expected_count)
