import cv2
import numpy as np
import pytest
from PIL import Image

from mhng_ros.errors import InputError
from mhng_ros.perception.images import read_image

IMAGE = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # Rotate clockwise to display.
    Image.fromarray(IMAGE[..., ::-1]).save(tmp_path / "rotated.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "rotated.png"), np.rot90(IMAGE, -1))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_transparent_pixels_become_white(tmp_path, suffix):
    image = Image.fromarray(IMAGE[..., ::-1])
    image.putalpha(0)
    image.save(path := tmp_path / f"transparent{suffix}")
    assert (read_image(path) == 255).all()


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bit_depth", [10, 12, 14, 16])
def test_bit_depth_of_16_bit_file_is_inferred(tmp_path, suffix, bit_depth):
    path = tmp_path / f"image{suffix}"
    cv2.imwrite(str(path), IMAGE.astype(np.uint16) << (bit_depth - 8))
    assert np.array_equal(read_image(path), IMAGE)


def test_opaque_alpha_does_not_affect_inferred_bit_depth(tmp_path):
    channels = np.dstack([IMAGE.astype(np.uint16) << 4, np.full((6, 8), 65535, np.uint16)])
    cv2.imwrite(str(tmp_path / "image.png"), channels)
    assert np.array_equal(read_image(tmp_path / "image.png"), IMAGE)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize("fraction", [0, 0.6])
def test_truncated_file_is_rejected(tmp_path, suffix, fraction):
    data = cv2.imencode(suffix, np.tile(IMAGE, (20, 20, 1)))[1].tobytes()
    path = tmp_path / f"truncated{suffix}"
    path.write_bytes(data[: int(fraction * len(data))])
    with pytest.raises(InputError, match="not a readable image"):
        read_image(path)


@pytest.mark.parametrize("side", [8000, 20_000])
def test_oversized_file_is_rejected_by_its_header(tmp_path, side):
    (tmp_path / "huge.pgm").write_text(f"P5 {side} {side} 255 ")
    with pytest.raises(InputError, match="Scale it down"):
        read_image(tmp_path / "huge.pgm")
