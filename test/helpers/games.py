"""Helpers for in-process games."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from mhng_ros import load_settings, play, score_run
from mhng_ros.game.utterance import Utterance
from mhng_ros.model.observations import Observations

RECORDING = files("mhng_ros.examples") / "two-icubs.csv"


def compute_scores(table, **settings):
    return score_run(play(table, load_settings(**settings)))


def compute_mean_scores(table, seeds=10, **settings):
    results = [compute_scores(table, seed=seed, **settings) for seed in range(seeds)]
    names = [name for name, value in results[0].items() if isinstance(value, int | float)]
    return {name: np.mean([result[name] for result in results]) for name in names}


def get_sentences(run):
    """Return each agent's sentence for each training scene."""
    return {name: agent.get_beliefs().utterance.sentences() for name, agent in run.agents.items()}


def make_utterance(sentences):
    words, indices = np.unique(sentences, return_inverse=True)
    return Utterance(tuple(words.tolist()), indices.reshape(len(sentences), -1))


def make_single_object_scenes(features):
    """Return observations with one scene for each row."""
    rows = np.arange(len(next(iter(features.values()))))
    return Observations(features, rows, rows)


def load_shared_table(name):
    path = Path(__file__).parents[3] / "shared/data" / name / "observations.csv"
    if not path.exists():
        pytest.skip(f"{name} was made by others, and is not in this repository")
    return path
