"""Play a grid of settings and seeds in parallel, and collect the scores in one table."""

import logging
from collections.abc import Mapping
from functools import cache
from itertools import product
from math import prod
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, field_validator

from mhng_ros.analysis.scores import score_run
from mhng_ros.config_files import read_yaml
from mhng_ros.data.csv_files import write_csv
from mhng_ros.data.output_directory import OutputDirectory
from mhng_ros.data.synthetic import synthesize
from mhng_ros.data.synthetic_config import validate_world_config
from mhng_ros.data.table import Table, read_table
from mhng_ros.errors import InputError
from mhng_ros.experiments.journal import JOURNAL_FILENAME, JobResult, delete_journal, read_journal
from mhng_ros.experiments.legacy_files import find_legacy_sweep_files
from mhng_ros.experiments.runner import LEGACY_VERSION, Job, run_jobs
from mhng_ros.game.play import play
from mhng_ros.settings import Settings, resolve_topology, validate_model

RESULTS_FILENAME = "results.csv"
MAX_RUNS = 100_000
_WORLD_PREFIX = "world."
# The default preset of LEGACY_VERSION, whose values are part of its journal keys.
_LEGACY_DEFAULTS = {"vocabulary": 1000, "categories": 100}
_LEGACY_WARNING = (
    f"Played by the default learner of version {LEGACY_VERSION}, which has since been replaced. "
    "Pass --overwrite to play the sweep again with the current one."
)

_log = logging.getLogger(__name__)


