"""mhng imagine: the observations that an agent expects from words."""

from pathlib import Path

import click


@click.command()
@click.argument("run_directory", metavar="DIR", type=Path)
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@click.option("--agent", metavar="NAME", help="Query only this agent.")
def command(run_directory: Path, words: tuple[str, ...], agent: str | None) -> None:
    """Print, as CSV, the features that each agent of the run in DIR expects from the words.

    Give a whole sentence or a part of one, in any order.
    """
    from mhng_ros.analysis.queries import imagine
    from mhng_ros.data.csv_files import iter_csv_chunks

    for chunk in iter_csv_chunks(imagine(run_directory, words, agent)):
        click.echo(chunk, nl=False)
