"""Run the experiments of one paper, and write its tables, figures and claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.figures import truncate_label
from mhng_ros.config_files import read_yaml
from mhng_ros.data.output_directory import OutputDirectory
from mhng_ros.data.synthetic import HISTOGRAM_MODALITIES, synthesize
from mhng_ros.data.table import Table, TableSource, read_table
from mhng_ros.errors import InputError
from mhng_ros.experiments.journal import JobResult, delete_journal
from mhng_ros.experiments.legacy_files import find_legacy_reproduction_files
from mhng_ros.experiments.papers import csl_figures, csl_games, csl_tables, mdm_games, mdm_tables
from mhng_ros.experiments.papers.findings import OUTPUT_PATTERNS, Findings
from mhng_ros.experiments.runner import Job, run_jobs
from mhng_ros.game.play import play
from mhng_ros.settings import Settings, resolve_topology, validate_model

MAX_SEEDS = 1000
_FIXED_SETTINGS = {"model", "acceptance", "agents", "seed"}
_EXAMPLES_DIRECTORY = Path(str(files("mhng_ros.examples")))


def reproduce(
    paper: str,
    out: str | PathLike[str],
    *,
    data: TableSource | None = None,
    features: str = "default",
    config: str | PathLike[str] | None = None,
    seeds: int = 10,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Findings:
    """Rerun the paper "csl" or "mdm", and write its tables, figures and claims to `out`.

    data: a labelled table, in place of the Gazebo recording (csl) or synthetic histograms (mdm).
    features: "paper" extracts the paper's CNN features and color histogram (deep extra).
    config: a YAML file of settings that override those of each of the paper's models.
    seeds: the seed count. The other arguments are those of `sweep`.
    """
    if paper not in ("csl", "mdm"):
        raise InputError(f"`paper` is {paper!r}, expected csl or mdm.")
    if not 2 <= seeds <= MAX_SEEDS:
        raise InputError(f"`seeds` is {seeds:,}, but the t-tests need 2 to {MAX_SEEDS:,}.")
    if features != "default" and (paper != "csl" or data is not None):
        raise InputError(f"--features {features} applies to csl without --data only. Remove it.")
    overrides = resolve_topology(read_yaml(Path(config)), Path(config).parent) if config else {}
    if fixed_names := overrides.keys() & _FIXED_SETTINGS:
        raise InputError(f"{config}: the experiment itself sets `{min(fixed_names)}`. Remove it.")

    def run_games(jobs: Sequence[Job]) -> list[JobResult]:
        if overwrite:
            delete_journal(Path(out))
        return run_jobs(jobs, Path(out), workers=workers, scheduler=scheduler, progress=progress)

    experiment = _Experiment(overrides, str(config), range(seeds), run_games)
    with OutputDirectory(
        Path(out),
        "reproduction",
        OUTPUT_PATTERNS,
        overwrite=overwrite,
        find_legacy_files=find_legacy_reproduction_files,
    ) as output:
        if paper == "csl":
            findings = _reproduce_csl(experiment, *_load_csl_table(data, features))
        else:
            findings = _reproduce_mdm(experiment, data)
        with output.stage() as staging:
            findings.write(staging)
    return findings


@dataclass(frozen=True)
class _Experiment:
    """The user's overrides, their file name for errors, the seeds and the job runner."""

    overrides: dict[str, Any]
    source: str
    seeds: range
    run_jobs: Callable[[Sequence[Job]], list[JobResult]]

    def build_settings(self, defaults: dict[str, Any], **fixed: Any) -> dict[str, Any]:
        """Return the settings from `fixed`, then the overrides, `defaults` and the paper preset."""
        values = {"preset": "paper", **defaults, **self.overrides, **fixed}
        if "preset" in fixed:  # The overrides do not apply to the default learner.
            values = {"modalities": values.get("modalities", ()), **fixed}
        return validate_model(Settings, values, self.source).model_dump(mode="json")

    def play_games(self, games: list[tuple[dict[str, Any], Job]]) -> pd.DataFrame:
        """Return one row per (key columns, job). Raises InputError if any job fails."""
        results = self.run_jobs([job for _, job in games])
        rows = []
        for (key_columns, _), result in zip(games, results, strict=True):
            if result.error:
                game = ", ".join(f"{name} {value}" for name, value in key_columns.items())
                raise InputError(f"{result.error} (In the game with {game}.)")
            rows.append(key_columns | result.values)
        return pd.DataFrame(rows)

    def format_description(self, data_name: str) -> str:
        overrides = ", ".join(f"`{name}: {value}`" for name, value in self.overrides.items())
        return f"Means ± SD over seeds 0 to {self.seeds[-1]}, on {data_name}." + (
            f" Changed from the paper: {overrides}." if overrides else ""
        )


