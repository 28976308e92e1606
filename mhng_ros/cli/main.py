"""The mhng command. A subcommand is imported only when it runs, so that help is instant."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Any

import click

from mhng_ros import __version__, exit_status
from mhng_ros.errors import InputError

SUMMARIES = {
    "play": "Play a game in one process and write a run directory.",
    "robots": "Play the same game as ROS 2 nodes.",
    "extract": "Make an observation table from images, sounds, a video or a bag.",
    "describe": "Say the words for new observations.",
    "imagine": "Show the observations that an agent expects from words.",
    "teach": "Type sentences for a robot, which passes the words on.",
    "reproduce": "Rerun a paper's experiments beside its published values.",
    "sweep": "Run a grid of settings and seeds.",
    "synth": "Make a synthetic world with known labels.",
    "report": "Write a run directory's HTML report again.",
    "calibrate": "Find a camera's pose over the table from a printed board.",
    "record": "Record scenes from Gazebo as an MCAP bag.",
    "obey": "Have the robots in Gazebo act on each other's words.",
}


class CommandError(click.ClickException):
    """One message and exit status 2, with no traceback."""

    exit_code = exit_status.BAD_INPUT


class LazyGroup(click.Group):
    """Imports each subcommand from the module of its name, and maps errors to exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"mhng_ros.cli.{cmd_name}").command if cmd_name in SUMMARIES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click exits silently when a pager or `head` stops reading.
        except (InputError, OSError) as error:
            raise CommandError(str(error)) from error
        except MemoryError as error:
            raise CommandError(
                f"Out of memory ({str(error) or 'an allocation failed'}). Use a smaller input, or "
                "lower `agents`, `vocabulary` or `categories`."
            ) from error
        except (KeyboardInterrupt, click.Abort) as error:  # A prompt converts Ctrl-C to Abort.
            if isinstance(error.__context__, EOFError) and isinstance(error, click.Abort):
                raise
            click.echo("\nInterrupted.", err=True)
            ctx.exit(exit_status.INTERRUPTED)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mhng")
def main() -> None:
    """Robots that invent a shared language in the Metropolis-Hastings naming game."""
    # The default threshold rescans the imported libraries' objects many times, and again at exit.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # PyTorch's Triton would print a page of warnings about its uncollected objects.
    if "triton" not in sys.modules:
        gc.freeze()
