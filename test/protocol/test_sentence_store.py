import numpy as np
import pytest
from in_memory_game import COORDINATOR, build_observations
from ros_games import EXAMPLE_TABLE, assert_same_as_in_one_process

from mhng_ros.analysis.run_directory import load_run
from mhng_ros.data.table import read_table
from mhng_ros.errors import InvalidMessageError
from mhng_ros.protocol.checkpoint_store import CheckpointStore
from mhng_ros.protocol.status import Phase


def teach_labels(game, table, scene_count):
    """Send robot_a the labels of the first scenes as sentences, and return those."""
    labels = table.views["robot_a"].labels.values()
    sentences = [" ".join(f"{column[i]}語" for column in labels) for i in range(scene_count)]
    for scene_id, text in zip(table.scenes, sentences, strict=False):
        game.coordinator.add_sentence("robot_a", scene_id, text)
    return sentences


def test_sentences_before_the_game_survive_a_restart_and_are_in_the_table(
    start_game, output_directory, table
):
    game = start_game()
    game.publish_scenes(build_observations(table, range(8)), 8)
    game.run_for(1)
    sentences = teach_labels(game, table, 8)
    game.restart_process(COORDINATOR)
    game.publish_scenes(build_observations(table, range(8, 19)), 19, is_complete=True)
    game.finish()
    views = read_table(output_directory / "observations.csv").views
    assert [" ".join(words) for words in views["robot_a"].sentences[:8]] == sentences
    assert not any(views["robot_b"].sentences)
    assert_same_as_in_one_process(output_directory)


def test_sentences_after_the_game_reach_the_other_robot(start_game, output_directory):
    table = read_table(EXAMPLE_TABLE)
    game = start_game(table, {"preset": "default", "rounds": None}, stay=True)
    game.run_until(lambda: game.coordinator.phase == Phase.FINISHED)
    taught_words = " ".join(teach_labels(game, table, 15)).split()
    game.run_until(lambda: game.coordinator.phase == Phase.PLAYING)
    game.run_until(lambda: game.coordinator.phase == Phase.FINISHED)
    words = load_run(output_directory).agents["robot_b"].get_beliefs().words
    assert np.isin(words, taught_words).mean() > 0.9


def test_sentence_is_about_the_newest_scene_by_default(start_game, output_directory, table):
    game = start_game()
    with pytest.raises(InvalidMessageError, match="no training scene"):
        game.coordinator.add_sentence("robot_b", "", "red")
    game.publish_scenes(build_observations(table, range(3)), 3)
    game.run_for(1)
    for scene_id, text, error in [("", " ", "has 0 words"), ("moon", "red", "'moon'")]:
        with pytest.raises(InvalidMessageError, match=error):
            game.coordinator.add_sentence("robot_b", scene_id, text)
    for _ in range(2):
        game.coordinator.add_sentence("robot_b", "", " red  ball")
    stored = CheckpointStore(output_directory).load_sentences()
    assert stored == [("robot_b", table.scenes[2], "red ball")]
