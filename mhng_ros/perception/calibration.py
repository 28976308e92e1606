"""The file that `mhng calibrate` writes: a fixed camera's pose and intrinsics."""

from pathlib import Path

import numpy as np
import yaml
from pydantic import BaseModel, ConfigDict, FiniteFloat, field_validator

from mhng_ros.config_files import read_yaml
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.camera import CameraIntrinsics
from mhng_ros.settings import validate_model

PoseRow = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class Calibration(BaseModel):
    """The schema of a calibration file. The field names are its released keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    pose: tuple[PoseRow, PoseRow, PoseRow]  # [R | t] of the optical frame in the table frame.
    lens: CameraIntrinsics | None = None  # Used if there is no valid CameraInfo.
    error: float = 0.0  # The board's RMS reprojection error, in pixels.

    @field_validator("pose")
    @classmethod
    def _check_rotation(cls, pose: tuple[PoseRow, ...]) -> tuple[PoseRow, ...]:
        rotation = np.array(pose)[:, :3]
        if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01):
            raise ValueError("the first three columns must be a rotation")
        return pose

    @property
    def table_from_camera(self) -> Floats:
        """The (4, 4) pose of the optical frame in the table frame."""
        return np.vstack([self.pose, [0, 0, 0, 1]])

    def to_yaml(self) -> str:
        lens = self.lens and {
            "width": self.lens.width,
            "height": self.lens.height,
            "matrix": [float(value) for value in self.lens.matrix],
            "distortion": [float(value) for value in self.lens.distortion],
            "model": self.lens.model,
        }
        content = {"pose": [list(row) for row in self.pose], "lens": lens, "error": self.error}
        return yaml.safe_dump(content, default_flow_style=None)


def load_calibration(path: str | Path) -> Calibration:
    return validate_model(Calibration, read_yaml(Path(path)), str(path))
