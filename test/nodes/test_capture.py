"""Two cameras, their perception and features nodes, and the capture node, over real DDS."""

import itertools

import numpy as np
import pytest
from driver import make_ros_factory
from geometry_msgs.msg import PointStamped
from mhng_ros.msg import Observation, Scenes
from mhng_ros.srv import Act
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_srvs.srv import Trigger
from tabletop import TableObject, render_scene
from tf2_msgs.msg import TFMessage

from mhng_ros.data.observation import build_observation_frame
from mhng_ros.nodes.capture import CaptureNode
from mhng_ros.nodes.features import FeaturesNode
from mhng_ros.nodes.perception import PerceptionNode
from mhng_ros.ros import qos
from mhng_ros.ros.perception_conversions import build_point_message

pytestmark = pytest.mark.ros

# On opposite sides, so that a different ball is the largest in each image.
CAMERA_POSITIONS = {"robot_a": (-0.2, 0.3, 0.4), "robot_b": (-0.2, -0.3, 0.4)}
BALLS = [TableObject("ball", "red", 0.02, 0.08), TableObject("ball", "blue", 0.02, -0.08)]
BOX = [TableObject("box", "green", 0.05, 0.0)]


class CameraRig:
    def __init__(
        self,
        graph,
        game="lab",
        calibrated=True,
        stamped=True,
        shared_parameters=None,
        body="",
        **options,
    ):
        self.graph, self.game, self.calibrated = graph, game, calibrated
        self._seconds = itertools.count(100, 0.2) if stamped else itertools.repeat(0)
        self.now, self._publishers, self.observations = 0, {}, {}
        shared_parameters = shared_parameters or {}
        for robot in CAMERA_POSITIONS:
            graph.start_node(PerceptionNode, f"{game}/{robot}", **shared_parameters)
            graph.start_node(FeaturesNode, f"{game}/{robot}", body=body, **shared_parameters)
            self.observations[robot] = graph.record_messages(
                Observation, f"{game}/{robot}/observation", qos.LATCHED_HISTORY
            )
        options = {"automatic": False, "rest": 0.3, "calibration_wait": 30.0 * calibrated} | options
        graph.start_node(CaptureNode, game, **options, **shared_parameters)
        self.progress = graph.record_messages(Scenes, f"{game}/scenes", qos.LATCHED)
        self.set_objects(BALLS)

    def set_objects(self, objects):
        self.renderings = {
            robot: render_scene(objects, camera_position=camera_position)
            for robot, camera_position in CAMERA_POSITIONS.items()
        }

    def publish(self, message_type, topic, message, profile=qos.VOLATILE_QUEUE):
        if topic not in self._publishers:
            name = topic if topic.startswith("/") else f"{self.game}/{topic}"
            self._publishers[topic] = self.graph.probe.create_publisher(message_type, name, profile)
        self._publishers[topic].publish(message)

    def publish_frames(self):
        self.now = next(self._seconds)
        for robot, rendering in self.renderings.items():
            factory = make_ros_factory(f"{self.graph.namespace[1:]}/{self.game}/{robot}")
            if self.calibrated:
                self.publish(TFMessage, "/tf", factory.build_transform(rendering.pose, self.now))
                self.publish(
                    CameraInfo,
                    f"{robot}/camera/camera_info",
                    factory.build_camera_info(rendering.matrix),
                )
            self.publish(
                Image, f"{robot}/camera/image_raw", factory.build_image(rendering.image, self.now)
            )

    def spin_until(self, condition):
        return self.graph.spin_until(condition, repeat=self.publish_frames)

    def call_service(self, service):
        client = self.graph.probe.create_client(Trigger, f"{self.game}/{service}")
        self.spin_until(client.service_is_ready)
        future = client.call_async(Trigger.Request())
        self.spin_until(future.done)
        return future.result()

    def capture_scene(self):
        """Call the capture service until it succeeds."""
        for _ in range(2000):
            if self.call_service("capture").success:
                return
            self.publish_frames()
        raise AssertionError(self.call_service("capture").message)

    def wait_for_table(self, count):
        self.spin_until(lambda: all(len(item) >= count for item in self.observations.values()))
        return build_observation_frame(
            [item for robot in CAMERA_POSITIONS for item in self.observations[robot]]
        )

    def wait_for_attended_positions(self, count):
        return (
            self.wait_for_table(count)
            .query("attended == 1")[["position_0", "position_1"]]
            .to_numpy()
        )


def test_robots_attend_to_same_object_without_action(graph):
    rig = CameraRig(graph)
    rig.capture_scene()
    table = rig.wait_for_table(1)
    assert table["agent"].tolist() == ["robot_a", "robot_a", "robot_b", "robot_b"]
    assert np.ptp(rig.wait_for_attended_positions(1), axis=0).max() < 0.005
    assert table["attended"].tolist() in ([1, 0, 0, 1], [0, 1, 1, 0])
    assert not table.columns.str.startswith("action").any()


@pytest.mark.parametrize("table_object", BALLS, ids=lambda table_object: table_object.color)
def test_click_selects_attended_object(graph, table_object):
    rig = CameraRig(graph, automatic=True)
    rig.wait_for_table(1)
    click = PointStamped(
        header=make_ros_factory().build_header(0, "table"),
        point=build_point_message(table_object.center + 0.01),
    )
    clicks = graph.probe.create_publisher(PointStamped, "lab/clicked_point", qos.VOLATILE_QUEUE)
    rig.spin_until(clicks.get_subscription_count)
    clicks.publish(click)
    assert rig.wait_for_attended_positions(2)[2:] == pytest.approx(
        np.tile(table_object.center[:2], (2, 1)), abs=0.005
    )


