import itertools
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from driver import make_bag_factory
from tabletop import TableObject, render_scene

from mhng_ros.perception import frame_processor
from mhng_ros.perception.body import Body
from mhng_ros.perception.cue_handling import DetectionStage, ObservationStage
from mhng_ros.perception.detection import find_objects
from mhng_ros.perception.features import load_extractor
from mhng_ros.perception.observation_builder import ObservationBuilder
from mhng_ros.perception.transforms import TransformBuffer

FACTORY = make_bag_factory()
BALL = TableObject("ball", "red", 0.0, 0.05)
RENDERING = render_scene([BALL])
LOOK, ACTED = 0, 1


def make_cue(kind=LOOK, index=0, seconds=1, **fields):
    defaults = {"pointing": True, "action_follows": False, "split": "train"}
    return SimpleNamespace(
        LOOK=LOOK,
        ACTED=ACTED,
        header=FACTORY.build_header(seconds),
        kind=kind,
        index=index,
        scene=str(index),
        attended=SimpleNamespace(x=BALL.x, y=BALL.y, z=0.0),
        **(defaults | fields),
    )


@pytest.fixture
def transforms():
    return TransformBuffer()


@pytest.fixture
def processor(transforms):
    processor = frame_processor.FrameProcessor("/cam", transforms, "table")
    processor.add_camera_info(FACTORY.build_camera_info(RENDERING.matrix))
    return processor


@pytest.mark.parametrize(
    ("is_pose_late", "pointing", "distortion"),
    [(False, True, 0), (False, True, -0.05), (True, True, 0), (False, False, 0)],
)
def test_cued_frame_is_segmented_once(processor, transforms, is_pose_late, pointing, distortion):
    info = FACTORY.build_camera_info(RENDERING.matrix, distortion=[distortion, 0, 0, 0, 0])
    processor.add_camera_info(info)
    stage, pose = DetectionStage(processor), FACTORY.build_transform(RENDERING.pose)
    with patch.object(frame_processor, "segment_image", wraps=frame_processor.segment_image) as spy:
        if not is_pose_late:
            transforms.add(pose)
        processor.process_frame(FACTORY.build_image(RENDERING.image))
        transforms.add(pose)
        stage.add_cue(make_cue(pointing=pointing))
        detections = stage.poll()[1].detections
    assert (spy.call_count, len(detections.objects), detections.calibrated) == (1, 1, pointing)


def test_repeated_cue_selects_newer_frame_until_it_is_answered(processor, transforms):
    stage = DetectionStage(processor, timeout=0)
    for seconds in (1, 5):
        processor.add_frame(FACTORY.build_image(RENDERING.image, seconds))
    transforms.add(FACTORY.build_transform(RENDERING.pose, 5))
    stage.add_cue(make_cue(seconds=1))
    assert stage.poll() is None
    assert stage.missing_data == "a recent tf from 'table' to 'optical'"
    assert stage.find_overdue_scene() == "0"
    stage.add_cue(make_cue(seconds=5))
    assert stage.poll()[1].header.stamp.sec == 5
    stage.add_cue(make_cue(seconds=5))
    assert (stage.poll(), stage.find_overdue_scene()) == (None, None)


def test_cue_skips_corrupt_frame(processor, caplog):
    processor.add_frame(FACTORY.build_compressed_image(b"", "jpeg", seconds=1))
    processor.add_frame(FACTORY.build_image(RENDERING.image, seconds=2))
    assert processor.process_cue(make_cue(pointing=False)).header.stamp.sec == 2
    assert "Skipping a frame of scene 0" in caplog.text


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_observation_is_built_once_for_any_input_order(transforms, order):
    body = Body(joints={"elbow": (0, 2)})
    builder = ObservationBuilder("a", load_extractor("default"), body, transforms, "table")
    stage, detections = (
        ObservationStage(builder),
        find_objects(RENDERING.image, RENDERING.projection),
    )
    joint_state = SimpleNamespace(header=FACTORY.build_header(3), name=["elbow"], position=[0.5])
    inputs = [
        lambda: stage.add_detections(make_cue(action_follows=True), detections),
        lambda: stage.add_cue(make_cue(ACTED, seconds=3)),
        lambda: builder.joints.add(joint_state),
    ]
    results = []
    for index in order * 2:
        inputs[index]()
        results.append(stage.poll())
    assert [result is not None for result in results] == [False, False, True, False, False, False]
    assert results[2][1].features[0]["action"].tolist() == [0.25]
