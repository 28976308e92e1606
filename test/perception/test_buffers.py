import itertools

import pytest

from mhng_ros.perception.buffers import TimeBuffer

SECOND = 10**9


@pytest.mark.parametrize("arrival_order", list(itertools.permutations([1, 3, 4])))
def test_lookup_is_independent_of_arrival_order(arrival_order):
    buffer = TimeBuffer()
    for second in arrival_order:
        buffer.add(second * SECOND, second)
    assert [buffer.lookup(second * SECOND) for second in (1, 2, 4, 5)] == [1, 3, 4, None]


def test_evicted_and_distant_samples_do_not_match():
    buffer = TimeBuffer(capacity=2)
    for second in (1, 10, 11):
        buffer.add(second * SECOND, second)
    assert buffer.lookup(SECOND) is None
    assert buffer.lookup(0) == buffer.lookup(12 * SECOND, max_age_ns=SECOND) == 11
