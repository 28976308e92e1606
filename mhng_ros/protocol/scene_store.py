"""The coordinator's scenes: from a table, or from the robots as they arrive."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from mhng_ros import limits
from mhng_ros.data.columns import sort_modalities
from mhng_ros.data.concatenation import concatenate_tables
from mhng_ros.data.observation import Observation, build_observation_frame
from mhng_ros.data.table import Table, read_table
from mhng_ros.data.thumbnails import Thumbnails
from mhng_ros.errors import InputError, InvalidMessageError
from mhng_ros.protocol.checkpoint_store import CheckpointStore
from mhng_ros.protocol.observation_sources import ObservationBuffer
from mhng_ros.protocol.options import PlayOptions


class SceneStore(Protocol):
    """source: its name in error messages. robots: the views' names, sorted ("" for a shared one).

    training_ids: the usable training scenes, in order. It is append-only.
    scene_count: the usable scenes, test scenes included. is_complete: no more will arrive.
    """

    source: str
    robots: list[str]
    training_ids: list[str]
    scene_count: int
    is_complete: bool

    def get_dimensions(self) -> dict[str, int]:
        """Return the largest feature count of each modality that any robot has."""

    def get_sentences(self, robot: str) -> dict[str, str]:
        """Return the tutor sentences that came with the scenes, by scene id."""

    def build_table(self) -> Table:
        """Return the usable scenes, with their thumbnails and fitted parameters."""

    def describe_missing(self) -> str | None:
        """Describe the first scene that the source has announced but that has not arrived."""


class TableSceneStore:
    """The scenes of an observation table."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.source, self.robots = table.source, list(table.views)
        self.training_ids = list(compress(table.scenes, ~table.is_test))
        self.scene_count, self.is_complete = len(table.scenes), True

    def get_dimensions(self) -> dict[str, int]:
        return self._table.dimensions

    def get_sentences(self, robot: str) -> dict[str, str]:
        sentences = zip(self._table.scenes, self._table.views[robot].sentences, strict=True)
        return {scene_id: " ".join(words) for scene_id, words in sentences if words}

    def build_table(self) -> Table:
        return self._table

    def describe_missing(self) -> None:
        return None


