import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from ros_games import EXAMPLE_TABLE, find_node_processes, wait_until

from mhng_ros.bringup.planning import build_node_graph
from mhng_ros.bringup.supervisor import Supervisor

pytestmark = pytest.mark.ros


def test_only_a_second_sigint_ends_the_wait_for_a_hung_node(tmp_path, monkeypatch):
    monkeypatch.setattr("mhng_ros.bringup.supervisor.TERMINATION_TIMEOUT", 120.0)
    namespace = f"/test_{uuid.uuid4().hex}"
    options = {"out": str(tmp_path), "namespace": namespace, "table": EXAMPLE_TABLE}
    graph = build_node_graph(options, {"rounds": 1000000})
    stop_signals, hung_node = [], f"{namespace}/robot_a/agent"

    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        supervisor = stack.enter_context(Supervisor(graph, stop_signals))
        wait_until((tmp_path / "unfinished/game.zip").exists)
        supervisor.processes[hung_node].send_signal(signal.SIGSTOP)
        stop_signals += [signal.SIGINT, signal.SIGHUP, signal.SIGHUP]
        assert supervisor.wait().status == 130

        shutdown = pool.submit(stack.close)
        wait_until(lambda: len(find_node_processes(namespace)) <= 1)
        assert list(find_node_processes(namespace)) == [hung_node]
        stop_signals.append(signal.SIGINT)
        shutdown.result(timeout=60)

    assert not find_node_processes(namespace)
