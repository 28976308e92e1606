"""MarkerState and the marker builders, on messages and without DDS."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Point
from mhng_ros.msg import Cue, DetectedObject, DetectedObjects, Remark, Status
from visualization_msgs.msg import Marker

from mhng_ros.errors import InvalidMessageError
from mhng_ros.names import ROBOTS
from mhng_ros.perception.buffers import point_to_array
from mhng_ros.ros.marker_builders import ACCEPTED_COLOR, REJECTED_COLOR
from mhng_ros.ros.marker_state import LIVE_OPACITY, MarkerState

pytestmark = pytest.mark.ros
CAMERA_POSITION = np.array([-0.3, 0.2, 0.4])


def make_detections(scene="0", x=0.1, calibrated=True):
    """Return a distractor, and then an attended object at `x`."""
    objects = [
        DetectedObject(position=Point(x=0.0, y=0.2, z=0.02), width=0.04, color=[1.0, 0.0, 0.0]),
        DetectedObject(position=Point(x=x, y=0.0, z=0.03), width=0.06, color=[-1.0] * 3),
    ]
    cue = Cue(scene=scene, split="train", pointing=True, attended=Point(x=x)) if scene else Cue()
    projection = np.column_stack([np.eye(3), -CAMERA_POSITION]).ravel()
    return DetectedObjects(cue=cue, objects=objects, calibrated=calibrated, projection=projection)


def get_group(state, namespace):
    return [marker for marker in state.build_markers().markers if marker.ns == namespace]


def get_position(marker):
    return point_to_array(marker.pose.position)


def get_color(marker):
    return pytest.approx((marker.color.r, marker.color.g, marker.color.b, marker.color.a))


@pytest.fixture
def state():
    return MarkerState(ROBOTS, "table")


def test_a_message_deletes_the_previous_markers_and_has_unique_ids(state):
    for robot in ROBOTS:
        state.add_detections(robot, make_detections())
    first, *markers = state.build_markers().markers
    assert first.action == Marker.DELETEALL
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers) > 10
    assert not state.has_changed


def test_objects_the_camera_and_the_attention_are_at_their_positions(state):
    state.add_detections("robot_a", make_detections())
    distractor, attended = get_group(state, "robot_a/objects")
    assert (get_color(distractor), get_color(attended)) == ((1, 0, 0, 1), (0, 0, 0, 1))
    assert [*get_position(attended), attended.scale.x] == pytest.approx([0.1, 0, 0.03, 0.06])
    (disc,) = get_group(state, "robot_a/attention")
    assert get_position(disc) == pytest.approx([0.1, 0, 0])
    head, _, label, gaze_line = get_group(state, "robot_a/body")
    assert (get_position(head), label.text) == (pytest.approx(CAMERA_POSITION), "robot_a")
    assert point_to_array(gaze_line.points[1]) == pytest.approx(get_position(attended))


def test_words_are_shown_with_their_own_scene_when_the_game_lags(state):
    state.add_detections("robot_a", make_detections("0", x=0.1))
    state.add_detections("robot_a", make_detections("1", x=-0.1))
    remark = Remark(speaker="robot_a", scene="0", words=["aka", "uhi"], accepted=[True, False])
    state.set_status(Status(rounds=3, agreement=0.5, remarks=[remark]))
    rejected, accepted, speaker = get_group(state, "robot_a/words")  # From bottom to top.
    assert [marker.text for marker in (speaker, accepted, rejected)] == ["robot_a", "aka", "(uhi)"]
    assert (get_color(accepted), get_color(rejected)) == (ACCEPTED_COLOR, REJECTED_COLOR)
    assert (
        get_position(accepted)[0]
        == get_position(get_group(state, "robot_a/attention")[0])[0]
        == 0.1
    )
    assert "agreement:0.50" in [marker.text for marker in get_group(state, "table")]

    state.add_detections("robot_a", make_detections("2", x=0.3))
    assert get_group(state, "robot_a/words") == []
    assert get_position(get_group(state, "robot_a/attention")[0])[0] == 0.3


def test_without_calibration_the_image_is_mapped_onto_the_table(state):
    state.add_detections("robot_a", make_detections(x=0.5, calibrated=False))
    distractor, top_center = get_group(state, "robot_a/objects")
    assert get_position(top_center)[:2] == pytest.approx([0.25, 0])
    assert get_position(get_group(state, "robot_a/attention")[0])[:2] == pytest.approx(
        get_position(distractor)[:2]
    )
    assert get_group(state, "robot_a/body") == []


def test_uncued_detections_are_translucent(state):
    state.add_detections("robot_b", make_detections(scene=""))
    opacities = [marker.color.a for marker in get_group(state, "robot_b/live")]
    assert opacities == pytest.approx([LIVE_OPACITY] * 2)
    assert get_group(state, "robot_b/objects") == []


def test_a_non_finite_position_is_rejected(state):
    with pytest.raises(InvalidMessageError, match="not finite"):
        state.add_detections("robot_a", make_detections(x=math.nan))
    assert get_group(state, "robot_a/objects") == []
