"""Decodes image files to 8-bit BGR arrays."""

import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mhng_ros import limits
from mhng_ros.errors import InputError

Pixels = NDArray[Any]  # uint8, (height, width, 3) in BGR order, or (height, width) for a mask.
Message = Any  # A ROS message, of an rclpy class or a rosbags class.

SQUARE_KERNEL = np.ones((3, 3), np.uint8)
_ALPHA_SUFFIXES = {".png", ".webp", ".tif", ".tiff"}
IMAGE_SUFFIXES = {*_ALPHA_SUFFIXES, ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".ppm", ".pgm"}
SENSOR_BIT_DEPTHS = (10, 12, 14, 16)


class ImageDecodeError(InputError):
    """One frame or file is corrupt. Later frames of the same stream may be valid."""


def read_image(path: Path) -> Pixels:
    """Read an image file, apply its EXIF orientation, and composite its alpha over white."""
    data = path.read_bytes()
    image = decode_image(data, str(path))
    if path.suffix.lower() in _ALPHA_SUFFIXES:
        channels = _decode(data, str(path), cv2.IMREAD_UNCHANGED)
        if channels.shape == (*image.shape[:2], 4):
            alpha = convert_to_8_bit(channels[..., 3:]) / 255
            return np.rint(image * alpha + 255 * (1 - alpha)).astype(np.uint8)
    return image


def decode_image(data: Any, source: str) -> Pixels:
    """Decode the bytes of an image file to 8-bit BGR. `source` names the image in errors."""
    return convert_to_8_bit(_decode(data, source, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH))


def convert_to_8_bit(image: Pixels, bit_depth: int | None = None) -> Pixels:
    """Return the 8 most significant of the `bit_depth` bits of each value.

    Drivers store 10 to 14 bits in the low end of a uint16 without declaring it, so the default
    `bit_depth` is the smallest of SENSOR_BIT_DEPTHS that holds the image's maximum.
    """
    if image.dtype == np.uint8:
        return image
    if image.dtype.kind != "u" or image.itemsize != 2:
        return cv2.convertScaleAbs(image, alpha=255 / max(float(np.nanmax(image)), 1.0))
    used_bits = int(image.max()).bit_length()
    bit_depth = max(bit_depth or 0, min(bits for bits in SENSOR_BIT_DEPTHS if bits >= used_bits))
    return (image >> (bit_depth - 8)).astype(np.uint8)


def downscale_image(image: Pixels, max_pixel_count: int) -> Pixels:
    """Return `image` scaled to about `max_pixel_count` pixels, or unchanged if it has fewer."""
    scale = (max_pixel_count / (image.shape[0] * image.shape[1])) ** 0.5
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA) if scale < 1 else image


def check_image_size(width: int, height: int, source: str) -> None:
    """Raise InputError if the image has more than limits.MAX_IMAGE_PIXELS pixels."""
    if width * height > limits.MAX_IMAGE_PIXELS:
        raise _make_size_error(source)


def _decode(data: Any, source: str, flags: int) -> Pixels:
    try:
        # Pillow reads only the header, so an oversized image is rejected before it is allocated.
        with warnings.catch_warnings(action="ignore"), Image.open(BytesIO(data)) as header:
            check_image_size(*header.size, source)
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except Image.DecompressionBombError as error:
        raise _make_size_error(source) from error
    except (OSError, cv2.error):
        image = None
    if image is None:
        raise ImageDecodeError(
            f"{source} is not a readable image ({len(data)} bytes, expected a complete PNG, JPEG, "
            "WebP, TIFF, BMP, PPM or PGM)."
        )
    return image


def _make_size_error(source: str) -> InputError:
    return InputError(f"{source} has over {limits.MAX_IMAGE_PIXELS:,} pixels. Scale it down.")
