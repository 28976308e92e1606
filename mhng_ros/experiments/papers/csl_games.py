"""The games of the Inter-CSL-PGM paper, and their scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.scores import compute_prediction_errors, score_run
from mhng_ros.data.table import Table, read_table
from mhng_ros.experiments.papers.published import (
    H2H,
    NO_COMMUNICATION,
    NO_MEC,
    PROPOSED,
    TUTOR_20,
    TUTOR_40,
)
from mhng_ros.game.play import play
from mhng_ros.model.arrays import Bools
from mhng_ros.settings import Settings

DEFAULT_PRESET = "default preset (not in the paper)"
# The paper's 40 categories exceed the scene count, and 10 give a stronger baseline.
SMALL_H2H = "H2H-G, 10 categories (not in the paper)"
VARIANTS: dict[str, dict[str, Any]] = {
    PROPOSED: {},
    NO_MEC: {"mec": False},
    NO_COMMUNICATION: {"acceptance": "never"},
    H2H: {"model": "h2h"},
    SMALL_H2H: {"model": "h2h", "categories": 10},
    TUTOR_20: {"model": "csl"},
    TUTOR_40: {"model": "csl"},
    DEFAULT_PRESET: {"preset": "default"},
}
TRIAL_COUNTS = {TUTOR_20: 20, TUTOR_40: 40}
COMBINED_MODALITIES = ("object", "color")
MAX_NOVEL_SCENE_CANDIDATES = 100


class NovelScene(NamedTuple):
    """A test scene whose object and color labels each occur in training, but never together.

    training_masks: for object and color, the training scenes with the same label: (scene_count,).
    """

    scene: int
    training_masks: dict[str, Bools]


def select_modalities(table: Table, selected: Sequence[str]) -> list[str]:
    """Return the modalities of `table` that are in `selected`, or all if it is empty."""
    return [modality for modality in table.dimensions if not selected or modality in selected]


def find_novel_scenes(table: Table) -> list[NovelScene]:
    """Return the test scenes with a new combination, such as the paper's green box."""
    labels = next(iter(table.views.values())).labels
    if not set(COMBINED_MODALITIES) <= labels.keys() & table.dimensions.keys():
        return []
    novel_scenes = []
    for scene in np.flatnonzero(table.is_test)[:MAX_NOVEL_SCENE_CANDIDATES].tolist():
        masks = {m: ~table.is_test & (labels[m] == labels[m][scene]) for m in COMBINED_MODALITIES}
        same_object, same_color = masks.values()
        if same_object.any() and same_color.any() and not (same_object & same_color).any():
            novel_scenes.append(NovelScene(scene, masks))
    return novel_scenes


def score_naming_game(table: Table, settings: dict[str, Any]) -> dict[str, Any]:
    """Play a game, and return its scores with each agent's NMI and the training-scene errors."""
    run = play(table, Settings.model_validate(settings))
    evaluation = RunEvaluation(run)
    scores = score_run(evaluation)
    del scores["warnings"]
    for letter, agent_scores in zip("ab", scores.pop("by_agent").values(), strict=False):
        scores[f"nmi_{letter}"] = agent_scores.get("nmi")
    training_errors = compute_prediction_errors(
        RunEvaluation(run, reclassify_training=True), ~table.is_test
    )
    scores |= {f"training_{name}": error for name, error in training_errors.items()}
    if set(COMBINED_MODALITIES) <= set(evaluation.slots) and (novel := find_novel_scenes(table)):
        agents = range(len(evaluation.agents))
        scores["recombined"] = np.mean(
            [_is_recombined(evaluation, agent, scene) for agent in agents for scene in novel]
        )
    return scores


def _is_recombined(evaluation: RunEvaluation, agent: int, novel: NovelScene) -> bool:
    """Return whether both words for `novel` mostly name training scenes with the same label."""
    for modality, has_same_label in novel.training_masks.items():
        words = evaluation.words[agent, :, evaluation.slots.index(modality)]
        if has_same_label[evaluation.is_training & (words == words[novel.scene])].mean() <= 0.5:
            return False
    return True


def score_tutor_game(table: Table, settings: dict[str, Any], trial_count: int) -> dict[str, Any]:
    """Score one agent whose tutor says the labels of the first scenes, each in a random order.

    `ear` is the fraction of the tutor's words that the agent assigns to the correct modality.
    """
    game_settings = Settings.model_validate(settings)
    name, view = next(iter(table.views.items()))
    modalities = select_modalities(table, game_settings.modalities)
    labels = np.transpose([view.labels[modality][:trial_count] for modality in modalities])
    slots = np.tile(np.arange(len(modalities)), (len(labels), 1))
    orders = np.random.default_rng(game_settings.seed).permuted(slots, axis=1)
    sentences = [
        " ".join(label.replace(" ", "_") for label in row)
        for row in np.take_along_axis(labels, orders, axis=1)
    ]
    rows = table.frame[table.frame["agent"] == name] if name else table.frame
    row_sentences = rows["scene"].map(pd.Series(sentences, index=table.scenes[:trial_count]))
    rows = rows.assign(sentence=row_sentences, split="train")[row_sentences.notna()]
    run = play(read_table(rows), game_settings)
    scores = score_run(run)
    del scores["by_agent"], scores["warnings"]
    return scores | {"ear": np.mean(next(iter(run.agents.values())).get_beliefs().order == orders)}