def _load_csl_table(data: TableSource | None, features: str) -> tuple[Table, str]:
    """Return the table, and its name for results.md."""
    if features != "default":
        from mhng_ros.perception.offline.extraction import extract  # OpenCV is slow to import.

        extraction = extract(_EXAMPLES_DIRECTORY / "two-icubs.mcap", features=features)
        table = replace(read_table(extraction.frame), thumbnails=extraction.pictures)
        return table, f"the Gazebo recording, with the {features} features"
    if data is None:
        return read_table(_EXAMPLES_DIRECTORY / "two-icubs.csv"), "the Gazebo recording"
    table = read_table(data)
    return table, _format_table_name(table)


def _format_table_name(table: Table) -> str:
    return f"`{truncate_label(Path(table.source).name, 80)}`"


def _reproduce_csl(experiment: _Experiment, table: Table, data_name: str) -> Findings:
    first_settings = Settings.model_validate(experiment.build_settings({}, seed=0))
    modalities = csl_games.select_modalities(table, first_settings.modalities)
    label_columns = [view.labels.get(m) for view in table.views.values() for m in modalities]
    is_labelled = all(labels is not None and all(labels) for labels in label_columns)
    if not (is_labelled and table.is_test.any() and len(modalities) > 1 and len(table.views) <= 2):
        raise InputError(
            f"{table.source}: this experiment needs at most two agents, test scenes, and two or "
            "more modalities, each with its label_<modality> for every attended object."
        )
    games = []
    for model, variant in csl_games.VARIANTS.items():
        for seed in experiment.seeds:
            arguments: dict[str, Any] = {
                "settings": experiment.build_settings({}, **variant, seed=seed)
            }
            if model in csl_games.TRIAL_COUNTS:
                arguments["trials"] = csl_games.TRIAL_COUNTS[model]
                job = Job(
                    "play_tutored", csl_games.score_tutor_game, table, table.digest, arguments
                )
            else:
                job = Job("play_pair", csl_games.score_naming_game, table, table.digest, arguments)
            games.append(({"model": model, "seed": seed}, job))
    runs = experiment.play_games(games)
    results = csl_tables.CslResults(runs, modalities)
    figures = csl_figures.build_exhibits(RunEvaluation(play(table, first_settings)))
    return Findings(
        "Inter-CSL-PGM (arXiv 2306.15837)",
        experiment.format_description(data_name),
        runs,
        results.evaluate_claims(),
        results.build_tables() + figures,
    )


def _reproduce_mdm(experiment: _Experiment, data: TableSource | None) -> Findings:
    seeds = experiment.seeds
    if data is None:
        tables = [read_table(synthesize(design="histograms", seed=seed)) for seed in seeds]
        data_name = "synthetic histograms, generated for each seed"
    else:
        tables = [read_table(data)] * len(seeds)
        data_name = _format_table_name(tables[0])
    modalities, class_count = _validate_histograms(
        tables[0], experiment.build_settings({})["modalities"]
    )
    # As in the paper, the numbers of categories and of signs equal the number of classes.
    build_settings = partial(
        experiment.build_settings,
        {"categories": class_count, "vocabulary": class_count},
        model="inter-mdm",
    )
    games = []
    for condition, pattern, modalities_a, modalities_b in mdm_games.build_conditions(modalities):
        key_columns = {
            "condition": condition,
            "pattern": pattern,
            "agent A": "+".join(modalities_a),
            "agent B": "+".join(modalities_b),
        }
        for rule in mdm_games.ACCEPTANCE_TITLES:
            for seed, table in enumerate(tables):
                settings = build_settings(acceptance=rule, seed=seed)
                arguments = {"settings": settings, "senses": [modalities_a, modalities_b]}
                job = Job(
                    "score_condition", mdm_games.score_condition, table, table.digest, arguments
                )
                games.append((key_columns | {"acceptance": rule, "seed": seed}, job))
    runs = experiment.play_games(games)
    results = mdm_tables.MdmResults(runs, modalities)
    first_run = mdm_games.play_condition(tables[0], build_settings(seed=0), [modalities] * 2)
    return Findings(
        "Inter-MDM (arXiv 2109.07194)",
        experiment.format_description(data_name),
        runs,
        results.evaluate_claims(),
        results.build_exhibits(mdm_games.CrossModalInference(first_run, modalities)),
    )


def _validate_histograms(table: Table, selected: Sequence[str]) -> tuple[Sequence[str], int]:
    """Return the three modalities, in the paper's order if they have its names, and the classes."""
    modalities = csl_games.select_modalities(table, selected)
    views = table.views.values()
    is_complete = all(
        "" in view.labels
        and all((view.observations.features[m].sum(axis=1) > 0).all() for m in modalities)
        for view in views
    )
    if len(modalities) != 3 or len(views) > 2 or not is_complete:
        raise InputError(
            f"{table.source}: this experiment needs at most two agents, a `label` column, and "
            "three modalities with nonzero counts in every row. `modalities` in --config selects "
            "three."
        )
    classes = {label for view in views for label in view.labels[""][~table.is_test]} - {""}
    has_paper_names = set(modalities) == set(HISTOGRAM_MODALITIES)
    return HISTOGRAM_MODALITIES if has_paper_names else modalities, len(classes)
