"""A user's sentences for the robots. The coordinator sends each one to that robot's agents only."""

import unicodedata

import pandas as pd

from mhng_ros import limits
from mhng_ros.errors import InvalidMessageError
from mhng_ros.protocol.checkpoint_store import CheckpointStore, TutorSentence
from mhng_ros.protocol.scene_store import SceneStore


class SentenceStore:
    """sentences: those received, in order. A later one about a scene replaces an earlier one."""

    def __init__(self, scene_store: SceneStore, checkpoint_store: CheckpointStore) -> None:
        self._scene_store, self._checkpoint_store = scene_store, checkpoint_store
        self.sentences = checkpoint_store.load_sentences()
        self._texts = {robot: scene_store.get_sentences(robot) for robot in scene_store.robots}
        for robot, scene_id, text in self.sentences:
            self._texts[robot][scene_id] = text

    def get_text(self, robot: str, scene_id: str) -> str:
        """Return the current sentence, from a user or from the table, or ""."""
        return self._texts[robot].get(scene_id, "")

    def add_sentence(self, robot: str, scene_id: str, text: str) -> TutorSentence | None:
        """Store and return a sentence, or return None for a duplicate.

        An empty `scene_id` means the newest training scene.
        """
        training_ids = self._scene_store.training_ids
        words = unicodedata.normalize("NFC", text).split()
        if not 1 <= len(words) <= limits.MAX_MODALITIES:
            raise InvalidMessageError(
                f"Sentence.text has {len(words)} words, expected 1 to {limits.MAX_MODALITIES}."
            )
        if not training_ids:
            raise InvalidMessageError("The game has no training scene yet.")
        if scene_id and scene_id not in training_ids:
            raise InvalidMessageError(f"Sentence.scene is {scene_id!r}, not a training scene.")
        sentence = TutorSentence(robot, scene_id or training_ids[-1], " ".join(words))
        if self.get_text(robot, sentence.scene_id) == sentence.text:
            return None
        self._texts[robot][sentence.scene_id] = sentence.text
        self.sentences.append(sentence)
        self._checkpoint_store.save_sentences(self.sentences)
        return sentence

    def assign_sentence_column(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return `frame` with the sentences, so that `mhng play` on it has the same tutor."""
        if not self.sentences:
            return frame
        return frame.assign(sentence=list(map(self.get_text, frame["agent"], frame["scene"])))
