"""The iCub of the icub-models package, reduced to the joints that the simulation actuates."""

import os
import sys
import xml.etree.ElementTree as ET
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mhng_ros.errors import InputError

MODEL_NAME = "iCubGazeboV2_5_visuomanip"
ROOT_FRAME = "root_link"
EYE_FRAME = "l_eye"
HAND_FRAME = "r_hand_dh_frame"
FINGERTIP_FRAME = "r_hand_middle_tip"

TORSO_JOINTS = ("torso_pitch", "torso_roll", "torso_yaw")
ARM_JOINTS = ("r_shoulder_pitch", "r_shoulder_roll", "r_shoulder_yaw", "r_elbow", "r_wrist_prosup")
WRIST_JOINTS = ("r_wrist_pitch", "r_wrist_yaw")
HEAD_JOINTS = (
    "neck_pitch",
    "neck_roll",
    "neck_yaw",
    "eyes_tilt",
    "l_eye_pan_joint",
    "r_eye_pan_joint",
)
# The actuated joints of the fully closed hand, in radians. All are 0 in the open hand.
CLOSED_HAND_ANGLES = {
    "r_hand_thumb_0_joint": 1.0,
    "r_hand_thumb_1_joint": 0.3,
    "r_hand_thumb_2_joint": 1.0,
    "r_hand_thumb_3_joint": 0.8,
    "r_hand_index_0_joint": -0.05,
    **{
        f"r_hand_{finger}_{phalanx}_joint": angle
        for finger in ("index", "middle", "ring", "little")
        for phalanx, angle in ((1, 1.2), (2, 1.2), (3, 0.8))
    },
}
JOINTS = (*TORSO_JOINTS, *ARM_JOINTS, *WRIST_JOINTS, *HEAD_JOINTS, *CLOSED_HAND_ANGLES)

# These angles keep the left arm clear of the torso. Other unactuated joints are fixed at 0.
_FIXED_ANGLES = {"l_shoulder_pitch": 0.1, "l_shoulder_roll": 0.25, "l_elbow": 0.3}
_SERVO_TIME_CONSTANT = 0.04  # Seconds.


class Servo(NamedTuple):
    """A joint's position controller: `stiffness` in N m/rad, and `max_torque` in N m."""

    stiffness: float
    max_torque: float

    @property
    def damping(self) -> float:
        """The passive joint damping, which the physics engine integrates implicitly.

        A derivative gain of this magnitude in the controller would be unstable.
        """
        return _SERVO_TIME_CONSTANT * self.stiffness


# The wrist and the fingers are compliant, so that the hand yields on contact.
SERVOS = {
    **dict.fromkeys(TORSO_JOINTS, Servo(5000, 2000)),
    **dict.fromkeys(ARM_JOINTS, Servo(1000, 500)),
    **dict.fromkeys(WRIST_JOINTS, Servo(20, 10)),
    **dict.fromkeys(HEAD_JOINTS, Servo(200, 100)),
    **dict.fromkeys(CLOSED_HAND_ANGLES, Servo(1, 0.3)),
}


def find_model() -> Path:
    """Return the path of the model's URDF, under `sys.prefix` or an AMENT_PREFIX_PATH entry."""
    for prefix in filter(None, [sys.prefix, *os.getenv("AMENT_PREFIX_PATH", "").split(os.pathsep)]):
        if (path := Path(prefix, "share/iCub/robots", MODEL_NAME, "model.urdf")).is_file():
            return path.absolute()
    raise InputError(
        f"The robot model {MODEL_NAME} was not found. Install icub-models from conda-forge (the "
        "PyPI package lacks this model), and add that environment's prefix to AMENT_PREFIX_PATH."
    )


@cache
def build_urdf() -> str:
    """Return the URDF without YARP plugins, and with collision shapes on the right hand only."""
    path = find_model()
    robot = ET.parse(path).getroot()
    for element in [*robot.findall("gazebo"), *robot.findall("sensor")]:
        robot.remove(element)
    for mesh in robot.iter("mesh"):
        mesh.set("filename", mesh.attrib["filename"].replace("package:/", str(path.parents[3])))
    for link in robot.findall("link"):
        if not link.attrib["name"].startswith("r_hand"):
            for collision in link.findall("collision"):
                link.remove(collision)
    for joint in robot.findall("joint[@type='revolute']"):
        name = joint.attrib["name"]
        for dynamics in joint.findall("dynamics"):
            joint.remove(dynamics)
        if name in SERVOS:
            ET.SubElement(joint, "dynamics", damping=str(SERVOS[name].damping))
        else:
            _make_joint_fixed(joint, _FIXED_ANGLES.get(name, 0.0))
    return ET.tostring(robot, encoding="unicode")


def _make_joint_fixed(joint: ET.Element, angle: float) -> None:
    joint.set("type", "fixed")
    if angle:
        (origin,), (axis,) = joint.findall("origin"), joint.findall("axis")
        orientation = Rotation.from_euler("xyz", np.array(origin.attrib["rpy"].split(), float))
        rotation = Rotation.from_rotvec(angle * np.array(axis.attrib["xyz"].split(), float))
        origin.set("rpy", " ".join(map(str, (orientation * rotation).as_euler("xyz"))))
