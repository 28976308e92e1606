"""Writing and loading a run directory."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from pydantic import BaseModel, TypeAdapter

from mhng_ros import __version__
from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.legacy_run_files import find_legacy_run_files
from mhng_ros.analysis.output_tables import build_words_table, iter_prediction_tables
from mhng_ros.analysis.run_paths import (
    CHECKPOINTS,
    FIGURE_FILES,
    MANIFEST_KIND,
    TABLE_FILENAME,
    DirectoryPath,
    get_checkpoint_path,
    load_agents,
)
from mhng_ros.analysis.scores import score_run
from mhng_ros.analysis.summary import format_summary
from mhng_ros.data.atomic_io import write_text
from mhng_ros.data.csv_files import write_csv
from mhng_ros.data.fitted_parameters import FittedParameters, get_fitted_parameters_path
from mhng_ros.data.output_directory import OutputDirectory
from mhng_ros.data.table import read_table, write_table_files
from mhng_ros.data.thumbnails import Thumbnails, get_thumbnails_path
from mhng_ros.errors import InputError
from mhng_ros.game.checkpoint import save_agent
from mhng_ros.game.play import Run
from mhng_ros.game.players import get_player_views
from mhng_ros.game.schedule import RoundRecord
from mhng_ros.settings import load_settings

# The stored names of RoundRecord's fields, in order.
HISTORY_COLUMNS = ["round", "acceptance", "agreement", "words"]
REPORT_FILES = ("report.html", *FIGURE_FILES)
RUN_FILES = (
    "config.yaml",
    "words.csv",
    "predictions.csv",
    "metrics.json",
    "history.csv",
    TABLE_FILENAME,
    get_thumbnails_path(TABLE_FILENAME).name,
    get_fitted_parameters_path(TABLE_FILENAME).name,
    *REPORT_FILES,
)


def open_run_directory(
    path: DirectoryPath,
    overwrite: bool = False,
    agents: Iterable[str] | None = None,
    *,
    locked: bool = False,
) -> OutputDirectory:
    """Lock the run directory `path` until the result is closed. Call it before playing.

    agents: the players' names. If None, any unrecorded agents/*.npz is a conflict.
    locked: the launcher of this process already holds the lock.
    Raises InputError if the directory is locked, or a run could not replace the files in it.
    """
    checkpoints = [CHECKPOINTS]
    if agents is not None:
        checkpoints = [get_checkpoint_path(Path(), agent).as_posix() for agent in agents]
    return OutputDirectory(
        Path(path),
        MANIFEST_KIND,
        (*RUN_FILES, CHECKPOINTS),
        overwrite=overwrite,
        locked=locked,
        reserved=(*RUN_FILES, *checkpoints),
        find_legacy_files=find_legacy_run_files,
    )


def write_run(
    run: Run,
    folder: DirectoryPath,
    report: bool = True,
    pictures: Thumbnails | None = None,
    overwrite: bool = False,
    fits: FittedParameters | None = None,
) -> dict[str, Any]:
    """Write `run` to the directory `folder`, and return the content of its metrics.json.

    report: whether to write report.html and its figures.
    pictures: (agent, scene) -> a JPEG of the attended object. By default, those of `run.table`.
    overwrite: whether to replace the unmodified files of an earlier run. No other file is replaced.
    fits: the features' PCA and codebooks. By default, those of `run.table`.
    """
    if pictures is not None:
        run = replace(run, table=replace(run.table, thumbnails=pictures))
    if fits is not None:
        run = replace(run, table=replace(run.table, fitted_parameters=fits))
    with open_run_directory(folder, overwrite, run.agents) as output:
        return _write_run_files(RunEvaluation(run), output, report)


def write_and_summarize_run(run: Run, output: OutputDirectory, report: bool) -> str:
    """Write `run` to `output`, from `open_run_directory`, and return the summary to print."""
    evaluation = RunEvaluation(run)
    metrics = _write_run_files(evaluation, output, report)
    return f"{format_summary(evaluation, metrics)}\n\nThe run is in {output.path}."


def write_report(folder: DirectoryPath) -> Path:
    """Regenerate report.html and the figures of the run in `folder`, and return the page's path."""
    evaluation = RunEvaluation(load_run(folder))
    with (
        OutputDirectory(
            Path(folder),
            MANIFEST_KIND,
            REPORT_FILES,
            overwrite=True,
            find_legacy_files=find_legacy_run_files,
        ) as output,
        output.stage() as staging,
    ):
        _write_report_files(evaluation, score_run(evaluation), staging)
    return Path(folder, "report.html")


def load_run(folder: DirectoryPath) -> Run:
    """Load the run in the directory `folder`, with its agents in their final state."""
    directory = Path(folder)
    for name in ("config.yaml", TABLE_FILENAME, "history.csv", "metrics.json"):
        if not (directory / name).is_file():
            raise InputError(f"{directory} has no {name}. Give a directory that `mhng play` wrote.")
    agents = load_agents(directory)  # First, as a checkpoint reports a newer format version.
    table = read_table(directory / TABLE_FILENAME)
    settings = load_settings(directory / "config.yaml")
    names, scene_count = list(get_player_views(table, settings)), np.count_nonzero(~table.is_test)
    for name in names:
        if name not in agents or agents[name].scene_count != scene_count:
            raise InputError(
                f"{get_checkpoint_path(directory, name)} is missing, or is not from a game on the "
                f"{scene_count} training scenes of {table.source}. Restore it, or play again."
            )
    try:
        metrics = _StoredMetrics.model_validate_json((directory / "metrics.json").read_bytes())
        rounds = pd.read_csv(directory / "history.csv")[HISTORY_COLUMNS].to_numpy().tolist()
        history = TypeAdapter(list[RoundRecord]).validate_python(rounds)
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{directory}: metrics.json or history.csv is damaged. Restore it, or play again."
        ) from error
    return Run(table, settings, {name: agents[name] for name in names}, history, metrics.settled)


class _StoredMetrics(BaseModel):
    settled: bool | None


def _write_run_files(
    evaluation: RunEvaluation, output: OutputDirectory, report: bool
) -> dict[str, Any]:
    run, metrics = evaluation.run, score_run(evaluation)
    config = {"version": __version__, **run.settings.model_dump(mode="json")}
    config_text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    metrics_text = json.dumps(metrics, indent=2, ensure_ascii=False) + "\n"
    with output.stage() as staging:
        for name, agent in run.agents.items():
            save_agent(agent, get_checkpoint_path(staging, name))
        write_text(staging / "config.yaml", config_text)
        write_text(staging / "metrics.json", metrics_text)
        write_csv(build_words_table(evaluation), staging / "words.csv")
        write_csv(iter_prediction_tables(evaluation), staging / "predictions.csv")
        write_csv(pd.DataFrame(run.history, columns=HISTORY_COLUMNS), staging / "history.csv")
        write_table_files(run.table, staging / TABLE_FILENAME)
        if report:
            _write_report_files(evaluation, metrics, staging)
    return metrics


def _write_report_files(
    evaluation: RunEvaluation, metrics: dict[str, Any], output_directory: Path
) -> None:
    from mhng_ros.analysis.report.page import write_page  # matplotlib is slow to import.

    write_page(evaluation, metrics, output_directory)
