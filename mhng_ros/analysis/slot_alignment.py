"""Match the slots of agents that observe different modalities.

Every agent has one slot per modality of the table. An agent that observes only `fou` and one that
observes only `pix` put their own modality at the same sentence position, so the first one's `fou`
slot must be compared with the second one's `pix` slot.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from mhng_ros.model.arrays import Bools, Ints, count_pairs


def align_slots(orders: Ints, is_observed: Bools) -> Ints:
    """Return each agent's slot for each shared slot: (agent_count, shared_slot_count).

    orders: (agent_count, scene_count, position_count), the slot at each sentence position.
    is_observed: (agent_count, slot_count).

    A modality maps to the same shared slot for all agents that observe it, whatever their word
    orders. An agent's other slots are matched by sentence position with those of the agent that
    observes the most modalities. A shared slot that no agent observes is dropped.
    """
    agent_count, slot_count = is_observed.shape
    agents = np.argsort(-is_observed.sum(axis=1), kind="stable")
    reference_order = orders[agents[0]]
    agent_slots = np.tile(np.arange(slot_count), (agent_count, 1))
    shared_by_modality = np.where(is_observed[agents[0]], np.arange(slot_count), -1)
    for agent in agents[1:]:
        # weights[shared slot, own slot]. In increasing priority: the same index, the same
        # position, and a modality that an earlier agent observes.
        weights = 0.5 / slot_count * np.eye(slot_count)
        weights += count_pairs(reference_order, orders[agent], (slot_count, slot_count))
        is_anchored = is_observed[agent] & (shared_by_modality >= 0)
        weights[shared_by_modality[is_anchored], is_anchored] += weights.sum()
        agent_slots[agent] = linear_sum_assignment(weights, maximize=True)[1]
        is_new = is_observed[agent] & ~is_anchored
        shared_by_modality[is_new] = agent_slots[agent].argsort()[is_new]
    return agent_slots[:, np.take_along_axis(is_observed, agent_slots, axis=1).any(axis=0)]
