import itertools
import math
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mhng_ros.errors import InputError
from mhng_ros.sim.layout import REGION_CENTERS, REGION_RADIUS
from mhng_ros.sim.scenes import SITUATIONS, may_occlude, sample_novel_scenes, sample_scenes

DETERMINISTIC = settings(max_examples=25, deadline=None, derandomize=True, database=None)
SEEDS = st.integers(0, 2**32)


def is_green_box(scene_object):
    return (scene_object.color, scene_object.shape) == ("green", "box")


@DETERMINISTIC
@given(SEEDS)
def test_labels_and_label_pairs_are_balanced_in_30_scenes(seed):
    columns = list(zip(*(scene.situation for scene in sample_scenes(30, 0, seed)), strict=True))
    assert [len(set(column)) for column in columns] == [3, 4, 3, 3]
    assert min(min(Counter(column).values()) for column in columns) >= 7
    for first, second in itertools.combinations(range(4), 2):
        pair_counts = Counter(zip(columns[first], columns[second], strict=True))
        if (first, second) == (2, 3):  # With no green box, shape and color cannot be independent.
            assert len(pair_counts) == 8
        else:
            assert len(pair_counts) == len(set(columns[first])) * len(set(columns[second]))
            assert max(pair_counts.values()) <= 4


@settings(DETERMINISTIC, max_examples=12)
@given(SEEDS, st.integers(1, 300), st.integers(1, 30))
def test_test_scenes_are_novel_and_green_boxes_are_held_out(seed, train_count, test_count):
    scenes = sample_scenes(train_count, test_count, seed)
    train_scenes, test_scenes = scenes[:train_count], scenes[train_count:]
    assert [scene.split for scene in scenes] == ["train"] * train_count + ["test"] * test_count
    assert [scene.index for scene in scenes] == list(range(train_count + test_count))
    train_situations = {scene.situation for scene in train_scenes}
    assert train_situations.isdisjoint(scene.situation for scene in test_scenes)
    assert not any(any(map(is_green_box, scene.objects)) for scene in train_scenes)
    assert is_green_box(test_scenes[0].attended_object)


@DETERMINISTIC
@given(SEEDS)
def test_objects_are_in_distinct_regions_and_unoccluded(seed):
    scenes = sample_scenes(seed=seed)
    assert {len(scene.objects) for scene in scenes} == {1, 2, 3}
    for scene in scenes:
        assert len({scene_object.region for scene_object in scene.objects}) == len(scene.objects)
        for scene_object in scene.objects:
            region_center = REGION_CENTERS[scene_object.region]
            assert math.dist(scene_object.center[:2], region_center) <= REGION_RADIUS
        assert not any(itertools.starmap(may_occlude, itertools.combinations(scene.objects, 2)))
    assert len({scene.attended_object.x for scene in scenes}) == len(scenes)


def test_an_object_directly_behind_another_may_be_occluded():
    front_object = replace(sample_scenes(1, 0)[0].attended_object, x=0.0, y=0.0)
    assert may_occlude(front_object, replace(front_object, x=0.045, y=0.04))
    assert not may_occlude(front_object, replace(front_object, x=0.0, y=0.15))


def test_the_seed_determines_the_scenes():
    assert sample_scenes(seed=3) == sample_scenes(seed=3) != sample_scenes(seed=4)


def test_novel_scenes_have_three_objects_and_unknown_situations():
    known_situations = {scene.situation for scene in sample_scenes(30, 0)}
    scenes = sample_novel_scenes(known_situations, 100, seed=0)
    assert {len(scene.objects) for scene in scenes} == {3}
    assert {scene.situation for scene in scenes} == set(SITUATIONS) - known_situations


@pytest.mark.parametrize("arguments", [(0, 10, 0), (30, -1, 0), (30, 10, -1), (10**9, 0, 0)])
def test_invalid_counts_and_seeds_are_rejected(arguments):
    with pytest.raises(InputError, match="Cannot sample"):
        sample_scenes(*arguments)


def test_sampling_novel_scenes_fails_if_every_situation_is_known():
    with pytest.raises(InputError, match="every situation"):
        sample_novel_scenes(set(SITUATIONS), 1, seed=0)
