"""Conversions between the classes of mhng_ros.perception and ROS messages."""

from array import array

import numpy as np
from geometry_msgs.msg import Point, PointStamped
from sensor_msgs.msg import Image, RegionOfInterest
from std_msgs.msg import Header

from mhng_ros.data import observation as observation_data
from mhng_ros.errors import InvalidMessageError
from mhng_ros.model.arrays import Floats
from mhng_ros.msg import Cue, DetectedObject, DetectedObjects, Observation, ObservedObject
from mhng_ros.perception.buffers import DataUnavailableError, point_to_array
from mhng_ros.perception.detection import Detection, FrameDetections, compute_object_color
from mhng_ros.perception.frame_processor import ProcessedFrame
from mhng_ros.perception.images import Pixels
from mhng_ros.perception.transforms import TransformBuffer

_NO_COLOR = -1.0  # Each channel of DetectedObject.color if FrameDetections.has_color is false.


def build_objects_message(frame: ProcessedFrame, cue: Cue | None = None) -> DetectedObjects:
    detections = frame.detections
    return DetectedObjects(
        header=frame.header,
        cue=cue or Cue(),
        calibrated=detections.calibrated,
        projection=detections.projection.ravel(),
        objects=[_build_object_message(item, detections.has_color) for item in detections.objects],
    )


def parse_objects_message(message: DetectedObjects) -> FrameDetections:
    """Convert `message`, or raise InvalidMessageError if its fields are inconsistent."""
    projection = np.reshape(message.projection, (3, 4))
    if not (np.isfinite(projection).all() and np.linalg.matrix_rank(projection[:, :3]) == 3):
        raise InvalidMessageError("DetectedObjects.projection must be finite and have rank 3.")
    objects = [_parse_object_message(item) for item in message.objects]
    has_color = all(item.color[0] != _NO_COLOR for item in message.objects)
    return FrameDetections(objects, projection, message.calibrated, has_color)


def build_observation_message(observation: observation_data.Observation, cue: Cue) -> Observation:
    return Observation(
        header=cue.header,
        agent=observation.agent,
        scene=observation.scene,
        index=observation.index,
        split=observation.split,
        columns=observation.columns,
        objects=[
            ObservedObject(attended=item.attended, values=item.values)
            for item in observation.objects
        ],
        picture=array("B", observation.picture),
        problem=observation.problem,
    )


def build_image_message(header: Header, image: Pixels) -> Image:
    """Return `image` as bgr8. PyPI's cv_bridge fails at this under NumPy 2.3 or later."""
    height, width = image.shape[:2]
    data = array("B", image.tobytes())
    return Image(
        header=header, height=height, width=width, encoding="bgr8", step=3 * width, data=data
    )


def build_point_message(point: Floats) -> Point:
    x, y, z = point.tolist()
    return Point(x=x, y=y, z=z)


def parse_point_message(message: PointStamped, transforms: TransformBuffer, frame: str) -> Floats:
    """Return the (3,) point in `frame`, by the latest transforms, or raise InvalidMessageError."""
    if not np.isfinite(point := point_to_array(message.point)).all():
        raise InvalidMessageError(f"PointStamped.point is {point}, expected finite values.")
    try:
        pose = transforms.lookup_transform(message.header.frame_id, frame, stamp_ns=0)
    except DataUnavailableError as error:
        raise InvalidMessageError(f"PointStamped.header.frame_id needs {error}.") from error
    return pose[:3] @ [*point, 1]


def check_cue(cue: Cue) -> None:
    """Raise InvalidMessageError if a field of `cue` is invalid."""
    if not cue.scene:
        raise InvalidMessageError("Cue.scene is empty.")
    if cue.kind not in (Cue.LOOK, Cue.ACTED):
        raise InvalidMessageError(f"Cue.kind is {cue.kind}, expected LOOK or ACTED.")
    if not np.isfinite(point := point_to_array(cue.attended)).all():
        raise InvalidMessageError(f"Cue.attended is {point}, expected finite values.")


def _build_object_message(detection: Detection, has_color: bool) -> DetectedObject:
    (left, top), (height, width) = detection.corner, detection.pixels.shape[:2]
    return DetectedObject(
        region=RegionOfInterest(x_offset=left, y_offset=top, width=width, height=height),
        pixels=array("B", detection.pixels.tobytes()),
        position=build_point_message(detection.position),
        width=detection.width,
        color=detection.color if has_color else np.full(3, _NO_COLOR),
    )


def _parse_object_message(message: DetectedObject) -> Detection:
    region, pixels = message.region, np.frombuffer(message.pixels, np.uint8)
    position, color = point_to_array(message.position), np.array(message.color)
    if len(pixels) != (expected_size := 4 * region.width * region.height):
        raise InvalidMessageError(
            f"DetectedObject.pixels has {len(pixels)} bytes, expected {expected_size}."
        )
    if not pixels[3::4].any():
        raise InvalidMessageError("DetectedObject.pixels has an empty mask.")
    if not np.isfinite([*position, *color]).all():
        raise InvalidMessageError("DetectedObject.position and color must be finite.")
    crop = pixels.reshape(region.height, region.width, 4)
    if color[0] == _NO_COLOR:  # Change detection still uses the gray level.
        color = compute_object_color(crop[..., :3], crop[..., 3])
    return Detection((region.x_offset, region.y_offset), crop, position, message.width, color)
