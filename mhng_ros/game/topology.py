"""The communication graph, and the pairs of agents that interact in a round."""

from collections.abc import Sequence

from numpy.random import Generator

from mhng_ros.config_files import Edges
from mhng_ros.errors import InputError
from mhng_ros.settings import TopologyName

AdjacencyList = list[list[int]] | None  # None stands for the complete graph.


def build_adjacency_list(names: Sequence[str], topology: TopologyName | Edges) -> AdjacencyList:
    """Return the indices of each agent's neighbors."""
    agent_count = len(names)
    if topology == "complete":
        return None
    if isinstance(topology, str):
        edges = [(0 if topology == "star" else i - 1, i) for i in range(1, agent_count)]
        edges += [(agent_count - 1, 0)] if topology == "ring" and agent_count > 2 else []
    else:
        if unknown := {name for edge in topology for name in edge}.difference(names):
            raise InputError(
                f"The edges name `{min(unknown)}`, but the agents are {', '.join(names)}."
            )
        if isolated := set(names).difference(*(edge for edge in topology if edge[0] != edge[1])):
            raise InputError(
                f"No edge joins {min(isolated)} to another agent. Add one, or set `agents`."
            )
        index_by_name = {name: index for index, name in enumerate(names)}
        edges = [(index_by_name[first], index_by_name[second]) for first, second in topology]
    neighbors: list[list[int]] = [[] for _ in names]
    for first, second in edges:
        neighbors[first].append(second)
        neighbors[second].append(first)
    return neighbors


def sample_spanning_pairs(
    agent_count: int, neighbors: AdjacencyList, rng: Generator
) -> list[tuple[int, int]]:
    """Sample a spanning forest rooted at agent 0, as (parent, child) pairs in topological order.

    Every agent is in a pair, at a cost linear in `agent_count`. Each agent but a root listens
    before it is a parent, so one round can propagate a word across the whole graph.
    """
    if neighbors is None:
        order = [0, *(1 + rng.permutation(agent_count - 1)).tolist()]
        return [(order[rng.integers(index)], order[index]) for index in range(1, agent_count)]
    pairs, visited = [], set()
    for root in range(agent_count):
        frontier = [(root, root)]
        while frontier:
            index = int(rng.integers(len(frontier)))
            frontier[index], frontier[-1] = frontier[-1], frontier[index]
            parent, child = frontier.pop()
            if child not in visited:
                visited.add(child)
                pairs.append((parent, child))
                frontier += [(child, neighbor) for neighbor in neighbors[child]]
    return [(parent, child) for parent, child in pairs if parent != child]