class LiveSceneStore:
    """A scene is usable once the source has counted it and every robot has reported it.

    namespace: the game's ROS namespace, to name the robots' topics in messages.
    """

    def __init__(self, robots: Sequence[str], namespace: str) -> None:
        self.source, self.robots = "The scene source", sorted(robots)
        self.training_ids: list[str] = []
        self.scene_count, self.is_complete = 0, False
        self._buffers = {
            robot: ObservationBuffer(f"{namespace.rstrip('/')}/{robot}/observation")
            for robot in robots
        }
        self._candidate_ids: dict[int, list[str]] = defaultdict(list)  # By scene index.
        self._usable_observations: list[Observation] = []
        self._truths: dict[str, Any] = {}
        self._announced_count, self._is_source_complete = 0, False
        self._skipped_indices: set[int] = set()
        self._next_index = 0

    def set_progress(self, count: int, skipped_indices: Iterable[int], is_complete: bool) -> None:
        """Store the fields of a Scenes message, unless it is older than the previous one."""
        if count > limits.MAX_ROWS:
            raise InvalidMessageError(
                f"Scenes.count is {count:,}, above the limit of {limits.MAX_ROWS:,}."
            )
        if count >= self._announced_count and not self._is_source_complete:
            self._announced_count, self._is_source_complete = count, is_complete
            self._skipped_indices = set(skipped_indices)
            self._collect_usable_scenes()

    def add_truth(self, truth: Any) -> None:
        """Store the labels of a scene. `truth` has the fields of Truth.msg."""
        for item in truth.objects:
            if len(item.modalities) != len(item.labels):
                raise InvalidMessageError(
                    f"Scene {truth.scene} has {len(item.labels)} labels for "
                    f"{len(item.modalities)} modalities."
                )
            if not np.isfinite([item.position.x, item.position.y]).all():
                raise InvalidMessageError(f"Scene {truth.scene} has a position that is not finite.")
        self._truths.setdefault(truth.scene, truth)

    def add_observation(self, robot: str, observation: Observation) -> None:
        """Store an observation that arrived on the topic of `robot`."""
        if observation.agent != robot:
            raise InvalidMessageError(
                f"Observation.agent is {observation.agent!r}, expected {robot!r}."
            )
        self._buffers[robot].add_observation(observation)
        if observation.index >= self._next_index:
            self._candidate_ids[observation.index].append(observation.scene)
            self._collect_usable_scenes()

    def get_dimensions(self) -> dict[str, int]:
        dimensions = [buffer.dimensions for buffer in self._buffers.values()]
        return {
            modality: max(sizes.get(modality, 0) for sizes in dimensions)
            for modality in sort_modalities({name for sizes in dimensions for name in sizes})
        }

    def get_sentences(self, robot: str) -> dict[str, str]:
        return {}

    def build_frame(self) -> pd.DataFrame:
        """Return the rows of the usable scenes, without the checks across robots."""
        return build_observation_frame(self._usable_observations, self._truths.values())

    def get_thumbnails(self) -> Thumbnails:
        return {(item.agent, item.scene): item.picture for item in self._usable_observations}

    def build_table(self) -> Table:
        if not self.scene_count:
            raise InputError("No scene was observed by every robot. See the warnings above.")
        return replace(read_table(self.build_frame()), thumbnails=self.get_thumbnails())

    def describe_missing(self) -> str | None:
        if self._next_index >= self._announced_count:
            return None
        scene_ids, buffers = self._candidate_ids.get(self._next_index, []), self._buffers.values()
        lacking = [buffer for buffer in buffers if not buffer.observations.keys() & scene_ids]
        topics = " and ".join(buffer.topic for buffer in lacking or buffers)
        return f"scene number {self._next_index} on {topics}"

    def _collect_usable_scenes(self) -> None:
        while (index := self._next_index) < self._announced_count:
            if index not in self._skipped_indices:
                if not (observations := self._find_observations(index)):
                    break
                self._add_usable_scene(observations)
            self._candidate_ids.pop(index, None)
            self._next_index += 1
        self.is_complete = self._is_source_complete and self._next_index == self._announced_count

    def _add_usable_scene(self, observations: list[Observation]) -> None:
        self._usable_observations += observations
        self.scene_count += 1
        if observations[0].split != "test":
            self.training_ids.append(observations[0].scene)

    def _find_observations(self, index: int) -> list[Observation]:
        """Return every robot's observation of the scene at `index`, or [] if one is missing."""
        for scene_id in self._candidate_ids.get(index, []):
            candidates = (buffer.observations.get(scene_id) for buffer in self._buffers.values())
            observations = [item for item in candidates if item and item.index == index]
            if len(observations) == len(self._buffers):
                return observations
        return []


class ResumedSceneStore(LiveSceneStore):
    """The scenes of a finished run, followed by those that the robots report."""

    def __init__(self, robots: Sequence[str], namespace: str, earlier_table: Table) -> None:
        super().__init__(robots, namespace)
        self._earlier_table, self._earlier_ids = earlier_table, set(earlier_table.scenes)
        self._earlier_store = TableSceneStore(earlier_table)
        self.training_ids = list(self._earlier_store.training_ids)
        self.scene_count = self._earlier_store.scene_count

    def get_dimensions(self) -> dict[str, int]:
        return self._earlier_table.dimensions

    def get_sentences(self, robot: str) -> dict[str, str]:
        return self._earlier_store.get_sentences(robot)

    def build_frame(self) -> pd.DataFrame:
        frame = super().build_frame()
        if frame.empty:
            return self._earlier_table.frame
        return concatenate_tables(self._earlier_table, read_table(frame)).frame

    def get_thumbnails(self) -> Thumbnails:
        return {**self._earlier_table.thumbnails, **super().get_thumbnails()}

    def _add_usable_scene(self, observations: list[Observation]) -> None:
        if (scene_id := observations[0].scene) in self._earlier_ids:
            raise InputError(
                f"The robots report the scene id {scene_id!r}, which the resumed run already has. "
                "Give new scenes ids of their own."
            )
        for observation in observations:
            expected = self._earlier_table.get_view(observation.agent).dimensions
            if not observation.dimensions.items() <= expected.items():
                raise InputError(
                    f"{observation.agent} reports the features {observation.dimensions}, but the "
                    f"game has {expected}. Resume with its `features` and `body`."
                )
        super()._add_usable_scene(observations)


def create_scene_store(options: PlayOptions, robots: Sequence[str], namespace: str) -> SceneStore:
    """Return the store for `options.table`, or else for the observations of `robots`."""
    if options.table:
        return TableSceneStore(read_table(options.table))
    earlier_path = CheckpointStore(Path(options.out)).earlier_table_path
    if earlier_path.exists():
        return ResumedSceneStore(robots, namespace, read_table(earlier_path))
    return LiveSceneStore(robots, namespace)
