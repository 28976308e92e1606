"""Builds the rviz markers of a scene: the table, the robots, their detections and their words."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from mhng_ros.data.observation import find_nearest_index
from mhng_ros.model.arrays import Floats
from mhng_ros.msg import DetectedObjects, Remark
from mhng_ros.perception.buffers import point_to_array

Color = tuple[float, float, float, float]

# From Okabe and Ito's colorblind-safe palette.
ACCEPTED_COLOR: Color = (0.34, 0.71, 0.91, 1.0)
REJECTED_COLOR: Color = (0.90, 0.62, 0.0, 1.0)
ROBOT_COLORS: list[Color] = [(0.94, 0.89, 0.26, 1.0), (0.80, 0.47, 0.65, 1.0)]
TABLE_COLOR: Color = (0.45, 0.42, 0.38, 1.0)
BODY_COLOR: Color = (0.22, 0.23, 0.26, 1.0)  # Dark, for contrast with the text in front of it.
CAPTION_COLOR: Color = (0.95, 0.95, 0.95, 1.0)

# In metres.
TABLE_SIZE = (0.5, 0.8, 0.02)
DEFAULT_OBJECT_WIDTH = 0.05
LINE_HEIGHT = 0.035
COLUMN_SPACING = 0.16


def build_table_markers(caption_lines: Sequence[str]) -> list[Marker]:
    """Return the table top, with `caption_lines` behind it."""
    depth, _, thickness = TABLE_SIZE
    table = _build_marker(Marker.CUBE, (0, 0, -thickness / 2), TABLE_SIZE, TABLE_COLOR)
    lines = [(line, CAPTION_COLOR) for line in caption_lines]
    return [table, *_build_text_markers((depth, 0.45, 0.1), lines)]


def build_object_markers(detections: DetectedObjects, opacity: float = 1.0) -> list[Marker]:
    """Return a sphere for each detected object, in its color."""
    return [
        _build_marker(
            Marker.SPHERE,
            position,
            [detection.width or DEFAULT_OBJECT_WIDTH] * 3,
            (*np.clip(detection.color, 0, 1), opacity),  # An unknown color is negative.
        )
        for detection, position in zip(detections.objects, _get_positions(detections), strict=True)
    ]


def build_robot_markers(name: str, robot_index: int, detections: DetectedObjects) -> list[Marker]:
    """Return a figure with its head at the camera, and a line to the attended object."""
    if not detections.calibrated:
        return []
    color = _get_robot_color(robot_index)
    projection = np.reshape(detections.projection, (3, 4))
    camera_center = np.linalg.lstsq(projection[:, :3], -projection[:, 3], rcond=None)[0]
    markers = [
        _build_marker(Marker.SPHERE, camera_center, (0.09, 0.09, 0.09), color),
        _build_marker(
            Marker.CYLINDER, camera_center - (0.03, 0, 0.2), (0.08, 0.14, 0.3), BODY_COLOR
        ),
        *_build_text_markers(np.add(camera_center, (0, 0, 0.08)), [(name, color)]),
    ]
    if (target := _find_attended_position(detections)) is not None:
        gaze_line = _build_marker(Marker.LINE_LIST, (0, 0, 0), (0.002, 0, 0), color)
        gaze_line.points = [_build_point(camera_center), _build_point(target)]
        markers.append(gaze_line)
    return markers


def build_attention_markers(robot_index: int, detections: DetectedObjects) -> list[Marker]:
    """Return a disc under the attended object, wider and flatter for a higher `robot_index`."""
    if (target := _find_attended_position(detections)) is None:
        return []
    diameter = 0.1 + 0.025 * robot_index
    scale = (diameter, diameter, 0.008 / (robot_index + 1))
    return [_build_marker(Marker.CYLINDER, (*target[:2], 0), scale, _get_robot_color(robot_index))]


def build_word_markers(
    robot_index: int, detections: DetectedObjects, remark: Remark
) -> list[Marker]:
    """Return the words of `remark` above the attended object. Rejected ones are in parentheses."""
    if (target := _find_attended_position(detections)) is None:
        return []
    lines = [(remark.speaker, _get_robot_color(robot_index))] + [
        (word, ACCEPTED_COLOR) if is_accepted else (f"({word})", REJECTED_COLOR)
        for word, is_accepted in zip(remark.words, remark.accepted, strict=False)
    ]
    return _build_text_markers(
        np.add(target, (0, COLUMN_SPACING * (0.5 - robot_index), 0.08)), lines
    )


def _get_robot_color(robot_index: int) -> Color:
    return ROBOT_COLORS[robot_index % len(ROBOT_COLORS)]


def _get_positions(detections: DetectedObjects) -> Floats:
    """Return (object_count, 3). Without calibration, the image is mapped onto the table."""
    positions = np.array([point_to_array(detection.position) for detection in detections.objects])
    if detections.calibrated or not detections.objects:
        return positions
    return (0.5 - positions[:, [1, 0, 2]]) * (TABLE_SIZE[0], TABLE_SIZE[1], DEFAULT_OBJECT_WIDTH)


def _find_attended_position(detections: DetectedObjects) -> Floats | None:
    if not detections.objects:
        return None
    positions, cue = _get_positions(detections), detections.cue
    if not (detections.calibrated and cue.pointing):
        return positions[0]
    index = find_nearest_index(list(positions), point_to_array(cue.attended))
    return None if index is None else positions[index]


def _build_text_markers(origin: ArrayLike, lines: Sequence[tuple[str, Color]]) -> list[Marker]:
    """Stack `lines` vertically, with the last one at `origin`."""
    markers = []
    for row, (text, color) in enumerate(reversed(lines)):
        position = np.add(origin, (0, 0, row * LINE_HEIGHT * 1.3))
        marker = _build_marker(Marker.TEXT_VIEW_FACING, position, (0, 0, LINE_HEIGHT), color)
        marker.text = text
        markers.append(marker)
    return markers


def _build_marker(
    marker_type: int, position: ArrayLike, scale: Sequence[float], color: Sequence[float]
) -> Marker:
    marker = Marker(type=marker_type, action=Marker.ADD)
    marker.pose.position = _build_point(position)
    marker.scale = Vector3(**dict(zip("xyz", map(float, scale), strict=True)))
    marker.color = ColorRGBA(**dict(zip("rgba", map(float, color), strict=True)))
    return marker


def _build_point(position: ArrayLike) -> Point:
    x, y, z = np.asarray(position, float).tolist()
    return Point(x=x, y=y, z=z)
