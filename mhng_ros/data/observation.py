"""One robot's observation of one scene, and its conversion to arrays and to table rows."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from mhng_ros import limits
from mhng_ros.data.columns import (
    get_feature_columns,
    get_modality_column,
    is_feature_column,
    normalize_column_name,
    sort_modalities,
)
from mhng_ros.errors import InvalidMessageError
from mhng_ros.model.arrays import Floats, Ints
from mhng_ros.model.observations import Observations

MAX_MATCH_DISTANCE = 0.04  # Metres between two positions of the same object.


@dataclass(frozen=True)
class ObservedObject:
    """The fields of ObservedObject.msg."""

    attended: bool
    values: Sequence[float]


@dataclass(frozen=True)
class Observation:
    """The content of Observation.msg.

    features: for each object, modality -> vector. The attended object has every modality. For the
    other objects, a missing modality and a vector of NaN both mean unobserved.
    """

    agent: str
    scene: str
    index: int
    split: str = "train"
    features: Sequence[Mapping[str, Floats]] = ()
    attended_index: int = 0
    picture: bytes = b""
    problem: str = ""

    @classmethod
    def from_message(cls, message: Any) -> Self:
        """Validate and convert an Observation message. A failed scene has no features.

        Raises InvalidMessageError for any content that `read_table` would reject or alter.
        """
        scene, split = message.scene, message.split.strip().lower() or "train"
        if message.problem:
            return cls(message.agent, scene, message.index, split, problem=message.problem)
        if not scene or scene != unicodedata.normalize("NFC", " ".join(scene.split())):
            raise InvalidMessageError(
                f"Observation.scene is {scene!r}, expected a non-empty, unpadded id in NFC form."
            )
        if split not in ("train", "test"):
            raise InvalidMessageError(f"Observation.split is {split!r}, expected train or test.")
        attended_indices = [i for i, item in enumerate(message.objects) if item.attended]
        if len(attended_indices) != 1:
            raise InvalidMessageError(
                f"Scene {scene} has {len(attended_indices)} attended objects, expected 1."
            )
        features = _parse_features(message)
        picture = bytes(message.picture)
        return cls(
            message.agent, scene, message.index, split, features, attended_indices[0], picture
        )

    @cached_property
    def dimensions(self) -> dict[str, int]:
        """The feature count of each modality, in the table's order."""
        attended_object = self.features[self.attended_index] if self.features else {}
        return {name: len(attended_object[name]) for name in sort_modalities(attended_object)}

    @property
    def columns(self) -> list[str]:
        return get_feature_columns(self.dimensions)

    @property
    def objects(self) -> list[ObservedObject]:
        if not self.features:
            return []
        rows = np.hstack(list(self.to_arrays().features.values())).tolist()
        return [ObservedObject(i == self.attended_index, row) for i, row in enumerate(rows)]

    def to_arrays(self) -> Observations:
        """Return this scene as the input of an Agent."""
        return stack_observations([self], self.dimensions)


def stack_observations(
    observations: Sequence[Observation], dimensions: Mapping[str, int]
) -> Observations:
    """Return one scene for each observation, with exactly the modalities in `dimensions`."""
    objects = [item for observation in observations for item in observation.features]
    features = {}
    for modality, size in dimensions.items():
        unobserved = np.full(size, np.nan)
        features[modality] = np.array([item.get(modality, unobserved) for item in objects], float)
    object_counts = np.array([len(observation.features) for observation in observations])
    attended_indices = np.array([observation.attended_index for observation in observations])
    return Observations(
        features,
        np.repeat(np.arange(len(observations)), object_counts),
        np.cumsum(object_counts) - object_counts + attended_indices,
    )


def build_observation_rows(observation: Any) -> list[dict[str, Any]]:
    """Return one unlabelled table row for each object of an Observation or its message."""
    keys = {"scene": observation.scene, "agent": observation.agent, "split": observation.split}
    columns = observation.columns
    return [
        {**keys, "attended": int(item.attended), **dict(zip(columns, item.values, strict=True))}
        for item in observation.objects
    ]


