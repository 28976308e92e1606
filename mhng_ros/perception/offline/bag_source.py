"""Builds observations from a bag, with the same classes as the nodes."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from mhng_ros.data.observation import Observation, find_nearest_index
from mhng_ros.errors import InputError
from mhng_ros.perception.body import Body
from mhng_ros.perception.calibration import Calibration
from mhng_ros.perception.cue_handling import DetectionStage, ObservationStage
from mhng_ros.perception.features import Extractor
from mhng_ros.perception.frame_processor import FrameProcessor
from mhng_ros.perception.image_messages import describe_discarded_color, is_color_discarded
from mhng_ros.perception.image_topics import get_camera_info_topic
from mhng_ros.perception.images import ImageDecodeError, Message
from mhng_ros.perception.observation_builder import ObservationBuilder
from mhng_ros.perception.offline.bag_cameras import read_camera_info, select_cameras
from mhng_ros.perception.offline.bag_reader import BagReader
from mhng_ros.perception.offline.frame_observation import observe_frame
from mhng_ros.perception.transforms import TransformBuffer

CUE_TYPE, TRUTH_TYPE = "mhng_ros/msg/Cue", "mhng_ros/msg/Truth"
_TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_TABLE_FRAME = "table"

_logger = logging.getLogger(__name__)


class _RobotPipeline:
    """The stages of one robot's perception and features nodes, connected directly."""

    def __init__(self, processor: FrameProcessor, builder: ObservationBuilder) -> None:
        self.observations: dict[int, Observation] = {}
        self._builder = builder
        self._detection_stage = DetectionStage(processor)
        self._observation_stage = ObservationStage(builder)

    def add_cue(self, cue: Message) -> None:
        self._detection_stage.add_cue(cue)
        self._observation_stage.add_cue(cue)

    def poll(self) -> None:
        """Run both stages. A pending scene is recorded as failed until its data arrives."""
        if detection_result := self._detection_stage.poll():
            cue, frame = detection_result
            self._observation_stage.add_detections(cue, frame.detections)
        if observation_result := self._observation_stage.poll():
            cue, observation = observation_result
            self.observations[cue.index] = observation
        for stage in (self._detection_stage, self._observation_stage):
            if (cue := stage.pending_cue) is not None:
                problem = f"the bag lacks {stage.missing_data}"
                self.observations[cue.index] = self._builder.build_empty_observation(cue, problem)


class _FrameResult(NamedTuple):
    observation: Observation
    calibrated: bool


def observe_game(
    bag: BagReader,
    topics: Sequence[str],
    extractor: Extractor,
    body: Body,
    calibration: Calibration | None,
) -> list[Observation]:
    """Return the observations for a recorded game's cues. `topics` are in robot name order."""
    transforms = _read_static_transforms(bag)
    namespaces = [topic.rpartition("/")[0] for topic in bag.find_topics(CUE_TYPE)]
    cameras = select_cameras(bag, topics)
    if len(cameras) != len(namespaces):
        raise InputError(
            f"{bag.path} has {len(namespaces)} robots and these cameras: {', '.join(cameras)}. "
            f"Give --topic once for each of {', '.join(namespaces)}."
        )
    pipelines = []
    handlers: dict[str, Callable[[Message], None]] = dict.fromkeys(
        bag.find_topics(*_TF_TYPES), transforms.add
    )
    for namespace, camera in zip(namespaces, cameras, strict=True):
        robot = namespace.rpartition("/")[2]
        processor = _create_processor(bag, camera, transforms, calibration)
        builder = ObservationBuilder(robot, extractor, body, transforms, _TABLE_FRAME)
        pipelines.append(_RobotPipeline(processor, builder))
        handlers |= {
            camera: processor.add_frame,
            get_camera_info_topic(camera): processor.add_camera_info,
            f"{namespace}/cue": pipelines[-1].add_cue,
            f"{namespace}/joint_states": builder.joints.add,
        }
    for topic, _, message in _iter_with_progress(bag, handlers):
        handlers[topic](message)
        for pipeline in pipelines:
            pipeline.poll()
    return [item for pipeline in pipelines for item in pipeline.observations.values()]