def test_automatic_mode_captures_each_layout_once_and_finishes(graph):
    rig = CameraRig(graph, automatic=True, scenes=1, test_scenes=1)
    rig.wait_for_table(1)
    stable_time = rig.now + 1.5
    rig.spin_until(lambda: rig.now > stable_time)
    assert len(rig.observations["robot_a"]) == 1
    rig.set_objects(BOX)
    assert rig.wait_for_attended_positions(2)[2:] == pytest.approx(
        np.tile(BOX[0].center[:2], (2, 1)), abs=0.005
    )
    assert rig.wait_for_table(2).groupby("scene")["split"].first().tolist() == ["train", "test"]
    assert rig.spin_until(lambda: rig.progress and rig.progress[-1].complete)
    assert rig.call_service("capture").message == "The scenes are complete."


@pytest.mark.parametrize("seconds_without_tf", [0, 2])
def test_stalled_camera_prevents_capture(graph, seconds_without_tf):
    rig = CameraRig(graph, timeout=600.0)
    rig.capture_scene()
    rig.wait_for_table(1)
    rig.calibrated, stall_time = False, rig.now + seconds_without_tf
    rig.spin_until(lambda: rig.now >= stall_time)
    rig.calibrated = True
    del rig.renderings["robot_b"]
    start_time = rig.now
    rig.spin_until(lambda: rig.now > start_time + 3)
    assert rig.call_service("capture").message == "The camera of robot_b has stalled."


def test_uncalibrated_scene_has_one_object_with_image_position(graph):
    rig = CameraRig(graph, calibrated=False)
    rig.set_objects([*BOX, TableObject("ball", "red", 0.0, 0.1, 0.015)])
    rig.capture_scene()
    assert rig.wait_for_table(1)["attended"].tolist() == [1, 1]
    assert rig.wait_for_attended_positions(1) == pytest.approx(0.5, abs=0.12)
    assert rig.call_service("finish").message == "Finished with 1 scenes."


@pytest.mark.parametrize("clock", ["published", "absent", "absent, and stamps of zero"])
def test_simulated_time(graph, clock):
    rig = CameraRig(
        graph, stamped="zero" not in clock, shared_parameters={"use_sim_time": True}, automatic=True
    )
    if clock == "published":

        def publish_clock():
            rig.publish(
                Clock, "/clock", Clock(clock=make_ros_factory().build_header(rig.now).stamp)
            )

        graph.probe.create_timer(0.05, publish_clock)
    rig.set_objects(BOX)
    assert rig.wait_for_attended_positions(1) == pytest.approx(
        np.tile(BOX[0].center[:2], (2, 1)), abs=0.005
    )


def test_games_in_separate_namespaces_are_independent(graph):
    left, right = (CameraRig(graph, game, automatic=True) for game in ("left", "right"))
    right.set_objects(BOX)
    streams = [*left.observations.values(), *right.observations.values()]
    graph.spin_until(
        lambda: all(streams), repeat=lambda: (left.publish_frames(), right.publish_frames())
    )
    assert (len(left.wait_for_table(1)), len(right.wait_for_table(1))) == (4, 2)


@pytest.fixture
def body(tmp_path):
    path = tmp_path / "arm.yaml"
    path.write_text("fingers: {grip: [1, 0]}\njoints: {shoulder: [0, 2], elbow: [-1, 1]}\n")
    return str(path)


def serve_act(rig, success=True):
    """Serve `act`, and publish joint states in two messages. Return the targets by robot."""
    targets, rig.act_calls = {}, []

    def publish_joints():
        for robot in CAMERA_POSITIONS:
            header, pose = make_ros_factory().build_header(rig.now), 0.5 * (robot in targets)
            for names, values in (
                (["elbow", "wheel"], [pose, 9.0]),
                (["grip", "shoulder"], [0.2, pose]),
            ):
                rig.publish(
                    JointState,
                    f"{robot}/joint_states",
                    JointState(header=header, name=names, position=values),
                )

    for robot in CAMERA_POSITIONS:

        def on_act(request, response, robot=robot):
            targets[robot] = request.target.point
            rig.act_calls.append((robot, rig.now))
            response.stamp = make_ros_factory().build_header(rig.now + 0.1).stamp
            response.success = success
            return response

        rig.graph.probe.create_service(Act, f"lab/{robot}/act", on_act)
    rig.graph.probe.create_timer(0.05, publish_joints)
    return targets


def test_act_service_adds_action_modality(graph, body):
    rig = CameraRig(graph, body=body)
    targets = serve_act(rig)
    rig.set_objects(BOX)
    rig.capture_scene()
    actions = rig.wait_for_table(1).filter(like="action_").to_numpy()
    assert actions == pytest.approx(np.tile([0.8, 0.25, 0.75], (2, 1)))
    assert [point.x for point in targets.values()] == pytest.approx([0.05, 0.05], abs=0.005)
    (first, first_time), (second, second_time) = rig.act_calls
    assert (first, second) == tuple(CAMERA_POSITIONS)
    assert second_time > first_time + 0.1  # Only once the first robot's joints have been sampled.


def test_failed_action_skips_scene(graph, body):
    rig = CameraRig(graph, body=body)
    serve_act(rig, success=False)
    rig.capture_scene()
    assert list(rig.spin_until(lambda: rig.progress)[-1].skipped) == [0]


def test_missing_joint_states_skip_scene(graph):
    rig = CameraRig(graph, timeout=2.0)  # The joints of the default body are not published.
    serve_act(rig)
    rig.capture_scene()
    assert list(rig.spin_until(lambda: rig.progress)[-1].skipped) == [0]
