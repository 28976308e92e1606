"""Builds one robot's observation from its detections and its joint states."""

from dataclasses import replace

import cv2

from mhng_ros.data.observation import Observation, find_nearest_index
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.body import Body
from mhng_ros.perception.buffers import (
    DataUnavailableError,
    JointStateBuffer,
    get_stamp_ns,
    point_to_array,
)
from mhng_ros.perception.detection import FrameDetections
from mhng_ros.perception.features import Extractor
from mhng_ros.perception.images import Message, downscale_image
from mhng_ros.perception.transforms import TransformBuffer

NO_OBJECT_PROBLEM = "no object was detected"
_THUMBNAIL_PIXEL_COUNT = 96 * 96


class ObservationBuilder:
    """Builds the observations of `robot`. The caller adds joint states to `joints`."""

    def __init__(
        self,
        robot: str,
        extractor: Extractor,
        body: Body,
        transforms: TransformBuffer,
        table_frame: str,
    ) -> None:
        self.joints = JointStateBuffer()
        self._robot, self._extractor, self._body = robot, extractor, body
        self._transforms, self._table_frame = transforms, table_frame

    def build_observation(
        self, look_cue: Message, detections: FrameDetections, acted_cue: Message | None
    ) -> Observation:
        """Return the observation for `look_cue`.

        If look_cue.action_follows, raises DataUnavailableError until the scene's `acted_cue` and
        the joint and hand samples at its timestamp have arrived.
        """
        if not detections.objects:
            return self.build_empty_observation(look_cue, NO_OBJECT_PROBLEM)
        point = point_to_array(look_cue.attended)
        positions = [detection.position for detection in detections.objects]
        attended_index = find_nearest_index(positions, point) if look_cue.pointing else 0
        if attended_index is None:
            problem = f"{NO_OBJECT_PROBLEM} at ({point[0]:.2f}, {point[1]:.2f}) m"
            return self.build_empty_observation(look_cue, problem)
        action = None
        if look_cue.action_follows:
            if acted_cue is None or acted_cue.index != look_cue.index:
                raise DataUnavailableError("the ACTED cue")
            object_position = positions[attended_index] if detections.calibrated else None
            action = self._sample_action(get_stamp_ns(acted_cue.header), object_position)
        template = self.build_empty_observation(look_cue)
        return extract_features(template, detections, self._extractor, attended_index, action)

    def build_empty_observation(self, look_cue: Message, problem: str = "") -> Observation:
        """Return an observation without objects. `problem` is the reason for a failed scene."""
        return Observation(
            self._robot, look_cue.scene, look_cue.index, look_cue.split, problem=problem
        )

    def _sample_action(self, stamp_ns: int, object_position: Floats | None) -> Floats:
        joint_positions = self.joints.lookup_positions(stamp_ns, self._body.joint_names)
        hand_offset = None
        if self._body.hand_frame and object_position is not None:
            hand_pose = self._transforms.lookup_transform(
                self._body.get_hand_frame(self._robot), self._table_frame, stamp_ns
            )
            hand_offset = hand_pose[:3, 3] - object_position
        return self._body.action(hand_offset, joint_positions)


def compute_object_features(
    detections: FrameDetections, extractor: Extractor
) -> list[dict[str, Floats]]:
    """Return {modality: vector} for each object, with `position` and without `action`."""
    features = [
        {"position": detection.position[:2], **extractor(detection, detections.projection)}
        for detection in detections.objects
    ]
    if not detections.has_color:
        for object_features in features:
            object_features.pop("color", None)
    return features


def extract_features(
    template: Observation,
    detections: FrameDetections,
    extractor: Extractor,
    attended_index: int = 0,
    action: Floats | None = None,
) -> Observation:
    """Return `template` with every object's features, and a thumbnail of the attended object."""
    features = compute_object_features(detections, extractor)
    if action is not None:
        features[attended_index]["action"] = action
    thumbnail = downscale_image(detections.objects[attended_index].image, _THUMBNAIL_PIXEL_COUNT)
    jpeg = cv2.imencode(".jpg", thumbnail)[1].tobytes()
    return replace(template, features=features, attended_index=attended_index, picture=jpeg)
