"""Converts checkpoints of earlier format versions to the current one."""

import numpy as np

from mhng_ros.model.arrays import State


def migrate_from_version_1(state: State) -> State:
    """Return the version-2 arrays of an agent, with the same categories, words and predictions.

    Version 1 of the default learner had only Gaussians with unit covariance in a linear embedding,
    which version 2 has as the special case with no neighbor graph. The Gibbs learner is unchanged.
    """
    if "learner/names" not in state:
        return state
    attended, held = state["attended"], state["learner/held"]
    empty = np.empty(0, dtype=np.intp)
    # An agent without held words has not heard its partner, and has yet to split its words.
    is_new = bool((held < 0).all())
    migrated = {
        "utterance": held[:0],
        "counters": np.array([0 if is_new else len(held), is_new]),
    }
    for slot, names in enumerate(state["learner/names"]):
        words, categories = names[names >= 0], state["learner/categories"][attended, slot]
        counts = np.bincount(categories, minlength=len(words)) + 0.1
        trace = np.tile(words[categories].astype(np.int16), (16, 1))
        arrays = _convert_prototypes(state, f"learner/{slot}/prototypes/") | {
            "old_scene_count": np.array(len(held)),
            "has_new_words": np.array(False),
            "landmarks": empty,
            "own_likelihoods": np.empty((0, len(words))),
            "responsibilities": np.empty((0, len(words)), dtype=np.float32),
            "graph_weight": np.array(0.0),
            "prior": counts / counts.sum(),
            "groups": np.arange(len(words)),
            "words": words,
            "trace": trace,
            "proposals": trace,
            "categories": categories,
            "own_categories": categories,
            "tutor_words": state["learner/tutored"][:, slot],
            "missed_uses": np.zeros_like(words),
            "retired_words": empty,
            "step_count": np.array(0),
            "remaining_epochs": np.array(0),
        }
        if f"learner/{slot}/anchors/means" in state:
            anchors = _convert_prototypes(state, f"learner/{slot}/anchors/")
            arrays |= {f"anchors/{key}": array for key, array in anchors.items()}
        migrated |= {f"{slot}/{key}": array for key, array in arrays.items()}
    return state | {f"learner/{key}": array for key, array in migrated.items()}


def _convert_prototypes(state: State, prefix: str) -> State:
    center, means = state[prefix + "centre"], state[prefix + "means"]
    return {
        "bounds": np.outer([-np.inf, np.inf], np.ones(len(center))),
        "center": center,
        "projection": state[prefix + "projection"],
        "root_scales": np.empty(0),
        "is_spherical": np.array(False),
        "means": means,
        "whitening": np.eye(means.shape[1]),
        "counts": state[prefix + "counts"],
    }
