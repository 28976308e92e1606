"""The action modality: the hand offset and joint positions after a motion, scaled to [0, 1]."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, FiniteFloat

from mhng_ros.config_files import read_yaml
from mhng_ros.model.arrays import Floats
from mhng_ros.settings import validate_model


def _check_range(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] == bounds[1]:
        raise ValueError(f"the two bounds of a range must differ, but both are {bounds[0]}")
    return bounds


Range = Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(_check_range)]


class Body(BaseModel):
    """The schema of a file such as config/icub.yaml. The field names are its released keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    hand_frame: str = ""
    hand_offset: tuple[Range, Range, Range] = ((-0.2, 0.2),) * 3
    fingers: dict[str, Range] = {}
    joints: dict[str, Range]

    @property
    def joint_names(self) -> list[str]:
        return list(self.joints | self.fingers)

    def get_hand_frame(self, robot: str) -> str:
        return self.hand_frame.replace("{robot}", robot)

    def action(self, hand_offset: Floats | None, positions: Mapping[str, float]) -> Floats:
        """Return the hand offset (3), mean finger opening (1) and joints: 29 values for an iCub.

        hand_offset: (3,) metres from the object, or None to omit it. positions: by joint name.
        """
        parts = [] if hand_offset is None else [_normalize(hand_offset, self.hand_offset)]
        if self.fingers:
            parts.append(_normalize_joints(positions, self.fingers).mean(keepdims=True))
        return np.concatenate([*parts, _normalize_joints(positions, self.joints)])

    def decode_action(self, action: Floats) -> tuple[Floats, float]:
        """Return the hand offset (3,) in metres and the finger opening that `action` encodes."""
        low, high = np.transpose(self.hand_offset)
        return low + action[:3] * (high - low), float(action[3])


def load_body(path: str | Path | None = None) -> Body:
    """Read a body file, by default the iCub's."""
    path = Path(path or str(files("mhng_ros.config") / "icub.yaml"))
    return validate_model(Body, read_yaml(path), str(path))


def _normalize(values: Floats, ranges: object) -> Floats:
    low, high = np.asarray(ranges, float).reshape(-1, 2).T
    return np.clip((values - low) / (high - low), 0, 1)


def _normalize_joints(positions: Mapping[str, float], ranges: Mapping[str, Range]) -> Floats:
    return _normalize(np.array([positions[name] for name in ranges]), list(ranges.values()))
