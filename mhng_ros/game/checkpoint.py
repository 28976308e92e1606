"""An agent as one versioned file: a NumPy .npz archive without pickled objects."""

from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from mhng_ros.data.atomic_io import atomic_write
from mhng_ros.errors import InputError
from mhng_ros.game.agent import Agent
from mhng_ros.game.migration import migrate_from_version_1

FORMAT_VERSION = 2


def agent_to_bytes(agent: Agent) -> bytes:
    """Return the content of the checkpoint file for `agent`."""
    buffer = BytesIO()
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION, **agent.to_state()}
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def agent_from_bytes(content: bytes, source: str = "The checkpoint") -> Agent:
    """Return the agent in a checkpoint of any earlier format. `source` names it in errors."""
    try:
        with np.load(BytesIO(content), allow_pickle=False) as archive:
            if (version := int(archive["format_version"])) <= FORMAT_VERSION:
                state = dict(archive)
                return Agent.from_state(migrate_from_version_1(state) if version == 1 else state)
    except (
        BadZipFile,
        EOFError,
        LookupError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{source} is truncated, corrupt or not a checkpoint. Copy it again, or play again."
        ) from error
    raise InputError(
        f"{source} has format {version}, and this mhng_ros reads up to {FORMAT_VERSION}. "
        "Upgrade mhng_ros."
    )


def save_agent(agent: Agent, path: Path) -> None:
    """Write a checkpoint atomically."""
    with atomic_write(path) as temporary_path:
        temporary_path.write_bytes(agent_to_bytes(agent))


def load_agent(path: Path) -> Agent:
    """Read a checkpoint file."""
    return agent_from_bytes(path.read_bytes(), str(path))
