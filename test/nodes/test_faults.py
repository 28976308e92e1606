"""Real processes that are killed, and a real network that loses packets."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import canonicalize

import pytest
from mhng_ros.msg import Status
from network_hosts import INTERFACE, NetworkHosts
from ros_games import EXAMPLE_TABLE, ROBOTS_COMMAND, assert_same_as_in_one_process, wait_until

from mhng_ros.analysis.run_directory import open_run_directory
from mhng_ros.bringup.planning import build_node_graph
from mhng_ros.bringup.supervisor import Supervisor
from mhng_ros.protocol.checkpoint_store import CheckpointStore
from mhng_ros.ros import qos
from mhng_ros.settings import load_settings
from mhng_ros.timing import Deadline

pytestmark = pytest.mark.ros


def test_random_kills_do_not_change_the_words(graph, tmp_path, request):
    is_long = request.config.getoption("long")
    kill_count = 50 if is_long else 4
    # The paper's sampler never converges, so any lost or repeated turn changes the history.
    settings = load_settings(preset="paper", seed=7, rounds=(200 if is_long else 100) * kill_count)
    options = {"out": str(tmp_path / "run"), "namespace": graph.namespace, "report": False}
    options |= {"respawn": True, "rate": 60.0, "table": "" if is_long else EXAMPLE_TABLE}
    node_graph = build_node_graph(options, settings.model_dump())
    targets = [f"{graph.namespace}/{n}" for n in ("coordinator", "robot_a/agent", "robot_b/agent")]
    statuses = graph.record_messages(Status, "status", qos.LATCHED)
    rng, interrupted_game_ids = random.Random(0), set()

    with Supervisor(node_graph) as supervisor:

        def spin_until(condition):
            graph.spin_until(lambda: supervisor.poll() or condition(), timeout=180)
            assert supervisor.poll() is None, "The game ended before the last kill."

        def is_playing_again():
            return (
                statuses and statuses[-1].game not in interrupted_game_ids and statuses[-1].remarks
            )

        for index in range(kill_count):
            # Three kills in four come during play, and the others while nodes start or collect.
            if index % 4:
                spin_until(is_playing_again)
                interrupted_game_ids.add(statuses[-1].game)
            delay = Deadline(rng.uniform(0, 2 if is_long else 1))
            spin_until(lambda delay=delay: delay.has_expired)
            process = supervisor.processes[targets[index % 3]]
            process.send_signal(signal.SIGKILL)
            process.wait()
        assert supervisor.wait().status == 0
    print(f"\n{kill_count} kills, {len(interrupted_game_ids)} in play, {settings.rounds} rounds.")
    assert_same_as_in_one_process(tmp_path / "run", EXAMPLE_TABLE)


def test_second_coordinator_in_a_locked_directory_exits_with_status_2(tmp_path):
    command = [sys.executable, "-m", "mhng_ros.nodes.coordinator", "--ros-args"]
    with open_run_directory(tmp_path):
        result = subprocess.run(
            [*command, "-p", f"out:={tmp_path}", "-p", "overwrite:=true"],
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert (result.returncode, "is locked" in result.stderr) == (2, True), result.stderr
    assert not list(tmp_path.iterdir())


def is_listening_on_shared_memory(process):
    """Fast DDS locks a file for each shared-memory port that it reads."""
    open_files = [path.resolve() for path in Path(f"/proc/{process.pid}/fd").iterdir()]
    return any(path.match("/dev/shm/fastrtps_port*_el") for path in open_files)


def test_restartable_nodes_avoid_shared_memory_and_perception_uses_it(graph, tmp_path):
    # A kill corrupts such a port only within a few microseconds, which random kills seldom hit.
    options = {"out": str(tmp_path / "run"), "namespace": graph.namespace, "respawn": True}
    node_graph = build_node_graph(options | {"paused": True}, {})
    statuses = graph.record_messages(Status, "status", qos.LATCHED)

    with Supervisor(node_graph) as supervisor:
        graph.spin_until(lambda: statuses and statuses[-1].phase == Status.PAUSED, timeout=180)
        listeners = [
            node
            for node in node_graph.nodes
            if is_listening_on_shared_memory(supervisor.processes[node.path])
        ]

    assert not [node for node in listeners if node_graph.should_restart(node, -signal.SIGKILL)]
    assert "perception" in {node.executable for node in listeners}


def test_dds_profiles_differ_only_in_their_unicast_locators():
    def read_profile(name):
        return canonicalize(
            (files("mhng_ros.config") / name).read_text(),
            strip_text=True,
            exclude_attrs={"profile_name"},
            exclude_tags={"{http://www.eprosima.com}defaultUnicastLocatorList"},
        )

    assert read_profile("fastdds-restartable.xml") == read_profile("fastdds.xml")


class LossyHosts(NetworkHosts):
    """Each host drops and counts a given percentage of the packets from the other."""

    def __init__(self, stack):
        if not shutil.which("nft"):
            pytest.skip("needs nftables")
        super().__init__(stack)
        chain = "add chain inet faults in { type filter hook input priority 0 ; }"
        for host in (0, 1):
            for rule in ("add table inet faults", chain, "add counter inet faults lost"):
                self.run_command(host, f"nft {rule}")

    def set_packet_loss(self, percent):
        match = f"numgen random mod 100 < {percent}" if percent < 100 else ""
        rule = f"add rule inet faults in iifname {INTERFACE} {match} counter name lost drop"
        for host in (0, 1):
            self.run_command(host, f"nft flush chain inet faults in ; {rule}")

    def count_lost_packets(self, host):
        tokens = self.run_command(host, "nft list counter inet faults lost").split()
        return int(tokens[tokens.index("packets") + 1])


def test_packet_loss_and_a_partition_do_not_change_the_words(tmp_path, request):
    is_long = request.config.getoption("long")
    round_count, partition_duration = (300, 5) if is_long else (20, 3)
    flags = ["--preset", "paper", "--rounds", round_count, "--rate", 10, "--no-report"]
    flags += ["--out", tmp_path / "run", "--timeout", 120, "--namespace", f"h{os.getpid()}"]
    flags += ["--network", "subnet"]
    store = CheckpointStore(tmp_path / "run")

    with ExitStack() as stack:
        hosts = LossyHosts(stack)
        hosts.set_packet_loss(10)
        start_time = time.monotonic()
        # Without shared memory, the virtual Ethernet link is the only path between the hosts.
        environment = {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
        launchers = [
            hosts.start_process(host, [*ROBOTS_COMMAND, *flags, "--only", parts], environment)
            for host, parts in enumerate(["coordinator,robot_a", "robot_b"])
        ]
        wait_until(store.load_checkpoint, timeout=600)
        play_time = time.monotonic()
        assert min(map(hosts.count_lost_packets, (0, 1))) > 0

        hosts.set_packet_loss(100)
        time.sleep(partition_duration)
        saved_round_count = store.load_checkpoint().state.round_count
        assert saved_round_count < round_count, "The partition must interrupt the game."
        hosts.set_packet_loss(10)
        assert [launcher.wait(timeout=900) for launcher in launchers] == [0, 0]
        print(f"\nCollected the scenes in {play_time - start_time:.0f} s.")
        print(f"Played {round_count} rounds in {time.monotonic() - play_time:.0f} s.")
        print(f"{sum(map(hosts.count_lost_packets, (0, 1)))} packets were lost.")
    assert_same_as_in_one_process(tmp_path / "run", EXAMPLE_TABLE)
