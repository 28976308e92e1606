"""Selects one image topic for each camera of a bag."""

import logging
from collections import deque
from collections.abc import Sequence

from mhng_ros.errors import InputError
from mhng_ros.perception.image_messages import is_depth, is_gray, is_video
from mhng_ros.perception.image_topics import (
    VIDEO_MESSAGE_TYPES,
    describe_video_topic,
    get_camera_info_topic,
    get_camera_name,
    is_depth_topic,
)
from mhng_ros.perception.images import Message
from mhng_ros.perception.offline.bag_reader import CAMERA_INFO_TYPE, BagReader

_RAW_TYPE, _COMPRESSED_TYPE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"

_logger = logging.getLogger(__name__)


def select_cameras(bag: BagReader, requested_topics: Sequence[str] = ()) -> list[str]:
    """Return `requested_topics` after validating them, or by default one topic for each camera."""
    image_topics = bag.find_topics(_RAW_TYPE, _COMPRESSED_TYPE)
    usable_topics = [topic for topic in image_topics if bag.message_counts[topic]]
    video_topics = bag.find_topics(*VIDEO_MESSAGE_TYPES)
    for topic in requested_topics:
        _check_topic(bag, topic, usable_topics)
    if requested_topics:
        return list(requested_topics)
    candidates = [topic for topic in usable_topics if "annotated" not in topic]
    if not candidates:
        if video_topics:
            _check_topic(bag, video_topics[0], usable_topics)
        counts = [f"{topic} ({bag.message_counts[topic]} messages)" for topic in bag.types]
        raise InputError(f"{bag.path} has no images. Its topics: {', '.join(counts) or 'none'}.")
    ranks = {topic: _rank_topic(topic, bag.read_first_message(topic)) for topic in candidates}
    best_rank = min(ranks.values())
    topic_by_camera: dict[str, str] = {}
    for topic in sorted(candidates, key=lambda topic: bag.types[topic] != _RAW_TYPE):
        if ranks[topic] == best_rank:
            topic_by_camera.setdefault(get_camera_name(topic), topic)
    selected = sorted(topic_by_camera.values())
    if ignored := sorted({*candidates, *video_topics} - set(selected)):
        _logger.warning(
            "Reading %s, and not %s. --topic selects others.",
            ", ".join(selected),
            ", ".join(ignored),
        )
    return selected


def read_camera_info(bag: BagReader, image_topic: str, last: bool = False) -> Message | None:
    """Return the first or the `last` CameraInfo of `image_topic`, if the bag has one."""
    topic = get_camera_info_topic(image_topic)
    if bag.types.get(topic) != CAMERA_INFO_TYPE or not bag.message_counts[topic]:
        return None
    if last:
        return deque(bag.iter_messages([topic]), maxlen=1)[0][2]
    return bag.read_first_message(topic)


def _check_topic(bag: BagReader, topic: str, usable_topics: list[str]) -> None:
    if codec := VIDEO_MESSAGE_TYPES.get(bag.types.get(topic, "")):
        raise InputError(f"{bag.path}: {describe_video_topic(topic, codec)}")
    if topic not in usable_topics:
        raise InputError(
            f"{bag.path} has no images on {topic}. "
            f"Topics with images: {', '.join(usable_topics) or 'none'}."
        )


def _rank_topic(topic: str, message: Message) -> tuple[bool, ...]:
    """Return a sort key: color, gray, then the topics that give an error or colorized depth."""
    has_depth = is_depth(message, topic) or is_depth_topic(topic)
    return has_depth, is_depth(message, topic), is_video(message), is_gray(message)
