"""Malformed and foreign messages are rejected, and leave the game unchanged."""

from dataclasses import replace

import numpy as np
import pytest
from in_memory_game import COORDINATOR
from ros_games import assert_same_as_in_one_process

from mhng_ros.errors import InvalidMessageError
from mhng_ros.game.schedule import Turn
from mhng_ros.protocol.messages import AgentRequest, DecisionMessage, RequestKind, UtteranceMessage


@pytest.mark.parametrize("words", [[], ["ka"], ["ka", "ka"], ["ka", ""], ["ka", "mi mi"]])
def test_words_that_cannot_spell_the_sentences_are_rejected(words):
    message = UtteranceMessage("game", 1, 0, Turn("a", "b"), "0", words, np.array([0, 1]))
    with pytest.raises(InvalidMessageError, match=r"Utterance\.words"):
        message.parse_utterance(["0"], 2)


def test_malformed_and_foreign_messages_change_nothing(start_game, output_directory, table):
    game = start_game(table)
    game.run_until(lambda: game.sent_messages and type(game.sent_messages[-1]) is UtteranceMessage)
    utterance = game.sent_messages[-1]  # It is in flight.
    game_id, scenes, turn = utterance.game_id, utterance.scenes, utterance.turn
    decision = DecisionMessage(game_id, 1, 0, turn, np.ones(1, bool))
    request = AgentRequest("robot_a", "other", 0, RequestKind.START)
    listeners, speakers = (COORDINATOR, turn.listener), (COORDINATOR, turn.speaker)
    for recipients, message, error in [
        (listeners, replace(utterance, scenes=f"moon\n{scenes}"), "unknown id 'moon'"),
        (listeners, replace(utterance, scenes=scenes.partition("\n")[2]), "all 16 ids in order"),
        (listeners, replace(utterance, word_indices=np.zeros(31, int)), "31 indices, expected 2"),
        (listeners, replace(utterance, words=utterance.words[:-1]), "list each word"),
        (speakers, decision, "1 entries, expected 32"),
        ([COORDINATOR], replace(decision, turn_index=9), "Turn 9 of round 1"),
        ([COORDINATOR], replace(decision, turn_index=1), "Turn 1 of round 1"),
        (["robot_a"], replace(request, scene_ids=["0"]), "0 entries, expected 1"),
        (["robot_a"], replace(request, settings_json="{"), r"AgentRequest\.settings"),
    ]:
        for recipient in recipients:
            with pytest.raises(InvalidMessageError, match=error):
                game.deliver_message(recipient, message)
    for recipient in (COORDINATOR, *game.servers):
        words = [f"x{word}" for word in utterance.words]
        game.deliver_message(recipient, replace(utterance, game_id="other", words=words))
        accepted = np.zeros(32, bool)
        game.deliver_message(recipient, replace(decision, game_id="other", accepted=accepted))
    game.finish()
    assert game.coordinator.get_status().game_id == game_id
    assert_same_as_in_one_process(output_directory)
