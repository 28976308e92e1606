"""Cross-situational learning: the slot to which a word, or a sentence position, refers."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array, eye, hstack, kron

from mhng_ros.model.arrays import Bools, Floats, Ints, compute_group_means, count_pairs
from mhng_ros.model.learner import NO_WORD

MAX_ORDER_SCENES, MAX_GRAMMAR_SENTENCES = 2000, 300
# Rewards are in uses of a word: one that determines a slot's features earns 1 for each use.
ASSIGNMENT_REWARD = 0.3
# The cost of each slot that has words, so that a rare word joins those that it alternates with.
SLOT_COST = 2.5
# The variance that a slot's only word must explain, and that an unobserved slot is credited with.
MIN_EXPLAINED, UNOBSERVED_EXPLAINED = 0.25, 0.25
# Two orders whose explained variances differ by less are tied.
ORDER_TOLERANCE = 0.02


def compute_explained_variance(points: Floats, words: Ints, word_count: int) -> Floats:
    """Return how much smaller each word's sum of squares is than that of random uses.

    points: (use_count, component_count), of total variance 1, and zero if unobserved.
    """
    is_observed = points.any(axis=1)
    means, counts = compute_group_means(points[is_observed], words[is_observed], word_count)
    squares = np.bincount(words, (points**2).sum(axis=1), word_count)
    return np.maximum(counts - 1, 0) - squares + counts * (means**2).sum(axis=1)


def infer_order(points: Sequence[Floats], words: Ints, bonus: Floats) -> Ints:
    """Return the slot that each position of (scene_count, position_count) `words` explains best.

    bonus: (position_count, slot_count), added to the fraction of the variance that is explained.
    Tied slots, such as confounded modalities, come in slot order: every agent shares that rule.
    """
    from scipy.optimize import linear_sum_assignment

    scenes, scores = slice(None, None, 1 + len(words) // MAX_ORDER_SCENES), bonus.copy()
    for position, column in enumerate(words[scenes].T):
        distinct, uses = np.unique(column, return_inverse=True)
        for slot, slot_points in enumerate(points):
            explained = compute_explained_variance(slot_points[scenes], uses, len(distinct)).sum()
            is_unexplainable = len(distinct) > 1 and not slot_points.any()
            scores[position, slot] += (
                explained / len(uses) + UNOBSERVED_EXPLAINED * is_unexplainable
            )
    order = linear_sum_assignment(scores, maximize=True)[1]
    for pair in map(list, combinations(range(len(order)), 2)):
        loss = scores[pair, order[pair]].sum() - scores[pair, order[pair[::-1]]].sum()
        if order[pair[0]] > order[pair[1]] and loss < ORDER_TOLERANCE:
            order[pair] = order[pair[::-1]]
    return order


def align_sentences(points: Sequence[Floats], sentences: Ints) -> tuple[Ints, Floats]:
    """Give each of a tutor's words at most one slot, with no two of a sentence in the same one.

    sentences: (scene_count, max_length), padded with NO_WORD.
    Returns the (scene_count, slot_count) words, and each slot's mean position, or infinity.
    """
    scenes, positions = np.nonzero(sentences != NO_WORD)
    words, uses = np.unique(sentences[scenes, positions], return_inverse=True)
    explained = np.transpose(
        [compute_explained_variance(p[scenes], uses, len(words)) for p in points]
    )
    counts = np.bincount(uses)[:, None]
    rewards = explained + ASSIGNMENT_REWARD * counts

    examples = np.unique(sentences, axis=0, return_index=True)[1]
    occurrences = csr_array((np.ones(len(uses)), (scenes, uses)), (len(sentences), len(words)))
    occurrences = occurrences[examples[:: 1 + len(examples) // MAX_GRAMMAR_SENTENCES]] > 0
    is_assigned = _assign_words(rewards, occurrences)
    # Most people use one word order, which then assigns the words that are too rare.
    by_position = count_pairs(uses, positions, (len(words), sentences.shape[1]))
    slot_shares = by_position.T @ is_assigned / np.maximum(by_position.sum(axis=0), 1)[:, None]
    is_assigned = _assign_words(rewards + by_position @ slot_shares, occurrences)
    is_assigned &= (is_assigned.sum(axis=0) > 1) | (explained > MIN_EXPLAINED * counts)

    slot_words = np.full((len(sentences), len(points)), NO_WORD)
    mean_positions = np.full(len(points), np.inf)
    for slot in np.flatnonzero(is_assigned.any(axis=0)):
        is_in_slot = is_assigned[uses, slot]
        slot_words[scenes[is_in_slot], slot] = words[uses[is_in_slot]]
        mean_positions[slot] = positions[is_in_slot].mean()
    return slot_words, mean_positions


def _assign_words(rewards: Floats, occurrences: csr_array) -> Bools:
    """Return the best (word_count, slot_count) assignment, for (sentence, word) `occurrences`."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    # The variables: each word in each slot, and then whether each slot has words.
    word_count, slot_count = rewards.shape
    gains = np.append(rewards + SLOT_COST, np.full(slot_count, -SLOT_COST))
    slots_per_word = kron(eye(word_count, word_count + 1), np.ones((1, slot_count)))
    words_per_slot = kron(
        hstack([occurrences, -np.ones((occurrences.shape[0], 1))]), eye(slot_count)
    )
    constraints = [LinearConstraint(slots_per_word, ub=1), LinearConstraint(words_per_slot, ub=0)]
    # The relaxation is integral for meaningful words. For others, branching takes exponential time.
    solution = milp(-gains, constraints=constraints, integrality=0, bounds=Bounds(0, 1))
    return solution.x[:-slot_count].reshape(rewards.shape) > 0.51
