"""mhng describe: the words for new observations."""

from pathlib import Path

import click


@click.command()
@click.argument("run_directory", metavar="DIR", type=Path)
@click.argument("table", type=Path)
@click.option("--agent", metavar="NAME", help="Query only this agent.")
def command(run_directory: Path, table: Path, agent: str | None) -> None:
    """Print, as CSV, what the agents of the run in DIR call each scene of TABLE."""
    from mhng_ros.analysis.queries import describe
    from mhng_ros.data.csv_files import iter_csv_chunks

    for chunk in iter_csv_chunks(describe(run_directory, table, agent)):
        click.echo(chunk, nl=False)
