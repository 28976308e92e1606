"""The `warnings` of metrics.json: conditions under which the scores of a run mislead."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.metrics import compute_entropies, count_cooccurrences
from mhng_ros.analysis.outliers import find_outlier_cells
from mhng_ros.game.topology import build_adjacency_list
from mhng_ros.game.vocabulary import generate_words
from mhng_ros.model.arrays import Ints

MIN_SCENE_COUNT = 10
MIN_SCENES_PER_WORD = 3
# Two slots are confounded if their words' mutual information is this fraction of both entropies.
MIN_CONFOUNDED_INFORMATION = 0.95
MAX_LISTED_ITEMS = 3


def collect_warnings(evaluation: RunEvaluation) -> list[str]:
    """Return one message for each problem, with its cause and a remedy."""
    is_training = evaluation.is_training
    word_counts = _count_distinct(evaluation.shared_words[:, is_training])
    observed_word_counts = word_counts * evaluation.is_shared_slot_observed
    return [
        *_check_single_words(evaluation, observed_word_counts),
        *_check_category_cap(evaluation),
        *_check_vocabulary(evaluation),
        *_check_word_orders(evaluation),
        *_check_confounded_modalities(evaluation, observed_word_counts),
        *_check_topology(evaluation),
        *_check_outliers(evaluation),
        *_check_scene_count(evaluation, observed_word_counts),
    ]


def _check_single_words(evaluation: RunEvaluation, word_counts: Ints) -> Iterator[str]:
    for slot in np.flatnonzero((word_counts == 1).any(axis=0)):
        agents = [evaluation.names[agent] for agent in np.flatnonzero(word_counts[:, slot] == 1)]
        yield (
            f"{_format_slot(evaluation, slot)} has only one word for {_format_list(agents)}, so "
            "agreement on it is trivial. Its features are constant or its categories overlap."
        )


def _check_category_cap(evaluation: RunEvaluation) -> Iterator[str]:
    cap = evaluation.run.settings.categories
    own_counts = _count_distinct(evaluation.categories[:, evaluation.is_training])
    counts = np.take_along_axis(own_counts, evaluation.agent_slots, axis=1)
    is_at_cap = ((counts >= cap) & evaluation.is_shared_slot_observed).any(axis=0)
    if slots := [_format_slot(evaluation, slot) for slot in np.flatnonzero(is_at_cap)]:
        yield (
            f"{_format_list(slots)} reached the cap categories={cap}, so distinct categories may "
            "be merged. Increase `categories`."
        )


def _check_vocabulary(evaluation: RunEvaluation) -> Iterator[str]:
    size = evaluation.run.settings.vocabulary
    is_invented = np.isin([*evaluation.vocabulary, ""], generate_words(size))
    agent_words = evaluation.words[:, evaluation.is_training]
    if any(is_invented[np.unique(words)].sum() >= size for words in agent_words):
        yield (
            f"Every word of vocabulary={size} is in use, so distinct categories may have the same "
            "word. Increase `vocabulary`."
        )


def _check_word_orders(evaluation: RunEvaluation) -> Iterator[str]:
    if (order_count := len(set(evaluation.word_orders or ()))) > 1:
        yield (
            f"The agents have {order_count} different word orders, so the same sentence can have "
            "different meanings. See word_order under by_agent in metrics.json."
        )


def _check_confounded_modalities(evaluation: RunEvaluation, word_counts: Ints) -> Iterator[str]:
    # With few scenes per word, two partitions are equal by chance.
    is_candidate = (word_counts > 1) & (2 * word_counts <= evaluation.is_training.sum())
    pairs = set()
    for agent in np.unique(is_candidate, axis=0, return_index=True)[1]:
        words = evaluation.shared_words[agent, evaluation.is_training]
        partitions = {
            slot: np.unique(words[:, slot], return_inverse=True)[1]
            for slot in np.flatnonzero(is_candidate[agent])
        }
        for first, second in combinations(partitions, 2):
            counts = count_cooccurrences(partitions[first], partitions[second])
            *entropies, information = compute_entropies(counts)
            if information >= MIN_CONFOUNDED_INFORMATION * max(entropies):
                pairs.add(
                    f"{_format_slot(evaluation, first)} and {_format_slot(evaluation, second)}"
                )
    if pairs:
        yield (
            f"{_format_list(sorted(pairs))} are confounded: their categories always occur "
            "together, so the data does not determine which word refers to which modality. Add "
            "scenes in which they vary independently."
        )


def _check_topology(evaluation: RunEvaluation) -> Iterator[str]:
    settings, names = evaluation.run.settings, evaluation.names
    if isinstance(settings.topology, str) or settings.model == "csl":
        return
    adjacency_list = build_adjacency_list(names, settings.topology) or []
    edges = [(first, second) for first, seconds in enumerate(adjacency_list) for second in seconds]
    graph = coo_array((np.ones(len(edges)), tuple(np.transpose(edges))), (len(names), len(names)))
    component_count, components = connected_components(graph, directed=False)
    if component_count > 1:
        unreachable = names[(components != components[0]).argmax()]
        yield (
            f"The topology is disconnected: it has {component_count} components, each with its own "
            f"lexicon. Add a path from {names[0]} to {unreachable}."
        )


def _check_outliers(evaluation: RunEvaluation) -> Iterator[str]:
    table = evaluation.run.table
    cells = []
    for view in table.views.values():
        for modality in evaluation.modalities:
            features = view.observations.features[modality]
            rows, columns = find_outlier_cells(features)
            cells += [
                f"{table.locate_row(view, row)} has {modality}_{column}={features[row, column]:g}"
                for row, column in zip(rows, columns, strict=True)
            ]
    if cells:
        yield (
            f"Outlier cells, far outside the range of their column: {_format_list(cells, '; ')}. "
            "Correct them, or leave the modality empty in those rows."
        )


def _check_scene_count(evaluation: RunEvaluation, word_counts: Ints) -> Iterator[str]:
    scene_count, word_count = int(evaluation.is_training.sum()), int(word_counts.max(initial=0))
    min_scene_count = max(MIN_SCENE_COUNT, MIN_SCENES_PER_WORD * word_count)
    if scene_count < min_scene_count:
        yield (
            f"Too few scenes: {scene_count:,} training scenes for up to {word_count:,} words per "
            f"modality give unreliable categories and scores. Use at least {min_scene_count:,}."
        )


def _count_distinct(values: Ints) -> Ints:
    """Count the distinct values along axis 1 of (agent_count, scene_count, slot_count)."""
    return 1 + np.count_nonzero(np.diff(np.sort(values, axis=1), axis=1), axis=1)


def _format_slot(evaluation: RunEvaluation, shared_slot: int | np.integer) -> str:
    return f"`{evaluation.shared_slot_names[shared_slot] or '+'.join(evaluation.modalities)}`"


def _format_list(items: Sequence[str], separator: str = ", ") -> str:
    omitted_count = len(items) - MAX_LISTED_ITEMS
    suffix = f" ({omitted_count:,} more)" if omitted_count > 0 else ""
    return separator.join(items[:MAX_LISTED_ITEMS]) + suffix
