"""mhng reproduce: a paper's tables and figures, beside its published values."""

from pathlib import Path
from typing import Any

import click

from mhng_ros.cli.sweep import add_runner_options


@click.command()
@click.argument("paper", type=click.Choice(["csl", "mdm"]))
@add_runner_options
@click.option("--data", metavar="TABLE", type=Path, help="Use this labelled table instead.")
@click.option(
    "--features",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="csl: `paper` is its CNN and color histogram, and needs the deep extra.",
)
@click.option("--config", type=Path, help="A YAML file of settings that apply to every model.")
@click.option("--seeds", type=int, default=10, show_default=True, help="Seed count.")
def command(paper: str, out: Path, **options: Any) -> None:
    """Rerun the experiments of Inter-CSL-PGM (csl) or Inter-MDM (mdm), and test its claims.

    csl plays on the packaged Gazebo recording, and mdm on synthetic histograms.
    An interrupted run resumes where it stopped.
    """
    from mhng_ros.experiments.papers.reproduce import reproduce

    findings = reproduce(paper, out, progress=True, **options)
    for claim, held, evidence in findings.claims:
        click.echo(f"{'Held' if held else 'Did NOT hold'}: {claim}\n    {evidence}")
    click.echo(f"The tables and figures are in {out / 'results.md'}.")
