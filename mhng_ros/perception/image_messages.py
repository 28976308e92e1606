"""Decodes sensor_msgs Image and CompressedImage messages to 8-bit BGR arrays.

cv_bridge needs ROS, rejects YUV and misreads padded rows. Fields are read by name here, which
works for the classes of both rclpy and rosbags.
"""

import re
import struct
import zlib
from typing import Any, NamedTuple

import cv2
import numpy as np

from mhng_ros import limits
from mhng_ros.errors import InputError
from mhng_ros.perception.image_topics import describe_video_topic, get_raw_topic
from mhng_ros.perception.images import (
    SENSOR_BIT_DEPTHS,
    ImageDecodeError,
    Message,
    Pixels,
    check_image_size,
    convert_to_8_bit,
    decode_image,
)


class _Layout(NamedTuple):
    bit_depth: int
    channel_count: int
    bgr_conversion: int | None


class _RawImage(NamedTuple):
    """The fields of sensor_msgs/Image that describe its pixels."""

    height: int
    width: int
    is_bigendian: int
    step: int
    encoding: str
    data: Any


# ROS names a Bayer pattern by its first two rows, and OpenCV by two pixels of the second row.
_CHANNEL_ORDERS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, None),
    "rgba": (4, cv2.COLOR_RGB2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_LAYOUTS = {
    **{
        f"{name}{bit_depth}": _Layout(bit_depth, *order)
        for name, order in _CHANNEL_ORDERS.items()
        for bit_depth in (8, *SENSOR_BIT_DEPTHS)
    },
    **dict.fromkeys(["yuv422", "uyvy"], _Layout(8, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], _Layout(8, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": _Layout(8, 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": _Layout(8, 1, cv2.COLOR_YUV2BGR_NV21),
    "8uc1": _Layout(8, *_CHANNEL_ORDERS["mono"]),
    "8uc3": _Layout(8, *_CHANNEL_ORDERS["bgr"]),
    "8uc4": _Layout(8, *_CHANNEL_ORDERS["bgra"]),
}
_DEPTH_ENCODINGS = ("16uc1", "32fc1")
_GRAY_PREFIXES = ("mono", "8uc1")
_VIDEO_CODEC = re.compile(r"h\.?26[45]|hevc|vp[89]|av1|theora|mpeg", re.IGNORECASE)
_ZSTD_HEADER = struct.Struct("<IIBII")  # height, width, is_bigendian, step, len(encoding).
_MAX_IMAGE_BYTES = 8 * limits.MAX_IMAGE_PIXELS


def decode_message(message: Message, topic: str) -> Pixels:
    """Return the pixels of an Image or CompressedImage that was received on `topic`.

    Raises ImageDecodeError if this message is corrupt, and InputError if the topic is unusable.
    """
    source_encoding, stored_encoding = _parse_encodings(message)
    if is_depth(message, topic):
        raise InputError(
            f"{topic} is a depth topic ({source_encoding.upper()}). "
            "Give the camera's color topic instead."
        )
    if is_video(message):
        raise InputError(describe_video_topic(topic, repr(message.format)))
    if not hasattr(message, "format"):
        return _decode_raw(message, topic)
    if message.format == "zstd":
        return _decode_raw(_inflate_zstd_transport(message, topic), topic)
    # The publisher passed an array of `stored_encoding` to cv::imencode, which assumes BGR.
    image = decode_image(message.data, topic)
    if stored_encoding.startswith("bayer") and stored_encoding in _LAYOUTS:
        return _convert_to_bgr(image[..., 0], stored_encoding, topic)
    if stored_encoding.startswith("rgb") and ";" in message.format:
        return cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return image


def is_depth(message: Message, topic: str) -> bool:
    """Return whether `message` holds distances. Older drivers publish them as mono16."""
    encoding = _parse_encodings(message)[0]
    return (
        encoding in _DEPTH_ENCODINGS
        or "compressedDepth" in getattr(message, "format", "")
        or (encoding == "mono16" and "depth" in topic)
    )


def is_video(message: Message) -> bool:
    """Return whether `message` is a packet of a video stream, and not a complete image."""
    return bool(_VIDEO_CODEC.search(getattr(message, "format", "")))


def is_gray(message: Message) -> bool:
    """Return whether `message` has only a luminance channel."""
    return _parse_encodings(message)[1].startswith(_GRAY_PREFIXES)


def is_color_discarded(message: Message) -> bool:
    """Return whether a color camera's image was converted to gray for compression.

    compressed_image_transport does this to every YUV or Bayer image that it encodes as JPEG.
    """
    return is_gray(message) and not _parse_encodings(message)[0].startswith(_GRAY_PREFIXES)


def describe_discarded_color(topic: str) -> str:
    """Return the warning for a `topic` whose messages satisfy is_color_discarded."""
    return (
        f"{topic} carries a color camera's images as mono8, so its scenes have no color "
        f"modality. Use the raw topic, {get_raw_topic(topic)}."
    )


def _parse_encodings(message: Message) -> tuple[str, str]:
    """Return the camera's encoding and that of the stored pixels, in lower case.

    compressed_image_transport's format is "SOURCE; CODEC compressed STORED", where an empty
    STORED means that the image was not converted.
    """
    if not hasattr(message, "format"):
        source, stored = message.encoding, ""
    elif message.format == "zstd":
        source, stored = _parse_zstd_header(message.data).encoding, ""
    else:
        source, _, compression = message.format.partition(";")
        stored = compression.partition("compressed ")[2]
    return source.strip().lower(), (stored.strip() or source.strip()).lower()


def _parse_zstd_header(data: Any) -> _RawImage:
    """Split a zstd_image_transport payload. The result's `data` is still compressed."""
    payload = memoryview(data)
    if len(payload) < _ZSTD_HEADER.size:
        return _RawImage(0, 0, 0, 0, "", b"")
    height, width, is_bigendian, step, encoding_length = _ZSTD_HEADER.unpack_from(payload)
    data_offset = _ZSTD_HEADER.size + encoding_length
    encoding = bytes(payload[_ZSTD_HEADER.size : data_offset]).decode(errors="replace")
    return _RawImage(height, width, is_bigendian, step, encoding, payload[data_offset:])


def _inflate_zstd_transport(message: Message, topic: str) -> _RawImage:
    """Decompress a zstd_image_transport message, which uses gzip despite the plugin's name."""
    image = _parse_zstd_header(message.data)
    decompressor = zlib.decompressobj(zlib.MAX_WBITS + 32)
    try:
        data = decompressor.decompress(image.data, _MAX_IMAGE_BYTES)
    except zlib.error:
        data = b""
    if not data:
        raise ImageDecodeError(f"{topic} sent {len(message.data)} bytes that do not decompress.")
    return image._replace(data=data)


def _decode_raw(image: Message, topic: str) -> Pixels:
    encoding = image.encoding.strip().lower()
    check_image_size(image.width, image.height, topic)
    data = np.frombuffer(image.data, np.uint8)
    if not data.size:
        raise ImageDecodeError(f"{topic} sent an image of 0 bytes.")
    if encoding not in _LAYOUTS:
        raise InputError(
            f"{topic} has the unsupported encoding {image.encoding!r}. "
            "Set the driver to rgb8, bgr8, mono8, yuyv, uyvy, nv12, nv21 or a Bayer pattern."
        )
    bit_depth, channel_count, _ = _LAYOUTS[encoding]
    dtype = np.dtype("u1" if bit_depth == 8 else ">u2" if image.is_bigendian else "<u2")
    # The luminance plane of NV12 and NV21 is followed by half as many rows of chroma.
    row_count = image.height * 3 // 2 if encoding.startswith("nv") else image.height
    row_bytes = image.width * channel_count * dtype.itemsize
    if not 0 < row_bytes <= image.step or not 0 < image.step * row_count <= data.size:
        raise ImageDecodeError(
            f"{topic} sent {data.size} bytes with a step of {image.step}, which is not a "
            f"{image.width}x{image.height} {image.encoding} image. Check the camera's driver."
        )
    rows = data[: image.step * row_count].reshape(row_count, image.step)[:, :row_bytes]
    values = np.ascontiguousarray(rows).view(dtype).reshape(row_count, image.width, channel_count)
    pixels = convert_to_8_bit(values[..., :3], None if bit_depth == 16 else bit_depth)
    return _convert_to_bgr(pixels, encoding, topic)


def _convert_to_bgr(pixels: Pixels, encoding: str, topic: str) -> Pixels:
    pixels, conversion = np.ascontiguousarray(pixels), _LAYOUTS[encoding].bgr_conversion
    try:
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise ImageDecodeError(
            f"{topic} sent a size that {encoding} cannot have. Check the camera's driver."
        ) from error
