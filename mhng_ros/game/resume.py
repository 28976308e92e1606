"""Continues a finished game with new scenes, new agents or a tutor's sentences."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from mhng_ros.data.concatenation import concatenate_tables, copy_views
from mhng_ros.data.table import AgentView, Table, TableSource, read_table
from mhng_ros.errors import InputError
from mhng_ros.game.agent import Agent
from mhng_ros.game.play import OnRound, Run, make_agent, play_rounds
from mhng_ros.game.players import assign_views, get_player_views
from mhng_ros.game.schedule import Schedule
from mhng_ros.game.validation import check_memory, validate_observations
from mhng_ros.settings import load_settings

CHANGEABLE_SETTINGS = ("agents", "topology", "rounds", "max_rounds")


def resume(
    run: Run, table: TableSource | None = None, on_round: OnRound = None, **changes: Any
) -> Run:
    """Continue the game of `run`, and return the result. `run` is not modified.

    table: later scenes, or a new agent's rows for every scene. It may repeat the run's own rows.
    changes: new values for `agents`, `topology`, `rounds` or `max_rounds`.
    """
    return continue_run(*prepare_resumed_run(run, table, **changes), on_round)


def prepare_resumed_run(
    run: Run, table: TableSource | None = None, **changes: Any
) -> tuple[Run, Schedule]:
    """Return a copy of `run` with the arguments of `resume` applied, and its next schedule."""
    changes = {name: value for name, value in changes.items() if value is not None}
    if fixed := changes.keys() - CHANGEABLE_SETTINGS:
        raise InputError(
            f"A game keeps its `{min(fixed)}`. Only {', '.join(CHANGEABLE_SETTINGS)} can change."
        )
    settings = load_settings(**run.settings.model_dump() | changes)
    merged = run.table if table is None else _append_table(run.table, read_table(table))
    views = get_player_views(merged, settings)
    if dropped := run.agents.keys() - views.keys():
        raise InputError(
            f"{min(dropped)} would be left out. A game can gain agents, but not lose them."
        )
    check_memory(merged, settings)

    # The existing agents are scheduled first, so that a new agent listens before it speaks.
    agents = {
        name: _copy_with_new_scenes(agent, views[name], merged)
        for name, agent in run.agents.items()
    }
    for name in [name for name in views if name not in agents]:
        agents[name] = make_agent(name, views[name], merged, settings)
    schedule = Schedule(list(agents), settings, run.history[-1].round + 1 if run.history else 1)
    agents = {name: agents[name] for name in views}
    return replace(run, table=merged, settings=settings, agents=agents), schedule


def continue_run(run: Run, schedule: Schedule, on_round: OnRound = None) -> Run:
    """Play the rounds of `schedule`. Both arguments come from `prepare_resumed_run`."""
    play_rounds(run.agents, schedule, on_round)
    return replace(run, history=run.history + schedule.history, settled=schedule.settled)


def teach(run: Run, agent: str, sentences: Mapping[Any, str], on_round: OnRound = None) -> Run:
    """Give `agent` a sentence for some training scenes, by id, and continue the game.

    The other agents learn the words from it in the naming game. `run` is not modified.
    """
    check_agent_name(run, agent)
    sentence_by_scene = {str(scene): sentence for scene, sentence in sentences.items()}
    if unknown := sentence_by_scene.keys() - compress(run.table.scenes, ~run.table.is_test):
        raise InputError(f"The game has no training scene {min(unknown)}.")
    view_by_agent = assign_views(list(run.table.views), run.settings, run.table.source)
    table = copy_views(run.table, view_by_agent)
    frame = table.frame
    is_taught = (frame["agent"] == agent) & frame["scene"].isin(sentence_by_scene)
    is_taught &= frame.get("attended", 1) == 1
    column = frame["scene"].map(sentence_by_scene).where(is_taught, frame.get("sentence", ""))
    taught = replace(read_table(frame.assign(sentence=column)), thumbnails=table.thumbnails)
    return resume(run, taught, on_round)


def check_agent_name(run: Run, agent: str) -> None:
    """Raise InputError if `run` has no agent named `agent`."""
    if agent not in run.agents:
        raise InputError(f"The game has no agent {agent}. Choose from {', '.join(run.agents)}.")


def _append_table(old: Table, new: Table) -> Table:
    if missing := old.dimensions.keys() - new.dimensions.keys():
        raise InputError(
            f"{new.source} has the features {new.dimensions}, but the game has {min(missing)} "
            "too. Add its columns, empty if it was not observed."
        )
    return concatenate_tables(old, new)


def _copy_with_new_scenes(original: Agent, view: AgentView, table: Table) -> Agent:
    """Return a copy of `original` that has the later scenes and the sentences of `view`."""
    agent, is_training = Agent.from_state(original.to_state()), ~table.is_test
    is_known = is_training & (np.cumsum(is_training) <= original.scene_count)
    known = validate_observations(
        view.observations.select(is_known), original.dimensions, original.settings
    )
    for modality, values in original.learner.observations.features.items():
        if not np.array_equal(values, known.features[modality], equal_nan=True):
            raise InputError(
                f"The table changes the training scenes that {original.name} already has. "
                "Keep their `split`, and give new scenes ids of their own."
            )
    if (is_new := is_training & ~is_known).any():
        agent.add_scenes(view.observations.select(is_new))
    agent.teach(list(compress(view.sentences, is_training)))
    return agent
