"""The words in use after a game, with their frequencies and most common labels."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.model.arrays import Ints


class LexiconEntry(NamedTuple):
    """One word in one shared slot, over the training scenes.

    code: the index of `word` in the evaluation's vocabulary.
    scene_counts: (agent_count,), the number of scenes that each agent names with it.
    label, purity: the most common label of those scenes ("" if none), and its fraction.
    """

    word: str
    code: int
    scene_counts: Ints
    label: str
    purity: float


def build_lexicon(evaluation: RunEvaluation) -> list[list[LexiconEntry]]:
    """Return the entries of each shared slot, most frequent first."""
    return [_build_entries(evaluation, slot) for slot in range(len(evaluation.shared_slots))]


def _build_entries(evaluation: RunEvaluation, shared_slot: int) -> list[LexiconEntry]:
    is_training, vocabulary = evaluation.is_training, evaluation.vocabulary
    words = evaluation.shared_words[:, is_training, shared_slot]
    counts = np.array([np.bincount(row[row >= 0], minlength=len(vocabulary)) for row in words])
    labels = np.concatenate(
        [
            evaluation.get_shared_slot_labels(agent, shared_slot)[is_training]
            for agent in range(len(words))
        ]
    )
    pairs = pd.DataFrame({"word": words.ravel(), "label": labels}).value_counts().reset_index()
    pairs = pairs[pairs["label"] != ""]
    pairs["purity"] = pairs["count"] / pairs.groupby("word")["count"].transform("sum")
    top_labels = {
        word: (label, purity) for word, label, _, purity in pairs.drop_duplicates("word").to_numpy()
    }
    return [
        LexiconEntry(vocabulary[code], code, counts[:, code], *top_labels.get(code, ("", np.nan)))
        for code in np.argsort(-counts.sum(axis=0), kind="stable").tolist()
        if counts[:, code].any()
    ]
