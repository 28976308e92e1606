from dataclasses import replace

import numpy as np
import pytest

from mhng_ros.sim.action_classifier import Contact, ExecutedAction, classify_action
from mhng_ros.sim.scenes import sample_scenes

BALL = replace(sample_scenes(1, 0)[0].attended_object, x=0.0, y=0.0, width=0.05, height=0.05)
OBJECTS = [BALL, replace(BALL, x=0.15)]
THUMB = Contact(0, "robot_a", "r_hand_thumb_3", np.array([-0.025, 0, 0.03]))
FINGER = Contact(0, "robot_a", "r_hand_index_3", np.array([0.025, 0, 0.03]))


@pytest.mark.parametrize(
    ("contacts", "fingertip_position", "expected"),
    [
        ([THUMB, FINGER], (0, 0, 0), ExecutedAction("grasp", 0)),
        ([FINGER], (0, 0, 0), ExecutedAction("touch", 0)),
        ([THUMB, FINGER._replace(point=THUMB.point)], (0, 0, 0), ExecutedAction("touch", 0)),
        ([THUMB, FINGER._replace(link="r_hand")], (0, 0, 0), ExecutedAction("touch", 0)),
        ([THUMB, FINGER, FINGER._replace(object_index=1)], (0, 0, 0), None),
        ([], (0.01, 0, 0.1), ExecutedAction("reach", 0)),
        ([], (0.14, 0, 0.1), ExecutedAction("reach", 1)),
        ([], (0.075, 0, 0.1), None),
        ([], (0, 0, 0.3), None),
        ([], (0, 0, 0.052), None),
    ],
)
def test_classify_action(contacts, fingertip_position, expected):
    assert classify_action(OBJECTS, contacts, np.array(fingertip_position)) == expected