def observe_frames(
    bag: BagReader,
    topics: Sequence[str],
    extractor: Extractor,
    calibration: Calibration | None,
    interval: float,
) -> list[Observation]:
    """Return one scene for each frame of the first camera, or one every `interval` seconds.

    With several cameras, each is an agent.
    """
    cameras = select_cameras(bag, topics)
    if calibration and len(cameras) > 1:
        raise InputError(
            f"--calibration applies to one camera. Choose a --topic: {', '.join(cameras)}."
        )
    transforms = _read_static_transforms(bag)
    processors = {
        topic: _create_processor(bag, topic, transforms, calibration) for topic in cameras
    }
    info_handlers = {get_camera_info_topic(topic): processors[topic] for topic in cameras}
    scenes_by_frame = _assign_frames_to_scenes(bag, cameras, interval)
    results: dict[tuple[int, str], _FrameResult] = {}
    frame_indices = dict.fromkeys(cameras, -1)
    for topic, _, message in _iter_with_progress(
        bag, [*processors, *info_handlers, *bag.find_topics(*_TF_TYPES)]
    ):
        if topic in info_handlers:
            info_handlers[topic].add_camera_info(message)
        elif topic not in processors:
            transforms.add(message)
        else:
            frame_indices[topic] += 1
            for index in scenes_by_frame[topic].get(frame_indices[topic], []):
                template = Observation(topic if len(cameras) > 1 else "", str(index), index)
                try:
                    _, image, detections, _ = processors[topic].process_frame(message)
                except ImageDecodeError as error:
                    problem = f"frame {frame_indices[topic]} is corrupt: {error}".rstrip(".")
                    results[index, topic] = _FrameResult(replace(template, problem=problem), False)
                else:
                    observation = observe_frame(template, image, detections, extractor)
                    results[index, topic] = _FrameResult(observation, detections.calibrated)
    return _reconcile_cameras(bag, cameras, results)


def _reconcile_cameras(
    bag: BagReader, cameras: Sequence[str], results: dict[tuple[int, str], _FrameResult]
) -> list[Observation]:
    """If any frame is calibrated, drop the others, and give all cameras one attended object."""
    calibrated_cameras = {camera for (_, camera), result in results.items() if result.calibrated}
    if not calibrated_cameras:
        return [result.observation for result in results.values()]
    if uncalibrated_cameras := [camera for camera in cameras if camera not in calibrated_cameras]:
        raise InputError(
            f"{bag.path} has tf and CameraInfo for {min(calibrated_cameras)} but not for "
            f"{uncalibrated_cameras[0]}, so positions would be in mixed units. "
            "Choose one with --topic."
        )
    observations = []
    for (index, _), (observation, calibrated) in results.items():
        if calibrated:
            reference = results[index, cameras[0]].observation
            observations.append(_match_attended_object(observation, reference))
        else:
            problem = observation.problem or "tf has no pose for the frame"
            observations.append(replace(observation, features=(), problem=problem))
    return observations


def _match_attended_object(observation: Observation, reference: Observation) -> Observation:
    """Return `observation` with the attended object at the same position as in `reference`."""
    if not (reference.features and observation.features):
        return observation
    positions = [features["position"] for features in observation.features]
    index = find_nearest_index(positions, reference.features[reference.attended_index]["position"])
    if index is None:
        problem = f"the attended object of {reference.agent} was not detected"
        return replace(observation, features=(), problem=problem)
    if index == observation.attended_index:
        return observation
    return replace(observation, attended_index=index, picture=b"")


def _assign_frames_to_scenes(
    bag: BagReader, cameras: Sequence[str], interval: float
) -> dict[str, dict[int, list[int]]]:
    """Return {camera: {frame index: scene indices}}. A scene uses the frames nearest in time."""
    times_ns: dict[str, list[int]] = {camera: [] for camera in cameras}
    for topic, time_ns, _ in bag.iter_messages(cameras):
        times_ns[topic].append(time_ns)
    reference_times = np.array(times_ns[cameras[0]])
    selected = np.arange(len(reference_times))
    if interval:
        periods = np.floor((reference_times - reference_times[0]) / (interval * 1e9))
        selected = np.unique(periods, return_index=True)[1]
    scenes_by_frame: dict[str, dict[int, list[int]]] = {camera: {} for camera in cameras}
    for camera, times in times_ns.items():
        nearest = np.searchsorted(times[:-1] + np.diff(times) // 2, reference_times[selected])
        for scene_index, frame_index in enumerate(selected if camera == cameras[0] else nearest):
            scenes_by_frame[camera].setdefault(int(frame_index), []).append(scene_index)
    return scenes_by_frame


def _iter_with_progress(
    bag: BagReader, topics: Collection[str]
) -> Iterable[tuple[str, int, Message]]:
    total = sum(bag.message_counts[topic] for topic in topics)
    return tqdm(bag.iter_messages(topics), total=total, unit="message", disable=None, delay=1)


def _read_static_transforms(bag: BagReader) -> TransformBuffer:
    transforms = TransformBuffer()
    topics = [topic for topic in bag.find_topics(*_TF_TYPES) if topic.endswith("tf_static")]
    for _, _, message in bag.iter_messages(topics):
        transforms.add(message, static=True)
    return transforms


def _create_processor(
    bag: BagReader, camera: str, transforms: TransformBuffer, calibration: Calibration | None
) -> FrameProcessor:
    """Return a processor with the camera's first CameraInfo, even if frames precede that."""
    if is_color_discarded(bag.read_first_message(camera)):
        _logger.warning(describe_discarded_color(camera))
    processor = FrameProcessor(camera, transforms, _TABLE_FRAME, calibration)
    if camera_info := read_camera_info(bag, camera):
        processor.add_camera_info(camera_info)
    return processor
