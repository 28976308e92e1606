"""The replay logic and its SceneProgress, on a manual clock and without ROS."""

from dataclasses import replace

import pytest

from mhng_ros.names import ROBOTS
from mhng_ros.sim.replay_index import EXAMPLE_BAG_PATH, read_recorded_scenes
from mhng_ros.sim.scene_player import ScenePlayer
from mhng_ros.sim.scene_progress import SceneProgress


class Replay:
    """A ScenePlayer, and the topics and the cue indices that it has published."""

    def __init__(self, scenes):
        self.time, self.topics, self.cue_indices = 0.0, [], set()
        self.progress = SceneProgress(ROBOTS)
        self.player = ScenePlayer(
            scenes,
            self.progress,
            lambda topic, _: self.topics.append(topic),
            lambda _, cue: self.cue_indices.add(cue.index),
            timeout=10,
            clock=lambda: self.time,
        )
        self.player.update()

    def observe_scene(self, index, robots=ROBOTS):
        for robot in robots:
            self.progress.add_observation(robot, index, succeeded=True)
            self.player.update()


@pytest.fixture(scope="module")
def scenes():
    return read_recorded_scenes(EXAMPLE_BAG_PATH)[:3]


def test_the_next_scene_starts_once_every_robot_has_observed(scenes):
    replay = Replay(scenes[:2])
    replay.observe_scene(0, ["robot_a", "robot_a"])
    assert (replay.cue_indices, replay.player.format_status()) == ({0}, "Playing scene 0")
    replay.observe_scene(0, ["robot_b"])
    assert (replay.cue_indices, replay.progress.complete) == ({0, 1}, False)
    replay.observe_scene(1)
    assert (replay.progress.complete, replay.player.format_status()) == (
        True,
        "Played all 2 scenes",
    )


def test_samples_are_resent_but_the_latched_truth_is_not(scenes):
    replay = Replay(scenes)
    replay.time = 1.0
    replay.player.update()
    assert (replay.topics.count("robot_a/camera/image_raw"), replay.topics.count("truth")) == (2, 1)


def test_the_robot_without_an_observation_is_overdue_after_the_timeout(scenes):
    replay = Replay(scenes)
    replay.observe_scene(0, ["robot_a"])
    assert replay.player.find_overdue_robot() is None
    replay.time = 11.0
    assert replay.player.find_overdue_robot() == "robot_b"
    replay.observe_scene(0, ["robot_b"])
    assert replay.player.find_overdue_robot() is None


def test_incomplete_scenes_are_skipped(scenes):
    first, last = (replace(scene, cues=scene.cues[:-1]) for scene in (scenes[0], scenes[2]))
    replay = Replay([first, scenes[1], last])
    replay.observe_scene(1)
    progress = replay.progress
    assert (progress.count, progress.skipped, progress.complete) == (3, [0, 2], True)


def test_progress_advances_in_order_and_ignores_duplicates():
    counts = []
    progress = SceneProgress(ROBOTS, on_change=lambda: counts.append(progress.count))
    progress.add_observation("robot_a", 1, succeeded=False)
    for index in (1, 0):
        assert counts == []
        for robot in ROBOTS:
            progress.add_observation(robot, index, succeeded=True)
    assert (counts, progress.skipped) == ([1, 2], [1])
