"""Forward and inverse kinematics of one iCub, in the table frame."""

from collections.abc import Callable, Sequence

import numpy as np
import pinocchio
from scipy.optimize import least_squares

from mhng_ros.model.arrays import Floats
from mhng_ros.sim import icub
from mhng_ros.sim.layout import RobotPlacement
from mhng_ros.sim.motion_types import Posture

# The palm faces down, with the fingers pitched down by this angle to keep the forearm high.
HAND_PITCH = 0.3
# The right forearm approaches from the right, so the fingers point left of the heading by this.
HAND_YAW = 0.5

_JOINT_LIMIT_MARGIN = 0.02  # Radians. It lets the servos settle without hitting a limit.
_REACH_JOINTS = (*icub.TORSO_JOINTS, *icub.ARM_JOINTS, *icub.WRIST_JOINTS)
_GAZE_JOINTS = ("neck_pitch", "neck_yaw", "eyes_tilt", "l_eye_pan_joint")
_TF_FRAMES = (icub.ROOT_FRAME, icub.EYE_FRAME, icub.HAND_FRAME)


class Kinematics:
    """Computes frame poses from a posture, and postures from a palm or gaze target."""

    def __init__(self, placement: RobotPlacement) -> None:
        self.placement = placement
        self.approach_direction = (
            pinocchio.rpy.rpyToMatrix(0, 0, HAND_YAW) @ placement.forward_direction
        )
        self._model = pinocchio.buildModelFromXML(icub.build_urdf())
        self._data = self._model.createData()
        self._root_pose = pinocchio.SE3(
            pinocchio.rpy.rpyToMatrix(0, 0, placement.root_yaw), placement.root_position
        )
        self._joint_indices = {
            name: self._model.joints[self._model.getJointId(name)].idx_q for name in icub.JOINTS
        }

    def compute_pose(self, posture: Posture, frame: str) -> Floats:
        """Return the (4, 4) transform from the robot's `frame` to the table frame."""
        return self._compute_frame_pose(self._build_configuration(posture), frame)

    def compute_frames(self, robot: str, posture: Posture) -> dict[str, Floats]:
        """Return the (4, 4) pose of each frame that `robot` publishes on tf, by frame id."""
        return {f"{robot}/{frame}": self.compute_pose(posture, frame) for frame in _TF_FRAMES}

    def solve_reach(self, posture: Posture, palm_position: Floats) -> Posture:
        """Return a posture near `posture` with the palm at `palm_position` (3,), facing down."""
        up = np.array([0.0, 0.0, 1.0])
        finger_axis = np.cos(HAND_PITCH) * self.approach_direction - np.sin(HAND_PITCH) * up
        palm_normal = -np.sin(HAND_PITCH) * self.approach_direction - np.cos(HAND_PITCH) * up

        def compute_error(configuration: Floats) -> Floats:
            pose = self._compute_frame_pose(configuration, icub.HAND_FRAME)
            axis_error = np.concatenate([pose[:3, 0] - finger_axis, pose[:3, 2] - palm_normal])
            return np.concatenate([100 * (pose[:3, 3] - palm_position), 2 * axis_error])

        return self._solve_joints(posture, _REACH_JOINTS, compute_error)

    def solve_gaze(self, posture: Posture, target: Floats) -> Posture:
        """Return `posture` with the head and the left eye directed at `target` (3,)."""

        def compute_error(configuration: Floats) -> Floats:
            pose = self._compute_frame_pose(configuration, icub.EYE_FRAME)
            ray = target - pose[:3, 3]
            return 30 * (pose[:3, 2] - ray / np.linalg.norm(ray))

        solution = self._solve_joints(posture, _GAZE_JOINTS, compute_error)
        return solution | {"r_eye_pan_joint": max(solution["l_eye_pan_joint"] - 0.15, -0.5)}

    def _solve_joints(
        self, posture: Posture, joints: Sequence[str], compute_error: Callable[[Floats], Floats]
    ) -> Posture:
        """Minimize `compute_error` over `joints`, regularized toward `posture`."""
        configuration = self._build_configuration(posture)
        indices = [self._joint_indices[name] for name in joints]
        lower_bounds = self._model.lowerPositionLimit[indices] + _JOINT_LIMIT_MARGIN
        upper_bounds = self._model.upperPositionLimit[indices] - _JOINT_LIMIT_MARGIN
        initial_angles = configuration[indices].clip(lower_bounds, upper_bounds)
        regularization_weights = np.where(np.isin(joints, icub.TORSO_JOINTS), 0.5, 0.15)

        def compute_residuals(angles: Floats) -> Floats:
            configuration[indices] = angles
            penalty = regularization_weights * (angles - initial_angles)
            return np.concatenate([compute_error(configuration), penalty])

        result = least_squares(
            compute_residuals, initial_angles, bounds=(lower_bounds, upper_bounds), ftol=1e-5
        )
        return posture | dict(zip(joints, result.x.tolist(), strict=True))

    def _build_configuration(self, posture: Posture) -> Floats:
        """Return `posture` as Pinocchio's configuration vector q."""
        configuration = np.zeros(self._model.nq)
        configuration[list(self._joint_indices.values())] = [posture[n] for n in icub.JOINTS]
        return configuration

    def _compute_frame_pose(self, configuration: Floats, frame: str) -> Floats:
        pinocchio.forwardKinematics(self._model, self._data, configuration)
        pose_in_root = pinocchio.updateFramePlacement(
            self._model, self._data, self._model.getFrameId(frame)
        )
        return (self._root_pose * pose_in_root).homogeneous
