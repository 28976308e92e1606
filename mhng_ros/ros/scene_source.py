"""The topics of a source of scenes: cues and progress out, detections and observations in."""

from collections.abc import Callable, Sequence
from functools import partial

from mhng_ros.msg import Cue, DetectedObjects, Observation, Scenes
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode
from mhng_ros.sim.scene_progress import SceneProgress


class SceneProgressTracker(SceneProgress):
    """Publishes `scenes` as observations arrive. `on_observation` is called after each one."""

    def __init__(
        self,
        node: BaseNode,
        robots: Sequence[str],
        on_observation: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(robots, on_change=self._publish_progress)
        self._notify = on_observation
        self._latest_detections: dict[str, DetectedObjects] = {}
        self._progress_publisher = node.create_publisher(Scenes, "scenes", qos.LATCHED)
        self._cue_publishers = {
            robot: node.create_publisher(Cue, f"{robot}/cue", qos.LATCHED_HISTORY)
            for robot in robots
        }
        for robot in robots:
            node.create_validated_subscription(
                DetectedObjects,
                f"{robot}/scene_objects",
                partial(self._on_detections, robot),
                qos.LATCHED_HISTORY,
            )
            node.create_validated_subscription(
                Observation,
                f"{robot}/observation",
                partial(self._on_observation, robot),
                qos.LATCHED_FULL_HISTORY,
            )

    def publish_cue(self, robot: str, cue: Cue) -> None:
        self._cue_publishers[robot].publish(cue)

    def get_detections(self, robot: str, index: int) -> DetectedObjects | None:
        """Return the latest response of `robot` to a LOOK cue, if it is for scene `index`."""
        detections = self._latest_detections.get(robot)
        return detections if detections is not None and detections.cue.index == index else None

    def _on_detections(self, robot: str, message: DetectedObjects) -> None:
        self._latest_detections[robot] = message

    def _on_observation(self, robot: str, message: Observation) -> None:
        self.add_observation(robot, message.index, succeeded=bool(message.objects))
        self._notify()

    def _publish_progress(self) -> None:
        self._progress_publisher.publish(
            Scenes(count=self.count, skipped=self.skipped, complete=self.complete)
        )
