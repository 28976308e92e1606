"""The report's examples: the scenes that each word names, and predictions for test scenes."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mhng_ros.analysis.coding import join_rows
from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.figures import MAX_AGENTS, subsample_evenly
from mhng_ros.analysis.lexicon import LexiconEntry, build_lexicon
from mhng_ros.analysis.report.glyphs import Glyph, GlyphRenderer
from mhng_ros.model.arrays import Floats, Ints, find_observed_rows

MAX_WORDS_PER_SLOT = 30
MAX_TEST_SCENES = 10
MAX_WORD_ORDERS = 5
MAX_ORDER_SCENES = 1000
MAX_GLYPH_SCENES = 500
THUMBNAILS_PER_ROW = 10
# A crop of the object shows neither its position nor the action.
MODALITIES_WITHOUT_THUMBNAILS = ("action", "position")


class WordExample(NamedTuple):
    """The scenes that one agent names with one word: JPEG thumbnails, or a glyph per modality."""

    thumbnails: list[bytes]
    glyphs: dict[str, Glyph]


class DictionarySection(NamedTuple):
    """One shared slot of the picture dictionary: each word, with an example per agent."""

    slot: str
    words: list[tuple[LexiconEntry, list[WordExample]]]
    omitted_count: int


class PredictionExample(NamedTuple):
    """A listener's prediction in one modality, and the nearest training scene."""

    glyph: Glyph | None
    thumbnail: bytes | None
    label: str


class SceneExample(NamedTuple):
    """A test scene. words: each word of the speaker, and whether the listener has the same word."""

    scene: str
    label: str
    thumbnail: bytes | None
    words: list[tuple[str, bool]]
    predictions: dict[str, PredictionExample]


class ReportExamples:
    """Selects evenly spaced examples, independently of how well they fit."""

    def __init__(self, evaluation: RunEvaluation) -> None:
        self._evaluation = evaluation
        self.agent_names = evaluation.names[:MAX_AGENTS]
        self._features = [
            {m: evaluation.get_attended_features(agent, m) for m in evaluation.modalities}
            for agent in range(len(self.agent_names))
        ]
        self._renderers = [
            {modality: GlyphRenderer(values) for modality, values in features.items()}
            for features in self._features
        ]
        # Agent 0 speaks and agent 1 listens. A single agent does both.
        self._listener = min(1, len(self.agent_names) - 1)
        self.speaker_name = self.agent_names[0]
        self.listener_name = self.agent_names[self._listener]

    @cached_property
    def dictionary_sections(self) -> list[DictionarySection]:
        agents = range(len(self.agent_names))
        return [
            DictionarySection(
                self._evaluation.shared_slot_names[slot],
                [
                    (entry, [self._build_word_example(agent, slot, entry.code) for agent in agents])
                    for entry in entries[:MAX_WORDS_PER_SLOT]
                ],
                max(len(entries) - MAX_WORDS_PER_SLOT, 0),
            )
            for slot, entries in enumerate(build_lexicon(self._evaluation))
        ]

    @cached_property
    def word_orders(self) -> list[tuple[tuple[str, ...], float]]:
        """The most common word orders, each with its fraction of all agents' sentences."""
        evaluation = self._evaluation
        scenes = subsample_evenly(np.flatnonzero(evaluation.is_training), MAX_ORDER_SCENES)
        counts = Counter(map(tuple, np.concatenate(evaluation.shared_orders[:, scenes]).tolist()))
        return [
            (evaluation.decode_order(np.array(order)), count / counts.total())
            for order, count in counts.most_common(MAX_WORD_ORDERS)
        ]

    @cached_property
    def test_scenes(self) -> list[SceneExample]:
        evaluation = self._evaluation
        scenes = subsample_evenly(np.flatnonzero(evaluation.is_test), MAX_TEST_SCENES)
        predicted = evaluation.predict_features(self._listener, [0], scenes)
        label_columns = np.array([column[scenes] for column in evaluation.views[0].labels.values()])
        labels = join_rows(label_columns.T) if label_columns.size else [""] * len(scenes)
        return [
            SceneExample(
                evaluation.run.table.scenes[scene],
                labels[index],
                evaluation.get_thumbnail(0, scene),
                self._compare_words(scene),
                {
                    modality: self._build_prediction_example(modality, values[0, index], scene)
                    for modality, values in predicted.items()
                },
            )
            for index, scene in enumerate(scenes)
        ]

    def _compare_words(self, scene: int) -> list[tuple[str, bool]]:
        evaluation = self._evaluation
        speaker_words, listener_words = evaluation.shared_words[[0, self._listener], scene]
        return [
            (
                evaluation.vocabulary[speaker_words[slot]],
                speaker_words[slot] == listener_words[slot],
            )
            for slot in evaluation.shared_orders[0, scene]
            if slot >= 0 and speaker_words[slot] >= 0
        ]

    def _build_word_example(self, agent: int, shared_slot: int, word: int) -> WordExample:
        evaluation = self._evaluation
        slot = evaluation.get_slot_name(agent, shared_slot)
        modalities = [slot] if slot else evaluation.modalities
        has_word = evaluation.shared_words[agent, :, shared_slot] == word
        scenes = np.flatnonzero(evaluation.is_training & has_word)
        if modalities[-1] not in MODALITIES_WITHOUT_THUMBNAILS and (
            thumbnails := self._select_thumbnails(agent, scenes)
        ):
            return WordExample(thumbnails, {})
        sample = subsample_evenly(scenes, MAX_GLYPH_SCENES)
        glyphs = {
            modality: self._renderers[agent][modality].render(
                self._features[agent][modality][sample]
            )
            for modality in modalities
        }
        return WordExample([], {modality: glyph for modality, glyph in glyphs.items() if glyph})

    def _select_thumbnails(self, agent: int, scenes: Ints) -> list[bytes]:
        sample = subsample_evenly(scenes, THUMBNAILS_PER_ROW // len(self.agent_names))
        return list(filter(None, (self._evaluation.get_thumbnail(agent, s) for s in sample)))

    def _build_prediction_example(
        self, modality: str, predicted: Floats, scene: int
    ) -> PredictionExample:
        evaluation, listener = self._evaluation, self._listener
        features = self._features[listener][modality]
        glyph = self._renderers[listener][modality].render(predicted[None], features[[scene]])
        candidates = np.flatnonzero(evaluation.is_training & find_observed_rows(features))
        if glyph is None or len(candidates) == 0:
            return PredictionExample(None, None, "")
        nearest = int(candidates[((features[candidates] - predicted) ** 2).sum(axis=1).argmin()])
        label_columns = evaluation.views[listener].labels
        labels = label_columns.get(modality, label_columns.get(""))
        has_thumbnail = modality not in MODALITIES_WITHOUT_THUMBNAILS
        thumbnail = evaluation.get_thumbnail(listener, nearest) if has_thumbnail else None
        return PredictionExample(glyph, thumbnail, "" if labels is None else labels[nearest])
