"""Camera intrinsics, undistortion, and the projection from the table frame to pixels."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.images import Message, Pixels

_FISHEYE_MODELS = ("equidistant", "fisheye")
_COEFFICIENT_COUNTS = (4, 5, 8, 12, 14)


@dataclass(frozen=True)
class CameraIntrinsics:
    """The row-major camera matrix at one image size, and the distortion, as in CameraInfo."""

    width: int
    height: int
    matrix: tuple[float, ...]
    distortion: tuple[float, ...] = ()
    model: str = "plumb_bob"

    def __post_init__(self) -> None:
        is_finite = np.isfinite([*self.matrix, *self.distortion]).all()
        if not (is_finite and len(self.matrix) == 9 and self.matrix[0] > 0 and self.matrix[4] > 0):
            raise ValueError("the camera matrix needs 9 finite values, with focal lengths above 0")

    @classmethod
    def from_field_of_view(cls, width: int, height: int, fov: float) -> "CameraIntrinsics":
        """Return a pinhole model whose horizontal field of view is `fov` degrees."""
        focal_length = float(width / 2 / np.tan(np.radians(fov) / 2))
        center_x, center_y = (width - 1) / 2, (height - 1) / 2
        return cls(width, height, (focal_length, 0, center_x, 0, focal_length, center_y, 0, 0, 1))

    @classmethod
    def from_camera_info(cls, info: Message, image_topic: str) -> "CameraIntrinsics | None":
        """Return the intrinsics of `image_topic`, or None if `info` is uncalibrated (K is 0)."""
        matrix, distortion = np.array(info.k, float).reshape(3, 3), tuple(map(float, info.d))
        # By ROS convention an image_rect topic is already rectified, and P describes it.
        if "image_rect" in image_topic and info.p[0] > 0:
            matrix, distortion = np.array(info.p, float).reshape(3, 4)[:, :3], ()
        width, height = info.width, info.height
        if info.roi.width and info.roi.height:
            width, height = info.roi.width, info.roi.height
            matrix[:2, 2] -= info.roi.x_offset, info.roi.y_offset
        try:
            return cls(
                width, height, tuple(matrix.ravel().tolist()), distortion, info.distortion_model
            )
        except ValueError:
            return None

    def matches_aspect_ratio(self, image: Pixels) -> bool:
        """Return whether `image` has the calibrated aspect ratio, within 1%."""
        height, width = image.shape[:2]
        return abs(width * self.height - height * self.width) <= 0.01 * width * self.height

    def undistort(self, image: Pixels) -> tuple[Pixels, Floats]:
        """Return the undistorted image (`image` itself without distortion) and its matrix."""
        matrix, maps = _compute_undistortion_maps(self, *image.shape[1::-1])
        if maps:
            image = cv2.remap(image, maps[0], maps[1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return image, matrix


@lru_cache(maxsize=4)
def _compute_undistortion_maps(
    intrinsics: CameraIntrinsics, width: int, height: int
) -> tuple[Floats, tuple[Pixels, ...]]:
    """Return the (3, 3) camera matrix after undistortion, and the maps for cv2.remap, if any."""
    size = (width, height)
    scale = width / intrinsics.width if intrinsics.width else 1.0
    offset = (scale - 1) / 2  # Pixel centers are integers, so the image corner is at -0.5.
    scaling = np.array([[scale, 0, offset], [0, scale, offset], [0, 0, 1]])
    matrix = scaling @ np.reshape(intrinsics.matrix, (3, 3))
    distortion = np.array(intrinsics.distortion)
    if intrinsics.model in _FISHEYE_MODELS and len(distortion) >= 4:
        maps = cv2.fisheye.initUndistortRectifyMap(
            matrix, distortion[:4], np.eye(3), matrix, size, cv2.CV_16SC2
        )
        return matrix, maps
    if not distortion.any():
        return matrix, ()
    if len(distortion) not in _COEFFICIENT_COUNTS:
        raise InputError(
            f"The camera's distortion model {intrinsics.model!r} has {len(distortion)} "
            "coefficients. Calibrate it as plumb_bob, rational_polynomial or equidistant."
        )
    new_matrix = cv2.getOptimalNewCameraMatrix(matrix, distortion, size, alpha=0)[0]
    maps = cv2.initUndistortRectifyMap(
        matrix, distortion, np.eye(3), new_matrix, size, cv2.CV_16SC2
    )
    return np.asarray(new_matrix, float), maps


def compute_projection(matrix: Floats, table_from_camera: Floats) -> Floats:
    """Return the (3, 4) projection from the table frame to pixels.

    matrix: (3, 3), the camera matrix. table_from_camera: (4, 4), the optical frame's pose.
    """
    return matrix @ np.linalg.inv(table_from_camera)[:3]


def compute_look_at_pose(position: Floats, target: Floats) -> Floats:
    """Return the (4, 4) pose of an upright optical frame at `position` with z towards `target`."""
    forward = (target - position) / np.linalg.norm(target - position)
    right = np.cross(forward, [0.0, 0.0, 1.0])
    right /= np.linalg.norm(right)
    down = np.cross(forward, right)
    return np.vstack([np.column_stack([right, down, forward, position]), [0, 0, 0, 1]])


def compute_default_projection(width: int, height: int) -> Floats:
    """Return the projection of a typical table view, for shape fitting without calibration."""
    matrix = np.reshape(CameraIntrinsics.from_field_of_view(width, height, fov=45).matrix, (3, 3))
    return compute_projection(matrix, compute_look_at_pose(np.array([-0.33, 0, 0.4]), np.zeros(3)))
