from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.special import softmax

from mhng_ros.model.gibbs.order import sample_orders


@pytest.mark.parametrize("position_count", [2, 4, 5], ids=["two", "one block", "random blocks"])
def test_orders_follow_their_enumerated_distribution(position_count):
    rng, chain_count = np.random.default_rng(position_count), 20_000
    log_likelihood = rng.normal(size=(position_count, position_count))
    orders = np.tile(np.arange(position_count), (chain_count, 1))
    for _ in range(3):
        orders = sample_orders(np.tile(log_likelihood, (chain_count, 1, 1)), orders, rng)

    all_orders = list(permutations(range(position_count)))
    expected = softmax(
        [log_likelihood[np.arange(position_count), order].sum() for order in all_orders]
    )
    counts = Counter(map(tuple, orders.tolist()))
    assert [counts[order] / chain_count for order in all_orders] == pytest.approx(
        expected, abs=0.012
    )
