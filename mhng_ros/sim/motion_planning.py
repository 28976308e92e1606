"""Plans the joint trajectories of a motion of the right arm."""

import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.sim import icub
from mhng_ros.sim.kinematics import Kinematics
from mhng_ros.sim.layout import RobotPlacement
from mhng_ros.sim.motion_types import Motion, Posture, Trajectory

# The palm is commanded this far below its goal, in metres, so that a lower object is still touched.
PRESS_DEPTH = 0.012
# The commanded finger closure is this multiple of the goal's, which produces a grip force.
GRIP_GAIN = 3.0
# The palm descends and retracts through a waypoint at least this high, in metres.
APPROACH_HEIGHT = 0.135
# Seconds between trajectory points. Gazebo's controller does not interpolate between them.
POINT_PERIOD = 0.02

_REST_GAZE_TARGET = np.array([-0.015, 0.0, 0.02])
# (distance of the palm before the object's center, height above it, finger opening)
_ACTION_GOALS = {
    "reach": (0.085, 0.125, 1.0),
    "touch": (0.060, 0.035, 1.0),
    "grasp": (0.022, 0.028, 0.0),
}


class MotionPlanner:
    """Plans one robot's motions, from `rest_posture` and back to it."""

    def __init__(self, placement: RobotPlacement) -> None:
        self.kinematics = Kinematics(placement)
        arm_posture = dict(zip(icub.ARM_JOINTS, placement.rest_arm_angles, strict=True))
        posture = dict.fromkeys(icub.JOINTS, 0.0) | arm_posture
        self.rest_posture = self.kinematics.solve_gaze(posture, _REST_GAZE_TARGET)

    def get_motion(self, action: str) -> Motion:
        """Return the motion with which this robot demonstrates `action`."""
        distance, height, opening = _ACTION_GOALS[action]
        offset = np.array([0, 0, height]) - distance * self.kinematics.approach_direction
        return Motion(offset, opening)

    def plan_trajectories(self, target: Floats, motion: Motion) -> tuple[Trajectory, Trajectory]:
        """Return the approach and the retraction of `motion` on the object at `target` (3,)."""
        palm_position = target + motion.offset - np.array([0, 0, PRESS_DEPTH])
        waypoint = np.array([*palm_position[:2], max(palm_position[2], APPROACH_HEIGHT)])
        lowered = self._solve_posture(self.rest_posture, palm_position, target)
        raised = self._solve_posture(lowered, waypoint, target)
        closure = float(np.clip(GRIP_GAIN * (1 - motion.opening), 0, 1))
        closed = lowered | {
            joint: closure * angle for joint, angle in icub.CLOSED_HAND_ANGLES.items()
        }
        return (
            _interpolate_postures(self.rest_posture, (raised, 0.5), (lowered, 0.3), (closed, 0.25)),
            _interpolate_postures(closed, (lowered, 0.2), (raised, 0.2), (self.rest_posture, 0.4)),
        )

    def _solve_posture(self, start: Posture, palm_position: Floats, gaze_target: Floats) -> Posture:
        posture = self.kinematics.solve_reach(start, palm_position)
        return self.kinematics.solve_gaze(posture, gaze_target)


def _interpolate_postures(start: Posture, *segments: tuple[Posture, float]) -> Trajectory:
    """Join minimum-jerk `segments`, each a goal posture and a duration in seconds."""
    points = [np.array([[start[joint] for joint in icub.JOINTS]])]
    for posture, duration in segments:
        origin, goal = points[-1][-1], np.array([posture[joint] for joint in icub.JOINTS])
        phase = np.linspace(0, 1, round(duration / POINT_PERIOD) + 1)[1:, None]
        points.append(origin + (goal - origin) * phase**3 * (10 - 15 * phase + 6 * phase**2))
    angles = np.concatenate(points[1:])
    return Trajectory(POINT_PERIOD * np.arange(1, len(angles) + 1), angles)
