"""mhng synth: a synthetic world with known labels."""

from pathlib import Path
from typing import Any

import click

from mhng_ros.cli.options import add_model_options
from mhng_ros.data.synthetic_config import DESIGNS


@click.command()
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True)
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
@click.option("--design", type=click.Choice(list(DESIGNS)), default="compositional")
@click.option(
    "--lacks", metavar="AGENT:MODALITY", multiple=True, help="A modality that an agent lacks."
)
@add_model_options(*DESIGNS.values(), exclude=("design", "lacks"))
def command(out: Path, overwrite: bool, lacks: tuple[str, ...], **flags: Any) -> None:
    """Write a synthetic world with known labels as an observation table.

    A compositional world has a Gaussian category in each modality. In the histograms design, that
    of the Inter-MDM paper, only all three modalities together identify an object.

    --kinds and the options after it belong to the histograms design, and --scenes to --tutor to
    the compositional one.
    """
    from mhng_ros.data.output_lock import lock_output_file
    from mhng_ros.data.synthetic import synthesize
    from mhng_ros.data.table import write_table

    parameters = {name: value for name, value in flags.items() if value is not None}
    parameters["lacks"] = {}
    for pair in lacks:
        agent, _, modalities = pair.partition(":")
        parameters["lacks"].setdefault(agent, []).extend(modalities.split(","))
    with lock_output_file(out, overwrite):
        frame = synthesize(**parameters)
        write_table(frame, out)
    click.echo(f"Wrote {frame['scene'].nunique():,} scenes to {out}.")
