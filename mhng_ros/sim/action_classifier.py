"""Classifies a robot's action from Gazebo's contacts and the ground-truth object positions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.sim.scenes import Scene, SceneObject

# Limits on the middle fingertip at the end of a reach, in metres: its distance from the object's
# vertical axis, and its height above the object.
MAX_REACH_RADIUS = 0.04
MIN_REACH_HEIGHT, MAX_REACH_HEIGHT = 0.01, 0.1

_PALM_LINK = "r_hand"


class Contact(NamedTuple):
    """A contact at `point` (3,) between a link of a robot's hand and an object."""

    object_index: int
    robot: str
    link: str
    point: Floats


class ExecutedAction(NamedTuple):
    """An action and the index of its target in `Scene.objects`."""

    action: str
    object_index: int


Demonstration = tuple[Scene, ExecutedAction | None]


def classify_action(
    objects: Sequence[SceneObject], contacts: Sequence[Contact], fingertip_position: Floats
) -> ExecutedAction | None:
    """Return the action of the hand, or None unless it targets exactly one of `objects`.

    A grasp has the thumb and a finger on opposite sides of the object. Any other contact is a
    touch. A reach has no contact and ends just above the object.
    """
    touched_indices = {contact.object_index for contact in contacts}
    if len(touched_indices) > 1:
        return None
    if touched_indices:
        index = touched_indices.pop()
        return ExecutedAction("grasp" if _is_grasp(contacts, objects[index]) else "touch", index)
    for index, scene_object in enumerate(objects):
        radius = np.linalg.norm((fingertip_position - scene_object.center)[:2])
        height = fingertip_position[2] - scene_object.height
        if radius < MAX_REACH_RADIUS and MIN_REACH_HEIGHT < height < MAX_REACH_HEIGHT:
            return ExecutedAction("reach", index)
    return None


def summarize_motions(demonstrations: Sequence[Demonstration]) -> str:
    """Format how many demonstrations executed their scene's action on its attended object."""
    success_count = sum(
        executed == ExecutedAction(scene.action, 0) for scene, executed in demonstrations
    )
    return f"{success_count:,} of {len(demonstrations):,} motions succeeded."


def _is_grasp(contacts: Sequence[Contact], target: SceneObject) -> bool:
    offsets = [(contact.link, (contact.point - target.center)[:2]) for contact in contacts]
    thumbs = [offset for link, offset in offsets if "thumb" in link]
    fingers = [offset for link, offset in offsets if "thumb" not in link and link != _PALM_LINK]
    return any(thumb @ finger < 0 for thumb in thumbs for finger in fingers)
