"""The files from which an interrupted game resumes: <run directory>/unfinished/."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from mhng_ros.data.atomic_io import TEMPORARY_SUFFIX, atomic_write, write_text
from mhng_ros.data.fitted_parameters import get_fitted_parameters_path
from mhng_ros.data.thumbnails import get_thumbnails_path
from mhng_ros.errors import InputError
from mhng_ros.game.schedule import RoundRecord
from mhng_ros.settings import Settings

# history.f64 has one row of little-endian doubles for each round.
HISTORY_FIELD_COUNT = 4
HISTORY_ROW_BYTES = 8 * HISTORY_FIELD_COUNT


class TutorSentence(NamedTuple):
    """A user's sentence for one robot about one scene. It is stored as a JSON array."""

    robot: str
    scene_id: str
    text: str


class CoordinatorState(BaseModel):
    """The coordinator's state between two rounds. The aliases are the stored keys.

    agent_names: in the schedule's order. scene_ids: the training scenes that the agents have.
    sentence_count: the number of tutor sentences that the agents have received.
    """

    model_config = ConfigDict(populate_by_name=True)

    settings: Settings = Field(serialization_alias="settings", validation_alias="settings")
    agent_names: list[str] = Field(serialization_alias="names", validation_alias="names")
    scene_ids: list[str] = Field(serialization_alias="scenes", validation_alias="scenes")
    sentence_count: int = Field(serialization_alias="lessons", validation_alias="lessons")
    schedule: dict[str, Any] = Field(serialization_alias="schedule", validation_alias="schedule")
    round_count: int = Field(serialization_alias="rounds", validation_alias="rounds")


class Checkpoint(NamedTuple):
    """agents: each agent's serialized state, in the order of `assign_views`."""

    state: CoordinatorState
    agents: list[bytes]


class ResumeConfig(BaseModel):
    """The options that determine a game's words. The aliases are the stored keys."""

    settings: Settings = Field(alias="settings")
    table: str = Field(alias="table")
    online: bool = Field(alias="online")


_SENTENCES = TypeAdapter(list[TutorSentence])
_HISTORY = TypeAdapter(list[RoundRecord])


class CheckpointStore:
    """Keeps the coordinator's and all agents' states in one file, so that they are consistent.

    It writes and deletes only its own file names, and only where a game has created them.
    table_path: the scenes collected so far.
    earlier_table_path: the scenes of the finished run that this game continues.
    """

    def __init__(self, run_directory: Path) -> None:
        self.directory = run_directory / "unfinished"
        self.table_path = self.directory / "observations.csv"
        self.earlier_table_path = self.directory / "earlier.csv"
        self._config_path = self.directory / "terms.json"
        self._checkpoint_path = self.directory / "game.zip"
        self._history_path = self.directory / "history.f64"
        self._sentences_path = self.directory / "sentences.json"

    @property
    def exists(self) -> bool:
        """Whether a game has initialized the store and has not discarded it."""
        return self._config_path.exists()

    def is_empty(self) -> bool:
        """Return whether there is no game to resume. A user's files do not count."""
        return not (set(self._list_files()) - {self._config_path} and self._is_from_game())

    def initialize(self, config: ResumeConfig) -> None:
        """Discard any earlier game, and store `config`."""
        self._check_ownership()
        self.discard()
        write_text(self._config_path, config.model_dump_json(by_alias=True))

    def open(self, config: ResumeConfig) -> None:
        """Keep any earlier game, and store `config` if the store has none."""
        self._check_ownership()
        if not self.exists:
            write_text(self._config_path, config.model_dump_json(by_alias=True))

    def discard(self) -> None:
        """Delete the store's files, and the directory if it is then empty."""
        for path in [*self.directory.glob(f".*{TEMPORARY_SUFFIX}"), *self._list_files()]:
            path.unlink()
        with suppress(OSError):
            self.directory.rmdir()

    def load_config(self) -> ResumeConfig:
        try:
            return ResumeConfig.model_validate_json(self._config_path.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(
                f"{self._config_path} is missing or corrupt. Any scenes are in {self.table_path}: "
                "pass that as `table` to a new game."
            ) from error

    def save_checkpoint(self, checkpoint: Checkpoint, new_records: list[RoundRecord]) -> None:
        """Replace the checkpoint, and append the `new_records` since the previous one."""
        rows = [(row.round, row.acceptance, row.agreement, row.words) for row in new_records]
        with self._history_path.open("ab") as history:
            history.truncate((checkpoint.state.round_count - len(rows)) * HISTORY_ROW_BYTES)
            history.write(np.array(rows, dtype="<f8").tobytes())
            history.flush()
            os.fsync(history.fileno())
        with atomic_write(self._checkpoint_path) as path, ZipFile(path, "w") as archive:
            archive.writestr("progress.json", checkpoint.state.model_dump_json(by_alias=True))
            for index, agent in enumerate(checkpoint.agents):
                archive.writestr(f"agent-{index}.npz", agent)

    def load_checkpoint(self) -> Checkpoint | None:
        path = self._checkpoint_path
        if not path.exists():
            return None
        with self._report_corruption(path), ZipFile(path) as archive:
            state, *agents = map(archive.read, archive.namelist())
            return Checkpoint(CoordinatorState.model_validate_json(state), agents)

    def load_history(self, round_count: int) -> list[RoundRecord]:
        """Return the first `round_count` records."""
        with self._report_corruption(self._history_path):
            content = self._history_path.read_bytes()[: round_count * HISTORY_ROW_BYTES]
            rows = np.frombuffer(content, "<f8").reshape(round_count, HISTORY_FIELD_COUNT)
            return _HISTORY.validate_python(rows.tolist())

    def save_sentences(self, sentences: list[TutorSentence]) -> None:
        write_text(self._sentences_path, _SENTENCES.dump_json(sentences).decode())

    def load_sentences(self) -> list[TutorSentence]:
        if not self._sentences_path.exists():
            return []
        with self._report_corruption(self._sentences_path):
            return _SENTENCES.validate_json(self._sentences_path.read_bytes())

    def _list_files(self) -> list[Path]:
        """Return the existing files with the store's names. Those that prove ownership are last."""
        paths = [self._history_path, self._sentences_path]
        for table in (self.table_path, self.earlier_table_path):
            paths += [table, get_thumbnails_path(table), get_fitted_parameters_path(table)]
        return list(filter(os.path.lexists, [*paths, self._checkpoint_path, self._config_path]))

    def _is_from_game(self) -> bool:
        with suppress(InputError):
            return bool(self.load_config())
        with suppress(InputError):
            return bool(self.load_checkpoint())
        return False

    def _check_ownership(self) -> None:
        if os.path.lexists(self.directory) and not self.directory.is_dir():
            conflict = f"{self.directory} is a file, expected a directory."
        elif (paths := self._list_files()) and not self._is_from_game():
            conflict = f"{paths[0]} is not from a game, so even --overwrite does not replace it."
        else:
            return
        raise InputError(f"{conflict} Move it away, or choose another --out.")

    @contextmanager
    def _report_corruption(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (BadZipFile, ValueError) as error:
            paths = " and ".join(map(str, dict.fromkeys([path, self._checkpoint_path])))
            raise InputError(
                f"{path} is corrupt, or from another version. Delete {paths} "
                "to play the same scenes from the first round."
            ) from error
