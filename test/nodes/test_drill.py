"""Command trials over ROS, in Gazebo."""

import pytest
from learned import find_word, play_example_game
from mhng_ros.msg import Cue, DetectedObjects, Intent
from std_msgs.msg import String

from mhng_ros.analysis.run_directory import write_run
from mhng_ros.nodes.actor import ActorNode
from mhng_ros.nodes.features import FeaturesNode
from mhng_ros.nodes.perception import PerceptionNode
from mhng_ros.ros import qos

pytestmark = pytest.mark.sim


@pytest.fixture
def start_drill(graph, tmp_path):
    from mhng_ros.nodes.drill import DrillNode
    from mhng_ros.nodes.simulator import SimulatorNode

    def start_nodes(commands, say=""):
        parameters = {"run": str(tmp_path / "run"), "say": say}
        write_run(play_example_game(), parameters["run"], report=False)
        graph.start_node(SimulatorNode)
        for robot, partner in (("robot_a", "robot_b"), ("robot_b", "robot_a")):
            graph.start_node(PerceptionNode, sub_namespace=robot)
            graph.start_node(FeaturesNode, sub_namespace=robot)
            graph.start_node(ActorNode, sub_namespace=robot, partner=partner, **parameters)
        return graph.start_node(DrillNode, commands=commands, **parameters)

    return start_nodes


def test_each_robot_obeys_the_other_without_a_cue(graph, start_drill, capfd):
    cues = graph.record_messages(Cue, "robot_b/cue", qos.LATCHED_HISTORY)
    commands = graph.record_messages(String, "robot_b/command", qos.VOLATILE_QUEUE)
    drill = start_drill(commands=4, say="action,position,color")
    graph.spin_until(lambda: drill.done, timeout=300)
    assert "4 of 4 commands were obeyed." in capfd.readouterr().err
    assert {cue.index for cue in cues} == {1, 3}  # The scenes in which robot_b is the speaker.
    assert [len(command.data.split()) for command in commands] == [3, 3]


def test_a_users_commands_are_answered_and_executed(graph, start_drill, capfd):
    detections = graph.record_messages(DetectedObjects, "robot_b/objects", qos.LATCHED)
    intents = graph.record_messages(Intent, "robot_b/intent", qos.LATCHED)
    publisher = graph.probe.create_publisher(String, "robot_b/command", qos.VOLATILE_QUEUE)
    (spec,) = start_drill(commands=0).specs
    graph.spin_until(lambda: detections, timeout=180)

    graph.spin_until(lambda: intents, repeat=lambda: publisher.publish(String(data="dance")))
    assert (intents[0].command, intents[0].outcome) == ("dance", Intent.UNKNOWN)

    run, target = play_example_game(), spec.scene.attended_object
    words = [find_word(run, "action", "touch"), find_word(run, "position", target.region)]
    publisher.publish(String(data=" ".join(words)))
    log = []
    graph.spin_until(
        lambda: f"robot_b touches the {target}" in "".join(log),
        repeat=lambda: log.append(capfd.readouterr().err),
    )
