"""Decides when real cameras capture a scene, and which object the robots attend to.

Every time is in seconds of one monotonic clock, which the caller supplies.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mhng_ros.data.observation import find_nearest_index
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.change_detection import SceneChangeDetector, are_all_stable
from mhng_ros.perception.detection import FrameDetections

_MAX_CAMERA_LAG = 2.0  # Seconds between the latest frames of two cameras.


class NotReadyError(Exception):
    """No scene can be captured now."""


class StartingError(NotReadyError):
    """The cause is normal during start-up, or another node already warns about it."""


@dataclass(frozen=True)
class ScenePlan:
    """A scene to capture.

    attended_point: (3,) in the table frame, or None if positions are in the image.
    is_ambiguous: the scene is uncalibrated, and a camera detects several objects.
    """

    attended_point: Floats | None
    is_ambiguous: bool


class _CameraState:
    def __init__(self, stable_duration: float) -> None:
        self.change_detector = SceneChangeDetector(stable_duration)
        self.detections = FrameDetections([], np.zeros((3, 4)), calibrated=False)
        self.first_frame_time, self.last_frame_time = np.inf, -np.inf


class CapturePolicy:
    """The capture decisions for the cameras of `robots`.

    stable_duration: how long the table must be unchanged before an automatic capture.
    timeout: how old a camera's latest detections may be.
    calibration_timeout: how long to wait for calibration before using positions in the image.
    seed: selects the attended object if no point is given.
    """

    def __init__(
        self,
        robots: Sequence[str],
        *,
        stable_duration: float,
        timeout: float,
        calibration_timeout: float,
        seed: int,
    ) -> None:
        self.clicked_point: Floats | None = None  # Selects the next scene's attended object.
        self._cameras = {robot: _CameraState(stable_duration) for robot in robots}
        self._timeout, self._calibration_timeout, self._seed = timeout, calibration_timeout, seed
        self._is_calibrated: bool | None = None  # The first scene fixes the unit of positions.

    def add_detections(self, robot: str, detections: FrameDetections, now: float) -> None:
        camera = self._cameras[robot]
        camera.detections, camera.last_frame_time = detections, now
        camera.first_frame_time = min(camera.first_frame_time, now)
        camera.change_detector.add(detections, now)

    def check_ready(self, now: float) -> None:
        """Raise NotReadyError if a camera is silent, or its calibration is still awaited."""
        self._check_timeouts(now)
        self._check_calibration(now)

    def has_new_scene(self) -> bool:
        """Return whether the table is stable, after a change or a click."""
        detectors = [camera.change_detector for camera in self._cameras.values()]
        has_changed = any(detector.has_changed for detector in detectors)
        return (has_changed or self.clicked_point is not None) and are_all_stable(detectors)

    def plan_scene(self, index: int, now: float) -> ScenePlan:
        """Mark the current layout as captured and return its plan, or raise NotReadyError."""
        self._check_timeouts(now)
        latest_time = max(camera.last_frame_time for camera in self._cameras.values())
        for robot, camera in self._cameras.items():
            if camera.last_frame_time < latest_time - _MAX_CAMERA_LAG:
                raise NotReadyError(f"The camera of {robot} has stalled.")
        self._check_calibration(now)
        for robot, camera in self._cameras.items():
            if not camera.detections.objects:
                raise NotReadyError(f"{robot} detects no object.")
        frames = [camera.detections for camera in self._cameras.values()]
        is_calibrated = self._is_calibrated
        if is_calibrated is None:
            is_calibrated = all(frame.calibrated for frame in frames)
        point = self._select_attended_point(frames, index) if is_calibrated else None
        self._is_calibrated, self.clicked_point = is_calibrated, None
        for camera in self._cameras.values():
            camera.change_detector.mark_captured()
        has_several_objects = any(len(frame.objects) > 1 for frame in frames)
        return ScenePlan(point, is_ambiguous=has_several_objects and not is_calibrated)

    def _check_timeouts(self, now: float) -> None:
        for robot, camera in self._cameras.items():
            if now - camera.last_frame_time > self._timeout:
                raise StartingError(f"No message on {robot}/objects.")

    def _check_calibration(self, now: float) -> None:
        uncalibrated = [
            robot for robot, camera in self._cameras.items() if not camera.detections.calibrated
        ]
        elapsed = now - max(camera.first_frame_time for camera in self._cameras.values())
        is_starting = self._is_calibrated is None and elapsed < self._calibration_timeout
        if uncalibrated and (self._is_calibrated or is_starting):
            error_type = StartingError if is_starting else NotReadyError
            raise error_type(f"Waiting for the CameraInfo and pose of {uncalibrated[0]}'s camera.")

    def _select_attended_point(self, frames: Sequence[FrameDetections], index: int) -> Floats:
        centers = find_shared_objects(frames)
        if not centers:
            raise NotReadyError(
                "The robots detect no object at the same position. Check their calibration."
            )
        if self.clicked_point is None:
            return centers[np.random.default_rng([self._seed, index]).integers(len(centers))]
        point, self.clicked_point = self.clicked_point, None
        if (nearest_index := find_nearest_index(centers, point)) is None:
            raise NotReadyError("The robots share no object at ({:.2f}, {:.2f}) m.".format(*point))
        return centers[nearest_index]


def find_shared_objects(frames: Sequence[FrameDetections]) -> list[Floats]:
    """Return the (3,) centers of the objects that are detected in all calibrated `frames`."""
    positions_by_frame = [[detection.position for detection in frame.objects] for frame in frames]
    reference_positions = positions_by_frame[0]
    centers = []
    for reference_index, point in enumerate(reference_positions):
        matches = [
            positions[index]
            for positions in positions_by_frame
            if (index := find_nearest_index(positions, point)) is not None
        ]
        if len(matches) == len(frames) and all(
            find_nearest_index(reference_positions, match) == reference_index for match in matches
        ):
            centers.append(np.mean(matches, axis=0))
    return centers
