"""Perception and calibration on frames that Gazebo renders."""

import numpy as np
import pytest

from mhng_ros.errors import InputError
from mhng_ros.names import ROBOTS
from mhng_ros.perception.camera import CameraIntrinsics
from mhng_ros.perception.charuco import calibrate
from mhng_ros.sim.environments import ROOMS, find_room
from mhng_ros.sim.scenes import sample_scenes

MIN_GREY_RECALL = {"teal": 1.0, "checks": 0.9}


@pytest.mark.sim
@pytest.mark.parametrize("room", [name for name, room in ROOMS.items() if not room.has_board])
def test_objects_are_detected_within_1_cm_without_false_positives(room):
    from detection_survey import measure_detections, recolor_grey

    from mhng_ros.sim.simulation import open_simulation

    scenes = sample_scenes(40 if room == "plain" else 8, 0, seed=11)
    with open_simulation(room) as simulation:
        result = measure_detections(simulation, scenes)
        assert result.true_positives >= 0.98 * result.object_count
        assert result.false_positives == 0
        assert max(result.position_errors) < 0.01
        if room in MIN_GREY_RECALL:
            result = measure_detections(simulation, map(recolor_grey, scenes))
            assert result.true_positives >= MIN_GREY_RECALL[room] * result.object_count
            assert result.false_positives == 0


@pytest.mark.sim
def test_the_board_calibrates_each_camera_position_within_1_cm():
    from mhng_ros.sim.simulation import open_simulation

    with open_simulation("board") as simulation:
        for robot in ROBOTS:
            frame = simulation.capture_frame(robot)
            intrinsics = CameraIntrinsics(320, 240, tuple(frame.camera_matrix.ravel()))
            pose_error = calibrate(frame.image, intrinsics).table_from_camera - simulation.get_pose(
                robot
            )
            assert np.linalg.norm(pose_error[:3, 3]) < 0.01


def test_an_unknown_room_is_rejected():
    with pytest.raises(InputError, match="Choose from: plain, wood"):
        find_room("oak")
