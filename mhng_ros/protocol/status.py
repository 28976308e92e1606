"""The state of a game, as published on `status`. The fields are those of Status.msg."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from mhng_ros.protocol.agent_client import TurnResult


class Phase(StrEnum):
    GATHERING = "gathering"
    PLAYING = "playing"
    PAUSED = "paused"
    FINISHED = "finished"


@dataclass(frozen=True)
class Remark:
    """A speaker's latest sentence about one scene, and which of its words were accepted."""

    speaker: str
    scene_id: str
    words: list[str]
    accepted: list[bool]


@dataclass(frozen=True)
class GameStatus:
    """acceptance, agreement, remarks: of the last round, if one has been played on these scenes."""

    game_id: str
    phase: Phase
    scene_count: int
    round_count: int
    acceptance: float = 0.0
    agreement: float = 0.0
    remarks: Sequence[Remark] = ()

    def format_progress(self) -> str:
        """Return a line for the log, or "" before the first scene."""
        progress = f"Scenes: {self.scene_count}" if self.scene_count else ""
        if self.remarks:
            progress += f", round {self.round_count}, agreement {self.agreement:.2f}"
        return progress


def build_remarks(results: Sequence[TurnResult], scene_id: str) -> list[Remark]:
    """Return each speaker's last sentence about the last scene, whose id is `scene_id`."""
    remarks = {
        turn.speaker: Remark(
            str(turn.speaker),
            scene_id,
            [utterance.words[index] for index in utterance.indices[-1]],
            accepted[-1].tolist(),
        )
        for turn, utterance, accepted in results
    }
    return list(remarks.values())
