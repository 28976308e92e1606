"""The rules by which a listener accepts a proposed word."""

import numpy as np

from mhng_ros.model.arrays import Floats, Ints
from mhng_ros.model.learner import NO_WORD, Learner
from mhng_ros.settings import Acceptance


def compute_acceptance_probability(rule: Acceptance, listener: Learner, proposed: Ints) -> Floats:
    """Return the probability of accepting each word (r in Algorithm 2).

    proposed: (scene_count, position_count). Any word replaces none, and none replaces a tutor's.
    """
    if rule == "mh":
        log_ratios = listener.compute_log_support(proposed) - listener.compute_log_support(
            listener.held
        )
        probabilities = np.where(listener.held == NO_WORD, 1.0, np.exp(np.minimum(log_ratios, 0)))
    else:
        probabilities = np.full(proposed.shape, float(rule != "never"))
    return np.where(listener.taught & (proposed != listener.held), 0.0, probabilities)
