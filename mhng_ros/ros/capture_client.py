"""Sends one robot the cues and the `act` request of a captured scene."""

from copy import deepcopy
from functools import partial

from builtin_interfaces.msg import Time
from rclpy.task import Future

from mhng_ros.msg import Cue
from mhng_ros.ros.node import BaseNode
from mhng_ros.ros.scene_source import SceneProgressTracker
from mhng_ros.srv import Act
from mhng_ros.timing import Deadline, RetryTimer

_CUE_RETRY_INTERVAL = 1.0  # Seconds.


class CaptureClient:
    """The client for the robot `name`, which performs actions if it serves `act`.

    frame_stamp: the stamp of the robot's latest frame, which the caller keeps up to date. Cues
        carry it, so that the capture node and the robot need no common clock.
    timeout: seconds to wait for the joint and hand samples after an action.
    """

    def __init__(
        self, node: BaseNode, name: str, tracker: SceneProgressTracker, timeout: float
    ) -> None:
        self.name = name
        self.frame_stamp = Time()
        self._node, self._tracker, self._timeout = node, tracker, timeout
        self._act_client = node.create_client(Act, f"{name}/act")
        self._look_cue = Cue()
        self._retry_timer = RetryTimer(_CUE_RETRY_INTERVAL, _CUE_RETRY_INTERVAL)
        self._act_future: Future | None = None
        self._sample_deadline: Deadline | None = None

    @property
    def has_detections(self) -> bool:
        return self._tracker.get_detections(self.name, self._look_cue.index) is not None

    @property
    def has_observation(self) -> bool:
        return self._tracker.has_observation(self.name, self._look_cue.index)

    def start_scene(self, look_cue: Cue) -> None:
        self._look_cue, self._act_future, self._sample_deadline = deepcopy(look_cue), None, None
        self._look_cue.action_follows = self._act_client.service_is_ready()
        self._retry_timer.reset()
        self._publish_look_cue()

    def retry_look_cue(self) -> None:
        """Publish the LOOK cue again, for a newer frame, if a retry is due."""
        if self._retry_timer.poll():
            self._publish_look_cue()

    def poll_action(self) -> None:
        """Request the scene's action once, and skip the scene if its samples time out."""
        if self._look_cue.action_follows and self._act_future is None:
            self._request_action()
        elif self._sample_deadline and self._sample_deadline.has_expired:
            reason = (
                f"no joint or hand sample of {self.name} arrived {self._timeout:g} s after `act`"
            )
            self._skip_scene(self._look_cue, reason)

    def _publish_look_cue(self) -> None:
        self._look_cue.header.stamp = self.frame_stamp
        self._tracker.publish_cue(self.name, self._look_cue)

    def _request_action(self) -> None:
        cue = self._look_cue
        request = Act.Request(scene=cue.scene, calibrated=cue.pointing)
        request.target.header, request.target.point = cue.header, cue.attended
        detections = self._tracker.get_detections(self.name, cue.index)
        if not cue.pointing and detections and detections.objects:
            request.target.point = detections.objects[0].position
        self._act_future = self._act_client.call_async(request)
        self._act_future.add_done_callback(partial(self._on_act_response, cue))

    def _on_act_response(self, look_cue: Cue, future: Future) -> None:
        response = future.result()
        if response is None or not response.success:
            self._skip_scene(look_cue, f"the `act` service of {self.name} failed")
            return
        self._sample_deadline = Deadline(self._timeout)
        acted_cue = deepcopy(look_cue)
        acted_cue.kind, acted_cue.header.stamp = Cue.ACTED, response.stamp
        self._tracker.publish_cue(self.name, acted_cue)

    def _skip_scene(self, look_cue: Cue, reason: str) -> None:
        self._node.get_logger().warning(f"Scene {look_cue.scene} is skipped: {reason}.")
        self._tracker.skip_scene(look_cue.index)


def advance_scene(clients: list[CaptureClient]) -> list[str]:
    """Send what the current scene needs next. Return the robots that have no observation yet.

    Actions start after all robots have detections, so that no arm occludes the table, and run one
    at a time, so that the arms do not collide.
    """
    pending = [client for client in clients if not client.has_observation]
    without_detections = [client for client in pending if not client.has_detections]
    for client in without_detections:
        client.retry_look_cue()
    if pending and not without_detections:
        pending[0].poll_action()
    return [client.name for client in pending]
