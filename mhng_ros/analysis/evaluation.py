"""Every agent's categories and words after a game, as arrays. No agent reads any of this."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mhng_ros.analysis.coding import join_rows
from mhng_ros.analysis.slot_alignment import align_slots
from mhng_ros.data.cell_parsing import StringArray
from mhng_ros.game.description import Description
from mhng_ros.game.play import Run
from mhng_ros.game.utterance import Utterance
from mhng_ros.model.arrays import Bools, Floats, Ints, find_observed_rows


class Predictions(NamedTuple):
    """The features that one listener predicts from the sentences of `speakers`.

    features: modality -> (speaker_count, scene_count, the listener's feature count).
    """

    listener: int
    speakers: list[int]
    features: dict[str, Floats]


class RunEvaluation:
    """Every agent's words for every scene, as indices into one vocabulary.

    A training scene has its categories from the game. A test scene is classified from the agent's
    own observation alone. -1 is a missing category or word. Agents are passed by index.

    vocabulary: the words that occur, sorted.
    categories, words: (agent_count, scene_count, slot_count), by each agent's own slots.
    orders: (agent_count, scene_count, position_count), the slot at each sentence position.
    is_observed: (agent_count, slot_count), whether any training scene has features for the slot.
    agent_slots: (agent_count, shared_slot_count), the slots that are compared between agents.
        See `align_slots`. If all agents observe all modalities, the shared slots are the slots.
    """

    def __init__(self, run: Run, reclassify_training: bool = False) -> None:
        """If `reclassify_training`, training scenes are classified as test scenes are."""
        self.run, self.is_test, self.is_training = run, run.table.is_test, ~run.table.is_test
        self.names, self.agents = list(run.agents), list(run.agents.values())
        self.views = list(map(run.views.__getitem__, self.names))
        self.slots, self.modalities = self.agents[0].slots, list(self.agents[0].dimensions)
        shape = (len(self.agents), len(self.is_test), len(self.slots))
        self.categories, self.orders, self.words = np.empty((3, *shape), dtype=np.int32)

        descriptions: list[tuple[int, Bools, Description]] = []
        is_reclassified = self.is_test | reclassify_training
        for index, (agent, view) in enumerate(zip(self.agents, self.views, strict=True)):
            if not reclassify_training:
                descriptions.append((index, self.is_training, agent.get_beliefs()))
            if is_reclassified.any():
                description = agent.describe(view.observations.select(is_reclassified))
                descriptions.append((index, is_reclassified, description))
        self.vocabulary = sorted(
            {word for *_, description in descriptions for word in description.utterance.words}
        )
        index_by_word = {word: index for index, word in enumerate(self.vocabulary)}
        for index, scene_mask, description in descriptions:
            self.categories[index, scene_mask] = description.categories
            self.orders[index, scene_mask] = description.order
            self.words[index, scene_mask] = _map_slot_words(description, index_by_word)

        self.is_observed = np.array(
            [[self.has_features(agent, slot) for slot in self.slots] for agent in range(shape[0])]
        )
        if not self.is_observed.any():  # Keep the slots, so that the run can still be written.
            self.is_observed[:] = True
        self.agent_slots = align_slots(self.orders[:, self.is_training], self.is_observed)

    @cached_property
    def sentences(self) -> Ints:
        """The words in sentence order: (agent_count, scene_count, position_count)."""
        return np.take_along_axis(self.words, self.orders, axis=2)

    @cached_property
    def shared_words(self) -> Ints:
        """The words by shared slot: (agent_count, scene_count, shared_slot_count)."""
        return np.take_along_axis(self.words, self.agent_slots[:, None], axis=2)

    @cached_property
    def shared_orders(self) -> Ints:
        """`orders` as shared slots, with -1 at a position that refers to nothing observed."""
        shared_by_slot = np.full(self.is_observed.shape, -1, dtype=np.int32)
        np.put_along_axis(shared_by_slot, self.agent_slots, np.arange(len(self.shared_slots)), 1)
        return np.take_along_axis(shared_by_slot[:, None], self.orders, axis=2)

    @cached_property
    def is_shared_slot_observed(self) -> Bools:
        """`is_observed` by shared slot: (agent_count, shared_slot_count)."""
        return np.take_along_axis(self.is_observed, self.agent_slots, axis=1)

    @cached_property
    def shared_slots(self) -> list[list[str]]:
        """For each shared slot, the slots that its observers map to it, such as [fou, pix]."""
        return [
            [self.slots[slot] for slot in np.unique(slots[is_observed])]
            for slots, is_observed in zip(
                self.agent_slots.T, self.is_shared_slot_observed.T, strict=True
            )
        ]

    @cached_property
    def shared_slot_names(self) -> list[str]:
        """Such as "color" or "fou/pix", and "" in a single-sign model."""
        return ["/".join(slots) for slots in self.shared_slots]

    @cached_property
    def word_orders(self) -> list[tuple[str, ...]] | None:
        """Each agent's shared slot name by position. None if an order varies between scenes."""
        orders = self.shared_orders
        if len(self.slots) == 1 or (orders != orders[:, :1]).any():
            return None
        return [self.decode_order(order) for order in orders[:, 0]]

    def describe_training_scenes(self) -> Ints:
        """Return `shared_words` of the training scenes, from each agent's own observation alone."""
        index_by_word: dict[str, int] = {}
        words = []
        for agent, view, slots in zip(self.agents, self.views, self.agent_slots, strict=True):
            description = agent.describe(view.observations.select(self.is_training))
            for word in description.utterance.words:
                index_by_word.setdefault(word, len(index_by_word))
            words.append(_map_slot_words(description, index_by_word)[:, slots])
        return np.array(words)

    def decode_words(self, words: Ints) -> StringArray:
        """Return the strings for indices into `vocabulary`, and "" for -1."""
        return np.array([*self.vocabulary, ""], dtype=object)[words]

    def decode_order(self, shared_order: Ints) -> tuple[str, ...]:
        """Return the names for one row of `shared_orders`."""
        return tuple([*self.shared_slot_names, "(unused)"][slot] for slot in shared_order)

    def has_features(self, agent: int, slot: str) -> bool:
        """Return whether `agent` observes `slot` in a training scene. "" is any modality."""
        observations = self.views[agent].observations
        rows = observations.attended[self.is_training]
        return any(
            find_observed_rows(observations.features[modality])[rows].any()
            for modality in ([slot] if slot else self.modalities)
        )

    def get_slot_name(self, agent: int, shared_slot: int) -> str:
        """Return the slot that `agent` observes in `shared_slot`, or else one that another does."""
        if self.is_shared_slot_observed[agent, shared_slot]:
            return self.slots[self.agent_slots[agent, shared_slot]]
        return self.shared_slots[shared_slot][0]

    def get_attended_features(self, agent: int, modality: str) -> Floats:
        """Return the features of the attended objects: (scene_count, feature_count)."""
        observations = self.views[agent].observations
        return observations.features[modality][observations.attended]

    def get_thumbnail(self, agent: int, scene: int) -> bytes | None:
        """Return the JPEG of the attended object in the table view that `agent` used."""
        table = self.run.table
        owner = next(name for name, view in table.views.items() if view is self.views[agent])
        return table.thumbnails.get((owner, table.scenes[scene]))

    def get_labels(self, agent: int, slot: str) -> StringArray:
        """Return the true labels for the words of `slot`: (scene_count,), "" where unknown.

        The only shared slot of a game falls back to `label`. A single sign then falls back to the
        combination of all label_<modality> columns.
        """
        labels = self.views[agent].labels
        if slot in labels:
            return labels[slot]
        if len(self.shared_slots) == 1 and "" in labels:
            return labels[""]
        columns = [labels[name] for name in self.modalities if name in labels and not slot]
        if columns:
            return join_rows(np.transpose(columns))
        return np.full(len(self.is_test), "", dtype=object)

    def get_shared_slot_labels(self, agent: int, shared_slot: int) -> StringArray:
        """Return `get_labels` of the agent's slot, or else of an aligned slot that has labels."""
        for slot in (self.get_slot_name(agent, shared_slot), *self.shared_slots[shared_slot]):
            if ((labels := self.get_labels(agent, slot)) != "").any():
                break
        return labels

    def iter_predictions(self, scene_mask: Bools, max_speakers: int) -> Iterator[Predictions]:
        """Yield each listener's predictions from the next `max_speakers` agents, cyclically.

        A single agent is its own speaker.
        """
        agent_count, scenes = len(self.agents), np.flatnonzero(scene_mask)
        offsets = range(1, max(min(max_speakers, agent_count - 1), 1) + 1)
        for listener in range(agent_count):
            speakers = sorted((listener + offset) % agent_count for offset in offsets)
            yield Predictions(listener, speakers, self.predict_features(listener, speakers, scenes))

    def predict_features(
        self, listener: int, speakers: list[int], scenes: Ints
    ) -> dict[str, Floats]:
        """Return `Predictions.features` of `listener` for the scene indices `scenes`."""
        sentences = self.sentences[np.ix_(np.array(speakers), scenes)]
        utterance = Utterance.from_indices(self.vocabulary, np.concatenate(sentences))
        return {
            modality: values.reshape(len(speakers), len(scenes), values.shape[1])
            for modality, values in self.agents[listener].predict_features(utterance).items()
        }


def _map_slot_words(description: Description, index_by_word: dict[str, int]) -> Ints:
    """Return the word indices of `description` by slot: (scene_count, slot_count)."""
    sentences = description.utterance.map_indices(index_by_word)
    return np.take_along_axis(sentences, description.order.argsort(axis=1), axis=1)
