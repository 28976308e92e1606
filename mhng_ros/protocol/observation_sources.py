"""Where an agent's observations come from: its robot's messages, or a table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from mhng_ros.data.observation import Observation, stack_observations
from mhng_ros.data.table import Table
from mhng_ros.errors import InputError, InvalidMessageError
from mhng_ros.model.observations import Observations


class ObservationSource(Protocol):
    def describe_missing(self, scene_ids: Iterable[str]) -> str | None:
        """Describe the first of `scene_ids` that may still arrive, or return None."""

    def get_observations(self, scene_ids: Sequence[str], columns: Sequence[str]) -> Observations:
        """Return these scenes. `columns` are the feature columns of the coordinator's table."""


class ObservationBuffer:
    """The first valid observation of each scene on `topic`, by scene id."""

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.observations: dict[str, Observation] = {}
        self.dimensions: dict[str, int] = {}

    def add_observation(self, observation: Observation) -> None:
        """Store `observation`, unless it is a duplicate or reports a failure."""
        if observation.problem or observation.scene in self.observations:
            return
        for modality, size in observation.dimensions.items():
            if (expected_size := self.dimensions.get(modality, size)) != size:
                raise InvalidMessageError(
                    f"Scene {observation.scene} has {size} values of {modality}, "
                    f"expected {expected_size}."
                )
        self.dimensions |= observation.dimensions
        self.observations[observation.scene] = observation

    def describe_missing(self, scene_ids: Iterable[str]) -> str | None:
        missing_ids = (scene_id for scene_id in scene_ids if scene_id not in self.observations)
        return next((f"scene {scene_id} on {self.topic}" for scene_id in missing_ids), None)

    def get_observations(self, scene_ids: Sequence[str], columns: Sequence[str]) -> Observations:
        table_dimensions = Counter(column.rpartition("_")[0] for column in columns)
        # As in a table's view: its own width, or the table's for a modality that it lacks.
        dimensions = {name: self.dimensions.get(name, n) for name, n in table_dimensions.items()}
        return stack_observations([self.observations[key] for key in scene_ids], dimensions)


class TableObservationSource:
    """The rows of `table` whose `agent` column is `view`."""

    def __init__(self, table: Table, view: str) -> None:
        self._source, self._scene_ids = table.source, table.scenes
        self._observations = table.get_view(view).observations

    def describe_missing(self, scene_ids: Iterable[str]) -> None:
        return None

    def get_observations(self, scene_ids: Sequence[str], columns: Sequence[str]) -> Observations:
        requested_ids = set(scene_ids)
        if missing_ids := requested_ids.difference(self._scene_ids):
            raise InputError(
                f"{self._source} has no scene {min(missing_ids)}. "
                "Give the agent and the coordinator the same `table`."
            )
        is_requested = np.array([scene_id in requested_ids for scene_id in self._scene_ids])
        return self._observations.select(is_requested)
