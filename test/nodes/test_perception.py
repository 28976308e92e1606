"""The perception node with the messages of camera drivers, over DDS."""

import time

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from driver import ENCODERS, distort_image, make_ros_factory
from mhng_ros.msg import Cue, DetectedObjects, Observation
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from tabletop import TableObject, render_scene
from tf2_msgs.msg import TFMessage

from mhng_ros.errors import InputError
from mhng_ros.nodes.features import FeaturesNode
from mhng_ros.nodes.perception import PerceptionNode
from mhng_ros.perception.image_topics import VIDEO_MESSAGE_TYPES
from mhng_ros.ros import qos
from mhng_ros.ros.perception_conversions import build_point_message, parse_objects_message

pytestmark = pytest.mark.ros

# In order of decreasing area, and with different luminances for mono8.
OBJECTS = [
    TableObject("box", "red", -0.03, -0.09, 0.032),
    TableObject("ball", "blue", 0.04, 0.1, 0.024),
]
RENDERING = render_scene(OBJECTS)


class Camera:
    """A perception node, and the publishers of a driver on remapped topics."""

    def __init__(self, graph, profile=qos.STREAM, name="robot_a", **parameters):
        self.graph, self._profile, self._publishers = graph, profile, {}
        self.factory = make_ros_factory(f"{graph.namespace}/{name}/optical".lstrip("/"))
        self.topic = f"{graph.namespace}/{name}_driver/image_raw"
        self.node = graph.start_node(
            PerceptionNode, name, {"camera/image_raw": self.topic}, **parameters
        )
        self.object_messages = graph.record_messages(
            DetectedObjects, f"{name}/objects", qos.LATCHED
        )
        self.cued_messages = graph.record_messages(
            DetectedObjects, f"{name}/scene_objects", qos.LATCHED_HISTORY
        )
        self.info = graph.probe.create_publisher(CameraInfo, f"{name}_driver/camera_info", profile)
        self.cues = graph.probe.create_publisher(Cue, f"{name}/cue", qos.LATCHED_HISTORY)
        self._static = graph.probe.create_publisher(TFMessage, "/tf_static", qos.LATCHED)

    def publish_pose(self, pose=RENDERING.pose):
        self._static.publish(self.factory.build_transform(pose))

    def publish_frame(self, frame, info=None):
        if type(frame) not in self._publishers:
            publisher = self.graph.probe.create_publisher(type(frame), self.topic, self._profile)
            self._publishers[type(frame)] = publisher
        self._publishers[type(frame)].publish(frame)
        if info:
            self.info.publish(info)

    def wait_for_detections(self, frame, info=None, condition=lambda message: True):
        """Publish `frame` until its detections satisfy `condition`, and return them."""

        def is_done():
            message = self.object_messages[-1] if self.object_messages else None
            return message and message.header.stamp == frame.header.stamp and condition(message)

        self.object_messages.clear()
        self.graph.spin_until(is_done, repeat=lambda: self.publish_frame(frame, info))
        return parse_objects_message(self.object_messages[-1])

    def wait_for_calibrated_detections(self, frame, info):
        self.publish_pose()
        return self.wait_for_detections(frame, info, lambda message: message.calibrated)


def compute_position_error(detections, objects=OBJECTS):
    assert len(detections.objects) == len(objects)
    return max(
        np.linalg.norm(detection.position - table_object.center)
        for detection, table_object in zip(detections.objects, objects, strict=True)
    )


def compute_pixel_error(detections, expected):
    """Return the largest mean absolute error over an object's interior."""
    assert len(detections.objects) == len(OBJECTS)
    errors = []
    for detection in detections.objects:
        (left, top), (height, width) = detection.corner, detection.mask.shape
        interior = cv2.erode(detection.mask, np.ones((5, 5))) > 0
        errors.append(
            cv2.absdiff(detection.image, expected[top:, left:][:height, :width])[interior].mean()
        )
    return max(errors)


def wait_for_status(graph, camera, expected_text):
    diagnostics = graph.record_messages(DiagnosticArray, "/diagnostics", qos.VOLATILE_QUEUE)
    name = camera.node.get_fully_qualified_name()

    def find_message():
        statuses = [
            status for array in diagnostics for status in array.status if status.name == name
        ]
        return next(
            (status.message for status in statuses if expected_text in status.message), None
        )

    return graph.spin_until(find_message)


def test_raw_encodings_are_decoded(graph):
    camera = Camera(graph)
    for seconds, encoding in enumerate([name for name in ENCODERS if "C1" not in name], start=1):
        frame = camera.factory.build_image(RENDERING.image, seconds, encoding, 13 * (seconds % 2))
        detections = camera.wait_for_detections(frame)
        expected = RENDERING.image
        if encoding == "mono8":
            expected = np.dstack([ENCODERS["mono8"](expected)] * 3)
        is_lossy = encoding.startswith(("bayer", "yu", "uy", "nv"))
        assert compute_pixel_error(detections, expected) <= (2 if is_lossy else 0), encoding


