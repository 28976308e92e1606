"""Detects when the objects on the table have changed, and when they are stable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.detection import FrameDetections

_POSITION_THRESHOLD = 0.012  # Metres. Without calibration, twice this fraction of the image.
_COLOR_THRESHOLD = 0.15  # For each of red, green and blue.
_LOG_AREA_THRESHOLD = 0.15
_DEBOUNCE_PERIOD = 0.3  # Seconds. A layout that returns within this period was never changed.
_LAYOUT_WIDTH = 6


class _StableInterval(NamedTuple):
    """A layout, and the times at which it was first and last detected."""

    layout: Floats
    start_time: float
    end_time: float


class SceneChangeDetector:
    """Tracks one robot's detections. A layout is stable after `stable_duration` seconds."""

    def __init__(self, stable_duration: float) -> None:
        self.stable_duration = stable_duration
        self.interval = _StableInterval(np.empty((0, _LAYOUT_WIDTH)), np.inf, -np.inf)
        self._previous_interval = self.interval
        self._captured_layout = self.interval.layout

    def add(self, detections: FrameDetections, now: float) -> None:
        """Record the `detections` that were received at `now` seconds."""
        layout = _compute_layout(detections)
        current, previous = self.interval, self._previous_interval
        if current.start_time > now or not _is_same_layout(layout, current.layout):
            is_recent = now - previous.end_time <= _DEBOUNCE_PERIOD
            if is_recent and _is_same_layout(layout, previous.layout):
                current, self._previous_interval = previous, current._replace(end_time=-np.inf)
            else:
                current, self._previous_interval = _StableInterval(layout, now, now), current
        self.interval = current._replace(end_time=now)
        if now - current.start_time >= self.stable_duration and not len(layout):
            self.mark_captured()  # After an empty table, the same layout is a new scene.

    @property
    def has_changed(self) -> bool:
        """Whether the layout differs from that at the last `mark_captured`."""
        return not _is_same_layout(self.interval.layout, self._captured_layout)

    def mark_captured(self) -> None:
        self._captured_layout = self.interval.layout


def are_all_stable(detectors: Sequence[SceneChangeDetector]) -> bool:
    """Return whether every detector has been stable since the latest change in any of them."""
    change_time = max(detector.interval.start_time for detector in detectors)
    return all(
        detector.interval.end_time - change_time >= detector.stable_duration
        for detector in detectors
    )


def _compute_layout(detections: FrameDetections) -> Floats:
    """Return (object_count, 6): position, color and log area, in units of their thresholds."""
    position_threshold = _POSITION_THRESHOLD * (1 if detections.calibrated else 2)
    rows = [
        [
            *detection.position[:2] / position_threshold,
            *detection.color / _COLOR_THRESHOLD,
            np.log(np.count_nonzero(detection.mask)) / _LOG_AREA_THRESHOLD,
        ]
        for detection in detections.objects
    ]
    return np.reshape(rows, (-1, _LAYOUT_WIDTH))


def _is_same_layout(first: Floats, second: Floats) -> bool:
    is_match = np.abs(first[:, None] - second).max(axis=2) < 1
    return bool(is_match.any(axis=0).all() and is_match.any(axis=1).all())
