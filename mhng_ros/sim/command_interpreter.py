"""One robot's language use after a game. It has its own observations and words, and no labels."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from mhng_ros.data.observation import Observation
from mhng_ros.errors import InputError
from mhng_ros.game.agent import Agent
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.body import load_body
from mhng_ros.perception.detection import FrameDetections
from mhng_ros.perception.features import load_extractor
from mhng_ros.perception.observation_builder import compute_object_features
from mhng_ros.sim.motion_types import Motion, Posture


class Intent(NamedTuple):
    """The content of Intent.msg. `target` (3,) is the detected center of the chosen object."""

    command: str
    outcome: str
    target: Floats | None = None
    motion: Motion | None = None


def parse_modalities(text: str) -> list[str]:
    """Split the value of `say`, such as "color,object"."""
    return text.lower().replace(",", " ").split()


class CommandInterpreter:
    """Generates and interprets commands. `features` names the extractor of the agent's game."""

    def __init__(self, agent: Agent, features: str = "default") -> None:
        self.agent, self._body, self._extractor = agent, load_body(), load_extractor(features)
        zero_posture = dict.fromkeys(self._body.joint_names, 0.0)
        feature_count = len(self._body.action(np.zeros(3), zero_posture))
        if agent.dimensions.get("action") != feature_count or "action" not in agent.slots:
            raise InputError(
                f"{agent.name} has no words for an iCub's {feature_count} action features. "
                "Expected a run of inter-csl or csl on a table from the simulator, with the "
                "action modality."
            )

    def describe_observation(
        self, observation: Observation, modalities: Collection[str] = ()
    ) -> list[str]:
        """Return the words for the attended object in the agent's order, or none if it failed.

        modalities: include only the words for these. Empty: all.
        """
        if not observation.features:
            return []
        description = self.agent.describe(observation.to_arrays())
        slots = self.agent.slots
        return [
            word
            for slot in description.order[0]
            if (word := description.words[0, slot]) and slots[slot] in (modalities or slots)
        ]

    def build_observation(
        self, detections: FrameDetections, index: int, hand_position: Floats, posture: Posture
    ) -> Observation:
        """Return the observation of an action on `detections.objects[index]`, from its end pose."""
        features = compute_object_features(detections, self._extractor)
        hand_offset = hand_position - detections.objects[index].position
        features[index]["action"] = self._body.action(hand_offset, posture)
        return Observation(self.agent.name, "", 0, features=features, attended_index=index)

    def interpret_command(self, words: Sequence[str], detections: FrameDetections | None) -> Intent:
        """Choose the object that `words` refer to, and predict the motion from them."""
        command = " ".join(words)
        if detections is None or not detections.objects:
            return Intent(command, "absent")
        features = compute_object_features(detections, self._extractor)
        observation = Observation(self.agent.name, "", 0, features=features)
        ((index, outcome),) = self.agent.choose([words], observation.to_arrays())
        if index is None:
            return Intent(command, outcome)
        action = self.agent.imagine(words)["action"].clip(0, 1)
        motion = Motion(*self._body.decode_action(action))
        return Intent(command, outcome, detections.objects[index].position, motion)
