"""Selects the scene that rviz shows, from the game's status and the robots' detections."""

from collections.abc import Sequence

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from mhng_ros.errors import InvalidMessageError
from mhng_ros.msg import DetectedObjects, Status
from mhng_ros.perception.buffers import point_to_array
from mhng_ros.ros import marker_builders

LIVE_OPACITY = 0.35


class MarkerState:
    """The messages to draw. `has_changed` is true until the next `build_markers`."""

    def __init__(self, robots: Sequence[str], table_frame: str) -> None:
        self.has_changed = True
        self._robots, self._table_frame = robots, table_frame
        self._status = Status(phase=Status.GATHERING)
        self._cued_detections: dict[str, DetectedObjects] = {}
        self._live_detections: dict[str, DetectedObjects] = {}
        # Each robot's last two training scenes, because the game can lag by one scene.
        self._training_detections: dict[str, list[DetectedObjects]] = {name: [] for name in robots}

    def set_status(self, status: Status) -> None:
        self._status, self.has_changed = status, True

    def add_detections(self, robot: str, detections: DetectedObjects) -> None:
        """Raises InvalidMessageError for a value that is not finite."""
        values = [(*point_to_array(item.position), item.width) for item in detections.objects]
        if not (np.isfinite(values).all() and np.isfinite(detections.projection).all()):
            raise InvalidMessageError(
                "DetectedObjects has a position, width or projection that is not finite."
            )
        cue = detections.cue
        (self._cued_detections if cue.scene else self._live_detections)[robot] = detections
        if cue.split == "train":
            others = [old for old in self._training_detections[robot] if old.cue.scene != cue.scene]
            self._training_detections[robot] = [*others[-1:], detections]
        self.has_changed = True

    def build_markers(self) -> MarkerArray:
        """Return a DELETEALL marker and then the complete scene."""
        self.has_changed = False
        groups = {"table": marker_builders.build_table_markers(self._format_caption())}
        for robot_index, robot in enumerate(self._robots):
            for name, group in self._build_robot_groups(robot_index, robot).items():
                groups[f"{robot}/{name}"] = group
        markers = [Marker(action=Marker.DELETEALL)]
        for namespace, group in groups.items():
            for marker_id, marker in enumerate(group):
                marker.ns, marker.id = namespace, marker_id
            markers += group
        for marker in markers:
            marker.header.frame_id = self._table_frame
        return MarkerArray(markers=markers)

    def _format_caption(self) -> list[str]:
        # rviz renders a space as a wide gap, so the lines have none.
        status = self._status
        lines = [status.phase, f"scenes:{status.scenes}", f"rounds:{status.rounds}"]
        return [*lines, f"agreement:{status.agreement:.2f}"] if status.rounds else lines

    def _build_robot_groups(self, index: int, robot: str) -> dict[str, list[Marker]]:
        """Draw the scene of the robot's latest remark if it is stored, or else its latest scene."""
        groups = {}
        detections = self._cued_detections.get(robot)
        remark = {remark.speaker: remark for remark in self._status.remarks}.get(robot)
        for candidate in self._training_detections[robot]:
            if remark is not None and remark.scene == candidate.cue.scene:
                detections = candidate
                groups["words"] = marker_builders.build_word_markers(index, detections, remark)
        if detections is not None:
            groups["body"] = marker_builders.build_robot_markers(robot, index, detections)
            groups["objects"] = marker_builders.build_object_markers(detections)
            groups["attention"] = marker_builders.build_attention_markers(index, detections)
        if (live_detections := self._live_detections.get(robot)) is not None:
            groups["live"] = marker_builders.build_object_markers(live_detections, LIVE_OPACITY)
        return groups
