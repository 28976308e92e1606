from dataclasses import replace

import pandas as pd
import pytest

from mhng_ros.data.table import read_table
from mhng_ros.names import ROBOTS
from mhng_ros.perception.buffers import get_stamp_ns
from mhng_ros.perception.offline.extraction import extract
from mhng_ros.sim.replay_index import EXAMPLE_BAG_PATH, read_recorded_scenes
from mhng_ros.sim.scenes import sample_scenes


@pytest.fixture(scope="module")
def recorded_scenes():
    return read_recorded_scenes(EXAMPLE_BAG_PATH)


def test_the_example_bag_is_small_and_contains_the_default_scenes(recorded_scenes):
    assert EXAMPLE_BAG_PATH.stat().st_size < 5e6
    for recorded_scene, scene in zip(recorded_scenes, sample_scenes(), strict=True):
        true_objects = dict(recorded_scene.messages)["truth"].objects
        assert true_objects[0].modalities == list(scene.labels)
        assert true_objects[0].labels == list(scene.situation)
        expected_x = [scene_object.x for scene_object in scene.objects]
        assert [true_object.position.x for true_object in true_objects] == pytest.approx(expected_x)


def test_a_scene_has_the_samples_of_each_cue(recorded_scenes):
    for scene in recorded_scenes:
        assert scene.is_complete(ROBOTS)
        for robot in ROBOTS:
            stamps = [get_stamp_ns(cue.header) for name, cue in scene.cues if name == robot]
            for stream, expected in (("joint_states", stamps), ("camera/image_raw", stamps[:1])):
                samples = [item for topic, item in scene.messages if topic == f"{robot}/{stream}"]
                assert [get_stamp_ns(sample.header) for sample in samples] == expected


def test_a_scene_without_its_last_cue_is_incomplete(recorded_scenes):
    scene = recorded_scenes[0]
    assert not replace(scene, cues=scene.cues[:-1]).is_complete(ROBOTS)


def test_the_example_table_matches_the_example_bag():
    expected = read_table(str(EXAMPLE_BAG_PATH.with_suffix(".csv"))).frame
    # Other builds of OpenCV and of BLAS round differently.
    pd.testing.assert_frame_equal(
        read_table(extract(EXAMPLE_BAG_PATH).frame).frame, expected, atol=0.02
    )
