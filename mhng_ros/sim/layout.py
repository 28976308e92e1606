"""Positions of the table, the regions and the robots, in metres in the table frame.

The origin is on the table top, at the center of the regions. x points away from the robots, y to
their left and z up.
"""

import math
from dataclasses import dataclass

import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.names import ROBOTS

TABLE_FRAME = "table"
TABLE_HEIGHT = 0.57
TABLE_BOUNDS = ((-0.19, 0.61), (-0.7, 0.7))  # (min, max) of x and of y.

# Each region is a disc. The spacing leaves clearance for the fingers between adjacent objects.
REGION_CENTERS = {
    "near": (-0.1, 0.0),
    "far": (0.1, 0.0),
    "left": (0.0, 0.11),
    "right": (0.0, -0.11),
}
REGION_RADIUS = 0.024


@dataclass(frozen=True)
class RobotPlacement:
    """A robot's pose: at `distance` from the origin, facing it along `heading` (radians).

    rest_arm_angles: the angles of `icub.ARM_JOINTS` that keep the hand outside both camera views
        and clear of the other robot.
    """

    heading: float
    rest_arm_angles: tuple[float, ...]
    distance: float = 0.41
    hip_height: float = 0.05

    @property
    def forward_direction(self) -> Floats:
        """The unit vector (3,) along which the robot faces."""
        return np.array([math.cos(self.heading), math.sin(self.heading), 0.0])

    @property
    def root_position(self) -> Floats:
        """The origin (3,) of the root link."""
        return np.array([0.0, 0.0, self.hip_height]) - self.distance * self.forward_direction

    @property
    def root_yaw(self) -> float:
        """The yaw of the root link. An iCub faces along its negative x axis."""
        return self.heading + math.pi

    @property
    def eye_position(self) -> Floats:
        """The position (3,) of the left eye in the rest posture, accurate to 2 cm."""
        forward = self.forward_direction
        left = np.cross([0.0, 0.0, 1.0], forward)
        return self.root_position + 0.085 * forward + 0.034 * left + np.array([0.0, 0.0, 0.32])


ROBOT_PLACEMENTS = {
    ROBOTS[0]: RobotPlacement(heading=-0.74, rest_arm_angles=(0.15, 0.3, -0.3, 1.75, -0.2)),
    ROBOTS[1]: RobotPlacement(heading=0.74, rest_arm_angles=(0.15, 0.55, -0.5, 1.65, 0.2)),
}
