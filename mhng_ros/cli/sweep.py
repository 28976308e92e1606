"""mhng sweep: a grid of settings and seeds."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

SUMMARY_SCORES = ("agreement", "independent_agreement", "word_ari", "ari", "kappa")


def add_runner_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of the job runner to `command`."""
    options = [
        click.option("--out", metavar="DIR", type=Path, required=True, help="Output directory."),
        click.option(
            "--workers", type=click.IntRange(1, 1024), help="Process count. Default: one per core."
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead."),
        click.option("--overwrite", is_flag=True, help="Discard earlier results in DIR."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("file", type=Path)
@add_runner_options
def command(file: Path, out: Path, **options: Any) -> None:
    """Play the grid of settings and seeds in the YAML FILE, and write DIR/results.csv.

    Run it again to resume. The exit status is 1 if a run failed. An example of FILE:

    \b
    table: scenes.csv
    seeds: 10
    settings: {preset: paper}
    grid: {acceptance: [mh, never], mec: [true, false]}
    """
    from mhng_ros.experiments.sweep import RESULTS_FILENAME, sweep

    results = sweep(file, out, progress=True, **options)
    grid_columns = list(results.columns[: list(results.columns).index("seed")])
    is_failed = results["error"] != ""
    if not is_failed.all():
        click.echo(_format_grid_summary(results, grid_columns))
    click.echo(f"Wrote {len(results):,} runs to {out / RESULTS_FILENAME}.")
    if warning_count := (results["warnings"] != "").sum():
        click.echo(f"Runs with warnings: {warning_count:,}. See the `warnings` column.")
    if is_failed.any():
        first = results[is_failed].iloc[0]
        point = ", ".join(f"{name}={first[name]}" for name in [*grid_columns, "seed"])
        raise click.ClickException(
            f"{is_failed.sum():,} failed; see the `error` column. With {point}: {first['error']}"
        )


def _format_grid_summary(results: "pd.DataFrame", grid_columns: list[str]) -> str:
    """Return each grid cell's scores as mean, SD and the count of runs that have the score."""
    from mhng_ros.analysis.formatting import format_columns, format_mean_and_sd

    def format_score(values: "pd.Series") -> str:
        return f"{format_mean_and_sd(values)} (n={values.count()})".strip()

    groups = results.groupby(grid_columns or (lambda _: 0), sort=False)
    scores = groups[[name for name in SUMMARY_SCORES if name in results]].agg(format_score)
    table = scores.assign(runs=groups.size()).reset_index(drop=not grid_columns)
    return format_columns([list(table.columns), *table.astype(str).to_numpy().tolist()])
