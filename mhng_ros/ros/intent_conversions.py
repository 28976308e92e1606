"""Converts between Intent and its ROS message."""

import numpy as np

from mhng_ros import msg
from mhng_ros.errors import InvalidMessageError
from mhng_ros.perception.buffers import point_to_array
from mhng_ros.ros.simulation import MESSAGE_FACTORY
from mhng_ros.sim.command_interpreter import Intent
from mhng_ros.sim.motion_types import Motion

_OUTCOMES = (msg.Intent.CHOSEN, msg.Intent.AMBIGUOUS, msg.Intent.ABSENT, msg.Intent.UNKNOWN)


def build_intent_message(intent: Intent) -> msg.Intent:
    message = msg.Intent(command=intent.command, outcome=intent.outcome)
    if intent.target is not None and intent.motion is not None:
        message.target = MESSAGE_FACTORY.build_vector("Point", intent.target)
        message.offset = MESSAGE_FACTORY.build_vector("Vector3", intent.motion.offset)
        message.opening = intent.motion.opening
    return message


def parse_intent_message(message: msg.Intent) -> Intent:
    """Raises InvalidMessageError for an unknown outcome or a value outside [-1, 1]."""
    if message.outcome not in _OUTCOMES:
        raise InvalidMessageError(
            f"Intent.outcome is {message.outcome!r}, expected one of {', '.join(_OUTCOMES)}."
        )
    target, offset = point_to_array(message.target), point_to_array(message.offset)
    if not (np.abs([*target, *offset, message.opening]) <= 1).all():
        raise InvalidMessageError("Intent.target, offset and opening must be within [-1, 1].")
    if message.outcome != msg.Intent.CHOSEN:
        return Intent(message.command, message.outcome)
    return Intent(message.command, message.outcome, target, Motion(offset, message.opening))
