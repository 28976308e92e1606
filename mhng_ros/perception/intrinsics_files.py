"""Reads camera intrinsics in the formats of ROS's camera_calibration and of OpenCV."""

from pathlib import Path
from typing import Any

import cv2
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt

from mhng_ros.config_files import read_yaml
from mhng_ros.errors import InputError
from mhng_ros.perception.camera import CameraIntrinsics
from mhng_ros.settings import validate_model

# camera_calibration_parsers infers an INI file's distortion model from its coefficient count.
_INI_DISTORTION_MODELS = {5: "plumb_bob", 8: "rational_polynomial"}


class _Vector(BaseModel):
    data: list[FiniteFloat]


class _Matrix(BaseModel):
    data: list[FiniteFloat] = Field(min_length=9, max_length=9)


class _IntrinsicsFile(BaseModel):
    """The required keys of camera_calibration's YAML format. The other formats map to them."""

    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _Matrix
    distortion_model: str = "plumb_bob"
    distortion_coefficients: _Vector = _Vector(data=[])


def load_intrinsics(path: Path) -> CameraIntrinsics:
    """Read camera_calibration's YAML or INI (ost.txt), or an OpenCV FileStorage file."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "opencv-matrix" in text:
        values = _parse_file_storage(text, path)
    elif "[image]" in text.split():
        values = _parse_ini(text, path)
    else:
        values = read_yaml(path)
    values = {key: values[key] for key in _IntrinsicsFile.model_fields if key in values}
    content = validate_model(_IntrinsicsFile, values, str(path))
    try:
        return CameraIntrinsics(
            content.image_width,
            content.image_height,
            tuple(content.camera_matrix.data),
            tuple(content.distortion_coefficients.data),
            content.distortion_model,
        )
    except ValueError as error:
        raise InputError(f"{path}: {error}. Calibrate the camera, or give --fov.") from error


def _parse_file_storage(text: str, path: Path) -> dict[str, Any]:
    """Parse YAML, XML or JSON with the keys that OpenCV's calibration samples write."""
    values: dict[str, Any] = {}
    try:
        storage = cv2.FileStorage(text.lstrip(), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        for key in storage.root().keys():  # noqa: SIM118 (FileNode is not iterable.)
            node = storage.getNode(key)
            if key in ("camera_matrix", "distortion_coefficients"):
                values[key] = {"data": node.mat().ravel().tolist()}
            elif node.isInt() or node.isReal():
                values[key] = node.real()
            elif node.isString():
                values[key] = node.string()
    except (cv2.error, SystemError, AttributeError) as error:
        raise InputError(f"{path} is not a valid OpenCV FileStorage file.") from error
    if "distortion_coefficients" not in values:
        raise InputError(
            f"{path} has no `distortion_coefficients`. An OpenCV file needs that key, "
            "`camera_matrix`, `image_width` and `image_height`."
        )
    if values.get("fisheye_model"):
        values["distortion_model"] = "equidistant"
    return values


def _parse_ini(text: str, path: Path) -> dict[str, Any]:
    """Parse the Videre INI format, in which each key's line is followed by lines of numbers."""
    entries: dict[str, list[str]] = {}
    key = ""
    for line in map(str.strip, text.splitlines()):
        if line[:1].isalpha():
            key = line
            if key in entries:
                raise InputError(
                    f"{path} has `{key}` twice, as for a stereo pair. Give one camera's YAML file."
                )
            entries[key] = []
        elif key and not line.startswith(("#", ";", "[")):
            entries[key] += line.split()
    if missing_keys := {"width", "height", "camera matrix", "distortion"} - set(entries):
        raise InputError(f"{path} is a camera_calibration INI file without `{min(missing_keys)}`.")
    coefficient_count = len(entries["distortion"])
    if coefficient_count not in _INI_DISTORTION_MODELS:
        raise InputError(
            f"{path} has {coefficient_count} distortion coefficients, expected 5 or 8. "
            "Give the YAML file of the same calibration, which names the distortion model."
        )
    return {
        "image_width": " ".join(entries["width"]),
        "image_height": " ".join(entries["height"]),
        "camera_matrix": {"data": entries["camera matrix"]},
        "distortion_model": _INI_DISTORTION_MODELS[coefficient_count],
        "distortion_coefficients": {"data": entries["distortion"]},
    }
