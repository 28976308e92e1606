"""Publishes the game as rviz markers."""

from functools import partial
from typing import Any

from pydantic import Field
from visualization_msgs.msg import MarkerArray

from mhng_ros.msg import DetectedObjects, Status
from mhng_ros.option_fields import RobotNames, TableFrame
from mhng_ros.ros import qos
from mhng_ros.ros.marker_state import MarkerState
from mhng_ros.ros.node import BaseNode, run_node
from mhng_ros.ros.parameters import Parameters, declare_parameters

PUBLISH_PERIOD = 0.2


class Options(Parameters):
    robots: RobotNames
    table_frame: TableFrame
    live: bool = Field(False, description="Also show the detections between scenes.")


class MarkersNode(BaseNode):
    """Each message is latched and complete, so a late subscriber needs no history."""

    def __init__(self, **node_arguments: Any) -> None:
        super().__init__("markers", **node_arguments)
        options = declare_parameters(self, Options)
        self._state = MarkerState(options.robots, options.table_frame)
        self._publisher = self.create_publisher(MarkerArray, "markers", qos.LATCHED)
        subscribe = self.create_validated_subscription
        subscribe(Status, "status", self._state.set_status, qos.LATCHED)
        for robot in options.robots:
            callback = partial(self._state.add_detections, robot)
            subscribe(DetectedObjects, f"{robot}/scene_objects", callback, qos.LATCHED_HISTORY)
            if options.live:
                subscribe(DetectedObjects, f"{robot}/objects", callback, qos.LATCHED)
        self.create_steady_timer(PUBLISH_PERIOD, self._publish_markers)
        self.set_status_ok("Publishing markers")

    def _publish_markers(self) -> None:
        if self._state.has_changed:
            self._publisher.publish(self._state.build_markers())


if __name__ == "__main__":
    run_node(MarkersNode)
