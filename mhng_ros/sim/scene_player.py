"""Replays recorded scenes, each as soon as every robot has observed the previous one."""

import time
from collections.abc import Callable, Sequence

from mhng_ros.perception.images import Message
from mhng_ros.sim.replay_index import RecordedScene
from mhng_ros.sim.scene_progress import SceneProgress
from mhng_ros.timing import Clock, Deadline, RetryTimer


def get_recorded_robots(scenes: Sequence[RecordedScene]) -> list[str]:
    return sorted({robot for scene in scenes for robot, _ in scene.cues})


class ScenePlayer:
    """Call `update` after each change of `progress`, and periodically.

    publish_message: takes a topic and a rosbags message. publish_cue: takes a robot and a cue.
    timeout: seconds on one scene after which `find_overdue_robot` returns a robot.
    """

    def __init__(
        self,
        scenes: Sequence[RecordedScene],
        progress: SceneProgress,
        publish_message: Callable[[str, Message], None],
        publish_cue: Callable[[str, Message], None],
        timeout: float,
        clock: Clock = time.monotonic,
    ) -> None:
        self._scenes, self._progress = scenes, progress
        self._publish_message, self._publish_cue = publish_message, publish_cue
        self._robots = get_recorded_robots(scenes)
        self._index = -1
        self._deadline = Deadline(timeout, clock)
        self._retry_timer = RetryTimer(initial_interval=0.3, max_interval=0.6, clock=clock)

    def update(self) -> None:
        """Start the next scene if the current one is observed, or else resend it when due."""
        while not self._progress.complete and self._index < self._progress.count:
            self._index = self._progress.count
            if self._index >= len(self._scenes):
                self._progress.finish()
            else:
                self._start_scene(self._scenes[self._index])
        if not self._progress.complete and self._retry_timer.poll():
            # Cues and the truth are latched, but a node that starts late misses the samples.
            for topic, message in self._scenes[self._index].messages:
                if topic != "truth":
                    self._publish_message(topic, message)

    def find_overdue_robot(self) -> str | None:
        """Return a robot that has not observed the current scene within the timeout, if any."""
        if self._progress.complete or not self._deadline.has_expired:
            return None
        has_observation = self._progress.has_observation
        return next((name for name in self._robots if not has_observation(name, self._index)), None)

    def format_status(self) -> str:
        if self._progress.complete:
            return f"Played all {len(self._scenes)} scenes"
        _, cue = self._scenes[self._index].cues[0]
        return f"Playing scene {cue.scene}"

    def _start_scene(self, scene: RecordedScene) -> None:
        for topic, message in scene.messages:
            self._publish_message(topic, message)
        for robot, cue in scene.cues:
            self._publish_cue(robot, cue)
        self._deadline.reset()
        self._retry_timer.reset()
        if not scene.is_complete(self._robots):
            self._progress.skip_scene(self._index)
