"""The content of metrics.json."""

from collections import defaultdict
from typing import Any

import numpy as np

from mhng_ros.analysis import compositionality, metrics
from mhng_ros.analysis.coding import codes, encode_rows
from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.metrics import compute_nan_mean
from mhng_ros.analysis.run_warnings import collect_warnings
from mhng_ros.data.columns import get_modality_column
from mhng_ros.game.play import Run
from mhng_ros.model.arrays import Bools, Floats, Ints, compute_group_means, find_observed_rows

# Referential success is estimated from this many test scenes that have several objects.
MAX_REFERENTIAL_SCENES = 2000
# A listener's MSE is averaged over this many speakers, so its cost is linear in the agents.
MAX_MSE_SPEAKERS = 8

Scores = dict[str, float]


def score_run(run: Run | RunEvaluation) -> dict[str, Any]:
    """Return the scores by name, the "warnings", and each agent's scores under "by_agent".

    Prediction errors, referential success and the test_ scores are over the test scenes, and the
    others over the training scenes. An undefined score, such as an ARI without labels, is omitted.
    """
    evaluation = run if isinstance(run, RunEvaluation) else RunEvaluation(run)
    agent_scores = [_score_agent(evaluation, agent) for agent in range(len(evaluation.agents))]
    agent_means = {
        name: compute_nan_mean([scores[name] for scores in agent_scores])
        for name in agent_scores[0]
    }
    run_scores = (
        _score_agreement(evaluation)
        | agent_means
        | compute_prediction_errors(evaluation, evaluation.is_test)
        | _score_referential_success(evaluation)
    )
    orders = evaluation.word_orders
    return {
        "rounds": len(evaluation.run.history),
        "settled": evaluation.run.settled,
        "words": len(np.setdiff1d(evaluation.shared_words[:, evaluation.is_training], [-1])),
        **({"word_orders": len(set(orders))} if orders else {}),
        **_drop_undefined(run_scores),
        "warnings": collect_warnings(evaluation),
        "by_agent": {
            name: _drop_undefined(agent_scores[agent])
            | ({"word_order": list(orders[agent])} if orders else {})
            for agent, name in enumerate(evaluation.names)
        },
    }


def compute_word_given_modality(evaluation: RunEvaluation, agent: int) -> Floats:
    """Return P(word | modality): (shared_slot_count, the agent's word count).

    It is the mean of theta over the categories of the training scenes.
    """
    thetas = list(evaluation.agents[agent].compute_word_probabilities().values())
    categories = evaluation.categories[agent, evaluation.is_training]
    return np.array(
        [
            np.bincount(categories[:, slot], minlength=len(thetas[slot])) @ thetas[slot]
            for slot in evaluation.agent_slots[agent]
        ]
    ) / len(categories)


def compute_prediction_errors(evaluation: RunEvaluation, scene_mask: Bools) -> Scores:
    """Return each modality's MSE in `scene_mask`, and that of an oracle that knows the labels."""
    if not scene_mask.any():
        return {}
    errors: dict[str, list[float]] = defaultdict(list)
    is_single_sign = evaluation.slots == ("",)
    for listener, _, features in evaluation.iter_predictions(scene_mask, MAX_MSE_SPEAKERS):
        for modality, predicted in features.items():
            actual = evaluation.get_attended_features(listener, modality)
            labels = codes(evaluation.get_labels(listener, "" if is_single_sign else modality))
            is_example = evaluation.is_training & (labels >= 0) & find_observed_rows(actual)
            # The last group is empty, so the label -1 selects NaN.
            means, counts = compute_group_means(
                actual[is_example], labels[is_example], labels.max() + 2
            )
            means[counts == 0] = np.nan
            for name, values in {"mse": predicted, "oracle_mse": means[labels[scene_mask]]}.items():
                errors[f"{name}_{modality}"].append(metrics.compute_mse(values, actual[scene_mask]))
    return {name: compute_nan_mean(values) for name, values in errors.items()}


def _drop_undefined(scores: Scores) -> Scores:
    return {name: float(value) for name, value in scores.items() if not np.isnan(value)}


def _score_agreement(evaluation: RunEvaluation) -> Scores:
    if len(evaluation.agents) < 2:
        return {}
    words = evaluation.shared_words[:, evaluation.is_training]
    kappas = [metrics.compute_kappa(slot_words) for slot_words in words.transpose(2, 0, 1)]
    orders = evaluation.shared_orders[:, evaluation.is_training]
    return {
        "agreement": metrics.agreement(_mask_fillers(words, evaluation.is_shared_slot_observed)),
        "independent_agreement": metrics.agreement(evaluation.describe_training_scenes()),
        "kappa": compute_nan_mean(kappas),
        **{
            get_modality_column("kappa", slot): kappa
            for slots, kappa in zip(evaluation.shared_slots, kappas, strict=True)
            for slot in slots
        },
        "ear": metrics.agreement(orders) if len(evaluation.slots) > 1 else np.nan,
        "test_agreement": metrics.agreement(evaluation.shared_words[:, evaluation.is_test]),
    }


