"""The default learner's sentences: one slot model for each position, and one word order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mhng_ros.model.arrays import Bools, Floats, Ints, State
from mhng_ros.model.learner import NO_CATEGORY, NO_WORD, Learner, append_empty_rows
from mhng_ros.model.observations import Observations
from mhng_ros.model.prototypes.alignment import align_sentences, infer_order
from mhng_ros.model.prototypes.representation import Anchors, Representation
from mhng_ros.model.prototypes.slot_model import SlotModel
from mhng_ros.model.prototypes.splitting import compute_fragment_count
from mhng_ros.model.prototypes.storage import load_slot, save_slot
from mhng_ros.model.prototypes.word_pool import WordPool
from mhng_ros.model.sampling import draw_index
from mhng_ros.model.threads import use_one_thread


@dataclass(frozen=True)
class PrototypeConfig:
    """is_mute: the agent accepts no partner's words, and so keeps the categories that it finds."""

    max_categories: int
    pool: WordPool
    is_histogram: bool
    is_mutually_exclusive: bool
    is_mute: bool
    parents: Mapping[str, str]


class PrototypeLearner(Learner):
    """Each category has one word. Speaker and listener record the same state after each turn."""

    def __init__(
        self,
        observations: Observations,
        slots: Sequence[tuple[str, ...]],
        word_count: int,
        config: PrototypeConfig,
    ) -> None:
        super().__init__(observations, slots, word_count)
        self._config = config
        self.parents = {c: p for c, p in config.parents.items() if {(c,), (p,)} <= set(self.slots)}
        self._models = self._make_models()
        self._sentences: Ints = np.empty((len(self.held), 0), dtype=np.intp)
        # The utterance of the turn in progress. It is empty between turns.
        self._utterance: Ints = self.held[:0]
        # In a turn of the joint top line, what the speaker would have proposed alone.
        self._own_draw: Ints | None = None
        self._fragmented_scene_count = 0
        self._needs_split = not config.is_mute

    @use_one_thread()
    def initialize(self, rng: Generator) -> None:
        self._discover(rng)
        for model in self._models:
            # With too few free words, a slot shares some with the others.
            free = self._sample_free_words(model, rng)
            words = np.append(free, self._config.pool.sample_free_words([free], rng))
            model.chain.restart(words[model.chain.state.own_categories])
        self._update_categories()
        self.order = rng.permutation(len(self.slots))
        self._infer_order(self._get_current_words(), np.eye(len(self.slots))[self.order] / 1e3)

    def propose_words(self, rng: Generator) -> Ints:
        if self._needs_split:
            self._split_words(False, rng)
        words = [model.propose_words(rng) for model in self._ordered_models]
        self._utterance = np.column_stack(words).astype(np.intp)
        return self._utterance

    def propose_jointly(self, listener: Learner, listener_words: Ints, rng: Generator) -> Ints:
        assert isinstance(listener, PrototypeLearner)
        words = self.propose_words(rng)
        self._own_draw, listener._own_draw = words.copy(), listener_words[words]
        # New words have no probability for the listener until it has heard them once.
        models = zip(self._ordered_models, listener._ordered_models, strict=True)
        for position, (own, other) in enumerate(models):
            if not (own.has_new_words or listener._needs_split):
                choices = own.chain.state.words[None]
                weights = other.chain.compute_likelihoods(listener_words[choices]) + 1e-12
                weights *= own.chain.compute_probabilities(choices)
                words[:, position] = choices[0, draw_index(weights, rng)]
        return words

    def compute_log_word_probabilities(self, words: Ints) -> Floats:
        pairs = zip(self._ordered_models, words.T[:, :, None], strict=True)
        return np.log(np.hstack([m.chain.compute_probabilities(w) for m, w in pairs]) + 1e-30)

    def compute_log_support(self, words: Ints) -> Floats:
        pairs = zip(self._ordered_models, words.T, strict=True)
        return np.log(
            np.column_stack([m.compute_support(w) for m, w in pairs]).astype(float) + 1e-300
        )

    def receive_proposal(self, words: Ints) -> None:
        if self._config.is_mute:
            return
        self._utterance, is_first = words, self._fragmented_scene_count == 0
        pairs = zip(self._ordered_models, words.T, strict=True)
        if is_first or sum((m.chain.get_categories(w) == NO_CATEGORY).any() for m, w in pairs) > 1:
            known = [(m.chain.get_categories(words) != NO_CATEGORY).mean(0) for m in self._models]
            self._infer_order(words, np.transpose(known) * (not is_first))
        for position, model in enumerate(self._ordered_models):
            if not self._needs_split and model.chain.follow_partner(words[:, position]):
                self.held[:, position] = model.chain.state.trace[-1]
                self._update_categories()

    def receive_decision(self, accepted: Bools, rng: Generator) -> None:
        for model in self._models:
            model.has_new_words = False
        if len(self._utterance) and not self._config.is_mute:
            self.held = np.where(accepted, self._utterance, self.held)
            self._record_step()

    def learn(self, accepted: Bools, rng: Generator) -> None:
        if len(self._utterance) and not self._config.is_mute:
            self._record_step()
            if self._needs_split:
                self._split_words(True, rng)

    @use_one_thread()
    def teach(self, sentences: Sequence[Sequence[int]], rng: Generator) -> None:
        previous = self._sentences
        padding = max(0, max(map(len, sentences)) - previous.shape[1])
        self._sentences = np.pad(previous, ((0, 0), (0, padding)), constant_values=NO_WORD)
        for scene, sentence in enumerate(sentences):
            if sentence:
                self._sentences[scene] = NO_WORD
                self._sentences[scene, : len(sentence)] = sentence
        if np.array_equal(previous, self._sentences):
            return
        points = [m.representation.compute_unit_points(is_learned=False) for m in self._models]
        tutor_words, mean_positions = align_sentences(points, self._sentences)
        if (self.held == NO_WORD).all():
            self.order = self.order[np.argsort(mean_positions[self.order], kind="stable")]
        for slot, held in zip(self.order, self.held.T, strict=True):
            if (tutor_words[:, slot] != self._models[slot].chain.state.tutor_words).any():
                words = self._models[slot].apply_tutor_words(tutor_words[:, slot], rng)
                held[:] = np.where((held != NO_WORD) | np.isin(words, tutor_words), words, NO_WORD)

        self._update_categories()

    def get_scene_orders(self) -> Ints:
        return np.tile(self.order, (len(self.held), 1))

    def compute_word_probabilities(self) -> list[Floats]:
        words = np.arange(self.word_count)
        return [1.0 * (model.chain.state.words[:, None] == words) for model in self._models]

    @use_one_thread()
    def compute_category_log_probabilities(self, features: dict[str, Floats]) -> list[Floats]:
        return [np.log(model.predict(features, slice(None)) + 1e-300) for model in self._models]

    @use_one_thread()
    def add_scenes(self, observations: Observations, rng: Generator) -> None:
        super().add_scenes(observations, rng)
        self._sentences = append_empty_rows(self._sentences, len(observations.attended))
        previous_models, self._models = self._models, self._make_models()
        self._utterance, self._needs_split = self.held[:0], not self._config.is_mute
        self._discover(rng)
        for model, previous in zip(self._models, previous_models, strict=True):
            model.inherit_words(
                previous, observations.features, observations.attended, self._config.is_mute
            )
        for model in self._models:
            model.split_words(self._sample_free_words(model, rng), 0, is_listener=False)
        self._update_categories()

    def to_state(self) -> State:
        counters = [self._fragmented_scene_count, self._needs_split]
        state = {
            "sentences": self._sentences,
            "utterance": self._utterance,
            "counters": np.array(counters),
        }
        for slot, model in enumerate(self._models):
            state |= save_slot(model, f"{slot}/")
        return super().to_state() | state

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self._sentences, self._utterance = state["sentences"], state["utterance"]
        self._fragmented_scene_count, needs_split = state["counters"].tolist()
        self._needs_split = bool(needs_split)
        with use_one_thread():
            for slot, model in enumerate(self._models):
                load_slot(model, f"{slot}/", state)

    @property
    def _ordered_models(self) -> list[SlotModel]:
        return [self._models[slot] for slot in self.order]

    def _make_models(self) -> list[SlotModel]:
        config, models = self._config, []
        for slot in self.slots:
            data = Representation(
                self.observations, slot, self.parents.get(slot[0]), config.is_histogram
            )
            models.append(SlotModel(data, config.pool, config.max_categories))
        return models

    def _discover(self, rng: Generator) -> None:
        anchors: dict[str | None, Anchors | None] = {}
        for model in sorted(self._models, key=lambda model: bool(model.representation.parent)):
            model.representation.anchors = anchors.get(model.representation.parent)
            anchors[model.representation.modalities[0]] = model.discover(rng)

    def _sample_free_words(self, model: SlotModel, rng: Generator) -> Ints:
        rivals = self._models if self._config.is_mutually_exclusive else [model]
        used = [model.chain.state.retired_words, *(rival.chain.state.words for rival in rivals)]
        return self._config.pool.sample_free_words(used, rng)

    @use_one_thread()
    def _split_words(self, is_listener: bool, rng: Generator) -> None:
        """Over-segment every slot."""
        budget = 0
        # Once for each doubling of the scenes, which bounds the cost of lifelong learning.
        if len(self.held) >= 2 * self._fragmented_scene_count:
            self._fragmented_scene_count = len(self.held)
            budget = min(
                compute_fragment_count(len(self.held)),
                self._config.pool.size // 2 // len(self.slots),
            )
        for model in self._models:
            model.split_words(self._sample_free_words(model, rng), budget, is_listener)
        self.held, self._needs_split = self._get_current_words(), False
        self._update_categories()

    def _record_step(self) -> None:
        is_changed = False
        proposals = self._utterance if self._own_draw is None else self._own_draw
        for model, words, proposal in zip(
            self._ordered_models, self.held.T, proposals.T, strict=True
        ):
            if self._needs_split or (model.chain.get_categories(words) == NO_CATEGORY).any():
                words, is_changed = model.adopt_words(words, self._needs_split), True
            is_changed |= model.chain.record_step(words, proposal)
        self.held, self._utterance, self._own_draw = self._get_current_words(), self.held[:0], None
        if is_changed:
            self._update_categories()

    @use_one_thread()
    def _update_categories(self) -> None:
        for model, categories in zip(self._models, self.categories.T, strict=True):
            if len(rows := model.representation.unattended_rows):
                categories[rows] = model.predict(self.observations.features, rows).argmax(axis=1)
            categories[self.observations.attended] = model.chain.state.categories

    def _get_current_words(self) -> Ints:
        return np.column_stack([m.chain.state.trace[-1] for m in self._ordered_models]).astype(
            np.intp
        )

    def _infer_order(self, words: Ints, bonus: Floats) -> None:
        if len(self.slots) > 1:
            points = [m.representation.compute_unit_points(is_learned=True) for m in self._models]
            order = infer_order(points, words, bonus)
            self.held, self.order = self.held[:, self.order.argsort()[order]], order