class SweepConfig(BaseModel):
    """A sweep file. Its paths are relative to the file.

    table, world: the data, as the path of a table or the parameters of a synthetic world.
    seeds: a list, or a count of seeds from 0. A seed also generates its own synthetic world.
    settings: the settings of all runs.
    grid: the values of each setting, of `table`, or of `world.<parameter>`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    table: str | None = None
    world: dict[str, Any] | None = None
    seeds: Annotated[int, Field(ge=1, le=MAX_RUNS)] | list[NonNegativeInt] = 1
    settings: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}

    @field_validator("world", "settings", "grid", mode="before")
    @classmethod
    def _replace_null(cls, values: Any) -> Any:
        return {} if values is None else values

    @field_validator("grid", mode="before")
    @classmethod
    def _wrap_scalars(cls, grid: Any) -> Any:
        if not isinstance(grid, dict):
            return grid
        return {
            name: values if isinstance(values, list | tuple) else [values]
            for name, values in grid.items()
        }

    @field_validator("settings", "grid")
    @classmethod
    def _reject_seed(cls, values: dict[str, Any]) -> dict[str, Any]:
        if "seed" in values:
            raise ValueError("give the seeds under `seeds` instead")
        return values

    def expand_grid(self, source: str) -> list[dict[str, Any]]:
        """Return the grid values and the seed of each run. `source` names the file in errors."""
        seeds = list(range(self.seeds)) if isinstance(self.seeds, int) else self.seeds
        axes = {**self.grid, "seed": list(dict.fromkeys(seeds))}
        if not 0 < (run_count := prod(map(len, axes.values()))) <= MAX_RUNS:
            raise InputError(f"{source} specifies {run_count:,} runs, expected 1 to {MAX_RUNS:,}.")
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def sweep(
    plan: str | PathLike[str] | Mapping[str, Any],
    out: str | PathLike[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> pd.DataFrame:
    """Play every run of `plan`, and write and return results.csv, with one row per run.

    plan: a YAML file, or its content as a dictionary. See `SweepConfig`.
    out: the output directory. Runs in its journal are not played again, unless `overwrite`.
    workers, scheduler: the process count (by default one per core), or a Dask address.
    A run that fails has its message under `error`, and does not stop the others.
    """
    if isinstance(plan, Mapping):
        source, base_directory, values = "The sweep", Path(), dict(plan)
    else:
        source, base_directory, values = str(plan), Path(plan).parent, read_yaml(Path(plan))
    config = validate_model(SweepConfig, values, source)
    grid_points = config.expand_grid(source)
    jobs = _build_jobs(config, grid_points, base_directory, source)
    # A resumed sweep replaces its own results.csv, so `overwrite` applies only to the journal.
    with OutputDirectory(
        Path(out),
        "sweep",
        [RESULTS_FILENAME],
        overwrite=True,
        find_legacy_files=find_legacy_sweep_files,
    ) as output:
        if overwrite:
            delete_journal(output.path)
        else:
            _check_resumable(output.path, jobs)
        results = run_jobs(
            jobs, output.path, workers=workers, scheduler=scheduler, progress=progress
        )
        rows = list(map(_build_row, grid_points, jobs, results))
        if legacy_count := sum(row["warnings"] == _LEGACY_WARNING for row in rows):
            _log.warning("%d runs from the journal: %s", legacy_count, _LEGACY_WARNING)
        table = pd.DataFrame(rows)
        table["warnings"] = table.pop("warnings")
        with output.stage() as staging:
            write_csv(table, staging / RESULTS_FILENAME)
    return table


def _build_jobs(
    config: SweepConfig, grid_points: list[dict[str, Any]], base_directory: Path, source: str
) -> list[Job]:
    """Validate every run, so that an invalid one is reported before any is played."""
    load_table = cache(lambda path: read_table(base_directory / Path(path).expanduser()))
    jobs = []
    for point in grid_points:
        values = resolve_topology(config.settings | point, base_directory)
        table_path = values.pop("table", config.table)
        world_values = {
            name.removeprefix(_WORLD_PREFIX): values.pop(name)
            for name in point
            if name.startswith(_WORLD_PREFIX)
        }
        if (table_path is None) == (config.world is None and not world_values):
            raise InputError(f"{source} needs `table: FILE` or `world: {{...}}`, and not both.")
        settings = validate_model(Settings, values, source).model_dump(mode="json")
        legacy_settings = settings | {
            name: value
            for name, value in _LEGACY_DEFAULTS.items()
            if settings["preset"] == "default" and name not in values
        }
        arguments, legacy_arguments = {"settings": settings}, {"settings": legacy_settings}
        if table_path is not None:
            table = load_table(str(table_path))
            job = Job(
                "_score_table", _score_table, table, table.digest, arguments, legacy_arguments
            )
        else:
            try:
                world_values = {"seed": point["seed"], **(config.world or {}), **world_values}
                world = {"world": validate_world_config(world_values).model_dump(mode="json")}
            except InputError as error:
                raise InputError(f"{source}: {error}") from error
            job = Job(
                "_score_world", _score_world, None, "", world | arguments, world | legacy_arguments
            )
        jobs.append(job)
    return jobs


def _check_resumable(directory: Path, jobs: list[Job]) -> None:
    """Raise InputError if the results of `jobs` would drop a run that `directory` holds."""
    keys = {key for job in jobs for key in (job.key, job.legacy_key)}
    has_journal = (directory / JOURNAL_FILENAME).exists()
    if read_journal(directory).keys() - keys or (
        (directory / RESULTS_FILENAME).exists() and not has_journal
    ):
        raise InputError(
            f"{directory} holds results of other settings, other data or another version. "
            "Choose another --out, or pass --overwrite."
        )


def _score_table(table: Table, settings: dict[str, Any]) -> dict[str, Any]:
    scores = score_run(play(table, Settings.model_validate(settings)))
    del scores["by_agent"]
    return scores


def _score_world(_: None, world: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    return _score_table(read_table(synthesize(**world)), settings)


def _build_row(grid_point: dict[str, Any], job: Job, result: JobResult) -> dict[str, Any]:
    warnings = result.values.get("warnings", [])
    is_legacy = not result.error and "warnings" not in result.values
    if is_legacy and job.arguments["settings"]["learner"] == "prototypes":
        warnings = [_LEGACY_WARNING]
    return (
        {name: _to_scalar(value) for name, value in grid_point.items()}
        | {"error": result.error, "seconds": round(result.duration, 3)}
        # A name such as `rounds` can be both a grid axis and a score.
        | {name: value for name, value in result.values.items() if name not in grid_point}
        | {"warnings": " | ".join(warnings)}
    )


def _to_scalar(value: Any) -> str | int | float:
    """Return a grid value as a hashable CSV cell."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return value if isinstance(value, str | int | float) else str(value)
