"""One slot's categories, and the moves that create words: discovery, splitting and teaching."""

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import Bools, Floats, Ints, count_pairs, renumber_labels
from mhng_ros.model.learner import NO_WORD
from mhng_ros.model.prototypes import splitting
from mhng_ros.model.prototypes.chain import ChainState, WordChain
from mhng_ros.model.prototypes.classifier import Gaussians, NeighborGraph, count_labels
from mhng_ros.model.prototypes.representation import Anchors, Representation
from mhng_ros.model.prototypes.word_pool import WordPool

# A Gaussian category may hide two that overlap, so it is split into this many fragments.
FRAGMENTS_PER_GAUSSIAN = 4


class SlotModel:
    """A representation, and the chain over its scenes.

    old_scene_count: the scenes before this index had words before the last were added.
    has_new_words: the next utterance states the current words, instead of drawing them.
    """

    chain: WordChain

    def __init__(self, representation: Representation, pool: WordPool, max_categories: int) -> None:
        self.representation, self._pool, self._max_categories = representation, pool, max_categories
        self.old_scene_count, self.has_new_words = len(representation.is_observed), False

    def set_state(self, state: ChainState) -> None:
        data = self.representation
        self.chain = WordChain(state, data.points, data.is_observed, data.graph, self._pool)

    def predict(self, features: dict[str, Floats], rows: Ints | slice) -> Floats:
        """Return P(category | features) for some `rows` of any features."""
        inputs = self.representation.build_inputs(features, rows)
        points = self.representation.embedding.transform(inputs)
        return self.chain.classifier.predict(points, self.chain.graph)

    def discover(self, rng: Generator) -> Anchors | None:
        """Find the agent's own categories, without naming them. Return anchors for a child."""
        max_count = min(self._max_categories, self._pool.size)
        labels, anchors = self.representation.discover(max_count, rng)
        if (graph := self.representation.graph) and labels.any():
            labels = _cluster_alone(graph, max_count, rng)
        self.set_state(ChainState.from_categories(labels))
        return anchors

    def inherit_words(
        self, previous: "SlotModel", features: dict[str, Floats], new_rows: Ints, is_mute: bool
    ) -> None:
        """Continue the chain of `previous`, which lacks the scenes at `new_rows` of `features`."""
        old, state = previous.chain.state, self.chain.state
        self.old_scene_count, state.step_count = len(old.categories), old.step_count
        state.tutor_words[: self.old_scene_count] = old.tutor_words
        words = old.words[np.append(old.categories, previous.predict(features, new_rows).argmax(1))]
        if is_mute or not self.chain.graph:
            # The new categories replace the old. A partner that disagrees restores its own words.
            labels = state.own_categories
            counts = count_pairs(labels, words, (labels.max() + 1, words.max() + 1))
            is_kept = (self._pool.is_fragment(words) & (not is_mute)) | ~self.chain.is_observed
            words = np.where(is_kept, words, counts.argmax(axis=1)[labels])
        self.chain.restart(words)

    def split_words(self, free_words: Ints, budget: int, is_listener: bool) -> None:
        """Split the words by the agent's own categories, and then into up to `budget` fragments."""
        chain, own_categories = self.chain, self.chain.state.own_categories
        words, labels = np.unique(chain.state.trace[-1], return_inverse=True)
        max_count = min(self._max_categories, len(words) + len(free_words))
        is_movable = chain.is_observed & ~self.find_fixed_scenes()
        is_old = chain.is_observed & (np.arange(len(labels)) < self.old_scene_count)
        min_size = splitting.SCENES_PER_FRAGMENT // 2 if chain.graph else 2
        categories = np.where(chain.is_observed, own_categories + 1, 0)
        labels = splitting.split_by_categories(
            labels, categories, is_old, is_movable, min_size, max_count
        )
        if chain.graph:
            # The first speaker leaves half of the fragments to its partner.
            category_count, budget = 0, budget if is_listener else budget // 2
        else:
            category_count = max(labels.max() + 1 - len(words), 0)
            if self.old_scene_count < len(labels):
                # The lower word survives a merge, so new categories rank after the established.
                is_lower = free_words < words[self._pool.is_invented(words)].max(initial=0)
                indices = np.argsort(is_lower, kind="stable")[:category_count]
                free_words = np.append(free_words[indices], np.delete(free_words, indices))
            # A category in which the partner has already found several is not split further.
            sizes = count_pairs(categories, labels, (categories.max() + 1, labels.max() + 1))
            is_movable &= ((sizes >= min_size).sum(axis=1) == 1)[categories]
            # Duplicate scenes would confirm each other's fragment.
            distinct_count = len(np.unique(chain.points.sum(axis=1).round(6)))
            budget = min(budget, splitting.compute_fragment_count(distinct_count))
            budget = is_listener * min(budget, FRAGMENTS_PER_GAUSSIAN * (own_categories.max() + 1))
        is_movable &= self._pool.is_invented(chain.state.trace[-1])
        labels = splitting.bisect_labels(labels, chain.points, is_movable, min(budget, max_count))
        chain.restart(
            np.concatenate([words, free_words[:category_count], free_words[::-1]])[labels]
        )
        self.has_new_words |= not is_listener or bool(labels.max() >= len(words))

    def propose_words(self, rng: Generator) -> Ints:
        return self.chain.state.trace[-1] if self.has_new_words else self.chain.draw_words(rng)

    def find_fixed_scenes(self) -> Bools:
        """Return the scenes whose word is a person's, and which no invented word may take."""
        state = self.chain.state
        is_old = np.arange(len(state.categories)) < self.old_scene_count
        return (is_old & ~self._pool.is_invented(state.trace[-1])) | (state.tutor_words != NO_WORD)

    def compute_support(self, words: Ints) -> Floats:
        """Return the listener's weight of (scene_count,) `words`. A new word outweighs all."""
        support, state = self.chain.compute_likelihoods(words[:, None])[:, 0], self.chain.state
        if (is_new := self.chain.get_categories(words) < 0).any():
            is_refused = np.isin(words, state.retired_words) | (state.tutor_words != NO_WORD)
            is_refused |= self.find_fixed_scenes() & self._pool.is_invented(words)
            support[is_new & ~is_refused] = 1e30
        return support

    def adopt_words(self, words: Ints, is_first: bool) -> Ints:
        """Restart the chain if `words` has new ones, or `is_first`. Return them as known words."""
        state = self.chain.state
        words = np.where(np.isin(words, [NO_WORD, *state.retired_words]), state.trace[-1], words)
        distinct, counts = np.unique(words, return_counts=True)
        kept = distinct[np.argsort(-counts, kind="stable")[: self._max_categories]]
        words = np.where(np.isin(words, kept), words, kept[0])
        if is_first or not np.isin(kept, state.words).all():
            self.chain.restart(words)
        return words

    def apply_tutor_words(self, tutor_words: Ints, rng: Generator) -> Ints:
        """Rename each category that has one tutor word, and reclassify those that have several."""
        state, is_taught = self.chain.state, tutor_words != NO_WORD
        shape = (len(state.words), tutor_words.max() + 2)
        is_used = count_pairs(state.categories[is_taught], tutor_words[is_taught], shape) > 0
        word_counts = is_used.sum(axis=1)
        renamed = np.select(
            [word_counts == 0, word_counts == 1], [state.words, is_used.argmax(1)], NO_WORD
        )
        words = np.where(is_taught, tutor_words, renamed[state.categories])
        self.representation.learn_metric(words, rng)
        if (is_unknown := words == NO_WORD).any():
            points = self.representation.points
            distinct, labels = np.unique(words[~is_unknown], return_inverse=True)
            gaussians = Gaussians.fit(points[~is_unknown], count_labels(labels[None]))
            words[is_unknown] = distinct[gaussians.predict(points[is_unknown]).argmax(axis=1)]
        state.tutor_words, state.own_categories = tutor_words, renumber_labels(words)
        self.set_state(state)
        self.chain.restart(words)
        self.has_new_words = True
        return words


def _cluster_alone(graph: NeighborGraph, max_count: int, rng: Generator) -> Ints:
    """Return each scene's category after a game of the agent with itself, on the landmarks."""
    count = len(graph.points)
    labels, is_observed = np.zeros(count, dtype=np.intp), np.ones(count, dtype=bool)
    chain = WordChain(
        ChainState.from_categories(labels),
        graph.points,
        is_observed,
        graph.restrict(),
        WordPool(2 * count),
    )
    fragment_count = min(max_count, splitting.compute_fragment_count(count))
    chain.restart(splitting.bisect_labels(labels, graph.points, is_observed, fragment_count))
    chain.play_alone(rng)
    return renumber_labels(chain.state.categories)[graph.nearest_landmarks]
