"""The paths in a run directory, and loading its agents alone."""

from os import PathLike
from pathlib import Path

from mhng_ros.data.atomic_io import make_safe_filename
from mhng_ros.data.output_directory import read_manifest
from mhng_ros.errors import InputError
from mhng_ros.game.agent import Agent
from mhng_ros.game.checkpoint import load_agent

MANIFEST_KIND = "run"
TABLE_FILENAME = "observations.csv"
CHECKPOINTS = "agents/*.npz"
FIGURE_FILES = tuple(
    f"figures/{name}.svg" for name in ("rounds", "words-by-modality", "words-by-category", "map")
)

DirectoryPath = str | PathLike[str]


def get_checkpoint_path(run_directory: Path, agent: str) -> Path:
    """Return the path of the checkpoint of the agent named `agent`."""
    return run_directory / CHECKPOINTS.replace("*", make_safe_filename(agent))


def load_agents(run_directory: DirectoryPath) -> dict[str, Agent]:
    """Load a run's agents by name, without reading its table. Other .npz files are ignored."""
    directory = Path(run_directory)
    recorded = read_manifest(directory).get(MANIFEST_KIND)
    agents = [
        load_agent(path)
        for path in sorted(directory.glob(CHECKPOINTS))
        if not recorded or path.relative_to(directory).as_posix() in recorded
    ]
    if not agents:
        raise InputError(
            f"{run_directory} has no {CHECKPOINTS}. Give a directory that `mhng play` wrote."
        )
    return {agent.name: agent for agent in agents}
