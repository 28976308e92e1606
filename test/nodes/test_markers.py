import pytest
from mhng_ros.msg import DetectedObject, DetectedObjects, Status
from visualization_msgs.msg import MarkerArray

from mhng_ros.nodes.markers import MarkersNode
from mhng_ros.ros import qos

pytestmark = pytest.mark.ros


def test_a_late_subscriber_gets_the_status_and_the_detections(graph):
    graph.start_node(MarkersNode, table_frame="desk", live=True)
    status_publisher = graph.probe.create_publisher(Status, "status", qos.LATCHED)
    status_publisher.publish(Status(phase=Status.GATHERING, scenes=7))
    live_publisher = graph.probe.create_publisher(DetectedObjects, "robot_b/objects", qos.LATCHED)
    live_publisher.publish(DetectedObjects(objects=[DetectedObject()]))
    messages = graph.record_messages(MarkerArray, "markers", qos.LATCHED)

    def is_complete():
        markers = messages[-1].markers if messages else []
        namespaces, texts = {marker.ns for marker in markers}, {marker.text for marker in markers}
        return "robot_b/live" in namespaces and "scenes:7" in texts

    graph.spin_until(is_complete)
    late_messages = graph.record_messages(MarkerArray, "markers", qos.LATCHED)
    assert graph.spin_until(lambda: late_messages) == messages[-1:]
    assert {marker.header.frame_id for marker in messages[-1].markers} == {"desk"}
