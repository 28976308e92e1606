"""mhng report: regenerate the HTML report."""

from pathlib import Path

import click


@click.command()
@click.argument("run_directory", metavar="DIR", type=Path)
def command(run_directory: Path) -> None:
    """Write report.html and its SVG figures for the run in DIR."""
    from mhng_ros.analysis.run_directory import write_report

    click.echo(f"Wrote {write_report(run_directory)}.")
