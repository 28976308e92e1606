"""Query the agents of a finished game: observations to words, and words to features."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from mhng_ros.analysis.output_tables import (
    build_padded_frame,
    build_word_columns,
    get_max_dimensions,
)
from mhng_ros.analysis.run_paths import TABLE_FILENAME, DirectoryPath, load_agents
from mhng_ros.data.cell_parsing import normalize_text
from mhng_ros.data.fitted_parameters import check_compatible_parameters, read_fitted_parameters
from mhng_ros.data.table import TableSource, read_table
from mhng_ros.errors import InputError
from mhng_ros.game.agent import Agent
from mhng_ros.game.play import Run

_log = logging.getLogger(__name__)


def describe(
    run: Run | DirectoryPath, table: TableSource, agent: str | None = None
) -> pd.DataFrame:
    """Return the words for each scene's attended object, from each agent's own observation alone.

    run: a finished game or its run directory.
    table: any source that `read_table` accepts. A modality that it lacks gets no word.
    agent: the only agent to query. By default, every agent that has rows in `table`.
    The result has one row per scene and agent, and the columns of words.csv except `split`.
    """
    agents, table = _select_agents(_get_agents(run), agent), read_table(table)
    if isinstance(run, Run):
        run_source, run_parameters = run.table.source, run.table.fitted_parameters
    else:  # Only the checkpoints are loaded, not the run's table.
        run_source = str(Path(run, TABLE_FILENAME))
        run_parameters = read_fitted_parameters(run_source)
    check_compatible_parameters(run_parameters, run_source, table.fitted_parameters, table.source)
    if not (names := [name for name in agents if name in table.views or "" in table.views]):
        raise InputError(
            f"{table.source} has rows for {', '.join(table.views)}, but none for "
            f"{', '.join(agents)}. Correct its `agent` column, or remove that column."
        )
    if unknown := [name for name in table.views if name and name not in agents and not agent]:
        _log.warning("%s: the game has no agent %s.", table.source, ", ".join(unknown))
    frames = []
    for name in names:
        try:
            description = agents[name].describe(table.get_view(name).observations)
        except InputError as error:
            raise InputError(f"{table.source}: {error}") from error
        word_columns = build_word_columns(
            agents[name].slots, description.categories, description.words, description.order
        )
        frames.append(pd.DataFrame({"scene": table.scenes, "agent": name}).join(word_columns))
    return pd.concat(frames).sort_index(kind="stable", ignore_index=True)


def imagine(
    run: Run | DirectoryPath, words: str | Sequence[str], agent: str | None = None
) -> pd.DataFrame:
    """Return the features that each agent predicts from some or all of a sentence's words.

    words: a list, or a space-separated string, in any order.
    agent: the only agent to query. By default, every agent that knows the words.
    The result has one row per agent: `agent`, then <modality>_<i> in the table's units. A modality
    that no word refers to has its overall mean. Columns that the agent does not observe are NaN.
    """
    text = words if isinstance(words, str) else " ".join(words)
    sentence = normalize_text(pd.Series([text]))[0].split()
    agents = _get_agents(run)
    dimensions = get_max_dimensions(agents.values())
    rows, errors = {}, []
    for name, selected_agent in _select_agents(agents, agent).items():
        try:
            predicted = selected_agent.imagine(sentence)
        except InputError as error:
            errors.append(error)
        else:
            features = {modality: np.atleast_2d(values) for modality, values in predicted.items()}
            rows[name] = build_padded_frame(features, dimensions)
    if not rows:
        raise errors[0]
    for agent_error in errors:
        _log.warning("%s", agent_error)
    return pd.concat(rows, names=["agent", None]).reset_index("agent").reset_index(drop=True)


def _get_agents(run: Run | DirectoryPath) -> dict[str, Agent]:
    return run.agents if isinstance(run, Run) else load_agents(run)


def _select_agents(agents: dict[str, Agent], name: str | None) -> dict[str, Agent]:
    if name is not None and name not in agents:
        raise InputError(f"The game has no agent {name}. Choose from {', '.join(agents)}.")
    return agents if name is None else {name: agents[name]}
