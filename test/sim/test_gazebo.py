import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from network_hosts import ADDRESSES, NetworkHosts

from mhng_ros.errors import InputError
from mhng_ros.sim import gazebo
from mhng_ros.timing import wait_until

# Starts a server with an empty world, and prints once a service call to it has succeeded.
SERVER_SCRIPT = """
import os, sys
from mhng_ros.sim import gazebo

def write_world(directory):
    (directory / "empty.sdf").write_text('<sdf version="1.9"><world name="empty"/></sdf>')
    return directory / "empty.sdf"

options = {"network": sys.argv[1]} if sys.argv[1:] else {}
server = gazebo.Server(write_world, os.environ["GZ_PARTITION"], **options)
client = gazebo.Client(server.partition, server.check_running, **options)
client.call_service("/world/empty/control", "WorldControl", pause=False)
print("ready", flush=True)
input()
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def get_child_pids(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


@pytest.mark.parametrize(
    ("installed", "expected"),
    [(["msgs10"], "msgs10"), (["msgs9", "msgs10"], "msgs10"), (["msgs11", "msgs"], "msgs")],
)
def test_the_newest_versioned_module_is_imported(tmp_path, installed, expected):
    for name in ["", *installed]:
        (tmp_path / "gz" / name).mkdir()
        (tmp_path / "gz" / name / "__init__.py").touch()
        (tmp_path / "gz" / name / "camera_info_pb2.py").write_text("CameraInfo = __name__")
    script = "from mhng_ros.sim.gazebo import *; print(load_message_type('gz.msgs.CameraInfo'))"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.strip() == f"gz.{expected}.camera_info_pb2"


def test_a_missing_dependency_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="gz command was not found"):
        gazebo.require_simulator()


@pytest.mark.sim
def test_a_hung_server_is_reported_with_its_topic(simulation):
    simulation.server.process.send_signal(signal.SIGSTOP)
    with pytest.raises(InputError, match="No image on /robot_a/camera/image_raw after 1 s"):
        simulation.capture_frame("robot_a", timeout=1)


@pytest.mark.sim
def test_no_child_outlives_a_killed_parent():
    with subprocess.Popen([sys.executable, "-c", SERVER_SCRIPT], text=True, **PIPES) as parent:
        assert parent.stdout.readline() == "ready\n"
        child_pids = get_child_pids(parent.pid)
        parent.kill()
    assert len(child_pids) == 2
    assert wait_until(lambda: not any(map(is_running, child_pids)), 60, lambda: time.sleep(0.05))


@pytest.mark.sim
@pytest.mark.parametrize(
    ("arguments", "environment", "expected_address"),
    [
        (
            [],
            {
                "GZ_IP": ADDRESSES[0],
                "GZ_RELAY": ADDRESSES[1],
                "GZ_TRANSPORT_IMPLEMENTATION": "zenoh",
            },
            "127.0.0.1",
        ),
        (["subnet"], {"GZ_IP": ""}, ADDRESSES[0]),
    ],
    ids=["default", "subnet"],
)
def test_only_subnet_is_visible_to_another_host(arguments, environment, expected_address):
    with ExitStack() as stack:
        hosts = NetworkHosts(stack)
        command = [sys.executable, "-c", SERVER_SCRIPT, *arguments]
        parent = hosts.start_process(0, command, environment, **PIPES)
        assert parent.stdout.readline() == "ready\n"

        listeners = hosts.run_command(0, "ss --no-header -tln").splitlines()
        assert {line.split()[3].rpartition(":")[0] for line in listeners} == {expected_address}
        topics = hosts.run_command(1, f"env GZ_IP={ADDRESSES[1]} gz topic --list")
        assert ("/world/empty/clock" in topics) == bool(arguments)
