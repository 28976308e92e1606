"""The two stages that turn a robot's cues into an observation, for the nodes and for bags.

Both take their inputs in any order. Call `poll` after each input, and after each sensor message.
"""

import math

from mhng_ros.data.observation import Observation
from mhng_ros.perception.buffers import DataUnavailableError
from mhng_ros.perception.detection import FrameDetections
from mhng_ros.perception.frame_processor import FrameProcessor, ProcessedFrame
from mhng_ros.perception.images import Message
from mhng_ros.perception.observation_builder import ObservationBuilder
from mhng_ros.timing import Deadline


class DetectionStage:
    """Answers each scene's LOOK cue once, with the detections of the cued frame.

    pending_cue: the LOOK cue that is not answered yet.
    missing_data: what the last `poll` lacked to answer it.
    """

    def __init__(self, processor: FrameProcessor, timeout: float = math.inf) -> None:
        self.pending_cue: Message | None = None
        self.missing_data = ""
        self._processor = processor
        self._answered_index = -1
        self._deadline = Deadline(timeout)

    def add_cue(self, cue: Message) -> None:
        """Accept a LOOK cue. A repeat of the pending cue replaces it, to select a newer frame."""
        if cue.kind != cue.LOOK or cue.index <= self._answered_index:
            return
        if self.pending_cue is None:
            self.pending_cue = cue
            self._deadline.reset()
        elif cue.index >= self.pending_cue.index:
            self.pending_cue = cue

    def poll(self) -> tuple[Message, ProcessedFrame] | None:
        """Return the pending cue and its processed frame, if all their data has arrived."""
        if (cue := self.pending_cue) is None:
            return None
        try:
            frame = self._processor.process_cue(cue)
        except DataUnavailableError as error:
            self.missing_data = str(error)
            return None
        self.pending_cue, self._answered_index = None, cue.index
        return cue, frame

    def find_overdue_scene(self) -> str | None:
        """Return the id of the scene whose cue has been pending for over `timeout` seconds."""
        if self.pending_cue is not None and self._deadline.has_expired:
            return self.pending_cue.scene
        return None


class ObservationStage:
    """Builds one observation for each scene, from its detections and any ACTED cue.

    pending_cue: the LOOK cue whose detections have no observation yet.
    missing_data: what the last `poll` lacked to build it.
    """

    def __init__(self, builder: ObservationBuilder, timeout: float = math.inf) -> None:
        self.pending_cue: Message | None = None
        self.missing_data = ""
        self._builder = builder
        self._detections: FrameDetections | None = None
        self._latest_index = -1
        self._acted_cue: Message | None = None
        self._deadline = Deadline(timeout)

    def add_detections(self, look_cue: Message, detections: FrameDetections) -> None:
        """Accept the answer to `look_cue`, unless this or a later scene already has one."""
        if look_cue.index > self._latest_index:
            self._latest_index = look_cue.index
            self.pending_cue, self._detections = look_cue, detections

    def add_cue(self, cue: Message) -> None:
        """Accept an ACTED cue, unless a later scene already has one."""
        acted_index = self._acted_cue.index if self._acted_cue else -1
        if cue.kind == cue.ACTED and cue.index >= acted_index:
            self._acted_cue = cue
            if cue.index > acted_index:
                self._deadline.reset()

    def poll(self) -> tuple[Message, Observation] | None:
        """Return the pending LOOK cue and its observation, if all their data has arrived."""
        if (cue := self.pending_cue) is None or self._detections is None:
            return None
        try:
            observation = self._builder.build_observation(cue, self._detections, self._acted_cue)
        except DataUnavailableError as error:
            self.missing_data = str(error)
            return None
        self.pending_cue = self._detections = None
        return cue, observation

    def find_overdue_scene(self) -> str | None:
        """Return the id of the scene that is still pending `timeout` seconds after its action."""
        look_cue, acted_cue = self.pending_cue, self._acted_cue
        if look_cue is None or acted_cue is None or acted_cue.index != look_cue.index:
            return None
        return look_cue.scene if self._deadline.has_expired else None
