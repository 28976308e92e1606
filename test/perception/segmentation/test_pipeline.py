from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tabletop import CONDITIONS, GREYS, TableObject, count_matches, render_scene, sample_objects

from mhng_ros.perception.detection import find_objects
from mhng_ros.perception.segmentation.closeup import segment_photograph
from mhng_ros.perception.segmentation.pipeline import segment_image

ICUB_FRAMES = Path(__file__).parents[4] / "shared/data/icub-frames"


@pytest.mark.parametrize("condition", CONDITIONS)
def test_colored_objects_are_detected_without_false_positives(condition):
    for seed in range(3):
        rendering = render_scene(
            sample_objects(np.random.default_rng(seed)), seed, **CONDITIONS[condition]
        )
        assert count_matches(segment_image(rendering.image), rendering.masks) == (3, 0)


@pytest.mark.parametrize(
    "condition", ["plain", "wood table", "teal table", "stone table", "a hand"]
)
def test_achromatic_objects_are_detected(condition):
    objects = sample_objects(np.random.default_rng(0))
    for table_object, color in zip(objects, GREYS, strict=True):
        table_object.color = color
    rendering = render_scene(objects, **CONDITIONS[condition])
    assert count_matches(segment_image(rendering.image), rendering.masks) == (3, 0)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_empty_table_has_no_detections(condition):
    assert segment_image(render_scene([], **CONDITIONS[condition]).image) == []


def test_touching_objects_of_two_colors_are_separated():
    rendering = render_scene(
        [TableObject("ball", "red", 0.02, 0.026), TableObject("box", "blue", 0.01, -0.03, yaw=0)]
    )
    assert cv2.connectedComponents(np.any(rendering.masks, axis=0).astype(np.uint8))[0] == 2
    assert count_matches(segment_image(rendering.image), rendering.masks) == (2, 0)


def test_fully_visible_table_is_not_an_object():
    rendering = render_scene(sample_objects(np.random.default_rng(0)))
    image = np.full_like(rendering.image, (60, 40, 30))
    image[20:-20, 15:-15] = rendering.image[20:-20, 15:-15]
    assert count_matches(segment_photograph(image), rendering.masks) == (3, 0)


def test_object_that_fills_the_image_is_detected():
    image, mask = np.full((100, 100, 3), 255, np.uint8), np.zeros((100, 100), np.uint8)
    cv2.circle(mask, (50, 50), 50, 1, cv2.FILLED)
    image[mask > 0] = np.linspace((20, 10, 200), (5, 0, 60), mask.sum())
    cv2.circle(image, (60, 30), 6, (250, 250, 250), cv2.FILLED)
    assert count_matches(segment_photograph(image), [mask > 0]) == (1, 0)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1, 400), st.integers(1, 400), st.integers(1, 40), st.integers(0, 2**32 - 1))
def test_masks_are_inside_any_image(height, width, block_count, seed):
    block_image = np.random.default_rng(seed).choice([0, 90, 255], (block_count, block_count, 3))
    image = cv2.resize(
        block_image.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST
    )
    for (left, top), mask in segment_photograph(image):
        assert mask.any()
        assert image[top:, left:][: len(mask), : mask.shape[1]].shape[:2] == mask.shape


@pytest.mark.skipif(not ICUB_FRAMES.is_dir(), reason="needs ../shared/data/icub-frames")
@pytest.mark.parametrize("name", ["left-000", "left-090", "left-170", "right-000"])
def test_icub_simulator_frames(name):
    objects = find_objects(cv2.imread(str(ICUB_FRAMES / f"{name}.png"))).objects
    assert [detection.color.argmax() for detection in objects].count(1) == 2  # Two are green.
    assert len(objects) == 3
    if name == "left-000":
        centers = np.array(
            sorted(tuple(detection.position[:2] * (320, 240)) for detection in objects)
        )
        assert np.hypot(*(centers - [(139, 161.5), (171, 65.5), (294.5, 125)]).T).max() < 1
