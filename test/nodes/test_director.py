"""Live Gazebo scenes, through the perception nodes to the observation table."""

import math

import pytest
from mhng_ros.msg import Cue, Observation, Scenes, Truth
from sensor_msgs.msg import JointState

from mhng_ros.data.observation import build_observation_frame
from mhng_ros.names import ROBOTS
from mhng_ros.nodes.features import FeaturesNode
from mhng_ros.nodes.perception import PerceptionNode
from mhng_ros.ros import qos
from mhng_ros.sim.scenes import sample_scenes

pytestmark = pytest.mark.sim


def test_each_robot_observes_each_scene_as_it_was_spawned(graph):
    from mhng_ros.nodes.director import DirectorNode
    from mhng_ros.nodes.simulator import SimulatorNode

    graph.start_node(DirectorNode, scenes=4, test_scenes=2, seed=5)
    for robot in ROBOTS:
        graph.start_node(PerceptionNode, sub_namespace=robot)
        graph.start_node(FeaturesNode, sub_namespace=robot)
    graph.start_node(SimulatorNode)
    observations_a, observations_b = (
        graph.record_messages(Observation, f"{robot}/observation", qos.LATCHED_FULL_HISTORY)
        for robot in ROBOTS
    )
    truths = graph.record_messages(Truth, "truth", qos.LATCHED_FULL_HISTORY)
    progress = graph.record_messages(Scenes, "scenes", qos.LATCHED)
    graph.spin_until(lambda: progress and progress[-1].complete, timeout=300)
    graph.spin_until(lambda: len(observations_a) == len(observations_b) == len(truths) == 6)

    frame = build_observation_frame(observations_a + observations_b, truths)
    for scene in sample_scenes(4, 2, seed=5):
        for robot in ROBOTS:
            rows = frame[(frame.scene == scene.name) & (frame.agent == robot)]
            (row,) = rows[rows.attended == 1].itertuples()
            assert len(rows) == len(scene.objects)
            assert (row.split, row.label_action) == (scene.split, scene.action)
            position = row.position_0, row.position_1
            assert math.dist(position, scene.attended_object.center[:2]) < 0.01
            assert (row.action_3 < 0.8) == (scene.action == "grasp")
            assert (row.action_2 > 0.7) == (scene.action == "reach")


@pytest.mark.parametrize(
    ("late_node", "kind"), [(PerceptionNode, Cue.LOOK), (FeaturesNode, Cue.ACTED)]
)
def test_a_node_that_starts_after_its_cue_is_cued_again(graph, late_node, kind):
    from mhng_ros.nodes.director import DirectorNode
    from mhng_ros.nodes.simulator import SimulatorNode

    graph.start_node(DirectorNode, scenes=1, test_scenes=0)
    graph.start_node(SimulatorNode)
    for robot in ROBOTS:
        for node in (PerceptionNode, FeaturesNode):
            if (robot, node) != ("robot_b", late_node):
                graph.start_node(node, sub_namespace=robot)
    cues = graph.record_messages(Cue, "robot_b/cue", qos.LATCHED_HISTORY)
    states = graph.record_messages(JointState, "robot_b/joint_states", qos.SENSOR)
    first_cue = graph.spin_until(lambda: [cue for cue in cues if cue.kind == kind], timeout=200)[0]
    graph.spin_until(
        lambda: states and states[-1].header.stamp.sec > first_cue.header.stamp.sec + 3
    )

    graph.start_node(late_node, sub_namespace="robot_b")
    observations = graph.record_messages(
        Observation, "robot_b/observation", qos.LATCHED_FULL_HISTORY
    )
    assert graph.spin_until(lambda: observations)[0].objects
