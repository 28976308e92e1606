"""mhng teach: a person gives one robot sentences at a prompt."""

from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

from mhng_ros.cli.options import add_run_output_options
from mhng_ros.errors import InputError

if TYPE_CHECKING:
    from mhng_ros.game.play import Run


@click.command()
@click.argument("run_directory", metavar="DIR", type=Path)
@add_run_output_options
@click.option("--agent", metavar="NAME", help="The robot to teach. Unset: the first.")
def command(
    run_directory: Path, out: Path, agent: str | None, report: bool, overwrite: bool
) -> None:
    """Type sentences for the scenes of the run in DIR. The robot passes the words to the others."""
    from mhng_ros.analysis.run_directory import (
        load_run,
        open_run_directory,
        write_and_summarize_run,
    )
    from mhng_ros.game.resume import check_agent_name, teach

    run = load_run(run_directory)
    agent = agent or next(iter(run.agents))
    check_agent_name(run, agent)
    with open_run_directory(out, overwrite, run.agents) as output:
        if not (sentences := _prompt_for_sentences(run, agent)):
            raise InputError("No sentence was given, so nothing was written.")
        click.echo(f"\n{write_and_summarize_run(teach(run, agent, sentences), output, report)}")


def _prompt_for_sentences(run: "Run", agent: str) -> dict[str, str]:
    """Prompt for each training scene until end of input, and return the sentences by scene id."""
    is_training, sentences = ~run.table.is_test, {}
    thumbnails = run.table.thumbnails
    labels = [values[is_training] for values in run.views[agent].labels.values()]
    agent_sentences = run.agents[agent].get_beliefs().utterance.sentences()
    click.echo("Describe each scene in your own words. Enter skips a scene, and Ctrl-D ends.")
    with TemporaryDirectory() as temporary_directory:
        thumbnail_path = Path(temporary_directory, "scene.jpg")
        for index, scene in enumerate(compress(run.table.scenes, is_training)):
            hints = [values[index] for values in labels] or agent_sentences[index]
            if jpeg := thumbnails.get((agent, scene), thumbnails.get(("", scene))):
                thumbnail_path.write_bytes(jpeg)
                hints.append(f"see {thumbnail_path}")
            try:
                text = click.prompt(f"{scene} ({', '.join(hints)})", "", show_default=False)
            except click.Abort as error:  # click raises it for both Ctrl-C and Ctrl-D.
                if isinstance(error.__context__, KeyboardInterrupt):
                    raise
                break
            if text.strip():
                sentences[scene] = text
    return sentences
