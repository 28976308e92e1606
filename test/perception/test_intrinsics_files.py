import cv2
import numpy as np
import pytest
import yaml

from mhng_ros.errors import InputError
from mhng_ros.perception.camera import CameraIntrinsics
from mhng_ros.perception.intrinsics_files import load_intrinsics

MATRIX = (550.0, 0.0, 319.5, 0.0, 551.0, 239.5, 0.0, 0.0, 1.0)
DISTORTION = (-0.3, 0.1, 1e-05, 0.0, 0.0)
EXPECTED = CameraIntrinsics(640, 480, MATRIX, DISTORTION)
INI_TEXT = """# oST version 5.0 parameters

[image]
width
640
height
480

[narrow_stereo]
camera matrix
550 0 319.5
0 551 239.5
0 0 1
distortion
-0.3 0.1 0.00001 0 0
rectification
1 0 0
0 1 0
0 0 1
"""


def write_file_storage(path, **entries):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    defaults = {
        "calibration_time": "today",
        "image_width": 640,
        "image_height": 480,
        "camera_matrix": np.reshape(MATRIX, (3, 3)),
        "distortion_coefficients": np.c_[list(DISTORTION)],
    }
    for key, value in (defaults | entries).items():
        if value is not None:
            storage.write(key, value)
    storage.release()
    return path


def test_camera_calibration_yaml(tmp_path):
    content = {
        "image_width": 640,
        "image_height": 480,
        "camera_name": "left",
        "camera_matrix": {"rows": 3, "cols": 3, "data": list(MATRIX)},
        "distortion_coefficients": {"rows": 1, "cols": 5, "data": list(DISTORTION)},
    }
    (tmp_path / "left.yaml").write_text(yaml.safe_dump(content))
    assert load_intrinsics(tmp_path / "left.yaml") == EXPECTED


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_camera_calibration_ini(tmp_path, newline):
    (tmp_path / "ost.txt").write_text(INI_TEXT, newline=newline)
    assert load_intrinsics(tmp_path / "ost.txt") == EXPECTED


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_opencv_file_storage(tmp_path, suffix):
    assert load_intrinsics(write_file_storage(tmp_path / f"camera{suffix}")) == EXPECTED


def test_opencv_fisheye_flag_selects_equidistant_model(tmp_path):
    path = write_file_storage(tmp_path / "camera.yml", fisheye_model=1)
    assert load_intrinsics(path).model == "equidistant"


@pytest.mark.parametrize("key", ["image_width", "camera_matrix", "distortion_coefficients"])
def test_missing_opencv_key_is_named(tmp_path, key):
    with pytest.raises(InputError, match=f"`{key}`"):
        load_intrinsics(write_file_storage(tmp_path / "camera.yml", **{key: None}))


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        (INI_TEXT * 2, "`width` twice"),
        (INI_TEXT.replace("0.00001 0 0", "0 0"), "4 distortion coefficients"),
        (INI_TEXT.replace("0 551 239.5\n", ""), "camera_matrix"),
        (INI_TEXT.replace("height\n", ""), "without `height`"),
        ("%YAML:1.0\ncamera_matrix: !!opencv-matrix\n  data: [1,", "not a valid OpenCV"),
    ],
)
def test_invalid_file_is_rejected(tmp_path, text, expected_error):
    (tmp_path / "camera.txt").write_text(text)
    with pytest.raises(InputError, match=expected_error):
        load_intrinsics(tmp_path / "camera.txt")
