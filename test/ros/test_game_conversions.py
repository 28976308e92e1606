import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from mhng_ros import limits, msg
from mhng_ros.game.schedule import Turn
from mhng_ros.game.utterance import Utterance
from mhng_ros.protocol.messages import AgentReply, AgentRequest, RequestKind, UtteranceMessage
from mhng_ros.protocol.status import Phase
from mhng_ros.ros import game_conversions as conversions

pytestmark = pytest.mark.ros


def round_trip(message):
    return deserialize_message(serialize_message(message), type(message))


def test_largest_vocabulary_and_any_scene_ids_survive_serialization():
    words = [f"語{number}" for number in range(2 * limits.MAX_WORDS)]
    indices = np.asfortranarray(np.random.default_rng(0).permutation(len(words)).reshape(-1, 4))
    utterance = Utterance.from_indices(words, indices)
    scene_ids = [f"場面 {number}\n" for number in range(len(indices))]
    content = "\n".join(scene_ids), utterance.words, utterance.indices.ravel()
    sent = conversions.build_utterance_message(UtteranceMessage("", 1, 0, Turn("a", "b"), *content))
    received = conversions.parse_utterance_message(round_trip(sent))
    assert received.parse_utterance(scene_ids, 4).sentences() == np.take(words, indices).tolist()


def test_every_request_and_reply_field_survives_serialization():
    request = AgentRequest(
        "a", "g", 2, RequestKind.LEARN, 3, "{}", b"\0\xff", ["x_0"], ["7"], ["ka"]
    )
    message = round_trip(conversions.build_request_message(request))
    assert conversions.parse_request_message("a", message) == request
    reply = AgentReply("a", "g", 2, True, "scene 7", "error", 4, b"\0\xff")
    message = round_trip(conversions.build_reply_message(reply))
    assert conversions.parse_reply_message("a", message) == reply


@pytest.mark.parametrize(
    ("enum", "message"), [(RequestKind, msg.AgentRequest), (Phase, msg.Status)]
)
def test_enum_values_equal_the_message_constants(enum, message):
    constants = {name: getattr(message, name) for name in enum.__members__}
    assert constants == {member.name: member.value for member in enum}
