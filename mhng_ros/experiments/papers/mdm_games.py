"""The games of the Inter-MDM paper, and their scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist, jensenshannon
from sklearn.metrics.pairwise import paired_cosine_distances

from mhng_ros.analysis import metrics
from mhng_ros.analysis.coding import codes
from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.data.synthetic import drop_modalities
from mhng_ros.data.table import Table, read_table
from mhng_ros.game.play import Run, play
from mhng_ros.game.players import make_robot_names
from mhng_ros.model.arrays import Floats, Ints
from mhng_ros.settings import Settings

ACCEPTANCE_TITLES = {
    "mh": "naming game",
    "always": "accept all",
    "never": "reject all",
    "joint": "joint Gibbs (top line)",
}
INTER_DM = "Inter-DM"


class Condition(NamedTuple):
    """The modalities that agents A and B observe, in one pattern of a condition."""

    name: str
    pattern: int
    modalities_a: tuple[str, ...]
    modalities_b: tuple[str, ...]


def build_conditions(modalities: Sequence[str]) -> list[Condition]:
    """Return the paper's conditions 1 to 4 for (vision, sound, haptic), then each one alone."""
    all_three = vision, sound, haptic = tuple(modalities)
    pairs = [(vision, sound), (sound, haptic), (vision, haptic)]
    complements = [(haptic,), (vision,), (sound,)]
    patterns_by_condition: dict[str, list[tuple[tuple[str, ...], tuple[str, ...]]]] = {
        "1": [(all_three, all_three)],
        "2": [(all_three, pair) for pair in pairs],
        "3": [(all_three, (modality,)) for modality in all_three],
        "4": list(zip(pairs, complements, strict=True)),
        INTER_DM: [((modality,), (modality,)) for modality in all_three],
    }
    return [
        Condition(name, number, *pattern)
        for name, patterns in patterns_by_condition.items()
        for number, pattern in enumerate(patterns, start=1)
    ]


def play_condition(
    table: Table, settings: dict[str, Any], agent_modalities: Sequence[Sequence[str]]
) -> Run:
    """Play a game in which each of two agents observes only its entry of `agent_modalities`."""
    names, rows = list(table.views), table.frame
    if len(names) == 1:
        names = make_robot_names(2)
        rows = pd.concat([rows.assign(agent=name) for name in names], ignore_index=True)
    dropped = {
        name: table.dimensions.keys() - modalities
        for name, modalities in zip(names, agent_modalities, strict=True)
    }
    return play(read_table(drop_modalities(rows, dropped)), Settings.model_validate(settings))


def score_condition(
    table: Table, settings: dict[str, Any], agent_modalities: Sequence[Sequence[str]]
) -> dict[str, float]:
    """Return each agent's ARI, the kappa of their current signs and, in condition 1, B's errors."""
    run = play_condition(table, settings, agent_modalities)
    evaluation, is_training = RunEvaluation(run), ~table.is_test
    scores = {
        f"ari_{letter}": metrics.compute_ari(
            evaluation.categories[agent, is_training, 0],
            codes(evaluation.get_labels(agent, ""))[is_training],
        )
        for agent, letter in enumerate("ab")
    }
    signs = [
        np.array([*agent.vocabulary.words, ""], dtype=object)[agent.learner.held[:, 0]]
        for agent in evaluation.agents
    ]
    scores["kappa"] = metrics.compute_kappa(codes(signs))
    if len(agent_modalities[1]) == 3:
        inference = CrossModalInference(run, agent_modalities[1])
        for modality, predicted in inference.predicted.items():
            observed = inference.observed[modality]
            scores[f"cosine_{modality}"] = 1 - paired_cosine_distances(predicted, observed).mean()
            divergences = jensenshannon(predicted, observed, axis=1) ** 2
            scores[f"jsd_{modality}"] = metrics.compute_nan_mean(divergences)
        scores["recall"] = np.mean(inference.labels[inference.nearest_scenes] == inference.labels)
    return scores


class CrossModalInference:
    """Interpersonal cross-modal inference: B predicts each training scene from A's sign alone.

    predicted, observed: modality -> (scene_count, bin_count), B's prediction and observation.
    nearest_scenes: (scene_count,), B's training scene with the least JSD from the prediction.
    """

    def __init__(self, run: Run, modalities: Sequence[str]) -> None:
        evaluation, scenes = RunEvaluation(run), np.flatnonzero(~run.table.is_test)
        utterance = evaluation.agents[0].speak()  # The paper samples the sign, as in the game.
        features = evaluation.agents[1].predict_features(utterance)
        self.predicted: dict[str, Floats] = {m: features[m] for m in modalities}
        self.observed = {m: evaluation.get_attended_features(1, m)[scenes] for m in modalities}
        self.words = np.array(utterance.sentences())[:, 0]
        self.labels = evaluation.get_labels(1, "")[scenes]
        _, first_scenes, inverse = np.unique(self.words, return_index=True, return_inverse=True)
        divergences = sum(
            cdist(self.predicted[m][first_scenes], self.observed[m], "jensenshannon") ** 2
            for m in modalities
        )
        self.nearest_scenes: Ints = np.argmin(divergences, axis=1)[inverse]
