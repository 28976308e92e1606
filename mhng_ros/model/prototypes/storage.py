"""The checkpoint keys of one slot."""

from typing import Any

import numpy as np

from mhng_ros.model.arrays import State
from mhng_ros.model.prototypes.chain import ChainState
from mhng_ros.model.prototypes.classifier import Classifier, Gaussians
from mhng_ros.model.prototypes.embedding import Embedding
from mhng_ros.model.prototypes.slot_model import SlotModel

MODEL_KEYS = ("old_scene_count", "has_new_words", "landmarks")
# Each in the order of its class's fields.
EMBEDDING_KEYS = ("bounds", "center", "projection", "root_scales", "is_spherical")
GAUSSIAN_KEYS = ("means", "whitening", "counts")
CLASSIFIER_KEYS = ("responsibilities", "graph_weight", "own_likelihoods", "prior", "groups")
LABEL_KEYS = ("words", "trace", "proposals", "categories", "own_categories", "tutor_words")
CHAIN_KEYS = (*LABEL_KEYS, "missed_uses", "retired_words", "step_count", "remaining_epochs")


def save_slot(model: SlotModel, prefix: str) -> State:
    """Return the arrays that `load_slot` reads, with keys that start with `prefix`."""
    data, (gaussians, *classifier) = model.representation, model.chain.classifier
    keys = [
        *MODEL_KEYS,
        *EMBEDDING_KEYS,
        *GAUSSIAN_KEYS,
        *CLASSIFIER_KEYS,
        *CHAIN_KEYS,
    ]
    values = [
        model.old_scene_count,
        model.has_new_words,
        data.landmarks,
        *data.embedding,
        *gaussians,
        *classifier,
    ]
    values += vars(model.chain.state).values()
    if data.anchors:
        keys += [f"anchors/{key}" for key in (*EMBEDDING_KEYS, *GAUSSIAN_KEYS)]
        values += [*data.anchors[0], *data.anchors[1]]
    return {prefix + key: np.asarray(value) for key, value in zip(keys, values, strict=True)}


def load_slot(model: SlotModel, prefix: str, state: State) -> None:
    """Restore `model` from the arrays whose keys start with `prefix`."""

    def read_values(keys: tuple[str, ...], group: str = "") -> list[Any]:
        arrays = [state[prefix + group + key] for key in keys]
        return [array.copy(order="K") if array.ndim else array.item() for array in arrays]

    data = model.representation
    model.old_scene_count, model.has_new_words, data.landmarks = read_values(MODEL_KEYS)
    data.embedding = Embedding(*read_values(EMBEDDING_KEYS))
    if f"{prefix}anchors/means" in state:
        embedding = Embedding(*read_values(EMBEDDING_KEYS, "anchors/"))
        data.anchors = embedding, Gaussians(*read_values(GAUSSIAN_KEYS, "anchors/"))
    model.set_state(ChainState(*read_values(CHAIN_KEYS)))
    gaussians = Gaussians(*read_values(GAUSSIAN_KEYS))
    model.chain.classifier = Classifier(gaussians, *read_values(CLASSIFIER_KEYS))
