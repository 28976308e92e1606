import numpy as np
import pytest

from mhng_ros.game.topology import build_adjacency_list, sample_spanning_pairs

NAMES = list("abcde")
EDGES = {
    "complete": {(low, high) for high in range(5) for low in range(high)},
    "ring": {(0, 1), (1, 2), (2, 3), (3, 4), (0, 4)},
    "star": {(0, 1), (0, 2), (0, 3), (0, 4)},
    (("a", "b"), ("c", "b"), ("b", "d"), ("d", "e")): {(0, 1), (1, 2), (1, 3), (3, 4)},
}


@pytest.mark.parametrize("topology", EDGES, ids=str)
def test_each_round_spans_the_graph_and_the_rounds_use_just_its_edges(topology):
    rng, used = np.random.default_rng(0), set()
    for _ in range(50):
        pairs, reached = sample_spanning_pairs(5, build_adjacency_list(NAMES, topology), rng), [0]
        for initiator, partner in pairs:
            assert initiator in reached
            reached.append(partner)
        assert sorted(reached) == [0, 1, 2, 3, 4]
        used |= {tuple(sorted(pair)) for pair in pairs}
    assert used == EDGES[topology]
