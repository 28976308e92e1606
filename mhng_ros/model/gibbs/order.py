"""Gibbs sampling of each scene's modality order (F)."""

from functools import cache
from itertools import permutations

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import Floats, Ints
from mhng_ros.model.sampling import draw_log_index

MAX_BLOCK_SIZE = 4


def sample_orders(log_likelihood: Floats, orders: Ints, rng: Generator) -> Ints:
    """Resample `orders`, the slot at each sentence position: (scene_count, position_count).

    log_likelihood: (scene_count, position_count, slot_count), of each word under each slot.
    Up to MAX_BLOCK_SIZE positions are sampled jointly. More are sampled in random blocks of that
    size, which has the same stationary distribution without enumerating every order.
    """
    scene_count, position_count = orders.shape
    block_size = min(position_count, MAX_BLOCK_SIZE)
    candidates, orders = _list_permutations(block_size), orders.copy()
    scenes = np.arange(scene_count)[:, None, None]
    for _ in range(1 if position_count == block_size else position_count):
        block = rng.permutation(position_count)[:block_size]
        slots = orders[:, block]
        block_log_likelihood = log_likelihood[scenes, block[:, None], slots[:, None, :]]
        log_weights = block_log_likelihood[:, np.arange(block_size), candidates].sum(axis=2)
        sampled = candidates[draw_log_index(log_weights, rng)]
        orders[:, block] = np.take_along_axis(slots, sampled, axis=1)
    return orders


@cache
def _list_permutations(length: int) -> Ints:
    return np.array(list(permutations(range(length))))
