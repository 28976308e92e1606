from dataclasses import replace

import numpy as np
import pytest
from in_memory_game import build_observations
from ros_games import assert_same_as_in_one_process

from mhng_ros.analysis.run_directory import load_run, write_run
from mhng_ros.bringup.options import GraphOptions
from mhng_ros.bringup.resumed_run import ResumedRun
from mhng_ros.data.table import read_table, write_table
from mhng_ros.errors import InputError, InvalidMessageError
from mhng_ros.game.play import play
from mhng_ros.protocol.checkpoint_store import CheckpointStore, ResumeConfig
from mhng_ros.protocol.scene_store import LiveSceneStore
from mhng_ros.settings import load_settings


def publish_table(game, table, skipped=()):
    game.publish_scenes(build_observations(table), len(table.scenes), skipped, is_complete=True)


@pytest.fixture
def finished_run(tmp_path, table):
    write_run(play(table, load_settings(preset="paper", rounds=4)), tmp_path / "old", report=False)
    return str(tmp_path / "old")


@pytest.fixture
def resumed_game(start_game, finished_run, output_directory):
    resumed_run = ResumedRun(GraphOptions(resume=finished_run), True, {})
    store = CheckpointStore(output_directory)
    store.initialize(ResumeConfig(settings=resumed_run.run.settings, table="", online=False))
    resumed_run.write_initial_checkpoint(store)
    return start_game()


@pytest.mark.parametrize("columns", [r"action_\d", "action_[23]"], ids=["absent", "narrower"])
def test_skipped_scenes_and_robots_with_different_sensors(
    start_game, output_directory, table, columns
):
    frame = table.frame.copy()
    frame.loc[frame["agent"] == "robot_b", frame.columns.str.fullmatch(columns)] = np.nan
    game = start_game()
    publish_table(game, read_table(frame), skipped=[0, 7])
    game.finish()
    collected = read_table(output_directory / "observations.csv")
    assert collected.scenes == table.scenes[1:7] + table.scenes[8:]
    assert collected.frame.query("agent == 'robot_b'")["action_3"].isna().all()
    assert_same_as_in_one_process(output_directory)


def test_inconsistent_observations_are_rejected(table):
    store = LiveSceneStore(["robot_a", "robot_b"], "/")
    first, _, second, _ = build_observations(table, [0, 1])
    store.add_observation("robot_a", first)
    with pytest.raises(InvalidMessageError, match="is 'robot_a', expected 'robot_b'"):
        store.add_observation("robot_b", first)
    wider = replace(second, features=[{"action": np.zeros(5)}], attended_index=0)
    with pytest.raises(InvalidMessageError, match="5 values of action, expected 4"):
        store.add_observation("robot_a", wider)


def test_missing_observation_is_named_and_the_scenes_are_saved(start_game, output_directory, table):
    game = start_game()
    game.publish_scenes(build_observations(table, range(6))[:-1], 6)
    with pytest.raises(InputError, match=r"scene number 5 on /robot_b/observation\..*:=subnet"):
        game.finish()
    assert read_table(output_directory / "unfinished/observations.csv").scenes == table.scenes[:5]


def test_game_with_every_scene_skipped_is_an_error(start_game):
    game = start_game()
    game.publish_scenes([], 2, [0, 1], is_complete=True)
    with pytest.raises(InputError, match="No scene was observed"):
        game.finish()


def test_live_scenes_with_the_old_ids_replace_no_old_scene(resumed_game, output_directory, table):
    publish_table(resumed_game, table)
    resumed_game.finish()
    run = load_run(output_directory)
    assert run.table.scenes == [f"earlier-{scene}" for scene in table.scenes] + table.scenes
    assert run.table.is_test.tolist() == 2 * table.is_test.tolist()
    assert run.agents["robot_a"].scene_count == 32


def test_live_scene_with_a_prefixed_test_scene_id_is_an_error(
    resumed_game, output_directory, table
):
    scene_id = f"earlier-{table.scenes[-1]}"
    observations = [replace(item, scene=scene_id) for item in build_observations(table, [0])]
    resumed_game.publish_scenes(observations, 1, is_complete=True)
    with pytest.raises(InputError, match=f"{scene_id}', which the resumed run already has"):
        resumed_game.finish()
    saved = read_table(output_directory / "unfinished/observations.csv")
    assert (saved.scenes[-1], saved.is_test[-1]) == (scene_id, True)


def test_live_scene_with_other_features_is_an_error(resumed_game, table):
    publish_table(resumed_game, read_table(table.frame.drop(columns="action_3")))
    with pytest.raises(InputError, match="robot_a reports the features"):
        resumed_game.finish()


def test_table_scene_with_a_test_scene_id_is_an_error(finished_run, tmp_path, table):
    rows = table.frame[table.frame["scene"] == table.scenes[0]].assign(scene=table.scenes[-1])
    write_table(rows, path := tmp_path / "new.csv")
    with pytest.raises(InputError, match=f"already has a scene {table.scenes[-1]}"):
        ResumedRun(GraphOptions(resume=finished_run, table=str(path)), False, {})
