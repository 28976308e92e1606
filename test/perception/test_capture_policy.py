import numpy as np
import pytest
from tabletop import TableObject, render_scene

from mhng_ros.perception.capture_policy import (
    CapturePolicy,
    NotReadyError,
    StartingError,
    find_shared_objects,
)
from mhng_ros.perception.detection import find_objects

BALL, BOX = TableObject("ball", "red", 0.0, 0.08), TableObject("box", "blue", 0.03, -0.06)


def detect_objects(*objects, calibrated=True, **options):
    rendering = render_scene(objects, **options)
    return find_objects(rendering.image, rendering.projection if calibrated else None)


BOTH, UNCALIBRATED = detect_objects(BALL, BOX), detect_objects(BALL, BOX, calibrated=False)


def make_policy(first=BOTH, second=BOTH):
    policy = CapturePolicy("ab", stable_duration=1, timeout=10, calibration_timeout=5, seed=0)
    add_frames(policy, 0, first, second)
    return policy


def add_frames(policy, now, first=BOTH, second=BOTH):
    policy.add_detections("a", first, now)
    policy.add_detections("b", second, now)


def test_only_objects_in_every_frame_are_shared():
    other_view = detect_objects(BOX, camera_position=(-0.2, -0.3, 0.4))
    (center,) = find_shared_objects([BOTH, other_view])
    assert center == pytest.approx(BOX.center, abs=0.004)


def test_stable_layout_is_captured_once_and_again_after_a_click():
    policy = make_policy()
    assert not policy.has_new_scene()
    add_frames(policy, 1)
    assert policy.has_new_scene()
    policy.plan_scene(0, now=1)
    assert not policy.has_new_scene()
    policy.clicked_point = BALL.center + 0.01
    assert policy.has_new_scene()
    assert policy.plan_scene(1, now=1).attended_point == pytest.approx(BALL.center, abs=0.004)
    assert not policy.has_new_scene()


def test_seeded_choice_covers_every_shared_object():
    policy = make_policy()
    signs = {np.sign(policy.plan_scene(index, now=0).attended_point[1]) for index in range(10)}
    assert signs == {-1, 1}


def test_click_on_empty_table_is_rejected_and_cleared():
    policy = make_policy()
    policy.clicked_point = np.array([0.3, 0.3, 0.0])
    with pytest.raises(NotReadyError, match=r"share no object at \(0.30, 0.30\)"):
        policy.plan_scene(0, now=0)
    assert policy.clicked_point is None


def test_image_positions_are_used_after_calibration_timeout_for_all_later_scenes():
    policy = make_policy(second=UNCALIBRATED)
    with pytest.raises(StartingError, match="pose of b's camera"):
        policy.check_ready(now=4)
    plan = policy.plan_scene(0, now=6)
    assert (plan.attended_point, plan.is_ambiguous) == (None, True)
    add_frames(policy, 7)
    assert policy.plan_scene(1, now=7).attended_point is None


def test_calibration_is_required_after_a_calibrated_scene():
    policy = make_policy()
    policy.plan_scene(0, now=0)
    add_frames(policy, 60, second=UNCALIBRATED)
    with pytest.raises(NotReadyError, match="pose of b's camera"):
        policy.plan_scene(1, now=60)


@pytest.mark.parametrize(
    ("now", "expected_error"), [(3, "camera of b has stalled"), (11, "No message on b/objects")]
)
def test_stalled_camera_is_named(now, expected_error):
    policy = make_policy()
    policy.add_detections("a", BOTH, now)
    with pytest.raises(NotReadyError, match=expected_error):
        policy.plan_scene(0, now)


@pytest.mark.parametrize(
    ("objects", "expected_error"), [([], "b detects no object"), ([BOX], "at the same position")]
)
def test_scene_needs_a_shared_object(objects, expected_error):
    with pytest.raises(NotReadyError, match=expected_error):
        make_policy(detect_objects(BALL), detect_objects(*objects)).plan_scene(0, now=0)
