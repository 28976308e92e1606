"""Keeps the tests on loopback, and skips those whose tools are missing, except in CI."""

import itertools
import os
import shutil
import signal
import time
from functools import partial
from importlib.resources import files
from importlib.util import find_spec

import pytest
from click.testing import CliRunner

from mhng_ros.cli.main import main
from mhng_ros.network import PROFILE_VARIABLE, get_network_environment, prepare_profile


def choose_domain_id():
    """Return a ROS domain in 70..99, a different one for each pytest-xdist worker.

    Domains above 101 have ports in Linux's ephemeral range. The Makefile uses 17.
    """
    worker_id = os.environ.get("PYTEST_XDIST_WORKER")
    offset = os.getppid() + int(worker_id.removeprefix("gw")) if worker_id else os.getpid()
    return 70 + offset % 30


os.environ["ROS_DOMAIN_ID"] = str(choose_domain_id())
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["GZ_IP"] = "127.0.0.1"
os.environ["GZ_PARTITION"] = f"mhng-test-{os.getpid()}"
for variable in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", PROFILE_VARIABLE):
    os.environ.pop(variable, None)
# A shell's background job ignores SIGINT, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

IS_CI = os.environ.get("CI", "").lower() in ("true", "1")
NAMESPACES = (f"/test_{os.getpid()}_{index}" for index in itertools.count())
ROS_TEST_DIRECTORIES = ("nodes", "ros")


def has_ros():
    return bool(find_spec("rclpy") and find_spec("mhng_ros.msg"))


REQUIREMENTS_BY_MARKER = {
    "ros": (has_ros, "needs ROS 2 and the built messages: run `make test`"),
    "sim": (lambda: has_ros() and shutil.which("gz"), "needs Gazebo: run `make test-sim`"),
    "deep": (lambda: find_spec("torch"), "needs the deep extra: run `make test-deep`"),
}


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="Run the fault tests at full length.")


def pytest_runtest_setup(item):
    for marker, (is_available, reason) in REQUIREMENTS_BY_MARKER.items():
        if item.get_closest_marker(marker) and not is_available():
            pytest.skip(reason)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    needs_tools = any(item.get_closest_marker(marker) for marker in REQUIREMENTS_BY_MARKER)
    return fail_skip_in_ci(report) if needs_tools else report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """Without ROS, skip the test modules in ROS_TEST_DIRECTORIES, which import rclpy."""
    is_module = isinstance(collector, pytest.Module)
    needs_ros = is_module and collector.path.parent.name in ROS_TEST_DIRECTORIES
    if needs_ros and not has_ros():
        _, reason = REQUIREMENTS_BY_MARKER["ros"]
        collector.collect = lambda: pytest.skip(reason, allow_module_level=True)
    report = yield
    return fail_skip_in_ci(report) if needs_ros else report


def fail_skip_in_ci(report):
    # CI installs every tool, but third-party data is not in this repository.
    if IS_CI and report.skipped and "shared/data" not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


class Graph:
    """Nodes in this process, on real DDS, in a namespace that no other test uses."""

    def __init__(self):
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.node import Node

        self.namespace = next(NAMESPACES)
        self.executor = SingleThreadedExecutor()
        self.probe = self.start_node(partial(Node, "probe"))

    def start_node(self, create_node, sub_namespace="", remap=None, **parameters):
        """Start a node with `parameters`, in `sub_namespace` of the test's namespace."""
        from rclpy.parameter import Parameter

        rules = [f"{source}:={target}" for source, target in (remap or {}).items()]
        node = create_node(
            namespace=f"{self.namespace}/{sub_namespace}".rstrip("/"),
            parameter_overrides=[Parameter(name, value=v) for name, v in parameters.items()],
            cli_args=["--ros-args", *(argument for rule in rules for argument in ("-r", rule))],
        )
        self.executor.add_node(node)
        return node

    def stop_node(self, node):
        self.executor.remove_node(node)
        getattr(node, "close", lambda: None)()
        node.destroy_node()

    def record_messages(self, message_type, topic, profile):
        """Return a list that collects the messages on `topic` while the graph spins."""
        messages = []
        self.probe.create_subscription(message_type, topic, messages.append, profile)
        return messages

    def spin_until(self, condition, timeout=60, repeat=None):
        """Spin until `condition` returns a true value, and return it. `repeat` runs every 0.2 s."""
        deadline, next_repeat_time = time.monotonic() + timeout, 0.0
        while not (value := condition()):
            assert time.monotonic() < deadline, f"The condition did not hold within {timeout} s."
            if repeat and time.monotonic() >= next_repeat_time:
                repeat()
                next_repeat_time = time.monotonic() + 0.2
            self.executor.spin_once(timeout_sec=0.02)
        return value


@pytest.fixture(scope="session")
def ros_context(tmp_path_factory):
    """Initialize rclpy for network:=local, without changing the subprocesses' environment."""
    import rclpy

    with pytest.MonkeyPatch.context() as patch:
        profile_path = prepare_profile("local", tmp_path_factory.mktemp("profile"))
        environment = get_network_environment("local") | {PROFILE_VARIABLE: profile_path}
        for name, value in environment.items():
            patch.setenv(name, value)
        rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
        rclpy.create_node("profile_loader").destroy_node()  # The first node loads the profile.
    yield
    rclpy.shutdown()


@pytest.fixture
def graph(ros_context):
    graph = Graph()
    yield graph
    for node in graph.executor.get_nodes():
        graph.stop_node(node)
    graph.executor.shutdown()


@pytest.fixture(scope="session")
def recording():
    """The path of the packaged observation table."""
    return files("mhng_ros.examples") / "two-icubs.csv"


@pytest.fixture(scope="session")
def rows():
    """A well-separated synthetic table with three objects per scene."""
    from mhng_ros import synthesize

    return synthesize(objects=3, separation=20)


@pytest.fixture
def mhng():
    """Return a function that runs the command in this process and asserts its exit status."""

    def invoke_command(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke_command
