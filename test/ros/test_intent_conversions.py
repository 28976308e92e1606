import math

import numpy as np
import pytest

from mhng_ros import msg
from mhng_ros.errors import InvalidMessageError
from mhng_ros.ros.intent_conversions import build_intent_message, parse_intent_message
from mhng_ros.sim.command_interpreter import Intent
from mhng_ros.sim.motion_types import Motion

pytestmark = pytest.mark.ros


@pytest.mark.parametrize(
    "intent",
    [
        Intent(
            "aka uhi", "chosen", np.array([0.1, 0, 0.02]), Motion(np.array([0, 0.05, 0.1]), 0.4)
        ),
        Intent("dance", "unknown"),
    ],
)
def test_an_intent_survives_the_round_trip(intent):
    np.testing.assert_equal(parse_intent_message(build_intent_message(intent)), intent)


@pytest.mark.parametrize(
    ("outcome", "opening"), [("done", 0.0), ("chosen", 2.0), ("chosen", math.nan)]
)
def test_an_invalid_intent_is_rejected(outcome, opening):
    with pytest.raises(InvalidMessageError, match=r"^Intent\."):
        parse_intent_message(msg.Intent(outcome=outcome, opening=opening))