def test_compressed_formats_are_decoded(graph):
    camera = Camera(graph)
    rgb_png = cv2.imencode(".png", RENDERING.image[..., ::-1])[1]
    for frame, tolerance in [
        (camera.factory.build_image(RENDERING.image, 1, "png"), 0),
        (camera.factory.build_image(RENDERING.image, 2, "jpeg"), 3),
        (camera.factory.build_image(RENDERING.image, 3, "zstd"), 0),
        (camera.factory.build_compressed_image(rgb_png, "rgb8; png compressed rgb8", 4), 0),
    ]:
        assert (
            compute_pixel_error(camera.wait_for_detections(frame), RENDERING.image) <= tolerance
        ), frame.format


def test_mono8_jpeg_of_color_camera_gives_no_color_modality(graph):
    camera = Camera(graph)
    graph.start_node(FeaturesNode, "robot_a")
    observations = graph.record_messages(Observation, "robot_a/observation", qos.LATCHED_HISTORY)
    camera.wait_for_detections(camera.factory.build_gray_jpeg(RENDERING.image, "bayer_rggb8"))
    camera.cues.publish(Cue(header=camera.factory.build_header(1), scene="s"))
    columns = graph.spin_until(lambda: observations)[0].columns
    assert {column.partition("_")[0] for column in columns} == {"position", "object"}
    assert "Use the raw topic" in wait_for_status(graph, camera, "no color modality")


@pytest.mark.parametrize("profile", [qos.STREAM, qos_profile_sensor_data, qos.LATCHED])
def test_subscription_matches_publisher_qos(graph, profile):
    camera = Camera(graph, profile)
    frame, info = (
        camera.factory.build_image(RENDERING.image),
        camera.factory.build_camera_info(RENDERING.matrix),
    )
    assert compute_position_error(camera.wait_for_calibrated_detections(frame, info)) < 0.004


@pytest.mark.parametrize("has_zero_matrix", [False, True], ids=["missing", "all zeros"])
def test_positions_are_in_image_until_camera_info_arrives(graph, has_zero_matrix):
    camera = Camera(graph)
    camera.publish_pose()
    frame = camera.factory.build_image(RENDERING.image)
    detections = camera.wait_for_detections(
        frame,
        camera.factory.build_camera_info(np.zeros(9), (0, 0), ()) if has_zero_matrix else None,
    )
    center = (np.argwhere(RENDERING.masks[0]).mean(axis=0)[::-1] + 0.5) / (320, 240)
    assert not detections.calibrated
    assert detections.objects[0].position[:2] == pytest.approx(center, abs=0.004)
    assert "Missing: a calibrated CameraInfo" in wait_for_status(graph, camera, "in the image")
    assert (
        compute_position_error(
            camera.wait_for_calibrated_detections(
                frame, camera.factory.build_camera_info(RENDERING.matrix)
            )
        )
        < 0.004
    )


@pytest.mark.parametrize(
    ("model", "coefficients"),
    [("plumb_bob", (-0.45, 0.15, 0.004, -0.003, 0.0)), ("equidistant", (-0.3, 0.02, 0.0, 0.0))],
)
def test_distortion_is_corrected(graph, model, coefficients):
    objects = [
        TableObject("box", "red", -0.06, -0.14, 0.032),
        TableObject("ball", "blue", 0.1, 0.13, 0.024),
    ]
    camera, rendering = Camera(graph), render_scene(objects)
    frame = camera.factory.build_image(
        distort_image(rendering, coefficients, model == "equidistant")
    )
    uncorrected = camera.wait_for_calibrated_detections(
        frame, camera.factory.build_camera_info(rendering.matrix)
    )
    info = camera.factory.build_camera_info(rendering.matrix, distortion=coefficients, model=model)
    graph.spin_until(
        lambda: (
            compute_position_error(parse_objects_message(camera.object_messages[-1]), objects)
            < 0.003
        ),
        repeat=lambda: camera.publish_frame(frame, info),
    )
    assert compute_position_error(uncorrected, objects) > 0.006


def test_intrinsics_are_scaled_after_resolution_change(graph):
    camera = Camera(graph)
    info = camera.factory.build_camera_info(RENDERING.matrix)
    assert (
        compute_position_error(
            camera.wait_for_calibrated_detections(
                camera.factory.build_image(RENDERING.image, 1), info
            )
        )
        < 0.004
    )
    larger = camera.factory.build_image(render_scene(OBJECTS, size=(640, 480)).image, 2)
    assert compute_position_error(camera.wait_for_calibrated_detections(larger, info)) < 0.004
    wider = camera.factory.build_image(RENDERING.image[30:210], 3)
    assert not camera.wait_for_detections(wider, info).calibrated


