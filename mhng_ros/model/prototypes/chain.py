"""One slot's Markov chain over the scenes' words, and the classifier that is fitted to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from mhng_ros.model.arrays import Bools, Floats, Ints, count_pairs
from mhng_ros.model.learner import NO_CATEGORY, NO_WORD
from mhng_ros.model.prototypes import merging
from mhng_ros.model.prototypes.classifier import Classifier, NeighborGraph, count_labels
from mhng_ros.model.prototypes.word_pool import WordPool
from mhng_ros.model.threads import use_one_thread

EPOCH_STEPS, TRACE_STEPS = 8, 32
# Epochs before the first merge, without a merge before merging ends, and of the final fit.
BURN_IN_EPOCHS, STABLE_EPOCHS, FINAL_EPOCHS = 5, 3, 6
# A word that partners did not say for this many of its scenes is no longer in their lexicon.
MAX_MISSED_USES = 30
# States this many steps apart are close to independent draws, whatever the sampler.
CONFUSION_LAG = 5
# Two categories with a lower odds ratio of right to confused predictions are indistinguishable.
MIN_ODDS_RATIO = 2.0


@dataclass
class ChainState:
    """The stored part of a chain. Words are vocabulary indices.

    words: (category_count,), each category's word.
    trace, proposals: (step_count, scene_count), the chain's latest states and proposals.
    categories: (scene_count,), the mode of the trace at the end of the last epoch.
    own_categories: (scene_count,), what the agent finds alone.
    tutor_words: (scene_count,), a tutor's word for the scene, or NO_WORD.
    missed_uses: (category_count,), the expected uses since a partner last said the word.
    retired_words: those that were merged into another.
    """

    words: Ints
    trace: Ints
    proposals: Ints
    categories: Ints
    own_categories: Ints
    tutor_words: Ints
    missed_uses: Ints
    retired_words: Ints
    step_count: int = 0
    remaining_epochs: int = 0

    @classmethod
    def from_categories(cls, labels: Ints) -> "ChainState":
        """Return a state with `labels` as its own categories. `WordChain.restart` names them."""
        empty = labels[:0]
        return cls(empty, empty, empty, labels, labels, np.full(len(labels), NO_WORD), empty, empty)


class WordChain:
    """The classifier is fixed within an epoch, so that its steps are exact Metropolis-Hastings."""

    classifier: Classifier

    def __init__(
        self,
        state: ChainState,
        points: Floats,
        is_observed: Bools,
        graph: NeighborGraph | None,
        pool: WordPool,
    ) -> None:
        self.state, self.points, self.is_observed = state, points, is_observed
        self.graph, self._pool = graph, pool

    def get_categories(self, words: Ints) -> Ints:
        """Return the category of each word, or NO_CATEGORY."""
        categories = np.full(max(self.state.words.max(), words.max()) + 2, NO_CATEGORY)
        categories[self.state.words] = np.arange(len(self.state.words))
        return categories[words]

    def draw_words(self, rng: Generator) -> Ints:
        """Draw from P(word | own observation). An unobserved scene keeps its current word."""
        rows, cumulative = self._posterior[0], self._cumulative
        count = len(self.state.words)
        starts, ends = cumulative[rows * count], cumulative[(rows + 1) * count]
        drawn = cumulative.searchsorted(starts + rng.random(len(rows)) * (ends - starts), "right")
        words = self.state.words[np.minimum(drawn - 1 - rows * count, count - 1)]
        return self._apply_tutor(np.where(self.is_observed, words, self.state.trace[-1]))

    def compute_probabilities(self, words: Ints) -> Floats:
        """Return P(word | own observation), 0 if unknown, of (scene_count or 1, count) words."""
        (rows, table), categories = self._posterior, self.get_categories(words)
        probabilities = np.where(categories == NO_CATEGORY, 0, table[rows[:, None], categories])
        tutor_words = self.state.tutor_words[:, None]
        return np.where(tutor_words == NO_WORD, probabilities, words == tutor_words)

    def compute_likelihoods(self, words: Ints) -> Floats:
        """Return P(own observation | word) / P(own observation), for words as above."""
        return self.compute_probabilities(words) / self.classifier.prior[self.get_categories(words)]

    def restart(self, words: Ints) -> None:
        """Make a category of each of the (scene_count,) `words`, and begin the burn-in."""
        self.state.trace = np.tile(self._apply_tutor(words).astype(np.int16), (2 * EPOCH_STEPS, 1))
        self.state.proposals = self.state.trace
        self.state.words = np.unique(self.state.trace[-1]).astype(np.intp)
        self.state.missed_uses = np.zeros_like(self.state.words)
        self.state.remaining_epochs = BURN_IN_EPOCHS + STABLE_EPOCHS + FINAL_EPOCHS
        self._refit()

    def record_step(self, words: Ints, proposal: Ints) -> bool:
        """Append a state that has only known words. Return whether that ended an epoch."""
        state = self.state
        state.trace = np.vstack([state.trace[1 - TRACE_STEPS :], words], dtype=np.int16)
        proposal = np.where(self.get_categories(proposal) == NO_CATEGORY, words, proposal)
        state.proposals = np.vstack([state.proposals[1:], proposal], dtype=np.int16)
        state.step_count += 1
        if state.step_count % EPOCH_STEPS:
            return False
        if not state.remaining_epochs:
            state.categories = _find_modes(self._count_steps(slice(None)))
            return True
        state.remaining_epochs -= 1
        self._refit(self._merge(self._select_merges()))
        return True

    def follow_partner(self, words: Ints) -> bool:
        """Retire what the partner no longer says, given its `words`. Return whether any was.

        Such a word has no probability in the product of the beliefs. It stays if the agent's own
        observations separate it from the word that the partner uses instead.
        """
        state, said = self.state, self.get_categories(words)
        count = len(state.words)
        is_said = np.bincount(said + 1, minlength=count + 1)[1:] > 0
        state.missed_uses = (
            state.missed_uses + np.bincount(state.categories, minlength=count)
        ) * ~is_said
        is_missing = state.missed_uses > MAX_MISSED_USES
        if (
            state.remaining_epochs > STABLE_EPOCHS + FINAL_EPOCHS + BURN_IN_EPOCHS // 2
            or not is_missing.any()
        ):
            return False
        replacements = count_pairs(state.categories, said + 1, (count, count + 1))[:, 1:]
        own = self._compute_own_confusion(state.categories)
        pairs = [
            (int(word), replacements[word].argmax())
            for word in np.flatnonzero(is_missing & replacements.any(axis=1))
            if own[word, word] < (1 - merging.MIN_CONFUSION) * own[word].sum()
        ]
        if is_merged := self._merge(pairs, is_missing * self._pool.size):
            self._refit(is_merged)
        return is_merged

    def play_alone(self, rng: Generator) -> None:
        """Take both roles of the game until the last epoch."""
        while self.state.remaining_epochs:
            choices = np.column_stack([self.state.trace[-1], self.draw_words(rng)])
            current, proposed = self.compute_likelihoods(choices).T
            is_accepted = rng.random(len(choices)) * current < proposed
            self.record_step(np.where(is_accepted, choices[:, 1], choices[:, 0]), choices[:, 1])

    @cached_property
    @use_one_thread()
    def _posterior(self) -> tuple[Ints, Floats]:
        return self.classifier.predict_scenes(
            self.points, self.is_observed, self.graph, self.state.own_categories
        )

    @cached_property
    def _cumulative(self) -> Floats:
        return np.append(0, self._posterior[1].cumsum(dtype=float))

    def _apply_tutor(self, words: Ints) -> Ints:
        return np.where(self.state.tutor_words == NO_WORD, words, self.state.tutor_words)

    def _count_steps(self, steps: slice) -> csr_array:
        return count_labels(self.get_categories(self.state.trace[steps]), len(self.state.words))

    @use_one_thread()
    def _refit(self, is_merged: bool = False) -> None:
        if is_merged:
            self.state.remaining_epochs = max(
                self.state.remaining_epochs, STABLE_EPOCHS + FINAL_EPOCHS
            )
        is_final = self.state.remaining_epochs < FINAL_EPOCHS
        is_averaging = self.state.remaining_epochs < FINAL_EPOCHS // 2
        counts = self._count_steps(slice(None if is_averaging else -EPOCH_STEPS, None))
        self.state.categories = _find_modes(counts)
        self.classifier = Classifier.fit(
            self.points, self.is_observed, self.graph, self.state.own_categories, counts, is_final
        )
        vars(self).pop("_posterior", None)
        vars(self).pop("_cumulative", None)
        own = self._compute_own_confusion(self.state.categories)
        is_similar = MIN_ODDS_RATIO * own * own.T >= np.outer(own.diagonal(), own.diagonal()) + 1e-9
        groups = ((is_similar | np.eye(len(own), dtype=bool)) * self.classifier.prior).argmax(
            axis=1
        )
        self.classifier = self.classifier._replace(groups=groups)

    def _compute_own_confusion(self, categories: Ints) -> Floats:
        """Return the sum of the posteriors of each category's scenes."""
        rows, table = self._posterior
        shape = (len(self.state.words), len(table))
        return csr_array((np.ones(len(rows), dtype=np.float32), (categories, rows)), shape) @ table

    @use_one_thread()
    def _select_merges(self) -> list[tuple[int, int]]:
        """Return the pairs of categories to merge at the end of an epoch."""
        state = self.state
        counts = self._count_steps(slice(-EPOCH_STEPS, None))
        modes = _find_modes(counts)
        trace = self.get_categories(state.trace[-2 * EPOCH_STEPS :])
        recurrences = count_pairs(
            trace[:-CONFUSION_LAG], trace[CONFUSION_LAG:], (len(state.words),) * 2
        )
        confusion: Floats = (recurrences + recurrences.T) / (2 * recurrences.sum())
        pairs = merging.pair_rare_words(confusion, np.bincount(modes, minlength=len(state.words)))
        if self.graph:
            confusion = merging.discount_small_words(confusion, len(self.graph.points))
        # The first epoch, and the two turns that announce new words, are far from stationary.
        if state.remaining_epochs >= BURN_IN_EPOCHS + STABLE_EPOCHS + FINAL_EPOCHS - 1:
            return pairs
        states, proposals = trace[1:-1], self.get_categories(state.proposals[2:])
        repeats, expected = merging.count_repeated_errors(
            states[::2], proposals[::2], proposals[1::2], len(state.words)
        )
        is_redundant = repeats.sum() + 1 > merging.MIN_REDUNDANCY * expected.sum()
        # With a graph, later epochs correlate the errors of any two views.
        is_early = state.remaining_epochs > STABLE_EPOCHS + FINAL_EPOCHS + 1
        is_gaussian = self.graph is None or (is_early and not state.own_categories.any())
        # An agent that observes nothing accepts every word, and proposes the current ones.
        is_moving = (proposals != states).any(axis=1)
        is_one_sided = (proposals == trace[2:]).all() and not (is_moving[1:] & is_moving[:-1]).any()
        is_fragment = self._pool.is_fragment(state.words)
        affinities = count_pairs(states, proposals, recurrences.shape)
        within = merging.pair_within_categories(
            counts, state.own_categories, is_fragment, affinities
        )
        if (is_one_sided or (is_redundant and is_gaussian)) and self.is_observed.any():
            pairs += within
        elif self.graph is None and state.remaining_epochs < STABLE_EPOCHS + FINAL_EPOCHS:
            groups = self.classifier.groups
            pairs += [
                p
                for p in within
                if groups[p[0]] != groups[p[1]] and merging.is_unconfirmed(states, proposals, p)
            ]
        if not is_one_sided and 0 <= state.remaining_epochs - FINAL_EPOCHS < STABLE_EPOCHS:
            first, second = merging.find_confused_pairs(confusion)
            is_gapless = (repeats > merging.MIN_REDUNDANCY * expected)[first, second] & bool(
                self.graph
            )
            if self.graph and is_gapless.any():
                is_gapless &= merging.find_gapless_pairs(
                    self.graph, self.classifier.responsibilities, first, second
                )
            pairs += merging.select_merges(confusion, first, second, is_gapless)
        return pairs

    def _merge(self, pairs: list[tuple[int, int]], penalties: Ints | int = 0) -> bool:
        """Keep the lowest word plus penalty of each pair, and return whether any was retired."""
        state = self.state
        ranks = np.where(self._pool.is_invented(state.words), state.words + penalties, -1)
        survivors = state.words[merging.find_survivors(pairs, ranks)]
        if (is_retired := survivors != state.words).any():
            state.trace = survivors.astype(np.int16)[self.get_categories(state.trace)]
            state.proposals = survivors.astype(np.int16)[self.get_categories(state.proposals)]
            state.retired_words = np.union1d(state.retired_words, state.words[is_retired])
            state.words, state.missed_uses = (
                state.words[~is_retired],
                state.missed_uses[~is_retired],
            )
        return bool(is_retired.any())


def _find_modes(counts: csr_array) -> Ints:
    """Return each row's largest column. SciPy's argmax loops over the rows in Python."""
    keys = np.rint(counts.data * 2 * TRACE_STEPS).astype(np.intp) * counts.shape[1] + counts.indices
    return np.maximum.reduceat(keys, counts.indptr[:-1]) % counts.shape[1]
