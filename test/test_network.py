"""`network:=local|subnet`, on real DDS in two network namespaces."""

import json
import subprocess
import sys
from contextlib import ExitStack
from xml.etree import ElementTree

import pytest
from dds_output import filter_output, iter_output_lines
from network_hosts import ADDRESSES, NetworkHosts
from ros_games import ROBOTS_COMMAND, find_node_processes, wait_until

from mhng_ros.errors import InputError
from mhng_ros.network import PROFILE_VARIABLE, check_environment, prepare_profile

# What sourcing a ROS installation exports.
SOURCED_ENVIRONMENT = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
# Network namespaces share /dev/shm, which two machines do not.
REMOTE_ENVIRONMENT = SOURCED_ENVIRONMENT | {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}

# Answers each image with its own name and the image's size.
ECHO_NODE = """
import sys
from sensor_msgs.msg import Image
from std_msgs.msg import String
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode, run_node

class EchoNode(BaseNode):
    def __init__(self):
        super().__init__(sys.argv[1])
        publisher = self.create_publisher(String, "echo", qos.VOLATILE_QUEUE)
        self.create_validated_subscription(
            Image,
            "image",
            lambda image: publisher.publish(String(data=f"{self.get_name()} {len(image.data)}")),
            qos.STREAM,
        )
        print(self.network + self.network_hint, flush=True)

run_node(EchoNode, restartable="restartable" in sys.argv[1])
"""
# An ordinary rclpy program. It publishes images until each named node has answered ten of them,
# and prints the names of the nodes that it has discovered or heard.
CAMERA_DRIVER = """
import array, collections, json, sys
import rclpy
from sensor_msgs.msg import Image
from std_msgs.msg import String

rclpy.init()
node, counts = rclpy.create_node("driver"), collections.Counter()
image = Image(data=array.array("B", bytes(230_400)))
publisher = node.create_publisher(Image, "image", 1)
node.create_timer(0.1, lambda: publisher.publish(image))
node.create_subscription(String, "echo", lambda echo: counts.update([echo.data]), 100)
while any(counts[f"{name} 230400"] < 10 for name in sys.argv[1:]):
    rclpy.spin_once(node)
names = {*node.get_node_names(), *(echo.split()[0] for echo in counts)} - {"driver"}
print(json.dumps(sorted(names)))
"""
OPEN_PROFILE = f"""<?xml version="1.0"?>
<dds xmlns="http://www.eprosima.com"><profiles>
  <transport_descriptors>
    <transport_descriptor><transport_id>udp</transport_id><type>UDPv4</type></transport_descriptor>
    <transport_descriptor>
      <transport_id>tcp</transport_id><type>TCPv4</type>
      <listening_ports><port>5100</port></listening_ports>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="lab" is_default_profile="true"><rtps>
    <listenSocketBufferSize>1048576</listenSocketBufferSize>
    <useBuiltinTransports>true</useBuiltinTransports>
    <userTransports><transport_id>udp</transport_id><transport_id>tcp</transport_id></userTransports>
    <defaultUnicastLocatorList>
      <locator><udpv4><address>{ADDRESSES[0]}</address></udpv4></locator>
    </defaultUnicastLocatorList>
    <defaultMulticastLocatorList>
      <locator><udpv4><address>239.255.0.1</address></udpv4></locator>
    </defaultMulticastLocatorList>
    <builtin><initialPeersList>
      <locator><udpv4><address>{ADDRESSES[1]}</address></udpv4></locator>
    </initialPeersList></builtin>
  </rtps></participant>
</profiles></dds>
"""


@pytest.fixture
def hosts():
    with ExitStack() as stack:
        yield NetworkHosts(stack)


def start_echo_node(hosts, name, *ros_arguments, environment=None, **popen_options):
    """Start a node on host 0 as `ros2 run` does, with no launcher."""
    command = [sys.executable, "-c", ECHO_NODE, name, "--ros-args", *ros_arguments]
    environment = SOURCED_ENVIRONMENT | (environment or {})
    return hosts.start_process(0, command, environment, stdout=subprocess.PIPE, **popen_options)


def find_reachable_nodes(hosts, host, environment, expected_names):
    command = [sys.executable, "-c", CAMERA_DRIVER, *expected_names]
    driver = hosts.start_process(host, command, environment, stdout=subprocess.PIPE)
    return json.loads(filter_output(driver.communicate(timeout=120)[0]))