def test_h264_format_is_a_fatal_error(graph):
    camera = Camera(graph)
    with pytest.raises(InputError, match=f"{camera.topic} carries 'h264' video"):
        camera.wait_for_detections(camera.factory.build_compressed_image(b"\0\0\0\1", "h264"))


def test_video_message_type_is_a_fatal_error(graph, monkeypatch):
    # theora_image_transport is not installed, so another type stands in for its Packet.
    monkeypatch.setitem(VIDEO_MESSAGE_TYPES, "std_msgs/msg/Header", "Theora")
    camera = Camera(graph)
    with pytest.raises(InputError, match=f"{camera.topic} carries Theora video"):
        graph.spin_until(
            lambda: False, repeat=lambda: camera.publish_frame(camera.factory.build_header(1))
        )


@pytest.mark.parametrize("encoding", ["16UC1", "32FC1"])
def test_depth_topic_is_a_fatal_error(graph, encoding):
    camera = Camera(graph)
    with pytest.raises(InputError, match=f"{camera.topic} is a depth topic"):
        camera.wait_for_detections(camera.factory.build_image(RENDERING.image, 1, encoding))


def test_truncated_frame_is_rejected_and_next_is_used(graph):
    camera = Camera(graph)
    truncated = camera.factory.build_image(RENDERING.image)
    truncated.data = truncated.data[:1000]
    graph.spin_until(
        lambda: camera.node.invalid_message_count, repeat=lambda: camera.publish_frame(truncated)
    )
    assert (
        compute_pixel_error(
            camera.wait_for_detections(camera.factory.build_image(RENDERING.image)), RENDERING.image
        )
        == 0
    )


def test_frames_are_dropped_and_not_queued(graph):
    camera = Camera(graph)
    camera.wait_for_detections(camera.factory.build_image(RENDERING.image, 1))
    received = graph.record_messages(DetectedObjects, "robot_a/objects", qos.VOLATILE_QUEUE)
    graph.spin_until(
        lambda: received,
        repeat=lambda: camera.publish_frame(camera.factory.build_image(RENDERING.image, 1)),
    )
    for second in range(2, 52):
        camera.publish_frame(camera.factory.build_image(RENDERING.image, second))
        time.sleep(0.002)  # The node is not spinning, as if it were busy.
    graph.spin_until(lambda: received[-1].header.stamp.sec == 51)
    assert 1 <= sum(message.header.stamp.sec > 1 for message in received) < 10


def test_cue_selects_its_frame_and_waits_for_pose(graph):
    camera = Camera(graph, timeout=0.2)
    info = camera.factory.build_camera_info(RENDERING.matrix)
    camera.wait_for_detections(camera.factory.build_image(RENDERING.image, 5), info)
    camera.wait_for_detections(
        camera.factory.build_image(render_scene([]).image, 6),
        info,
        lambda message: not message.objects,
    )
    point = build_point_message(OBJECTS[0].center)
    camera.cues.publish(
        Cue(header=camera.factory.build_header(5), scene="s", pointing=True, attended=point)
    )
    assert "tf from 'table'" in wait_for_status(graph, camera, "Scene s is waiting")
    camera.publish_pose()
    assert (
        compute_position_error(
            parse_objects_message(graph.spin_until(lambda: camera.cued_messages)[0])
        )
        < 0.004
    )


def test_camera_timeout_names_other_topics_and_network_option(graph):
    camera = Camera(graph, continuous=True, timeout=0.2)
    graph.probe.create_publisher(Image, "other/image_raw", qos.STREAM)
    message = wait_for_status(graph, camera, f"{graph.namespace}/other/image_raw")
    assert message.startswith(f"No image on {camera.topic} after 0.2 s")
    assert "camera_a:=<topic>" in message and "network:=subnet" in message


def test_annotated_image_has_object_contours(graph):
    camera = Camera(graph)
    annotated = graph.record_messages(Image, "robot_a/annotated_image", qos.LATCHED)
    camera.wait_for_detections(camera.factory.build_image(RENDERING.image, 7))
    message = graph.spin_until(lambda: annotated)[0]
    changed = (np.reshape(message.data, (240, 320, 3)) != RENDERING.image).any(axis=2)
    assert (message.header.stamp.sec, message.encoding) == (7, "bgr8")
    assert all(0 < changed[mask].mean() < 0.5 for mask in RENDERING.masks)
