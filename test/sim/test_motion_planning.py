"""These tests start no Gazebo server, but need its environment's Pinocchio and iCub model."""

import numpy as np
import pytest

from mhng_ros.sim import icub
from mhng_ros.sim.layout import ROBOT_PLACEMENTS
from mhng_ros.sim.scenes import sample_scenes

pytestmark = pytest.mark.sim


@pytest.fixture(scope="module", params=list(ROBOT_PLACEMENTS))
def planner(request):
    from mhng_ros.sim.motion_planning import MotionPlanner

    return MotionPlanner(ROBOT_PLACEMENTS[request.param])


def get_end_posture(trajectory):
    return dict(zip(icub.JOINTS, trajectory.angles[-1], strict=True))


def test_motions_reach_their_goal_look_at_the_object_and_return_to_rest(planner):
    from mhng_ros.sim.motion_planning import PRESS_DEPTH

    for scene in sample_scenes(seed=1):
        target, motion = scene.attended_object.center, planner.get_motion(scene.action)
        approach, retraction = planner.plan_trajectories(target, motion)
        hand_pose = planner.kinematics.compute_pose(get_end_posture(approach), icub.HAND_FRAME)
        eye_pose = planner.kinematics.compute_pose(get_end_posture(approach), icub.EYE_FRAME)
        expected_position = target + motion.offset - [0, 0, PRESS_DEPTH]
        assert hand_pose[:3, 3] == pytest.approx(expected_position, abs=0.002)
        assert hand_pose[2, 2] < -0.9
        ray = target - eye_pose[:3, 3]
        assert eye_pose[:3, 2] @ ray / np.linalg.norm(ray) > 0.95
        assert get_end_posture(retraction) == pytest.approx(planner.rest_posture)


def test_the_layout_approximates_the_eye_position(planner):
    eye_position = planner.kinematics.compute_pose(planner.rest_posture, icub.EYE_FRAME)[:3, 3]
    assert np.linalg.norm(eye_position - planner.kinematics.placement.eye_position) < 0.02


def test_an_unreachable_goal_gives_the_nearest_posture_within_the_joint_limits(planner):
    import pinocchio

    goal, kinematics = np.array([1.0, 0.3, 0.1]), planner.kinematics
    model = pinocchio.buildModelFromXML(icub.build_urdf())
    joints = (*icub.TORSO_JOINTS, *icub.ARM_JOINTS, *icub.WRIST_JOINTS)
    indices = [model.joints[model.getJointId(joint)].idx_q for joint in joints]
    lower, upper = model.lowerPositionLimit[indices], model.upperPositionLimit[indices]

    def compute_distance(angles):
        posture = planner.rest_posture | dict(zip(joints, angles, strict=True))
        return np.linalg.norm(kinematics.compute_pose(posture, icub.HAND_FRAME)[:3, 3] - goal)

    solution = kinematics.solve_reach(planner.rest_posture, goal)
    angles = np.array([solution[joint] for joint in joints])
    assert ((lower < angles) & (angles < upper)).all()
    random_angles = np.random.default_rng(0).uniform(lower, upper, (5000, len(joints)))
    assert 0.3 < compute_distance(angles) < min(map(compute_distance, random_angles))