@pytest.mark.ros
def test_local_nodes_are_reachable_from_this_host_only_and_subnet_nodes_from_both(hosts, tmp_path):
    profile_path = tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml"
    profile_path.write_text(OPEN_PROFILE)
    open_environment = {
        PROFILE_VARIABLE: str(profile_path),
        "ROS_STATIC_PEERS": ADDRESSES[1],
        "ROS_DISCOVERY_SERVER": f"{ADDRESSES[1]}:11811",
        "ROS_LOCALHOST_ONLY": "1",
    }
    local_nodes = {
        "default": start_echo_node(hosts, "default"),
        "restartable": start_echo_node(hosts, "restartable"),
        "custom": start_echo_node(
            hosts, "custom", environment=open_environment, cwd=tmp_path, stderr=subprocess.PIPE
        ),
    }
    localhost_environment = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    subnet_node = start_echo_node(
        hosts, "subnet", "-p", "subnet:network:=subnet", environment=localhost_environment
    )
    for node in local_nodes.values():
        assert (
            next(iter_output_lines(node.stdout))
            == "local If it runs on another machine, set network:=subnet.\n"
        )
    assert next(iter_output_lines(subnet_node.stdout)) == "subnet\n"
    warning = local_nodes["custom"].stderr.readline()
    assert "ignores ROS_STATIC_PEERS, ROS_DISCOVERY_SERVER." in warning

    all_names = sorted([*local_nodes, "subnet"])
    for environment in (SOURCED_ENVIRONMENT, localhost_environment):
        assert find_reachable_nodes(hosts, 0, environment, all_names) == all_names
    # A static peer would reach a node that has only ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST.
    remote_environment = REMOTE_ENVIRONMENT | {"ROS_STATIC_PEERS": ADDRESSES[0]}
    assert find_reachable_nodes(hosts, 1, remote_environment, ["subnet"]) == ["subnet"]

    for name, node in local_nodes.items():
        assert hosts.get_bound_addresses(0, node.pid) == {"127.0.0.1"}, name
    assert "0.0.0.0" in hosts.get_bound_addresses(0, subnet_node.pid)
    subnet_node.terminate()  # The restarted process handles signals too.
    assert subnet_node.wait(timeout=60) == 0


@pytest.mark.ros
def test_a_profile_that_fast_dds_rejects_opens_no_socket(hosts, tmp_path):
    profile_path = tmp_path / "profile.xml"
    profile_path.write_text(OPEN_PROFILE.replace("listenSocketBufferSize", "misspelled"))
    node = start_echo_node(hosts, "echo", environment={PROFILE_VARIABLE: str(profile_path)})
    assert any(line.startswith("local") for line in node.stdout)
    assert hosts.get_bound_addresses(0, node.pid) == set()


@pytest.mark.ros
def test_every_node_of_a_default_game_binds_loopback_only(hosts, tmp_path):
    namespace = f"/{hosts.names[0]}"
    flags = ["--out", tmp_path, "--namespace", namespace, "--paused"]
    hosts.start_process(0, [*ROBOTS_COMMAND, *flags], SOURCED_ENVIRONMENT)
    wait_until((tmp_path / "unfinished/observations.csv").exists)

    pids = find_node_processes(namespace)
    assert len(pids) == 9
    for path, pid in pids.items():
        addresses = wait_until(lambda pid=pid: hosts.get_bound_addresses(0, pid))
        assert addresses == {"127.0.0.1"}, path


@pytest.mark.parametrize(
    "content", [OPEN_PROFILE, "<profiles/>", "<dds/>"], ids=["participant", "empty", "no-profiles"]
)
def test_a_users_profile_gets_the_loopback_transports(content, tmp_path, monkeypatch):
    (user_path := tmp_path / "user.xml").write_text(content)
    monkeypatch.setenv(PROFILE_VARIABLE, str(user_path))
    assert prepare_profile("subnet", tmp_path) == str(user_path)

    root = ElementTree.parse(prepare_profile("local", tmp_path))
    (rtps,) = root.iterfind(".//participant[@is_default_profile='true']/rtps")
    transports = [element.text for element in rtps.find("userTransports")]
    assert transports == ["mhng_shared_memory", "mhng_loopback"]
    assert [address.text for address in rtps.iter("address")] == ["127.0.0.1"]
    assert rtps.findtext("listenSocketBufferSize") == ("1048576" if "rtps" in content else None)
    assert user_path.read_text() == content


@pytest.mark.parametrize(
    ("variable", "value"),
    [("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp"), (PROFILE_VARIABLE, "missing.xml")],
)
def test_local_rejects_an_environment_that_it_cannot_restrict(variable, value, monkeypatch):
    monkeypatch.setenv(variable, value)
    check_environment("subnet")
    with pytest.raises(InputError, match=value):
        check_environment("local")
