"""The simulator node through its robot topics, in Gazebo."""

import math
from importlib.resources import files

import pytest
import yaml
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from mhng_ros.errors import InputError
from mhng_ros.ros import qos
from mhng_ros.sim import icub

pytestmark = pytest.mark.sim


@pytest.fixture
def start_simulator(graph):
    from mhng_ros.nodes.simulator import SimulatorNode

    return lambda **parameters: graph.start_node(SimulatorNode, **parameters)


def make_trajectory(joint, *angles):
    points = [JointTrajectoryPoint(positions=[angle]) for angle in angles]
    return JointTrajectory(joint_names=[joint], points=points)


def get_latest_angle(states, joint):
    return states[-1].position[states[-1].name.index(joint)] if states else math.nan


def test_it_follows_trajectories_rejects_invalid_ones_and_captures_frames(graph, start_simulator):
    simulator = start_simulator()
    states = graph.record_messages(JointState, "robot_b/joint_states", qos.SENSOR)
    images = graph.record_messages(Image, "robot_b/camera/image_raw", qos.STREAM)
    camera_infos = graph.record_messages(CameraInfo, "robot_b/camera/camera_info", qos.STREAM)
    create_publisher, profile = graph.probe.create_publisher, qos.VOLATILE_QUEUE
    trajectory_publisher = create_publisher(JointTrajectory, "robot_b/joint_trajectory", profile)
    trigger_publisher = create_publisher(Bool, "robot_b/camera/trigger", profile)

    def turn_head(angle):
        graph.spin_until(
            lambda: abs(get_latest_angle(states, "neck_yaw") - angle) < 0.01,
            timeout=120,
            repeat=lambda: trajectory_publisher.publish(make_trajectory("neck_yaw", angle)),
        )

    turn_head(0.5)
    for invalid_arguments in (["neck_yaw"], ["neck_yaw", math.nan], ["neck", 0.0]):
        trajectory_publisher.publish(make_trajectory(*invalid_arguments))
    graph.spin_until(lambda: simulator.invalid_message_count == 3)
    turn_head(-0.3)

    graph.spin_until(
        lambda: images and camera_infos,
        timeout=120,
        repeat=lambda: trigger_publisher.publish(Bool(data=True)),
    )
    image = images[0]
    assert (image.width, image.height, image.encoding) == (320, 240, "rgb8")
    assert len(image.data) == image.step * image.height
    assert image.header.frame_id == "robot_b/l_eye"
    assert camera_infos[0].k[0] == pytest.approx(343.12, abs=0.01)

    for entry in yaml.safe_load((files("mhng_ros.config") / "bridge.yaml").read_text()):
        topic = simulator.resolve_topic_name(entry["ros_topic_name"])
        assert dict(simulator.get_topic_names_and_types())[topic] == [entry["ros_type_name"]]


def test_a_gazebo_crash_raises_an_error(graph, start_simulator):
    start_simulator().server.process.kill()
    with pytest.raises(InputError, match=r"Gazebo \(gz sim\) ended"):
        graph.spin_until(lambda: False)


def test_with_ros_gz_it_only_converts_joint_states_to_tf(graph, start_simulator):
    assert start_simulator(bridge="ros_gz").server is None
    tf_messages = graph.record_messages(TFMessage, "/tf", qos.VOLATILE_QUEUE)
    publisher = graph.probe.create_publisher(JointState, "robot_a/joint_states", qos.STREAM)
    zero_state = JointState(name=icub.JOINTS, position=[0.0] * len(icub.JOINTS))

    def publish_state():
        zero_state.header.stamp.sec += 1
        publisher.publish(zero_state)

    graph.spin_until(lambda: tf_messages, repeat=publish_state)
    heights = {tf.child_frame_id: tf.transform.translation.z for tf in tf_messages[0].transforms}
    eye_height = heights["robot_a/l_eye"] - heights["robot_a/root_link"]
    assert eye_height == pytest.approx(0.347, abs=0.001)
