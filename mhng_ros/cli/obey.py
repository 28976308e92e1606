"""mhng obey: the robots in Gazebo execute each other's commands."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from mhng_ros.game.agent import Agent


@click.command(context_settings={"show_default": True})
@click.argument("run_directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--commands", default=10, help="The number of trials. 0: read commands from stdin.")
@click.option("--say", metavar="A,B", default="", help="Name only these modalities, such as color.")
@click.option("--seed", default=0, help="The random seed of the scenes.")
@click.option("--features", default="default", help="The feature extractor of the run's table.")
@click.option("--room", default="plain", help="The simulated table and lighting.")
@click.option("--gui", is_flag=True, help="Open Gazebo's window and run in real time.")
def command(
    run_directory: Path, commands: int, say: str, seed: int, features: str, room: str, gui: bool
) -> None:
    """Have the two robots of RUN_DIRECTORY command each other in Gazebo.

    The listener receives only the words. It chooses one of three objects and executes the motion
    that it predicts. The action is classified from Gazebo's contacts.
    """
    from mhng_ros.analysis.run_directory import load_run
    from mhng_ros.names import ROBOTS
    from mhng_ros.sim.command_interpreter import CommandInterpreter, parse_modalities
    from mhng_ros.sim.command_trials import plan_trials, run_trials, run_user_commands
    from mhng_ros.sim.gazebo import require_simulator

    run = load_run(run_directory)
    specs = plan_trials(run, commands or 1, seed, parse_modalities(say))
    interpreters = {name: CommandInterpreter(run.agents[name], features) for name in ROBOTS}
    require_simulator()
    from mhng_ros.sim.local_trial_backend import LocalTrialBackend
    from mhng_ros.sim.simulation import open_simulation

    with open_simulation(room, gui) as simulation:
        user_commands = _read_commands(run.agents[specs[0].listener])
        backend = LocalTrialBackend(simulation, interpreters, user_commands)
        if commands:
            run_trials(backend, specs, click.echo)
        else:
            run_user_commands(backend, specs[0], click.echo)


def _read_commands(listener: "Agent") -> Iterator[str]:
    """Print the lexicon of `listener`, then yield the lines of standard input."""
    click.echo(f"{listener.name} knows these words:")
    for modality, words in listener.lexicon().items():
        click.echo(f"  {modality}: {' '.join(words)}")
    click.echo("Type one command on each line. Ctrl-D exits.")
    yield from sys.stdin
