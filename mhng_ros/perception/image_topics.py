"""The topic naming conventions of image_transport and image_pipeline."""

import re

# Message types of image_transport plugins that carry a video stream, with the codec's name.
VIDEO_MESSAGE_TYPES = {
    "theora_image_transport/msg/Packet": "Theora",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": "FFmpeg",
    "foxglove_msgs/msg/CompressedVideo": "Foxglove",
}
_TRANSPORT_SUFFIX = re.compile(r"/(compressed|compressedDepth|zstd|theora|ffmpeg|foxglove)$")
_IMAGE_SUFFIX = re.compile(r"/image(_raw|_rect|_color|_mono|_compressed)*$")
_DEPTH_COMPONENT = re.compile(r"/(depth(_registered|_image\w*)?|aligned_depth_to_\w+)(/|$)")


def get_raw_topic(image_topic: str) -> str:
    """Return the topic on which image_transport publishes the same images uncompressed."""
    return re.sub(r"/image_compressed$", "/image_raw", _TRANSPORT_SUFFIX.sub("", image_topic))


def get_camera_info_topic(image_topic: str) -> str:
    """Return the CameraInfo topic that belongs to `image_topic`."""
    return get_raw_topic(image_topic).rpartition("/")[0] + "/camera_info"


def get_camera_name(image_topic: str) -> str:
    """Return the prefix that one camera's raw, rectified and compressed topics share."""
    return _IMAGE_SUFFIX.sub("", get_raw_topic(image_topic))


def is_depth_topic(image_topic: str) -> bool:
    """Return whether the name is that of a depth stream, which may be colorized as rgb8."""
    return bool(_DEPTH_COMPONENT.search(image_topic))


def describe_video_topic(topic: str, codec: str) -> str:
    """Return the error message for a `topic` whose frames are encoded with `codec`."""
    return (
        f"{topic} carries {codec} video, which is not supported. Use the camera's raw or "
        "/compressed (JPEG or PNG) topic, or decode it with `ros2 run image_transport republish`."
    )