def build_observation_frame(
    observations: Iterable[Any], truths: Iterable[Any] = ()
) -> pd.DataFrame:
    """Return the rows of the scenes that every agent observed, labelled from `truths`.

    observations: Observation objects or messages. truths: Truth messages.
    """
    rows_by_key = {(item.index, item.agent): build_observation_rows(item) for item in observations}
    agents = {agent for _, agent in rows_by_key}
    true_objects = {truth.scene: truth.objects for truth in truths}
    return pd.DataFrame(
        [
            row | _get_labels(row, true_objects.get(row["scene"], []))
            for (index, _), rows in sorted(rows_by_key.items())
            if all(rows_by_key.get((index, agent)) for agent in agents)
            for row in rows
        ]
    )


def find_nearest_index(positions: Sequence[Sequence[float] | Floats], point: Any) -> int | None:
    """Return the index of the position nearest to `point` in x and y, within MAX_MATCH_DISTANCE."""
    distances = [np.hypot(x - point[0], y - point[1]) for x, y, *_ in positions]
    is_match = min(distances, default=np.inf) <= MAX_MATCH_DISTANCE
    return int(np.argmin(distances)) if is_match else None


def _get_labels(row: Mapping[str, Any], true_objects: Sequence[Any]) -> dict[str, str]:
    positions = [(item.position.x, item.position.y) for item in true_objects]
    point = row.get("position_0", np.nan), row.get("position_1", np.nan)
    if (index := find_nearest_index(positions, point)) is None:
        return {}
    labels = dict(zip(true_objects[index].modalities, true_objects[index].labels, strict=True))
    return {get_modality_column("label", name): labels[name] for name in sort_modalities(labels)}


def _parse_features(message: Any) -> list[dict[str, Floats]]:
    scene, columns = message.scene, tuple(message.columns)
    if any(len(item.values) != len(columns) for item in message.objects):
        raise InvalidMessageError(
            f"Scene {scene}: each object needs {len(columns)} values, one for each column."
        )
    values = np.array([item.values for item in message.objects], float)
    blocks = {name: values[:, indices] for name, indices in _index_columns(columns).items()}
    if (np.abs(values) > limits.MAX_MAGNITUDE).any():
        raise InvalidMessageError(f"Scene {scene} has a value beyond ±{limits.MAX_MAGNITUDE:g}.")
    if np.isnan(values).all():
        raise InvalidMessageError(f"Scene {scene} has no features: every value is NaN.")
    for modality, block in blocks.items():
        if (np.isnan(block).sum(axis=1) % block.shape[1]).any():
            raise InvalidMessageError(
                f"Scene {scene}: {modality} is partly NaN. Set all of its values or none."
            )
    return [{name: block[row] for name, block in blocks.items()} for row in range(len(values))]


@lru_cache(maxsize=16)
def _index_columns(columns: tuple[str, ...]) -> dict[str, Ints]:
    """Return, for each modality, the indices in `columns` of <modality>_0, <modality>_1, ..."""
    index_by_name = {normalize_column_name(column): index for index, column in enumerate(columns)}
    dimensions = Counter(
        name.rpartition("_")[0] for name in filter(is_feature_column, index_by_name)
    )
    expected_names = get_feature_columns(dimensions)
    if len(expected_names) != len(columns) or set(expected_names) != index_by_name.keys():
        raise InvalidMessageError(
            "Observation.columns must be distinct names <modality>_<i>, with i from 0 and no gaps."
        )
    max_size = max(dimensions.values(), default=0)
    if len(dimensions) > limits.MAX_MODALITIES or max_size > limits.MAX_DIMENSIONS:
        raise InvalidMessageError(
            f"Observation.columns has {len(dimensions)} modalities of up to {max_size} features. "
            f"The limits are {limits.MAX_MODALITIES} and {limits.MAX_DIMENSIONS}."
        )
    return {
        modality: np.array([index_by_name[name] for name in get_feature_columns({modality: size})])
        for modality, size in dimensions.items()
    }
