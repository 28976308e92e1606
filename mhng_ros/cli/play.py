"""mhng play: a game in one process."""

from pathlib import Path
from typing import Any

import click

from mhng_ros.cli.options import add_run_output_options, add_settings_options
from mhng_ros.settings import load_settings


@click.command()
@click.argument("table_path", metavar="TABLE", type=Path)
@add_run_output_options
@click.option(
    "--resume",
    "resumed_directory",
    metavar="DIR",
    type=Path,
    help="Continue the run in DIR, with TABLE's new scenes or more --agents.",
)
@add_settings_options
def command(
    table_path: Path,
    out: Path,
    resumed_directory: Path | None,
    report: bool,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Play a naming game on the observation table TABLE, and write a run directory."""
    from tqdm import tqdm

    from mhng_ros.analysis.run_directory import (
        load_run,
        open_run_directory,
        write_and_summarize_run,
    )
    from mhng_ros.data.table import read_table
    from mhng_ros.game.play import play
    from mhng_ros.game.players import get_player_views
    from mhng_ros.game.resume import continue_run, prepare_resumed_run

    settings = load_settings(**flags)
    table = read_table(table_path)
    len(table.thumbnails)  # Report a damaged archive before the game, not after it.
    resumed = resumed_directory and prepare_resumed_run(load_run(resumed_directory), table, **flags)
    agents = resumed[0].agents if resumed else get_player_views(table, settings)
    with open_run_directory(out, overwrite, agents) as output:
        with tqdm(total=settings.rounds, unit=" rounds", delay=1, leave=False, disable=None) as bar:
            if resumed:
                run = continue_run(*resumed, lambda _: bar.update())
            else:
                run = play(table, settings, lambda _: bar.update())
        click.echo(write_and_summarize_run(run, output, report))
