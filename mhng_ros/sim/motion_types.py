"""Value types of robot motion. Importing them needs neither Pinocchio nor Gazebo."""

from dataclasses import dataclass
from typing import NamedTuple

from mhng_ros.model.arrays import Floats

Posture = dict[str, float]  # Joint name -> angle in radians.


class JointSample(NamedTuple):
    """A robot's posture at `stamp`, in nanoseconds of simulated time."""

    stamp: int
    posture: Posture


class Motion(NamedTuple):
    """The palm's offset (3,) from an object's center, and the finger opening in [0, 1]."""

    offset: Floats
    opening: float


@dataclass(frozen=True)
class Trajectory:
    """Joint angles over time.

    times: (point_count,), in seconds from the start.
    angles: (point_count, joint_count), in the order of `icub.JOINTS`.
    """

    times: Floats
    angles: Floats
