import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from mhng_ros.msg import AgentRequest, Decision, Round, Status, Utterance
from ros_games import EXAMPLE_TABLE, assert_same_as_in_one_process

from mhng_ros.game.schedule import Turn
from mhng_ros.nodes import agent
from mhng_ros.nodes.agent import AgentNode
from mhng_ros.protocol.messages import UtteranceMessage
from mhng_ros.ros import qos
from mhng_ros.ros.transport import AgentTransport

pytestmark = pytest.mark.ros


def test_agent_subscribes_only_to_its_robot_the_coordinator_and_words(graph):
    node = graph.start_node(AgentNode, "robot_a")
    topics = {item.topic_name.removeprefix(graph.namespace) for item in node.subscriptions}
    private = {f"/robot_a/{name}" for name in ("observation", "request", "heard", "feedback")}
    assert topics == {*private, "/round"}
    assert Utterance.get_fields_and_field_types() == {
        **dict.fromkeys(["game", "speaker", "listener", "scenes"], "string"),
        **dict.fromkeys(["round", "turn"], "uint32"),
        "words": "sequence<string>",
        "sentences": "sequence<uint16>",
    }


def test_utterance_reaches_only_its_listener_even_after_late_discovery(graph):
    transport = AgentTransport(graph.start_node(AgentNode, "robot_a"), "robot_a")
    listeners = ("robot_b", "robot_c")
    for listener in listeners:
        turn = Turn("robot_a", listener)
        transport.publish(UtteranceMessage("game", 1, 0, turn, "0", ["ka"], np.zeros(1, int)))
    received = [
        graph.record_messages(Utterance, f"{name}/heard", qos.LATCHED_HISTORY) for name in listeners
    ]
    graph.spin_until(lambda: all(received))
    assert [[item.listener for item in items] for items in received] == [["robot_b"], ["robot_c"]]


def test_decision_reaches_only_its_speaker(game):
    feedback = game.graph.record_messages(Decision, "robot_c/feedback", qos.VOLATILE_QUEUE)
    game.start(preset="paper", rounds=6, agents=3).finish()
    assert {decision.speaker for decision in feedback} == {"robot_c"}
    assert_same_as_in_one_process(game.output_directory, EXAMPLE_TABLE)


def test_malformed_messages_are_logged_and_the_game_continues(game, capfd):
    game.start(preset="paper", rounds=5, paused=True)
    game_id, log = game.wait_for_status(phase=Status.PAUSED).game, []

    def is_logged(text):
        log.append(capfd.readouterr().err)
        return text in "".join(log)

    utterance = Utterance(game=game_id, round=1, speaker="robot_b", listener="robot_a", scenes="x")
    for topic, message, error in [
        ("robot_a/heard", utterance, "unknown id 'x'"),
        ("round", Round(game=game_id, round=1, speakers=["robot_a"]), "0 entries, expected 1"),
        ("robot_a/request", AgentRequest(game=game_id, number=9, kind=7), "kind is 7"),
    ]:
        publisher = game.graph.probe.create_publisher(type(message), topic, qos.LATCHED)
        game.graph.spin_until(
            lambda error=error: is_logged(error),
            repeat=lambda publisher=publisher, message=message: publisher.publish(message),
        )
    game.call_service("resume")
    game.finish()
    assert_same_as_in_one_process(game.output_directory, EXAMPLE_TABLE)


def test_restarted_agent_continues_from_the_checkpoint(game):
    game.start(preset="paper", rounds=9, paused=True)
    for _ in range(4):
        game.call_service("step")
    first_game_id = game.wait_for_status(phase=Status.PAUSED, rounds=4).game
    game.graph.stop_node(game.agent_nodes["robot_b"])
    game.start_agent("robot_b")
    game.call_service("resume")
    game.finish()
    assert game.coordinator_node.coordinator.get_status().game_id != first_game_id
    assert_same_as_in_one_process(game.output_directory, EXAMPLE_TABLE)


def test_absent_coordinator_is_reported_with_the_network_setting(graph, monkeypatch):
    monkeypatch.setattr(agent, "COORDINATOR_TIMEOUT", 0.0)
    monkeypatch.setattr(agent, "STATUS_PERIOD", 0.05)
    diagnostics = graph.record_messages(DiagnosticArray, "/diagnostics", qos.VOLATILE_QUEUE)
    name = graph.start_node(AgentNode, "robot_a").get_fully_qualified_name()
    status, *_ = graph.spin_until(
        lambda: [array.status[0] for array in diagnostics if array.status[0].name == name]
    )
    assert status.level == DiagnosticStatus.WARN
    assert f"{graph.namespace}/robot_a/reply" in status.message
    assert "network:=subnet" in status.message
