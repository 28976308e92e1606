import numpy as np
import pytest
from driver import make_ros_factory
from mhng_ros.msg import Cue, DetectedObjects, Observation
from sensor_msgs.msg import JointState
from tabletop import TableObject, render_scene
from tf2_msgs.msg import TFMessage

from mhng_ros.data.observation import build_observation_frame
from mhng_ros.nodes.features import FeaturesNode
from mhng_ros.perception.body import load_body
from mhng_ros.perception.detection import find_objects
from mhng_ros.perception.frame_processor import ProcessedFrame
from mhng_ros.ros import qos
from mhng_ros.ros.perception_conversions import build_objects_message, build_point_message

pytestmark = pytest.mark.ros

CUP, BALL = TableObject("cup", "red", 0.0, -0.08), TableObject("ball", "green", 0.03, 0.08)
RENDERING = render_scene([CUP, BALL])
DETECTIONS = find_objects(RENDERING.image, RENDERING.projection)


def build_scene_objects(point=BALL.center, **fields):
    header = make_ros_factory().build_header(1)
    cue = Cue(
        header=header,
        scene="s",
        split="test",
        pointing=True,
        attended=build_point_message(point),
        **fields,
    )
    return build_objects_message(ProcessedFrame(header, RENDERING.image, DETECTIONS), cue)


def start_features_node(graph, **parameters):
    node = graph.start_node(FeaturesNode, "robot_a", **parameters)
    publisher = graph.probe.create_publisher(
        DetectedObjects, "robot_a/scene_objects", qos.LATCHED_HISTORY
    )
    return (
        node,
        publisher,
        graph.record_messages(Observation, "robot_a/observation", qos.LATCHED_HISTORY),
    )


def test_action_is_sampled_at_acted_cue_for_any_joint_order(graph):
    _, objects, observations = start_features_node(graph)
    joints = graph.probe.create_publisher(JointState, "robot_a/joint_states", qos.VOLATILE_QUEUE)
    tf = graph.probe.create_publisher(TFMessage, "/tf", qos.VOLATILE_QUEUE)
    cues = graph.probe.create_publisher(Cue, "robot_a/cue", qos.LATCHED_HISTORY)
    body, factory, hand_pose = load_body(), make_ros_factory(), np.eye(4)
    hand_pose[:3, 3] = BALL.center + np.array([0.0, -0.1, 0.04])
    expected_fractions = dict(zip(body.joints, np.linspace(0, 1, 25), strict=True))

    def publish():
        for seconds, is_sampled in ((9, False), (10, True), (11, False)):
            tf.publish(
                factory.build_transform(
                    hand_pose if is_sampled else np.eye(4),
                    seconds,
                    child=body.get_hand_frame("robot_a"),
                )
            )
            for names in (sorted(expected_fractions)[:9], sorted(expected_fractions)[:8:-1]):
                angles = [
                    np.interp(expected_fractions[name] * is_sampled, [0, 1], body.joints[name])
                    for name in names
                ]
                joints.publish(
                    JointState(header=factory.build_header(seconds), name=names, position=angles)
                )

    graph.spin_until(lambda: joints.get_subscription_count() and tf.get_subscription_count())
    objects.publish(build_scene_objects(action_follows=True))
    cues.publish(Cue(header=factory.build_header(10), kind=Cue.ACTED, scene="s"))
    table = build_observation_frame(graph.spin_until(lambda: observations, repeat=publish))
    cup, ball = table.filter(like="action_").to_numpy()
    assert table["attended"].tolist() == [0, 1]
    assert np.isnan(cup).all()
    assert ball[:3] == pytest.approx([0.5, 0.25, 0.6], abs=0.01)
    assert ball[4:] == pytest.approx(list(expected_fractions.values()))


def test_attended_point_without_object_fails_scene(graph):
    _, objects, observations = start_features_node(graph)
    objects.publish(build_scene_objects(np.array([0.2, 0.0, 0.0])))
    observation = graph.spin_until(lambda: observations)[0]
    assert (observation.problem, observation.objects) == (
        "no object was detected at (0.20, 0.00) m",
        [],
    )


def test_malformed_and_duplicate_messages_are_ignored(graph):
    node, objects, observations = start_features_node(graph)
    truncated, non_finite, without_scene = (
        build_scene_objects(),
        build_scene_objects(),
        build_scene_objects(),
    )
    truncated.objects[0].pixels.pop()
    non_finite.objects[1].position.x = float("nan")
    without_scene.cue.scene = ""
    for message in (
        truncated,
        non_finite,
        without_scene,
        build_scene_objects(),
        build_scene_objects(CUP.center),
        build_scene_objects(index=1),
    ):
        objects.publish(message)
    graph.spin_until(lambda: len(observations) >= 2)
    assert node.invalid_message_count == 3
    assert [(item.index, item.objects[1].attended) for item in observations] == [
        (0, True),
        (1, True),
    ]


@pytest.mark.deep
def test_dinov2_extractor(graph):
    _, objects, observations = start_features_node(graph, features="dinov2")
    objects.publish(build_scene_objects())
    cup, ball = (
        build_observation_frame(graph.spin_until(lambda: observations))
        .filter(like="object_")
        .to_numpy()
    )
    assert (len(cup), np.linalg.norm(cup)) == (384, pytest.approx(1))
    assert cup @ ball < 0.9