def _mask_fillers(words: Ints, is_observed: Bools) -> Ints:
    """Replace filler words with -1, so that two agents do not agree by having the same filler.

    words: (agent_count, scene_count, shared_slot_count).
    is_observed: (agent_count, shared_slot_count).
    A filler is the constant word of an unobserved slot, unless an observer has that constant word.
    """
    is_constant = (words == words[:, :1]).all(axis=1)
    is_filler = is_constant & ~is_observed
    for slot, first_words in enumerate(words[:, 0].T):
        observer_words = first_words[is_constant[:, slot] & is_observed[:, slot]]
        is_filler[:, slot] &= ~np.isin(first_words, observer_words)
    return np.where(is_filler[:, None], -1, words)


def _score_agent(evaluation: RunEvaluation, agent: int) -> Scores:
    is_training, is_test = evaluation.is_training, evaluation.is_test
    shared_slots = range(len(evaluation.shared_slots))
    slots = [evaluation.get_slot_name(agent, slot) for slot in shared_slots]
    categories: Ints = evaluation.categories[agent][:, evaluation.agent_slots[agent]]
    words: Ints = evaluation.shared_words[agent]
    labels = np.transpose(
        [codes(evaluation.get_shared_slot_labels(agent, slot)) for slot in shared_slots]
    )
    if (labels < 0).all() and "" in evaluation.views[agent].labels:
        # Only the whole object is labelled, so the whole sentence is scored as one word.
        slots, labels = [""], codes(evaluation.views[agent].labels[""])[:, None]
        categories, words = encode_rows(categories)[:, None], encode_rows(words)[:, None]
    aris = {
        get_modality_column("ari", slot): metrics.compute_ari(
            categories[is_training, index], labels[is_training, index]
        )
        for index, slot in enumerate(slots)
    }
    return {
        "word_ari": metrics.word_ari(words[is_training], labels[is_training]),
        "test_word_ari": metrics.word_ari(words[is_test], labels[is_test]),
        **dict.fromkeys((get_modality_column("ari", slot) for slot in evaluation.slots), np.nan),
        "ari": compute_nan_mean(list(aris.values())),
        **aris,
        "nmi": metrics.compute_word_modality_nmi(compute_word_given_modality(evaluation, agent)),
        **_score_compositionality(evaluation, agent),
    }


def _score_compositionality(evaluation: RunEvaluation, agent: int) -> Scores:
    functions = {
        "topsim": compositionality.topographic_similarity,
        "posdis": compositionality.positional_disentanglement,
        "bosdis": compositionality.bag_of_symbols_disentanglement,
    }
    modalities = evaluation.modalities
    if evaluation.slots != ("",):
        shared_slots = range(len(evaluation.shared_slots))
        modalities = [evaluation.get_slot_name(agent, slot) for slot in shared_slots]
    labels = evaluation.views[agent].labels
    attributes = [codes(labels[modality]) for modality in modalities if modality in labels]
    if len(attributes) < 2:
        return dict.fromkeys(functions, np.nan)
    meanings: Ints = np.transpose(attributes)
    scene_mask = evaluation.is_training & (meanings.min(axis=1) >= 0)
    messages = evaluation.sentences[agent, scene_mask]
    return {
        name: function(meanings[scene_mask], messages) if scene_mask.any() else np.nan
        for name, function in functions.items()
    }


def _score_referential_success(evaluation: RunEvaluation) -> Scores:
    """Let each listener choose an object from a sentence. The other agents speak in rotation."""
    is_correct: list[bool] = []
    chances: list[float] = []
    agent_count = len(evaluation.agents)
    for index, (listener, view) in enumerate(zip(evaluation.agents, evaluation.views, strict=True)):
        object_counts = np.bincount(view.observations.scene_of_row)
        scene_mask = evaluation.is_test & (object_counts > 1)
        scene_mask &= np.cumsum(scene_mask) <= MAX_REFERENTIAL_SCENES
        if len(scenes := np.flatnonzero(scene_mask)) == 0:
            continue
        speakers = (index + 1 + np.arange(len(scenes)) % max(agent_count - 1, 1)) % agent_count
        sentences = evaluation.decode_words(evaluation.sentences[speakers, scenes])
        observations = view.observations.select(scene_mask)
        choices = listener.choose([list(filter(None, words)) for words in sentences], observations)
        is_correct += [
            choice.row == row for choice, row in zip(choices, observations.attended, strict=True)
        ]
        chances += list(1 / object_counts[scenes])
    return {
        "referential_success": compute_nan_mean(is_correct),
        "referential_chance": compute_nan_mean(chances),
    }
