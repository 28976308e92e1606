"""The node graph for launch arguments, as game.launch.py builds it. No node is started."""

import signal
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

from mhng_ros.bringup.launch_arguments import (
    ARGUMENT_DESCRIPTIONS,
    find_misspelled_arguments,
    split_arguments,
)
from mhng_ros.bringup.planning import build_node_graph
from mhng_ros.errors import InputError
from mhng_ros.network import PROFILE_VARIABLE


@pytest.fixture
def build_graph(tmp_path):
    """Return a function from launch arguments, which are all strings, to their graph."""
    defaults = dict.fromkeys(ARGUMENT_DESCRIPTIONS, "")
    defaults |= {"out": str(tmp_path / "run"), "namespace": f"test_{uuid.uuid4().hex}"}
    with ExitStack() as stack:

        def build(**arguments):
            graph = build_node_graph(*split_arguments(defaults | arguments))
            stack.callback(graph.close)
            return graph

        yield build


def get_node(graph, relative_path):
    (node,) = (node for node in graph.nodes if node.path == f"{graph.namespace}/{relative_path}")
    return node


def test_string_arguments_become_typed_parameters_and_remappings(build_graph, tmp_path):
    (edges_path := tmp_path / "edges.txt").write_text("robot_a robot_b\nrobot_b robot_c\n")
    graph = build_graph(
        source="camera",
        camera_b="/right/image_raw",
        scenes="7",
        automatic="false",
        agents="3",
        topology=str(edges_path),
        max_rounds="50",
        parent_argument="ignored",
    )
    coordinator, capture = get_node(graph, "coordinator"), get_node(graph, "capture")
    assert coordinator.parameters["max_rounds"] == 50
    assert coordinator.parameters["topology"] == ["robot_a", "robot_b", "robot_b", "robot_c"]
    assert (capture.parameters["scenes"], capture.parameters["automatic"]) == (7, False)
    assert get_node(graph, "robot_a/perception").remappings == {}
    assert get_node(graph, "robot_b/perception").remappings == {
        "camera/image_raw": "/right/image_raw"
    }
    assert get_node(graph, "robot_c/agent").remappings == {
        "observation": f"{graph.namespace}/robot_a/observation"
    }


def test_only_selects_a_robots_nodes_and_creates_no_output(build_graph, tmp_path):
    graph = build_graph(only="robot_b")
    assert [node.executable for node in graph.nodes] == ["agent", "perception", "features"]
    assert get_node(graph, "robot_b/agent").parameters["leave"]
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network": "lan"}, "`network` is 'lan'"),
        ({"camera_a": "/image"}, "`camera_a` needs the source camera"),
        ({"bag": "missing.mcap"}, "missing.mcap, which does not exist"),
        ({"only": "robot_z"}, "`only` names `robot_z`"),
        ({"acceptance": "joint"}, "Use `mhng play`"),
    ],
)
def test_a_bad_argument_is_rejected_before_any_output(build_graph, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        build_graph(**arguments)
    assert not (tmp_path / "run").exists()


def test_a_misspelled_argument_gets_a_suggestion():
    assert list(find_misspelled_arguments(["netwrok:=subnet", "seed:=1", "lidar_model:=x"])) == [
        "The game has no argument `netwrok`. Did you mean `network`?"
    ]


@pytest.mark.parametrize(("network", "is_local"), [("", True), ("subnet", False)])
def test_the_network_applies_to_external_nodes_and_gazebo(
    build_graph, tmp_path, monkeypatch, network, is_local
):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET" if is_local else "LOCALHOST")
    monkeypatch.setenv("GZ_IP", "192.0.2.1")
    graph = build_graph(source="gazebo", bridge="ros_gz", rviz="true", network=network)
    assert {node.parameters["network"] for node in graph.nodes} == {network or "local"}
    for executable in ("rviz2", "parameter_bridge"):
        environment = graph.build_node_environment(get_node(graph, executable), tmp_path)
        profile = Path(environment[PROFILE_VARIABLE]).read_text()
        assert ("interfaceWhiteList" in profile) == is_local
        assert (environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "SUBNET") != is_local
        assert environment.get("GZ_IP") == ("127.0.0.1" if is_local else None)


@pytest.mark.parametrize(
    ("path", "status", "expected_restart", "expected_status"),
    [
        ("robot_a/agent", -signal.SIGKILL, True, 1),
        ("robot_a/perception", -signal.SIGKILL, False, 1),
        ("coordinator", 2, False, 2),
        ("coordinator", 0, False, 1),  # The run is unfinished.
        ("rviz2", 1, False, None),
    ],
)
def test_the_result_of_a_node_exit(build_graph, path, status, expected_restart, expected_status):
    graph = build_graph(respawn="true", rviz="true")
    node = get_node(graph, path)
    assert graph.should_restart(node, status) == expected_restart
    assert getattr(graph.get_exit_result(node, status), "status", None) == expected_status


def test_a_namespace_is_locked_until_its_graph_is_closed(build_graph, tmp_path):
    graph, second_directory = build_graph(), tmp_path / "second"
    with pytest.raises(InputError, match="Another game is running in the namespace"):
        build_graph(out=str(second_directory))
    assert not second_directory.exists()
    graph.close()
    assert build_graph(out=str(second_directory)).has_coordinator
