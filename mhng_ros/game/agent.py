"""One agent. The in-process game and the agent node use this same class."""

import json
from collections.abc import Sequence

import numpy as np

from mhng_ros.errors import InputError
from mhng_ros.game.acceptance import compute_acceptance_probability
from mhng_ros.game.description import Description, classify_objects
from mhng_ros.game.meaning import Choice, Meanings
from mhng_ros.game.parts import SINGLE_SIGN_MODELS, make_learner
from mhng_ros.game.utterance import Utterance
from mhng_ros.game.validation import select_dimensions, validate_observations
from mhng_ros.game.vocabulary import Vocabulary, generate_words
from mhng_ros.model.arrays import Bools, Floats, State
from mhng_ros.model.learner import NO_WORD
from mhng_ros.model.observations import Observations
from mhng_ros.settings import Settings

Sentences = Sequence[Sequence[str]]


class Agent:
    """Learns from its own observations, its partners' words and their decisions, and nothing else.

    Its random state derives from the seed and its name, so it behaves alike in any process.
    slots: what each word refers to: the modalities, or ("",) in a single-sign model.
    dimensions: modality -> its number of features.
    """

    _accepted: Bools

    def __init__(
        self, name: str, observations: Observations, settings: Settings, sentences: Sentences = ()
    ) -> None:
        """`sentences` are a tutor's words for each scene, if there is a tutor."""
        # The published tutor model knows only the tutor's words.
        invents_words = not (settings.model == "csl" and settings.learner == "gibbs")
        vocabulary = Vocabulary(generate_words(settings.vocabulary * invents_words))
        normalized = _normalize_sentences(sentences, vocabulary, settings)
        vocabulary.add(word for sentence in normalized for word in sentence)
        self._set_up(name, observations, settings, vocabulary)
        self.learner.initialize(self._rng)
        if not invents_words:
            self.learner.held[:] = NO_WORD
        self.teach(sentences)

    def speak(self) -> Utterance:
        """Propose a sentence for every scene. `receive_decision` must follow."""
        return Utterance.from_indices(self.vocabulary.words, self.learner.propose_words(self._rng))

    def speak_jointly(self, listener: "Agent") -> Utterance:
        """Draw from both agents' beliefs. This top line is the one exception to their isolation."""
        listener._add_words(self.vocabulary.words)
        listener_words = np.array(listener.vocabulary.get_indices(self.vocabulary.words))
        words = self.learner.propose_jointly(listener.learner, listener_words, self._rng)
        return Utterance.from_indices(self.vocabulary.words, words)

    def listen(self, utterance: Utterance) -> Bools:
        """Accept or reject each word: (scene_count, position_count). `learn` must follow."""
        learner, rule = self.learner, self.settings.acceptance
        if utterance.indices.shape != learner.held.shape:
            raise InputError(
                f"{self.name} received (sentences, words) = {utterance.indices.shape}, expected "
                f"{learner.held.shape}. Both agents need the same scenes and modalities."
            )
        if rule != "never":
            self._add_words(utterance.words)
        proposed = utterance.map_indices(self.vocabulary.index)
        learner.receive_proposal(proposed)
        probabilities = compute_acceptance_probability(rule, learner, proposed)
        self._accepted = self._rng.random(proposed.shape) < probabilities
        learner.held = np.where(self._accepted, proposed, learner.held)
        return self._accepted

    def receive_decision(self, accepted: Bools) -> None:
        """Record the listener's decision on the last utterance: (scene_count, position_count)."""
        self.learner.receive_decision(accepted, self._rng)

    def learn(self) -> None:
        """Update the categories, the lexicon and the word order from the held words."""
        try:
            self.learner.learn(self._accepted, self._rng)
        except FloatingPointError as error:
            raise InputError(
                f"{error} Scale the features to about 1, as the paper does."
            ) from error
        self._accepted = np.zeros_like(self._accepted)

    def teach(self, sentences: Sentences) -> None:
        """Learn a tutor's words for the first scenes, in any order. A sentence may be empty."""
        if len(sentences) > self.scene_count:
            raise InputError(
                f"sentences has {len(sentences)} entries, expected at most {self.scene_count}."
            )
        if any(normalized := self._normalize(sentences)):
            self._add_words([word for sentence in normalized for word in sentence])
            self.learner.teach([self.vocabulary.get_indices(s) for s in normalized], self._rng)

    def add_scenes(self, observations: Observations, sentences: Sentences = ()) -> None:
        """Append new scenes. Every agent in the game must add the same ones."""
        old_count = self.scene_count
        self.learner.add_scenes(self._validate(observations), self._rng)
        self._accepted = np.zeros(self.learner.held.shape, dtype=bool)
        self.teach([*[()] * old_count, *sentences])

    def get_beliefs(self) -> Description:
        """Return the categories and words of the training scenes."""
        categories = self.learner.categories[self.learner.observations.attended]
        return Description.from_categories(
            categories, self.learner.get_scene_orders(), self.learner, self.vocabulary
        )

    def describe(self, observations: Observations) -> Description:
        """Return the words for each scene's attended object, from `observations` alone."""
        features = self._validate(observations).features
        attended = {name: values[observations.attended] for name, values in features.items()}
        categories = classify_objects(self.learner, attended)
        orders = np.tile(self.learner.order, (len(categories), 1))
        return Description.from_categories(categories, orders, self.learner, self.vocabulary)

    def imagine(self, words: Sequence[str]) -> dict[str, Floats]:
        """Return the expected features for some or all of a sentence's words, in any order.

        Returns modality -> (feature_count,), in the table's units. A modality without a word gets
        its overall mean, and one that the agent does not observe gets NaN.
        """
        meanings = Meanings(self.learner)
        slot_words = meanings.assign_slots(self.vocabulary.get_indices(self._normalize([words])[0]))
        if slot_words is None:
            raise InputError(
                f"{self.name} cannot read `{' '.join(words)}`. Give at most one word from each of: "
                + "; ".join(" ".join(known) for known in self.lexicon().values())
            )
        return {name: rows[0] for name, rows in meanings.predict_features(slot_words[None]).items()}

    def predict_features(self, utterance: Utterance) -> dict[str, Floats]:
        """Apply `imagine` to another agent's sentences, parsed in this agent's word order.

        Returns modality -> (scene_count, feature_count). Unknown words are ignored.
        """
        words = utterance.map_indices(self.vocabulary.index)[:, self.learner.order.argsort()]
        return Meanings(self.learner).predict_features(words)

    def choose(self, commands: Sentences, observations: Observations) -> list[Choice]:
        """Return the object to which each scene's command refers. `attended` is not used."""
        features = self._validate(observations).features
        meanings = Meanings(self.learner)
        posteriors = list(map(np.exp, self.learner.compute_category_log_probabilities(features)))
        sorted_rows = np.argsort(observations.scene_of_row, kind="stable")
        scenes = np.split(sorted_rows, np.cumsum(np.bincount(observations.scene_of_row))[:-1])
        choices = []
        for command, rows in zip(self._normalize(commands), scenes, strict=True):
            if (words := meanings.assign_slots(self.vocabulary.get_indices(command))) is None:
                choices.append(Choice(None, "unknown"))
                continue
            scene_features = {modality: values[rows] for modality, values in features.items()}
            row, outcome = meanings.select_object(
                words, scene_features, [p[rows] for p in posteriors]
            )
            choices.append(Choice(None if row is None else int(rows[row]), outcome))
        return choices

    def lexicon(self) -> dict[str, list[str]]:
        """Return the words of the training scenes, for each slot."""
        words = self.get_beliefs().words
        return {slot: sorted(set(words[:, index])) for index, slot in enumerate(self.slots)}

    def compute_word_probabilities(self) -> dict[str, Floats]:
        """Return theta for each slot: (category_count, word_count), as in `vocabulary.words`."""
        return dict(zip(self.slots, self.learner.compute_word_probabilities(), strict=True))

    @property
    def scene_count(self) -> int:
        return len(self.learner.held)

    def to_state(self) -> State:
        """Return arrays from which `from_state` continues exactly as this agent would."""
        observations = self.learner.observations
        header = {
            "name": self.name,
            "settings": self.settings.model_dump(mode="json"),
            "vocabulary": self.vocabulary.words,
            "modalities": list(self.dimensions),
            "random_state": dict(self._rng.bit_generator.state),
        }
        learner_state = self.learner.to_state()
        return {
            "header": np.array(json.dumps(header)),
            "scene_of_row": observations.scene_of_row,
            "attended": observations.attended,
            "accepted": self._accepted,
            **{f"features/{i}": values for i, values in enumerate(observations.features.values())},
            **{f"learner/{key}": array.copy(order="K") for key, array in learner_state.items()},
        }

    @classmethod
    def from_state(cls, state: State) -> "Agent":
        """Return the agent that gave `state`."""
        header = json.loads(state["header"].item())
        features = {name: state[f"features/{i}"] for i, name in enumerate(header["modalities"])}
        agent = cls.__new__(cls)
        agent._set_up(
            header["name"],
            Observations(features, state["scene_of_row"], state["attended"]),
            Settings.model_validate(header["settings"]),
            Vocabulary(header["vocabulary"]),
        )
        agent.learner.load_state({key.removeprefix("learner/"): state[key] for key in state})
        agent._accepted, agent._rng.bit_generator.state = state["accepted"], header["random_state"]
        return agent

    def _set_up(
        self, name: str, observations: Observations, settings: Settings, vocabulary: Vocabulary
    ) -> None:
        self.name, self.settings, self.vocabulary = name, settings, vocabulary
        self.dimensions = select_dimensions(observations, settings)
        self.slots = ("",) if settings.model in SINGLE_SIGN_MODELS else tuple(self.dimensions)
        self.learner = make_learner(self._validate(observations), settings, len(vocabulary))
        self._rng = np.random.default_rng([settings.seed, *name.encode()])
        self._accepted = np.zeros(self.learner.held.shape, dtype=bool)

    def _validate(self, observations: Observations) -> Observations:
        return validate_observations(observations, self.dimensions, self.settings)

    def _add_words(self, words: Sequence[str]) -> None:
        if self.vocabulary.add(words):
            self.learner.resize_vocabulary(len(self.vocabulary))

    def _normalize(self, sentences: Sentences) -> Sentences:
        return _normalize_sentences(sentences, self.vocabulary, self.settings)


def _normalize_sentences(
    sentences: Sentences, vocabulary: Vocabulary, settings: Settings
) -> Sentences:
    """Return a person's sentences in the vocabulary's spelling, as one word if single-sign."""
    if not any(sentences):
        return sentences
    if settings.model in SINGLE_SIGN_MODELS:
        sentences = [["-".join(words)] for words in vocabulary.normalize_spelling(sentences)]
    return vocabulary.normalize_spelling(sentences)
