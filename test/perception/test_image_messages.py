from dataclasses import replace

import cv2
import numpy as np
import pytest
from driver import ENCODERS, make_bag_factory

from mhng_ros.errors import InputError
from mhng_ros.perception.image_messages import decode_message, is_color_discarded
from mhng_ros.perception.images import ImageDecodeError

FACTORY = make_bag_factory()
IMAGE = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
UNIFORM_IMAGE = np.full((8, 8, 3), (10, 90, 200), np.uint8)


@pytest.mark.parametrize("padding", [0, 13])
@pytest.mark.parametrize("encoding", ["bgr8", "rgb8", "bgra8", "rgba8", "rgb16", "bgr16", "zstd"])
def test_lossless_encoding_is_decoded_exactly(encoding, padding):
    message = FACTORY.build_image(IMAGE, 1, encoding, padding)
    assert np.array_equal(decode_message(message, "/cam"), IMAGE)


@pytest.mark.parametrize("padding", [0, 13])
@pytest.mark.parametrize("encoding", [name for name in ENCODERS if name[:2] in "ba yu uy nv"])
def test_subsampled_encoding_keeps_uniform_color(encoding, padding):
    image = decode_message(FACTORY.build_image(UNIFORM_IMAGE, 1, encoding, padding), "/cam")
    assert cv2.absdiff(image, UNIFORM_IMAGE).max() <= 1


def test_big_endian_values_are_decoded():
    message = FACTORY.build_image(IMAGE, encoding="rgb16")
    swapped = replace(message, is_bigendian=1, data=message.data.reshape(-1, 2)[:, ::-1].ravel())
    assert np.array_equal(decode_message(swapped, "/cam"), IMAGE)


def test_declared_bit_depth_is_used_for_dark_image():
    image = decode_message(FACTORY.build_image(UNIFORM_IMAGE // 10, 1, "bayer_rggb12"), "/cam")
    assert (image == (1, 9, 20)).all()


@pytest.mark.parametrize(
    ("format_name", "suffix", "stored_encoding"),
    [
        ("png", ".png", "bgr8"),
        ("rgb8; png compressed bgr8", ".png", "bgr8"),
        ("rgb8; png compressed rgb8", ".png", "rgb8"),
        ("bgr8; png compressed rgb8", ".png", "rgb8"),
        ("rgb8; tiff compressed ", ".tif", "rgb8"),
        ("bgr8; tiff compressed ", ".tif", "bgr8"),
        ("bgr16; png compressed bgr16", ".png", "bgr16"),
        ("bayer_grbg8; png compressed ", ".png", "bayer_grbg8"),
        ("bayer_grbg8; jpeg compressed bayer_grbg8", ".png", "bayer_grbg8"),
    ],
)
def test_compressed_format_gives_stored_encoding(format_name, suffix, stored_encoding):
    data = cv2.imencode(suffix, ENCODERS[stored_encoding](UNIFORM_IMAGE))[1]
    message = FACTORY.build_compressed_image(data, format_name)
    assert np.array_equal(decode_message(message, "/cam"), UNIFORM_IMAGE)
    assert not is_color_discarded(message)


@pytest.mark.parametrize(
    ("source_encoding", "expected"), [("bayer_rggb8", True), ("yuyv", True), ("mono8", False)]
)
def test_mono8_jpeg_is_gray_and_not_a_mosaic(source_encoding, expected):
    message = FACTORY.build_gray_jpeg(IMAGE, source_encoding)
    assert not np.ptp(decode_message(message, "/cam"), axis=2).any()
    assert is_color_discarded(message) == expected


@pytest.mark.parametrize(
    ("change", "expected_error"),
    [
        ({"encoding": "nv24"}, "encoding 'nv24'"),
        ({"step": 3}, "step of 3"),
        ({"height": 0}, "8x0"),
        ({"encoding": "yuyv", "width": 7}, "a size that yuyv cannot have"),
        ({"width": 10_000, "height": 10_000}, "over 50,000,000 pixels"),
    ],
)
def test_invalid_message_names_topic_and_cause(change, expected_error):
    with pytest.raises(InputError, match=f"/cam .*{expected_error}"):
        decode_message(replace(FACTORY.build_image(IMAGE), **change), "/cam")


@pytest.mark.parametrize("size", [0, 10, 25, 60])
@pytest.mark.parametrize("encoding", ["bgr8", "png", "zstd"])
def test_truncated_message_is_a_recoverable_error(encoding, size):
    message = FACTORY.build_image(IMAGE, encoding=encoding)
    with pytest.raises(ImageDecodeError):
        decode_message(replace(message, data=message.data[:size]), "/cam")


@pytest.mark.parametrize(
    ("format_name", "expected_error"),
    [
        ("16UC1; compressedDepth", "is a depth topic"),
        ("mono16; compressedDepth rvl", "is a depth topic"),
        ("h264", "carries 'h264' video"),
    ],
)
def test_unusable_format_is_a_fatal_error(format_name, expected_error):
    with pytest.raises(InputError, match=expected_error) as error:
        decode_message(FACTORY.build_compressed_image(b"\0\0\0\1", format_name), "/cam")
    assert not isinstance(error.value, ImageDecodeError)


def test_mono16_is_depth_only_on_a_depth_topic():
    message = replace(FACTORY.build_image(IMAGE, encoding="16UC1"), encoding="mono16")
    assert decode_message(message, "/ir/image_raw").shape == IMAGE.shape
    with pytest.raises(InputError, match="is a depth topic"):
        decode_message(message, "/depth/image_raw")
