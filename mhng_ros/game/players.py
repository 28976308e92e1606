"""The players' names, and the view of the table that each gets."""

from collections.abc import Sequence
from itertools import chain, cycle, islice, product
from string import ascii_lowercase

from mhng_ros.data.table import AgentView, Table
from mhng_ros.errors import InputError
from mhng_ros.settings import Settings


def make_robot_names(count: int) -> list[str]:
    """Return robot_a, robot_b, ..., robot_z, robot_aa, ..."""
    letters = chain.from_iterable(product(ascii_lowercase, repeat=length) for length in (1, 2, 3))
    return ["robot_" + "".join(suffix) for suffix in islice(letters, count)]


def assign_views(viewers: Sequence[str], settings: Settings, source: str) -> dict[str, str]:
    """Return player -> the name of its view. Surplus players cycle through `viewers`.

    viewers: the agents that `source` names, or [""] if it names none.
    """
    allows_one_agent = settings.model == "csl"
    named = [name for name in viewers if name]
    count = settings.agents or max(len(named), 1 if allows_one_agent else 2)
    if count < len(named):
        raise InputError(
            f"{source} names {len(named)} agents, more than the {count} in `agents`. "
            "Leave `agents` unset, or remove the others' rows."
        )
    if count < 2 and not allows_one_agent:
        raise InputError("A naming game needs two agents. One alone can learn with the model csl.")
    names = [*named, *(name for name in make_robot_names(count) if name not in named)][:count]
    return dict(zip(names, cycle(viewers)))


def get_player_views(table: Table, settings: Settings) -> dict[str, AgentView]:
    """Return each player's view of the table."""
    view_by_player = assign_views(list(table.views), settings, table.source)
    return {player: table.views[viewer] for player, viewer in view_by_player.items()}
