import signal
import subprocess
import sys
from functools import partial
from typing import Literal

import pytest
from dds_output import filter_output, iter_output_lines
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from pydantic import Field
from rclpy.parameter import Parameter
from std_msgs.msg import String

from mhng_ros.errors import InputError, InvalidMessageError
from mhng_ros.ros import qos
from mhng_ros.ros.node import BaseNode
from mhng_ros.ros.parameters import Parameters, declare_parameters

pytestmark = pytest.mark.ros

create_base_node = partial(BaseNode, "base")


class Options(Parameters):
    count: int = Field(3, ge=1, le=9, description="A count.")
    timeout: float = Field(10.0, gt=0)
    label: str = ""
    mode: Literal["fast", "slow"] = "fast"
    rounds: int | None = Field(None, ge=0)
    names: tuple[str, ...] = ()


def test_parameters_are_described_converted_and_read_only(graph):
    node = graph.start_node(create_base_node, timeout=2, label=7, names=["a", "b"])
    assert declare_parameters(node, Options) == Options(timeout=2.0, label="7", names=("a", "b"))
    descriptor = node.describe_parameter("count")
    assert descriptor.description == "A count."
    assert (descriptor.integer_range[0].from_value, descriptor.integer_range[0].to_value) == (1, 9)
    assert node.describe_parameter("mode").additional_constraints == "One of: fast, slow"
    assert node.get_parameter("timeout").value == 2.0
    assert not node.set_parameters([Parameter("count", value=4)])[0].successful


def test_an_out_of_range_parameter_is_named(graph):
    with pytest.raises(InputError, match=r"count:=10.* 9"):
        declare_parameters(graph.start_node(create_base_node, count=10), Options)


def test_invalid_messages_and_warnings_reach_diagnostics_without_a_clock(graph):
    def reject_message(message):
        raise InvalidMessageError(message.data)

    node = graph.start_node(create_base_node, use_sim_time=True)
    node.create_validated_subscription(String, "text", reject_message, qos.LATCHED)
    node.set_status_warning("No partner.", waited=3)
    graph.probe.create_publisher(String, "text", qos.LATCHED).publish(String(data="bad"))
    messages = graph.record_messages(DiagnosticArray, "/diagnostics", qos.VOLATILE_QUEUE)

    def find_statuses():
        return [
            status
            for (status,) in (message.status for message in messages)
            if status.name == node.get_fully_qualified_name() and status.values[-1].value == "1"
        ]

    status = graph.spin_until(find_statuses)[0]
    assert (status.level, status.message) == (DiagnosticStatus.WARN, "No partner.")
    assert (status.values[0].key, status.values[0].value) == ("waited", "3")


# A node that calls the function named by its first argument once, in a timer or as it starts.
PROGRAM = """
import contextlib, signal, sys, time
import mhng_ros.ros.node
from mhng_ros.errors import InputError
from mhng_ros.ros.node import BaseNode, run_node

def raise_sigterm():
    signal.raise_signal(signal.SIGTERM)

def print_ready():
    print("ready", flush=True)

def raise_input_error():
    raise InputError("No such camera.")

def signal_in_finalizer():
    type("Garbage", (), {"__del__": lambda _: raise_sigterm()})()

def signal_twice_at_once():
    signal_numbers = {signal.SIGINT, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, signal_numbers)
    for signal_number in signal_numbers:
        signal.raise_signal(signal_number)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signal_numbers)

def signal_while_working():
    raise_sigterm()
    print("finished")

def signal_while_blocked():
    with contextlib.suppress(KeyboardInterrupt):
        raise_sigterm()
        time.sleep(600)
    time.sleep(600)

class ExampleNode(BaseNode):
    def __init__(self):
        super().__init__("example")
        self.timer = self.create_steady_timer(0.01, self.call_once)
    def call_once(self):
        self.timer.cancel()
        callback()
    def close(self):
        raise_sigterm()
        print("closed")

callback = globals()[sys.argv[1]]
if callback is signal_while_blocked:
    mhng_ros.ros.node.SHUTDOWN_TIMEOUT = 0.3
run_node(callback if "--at-start" in sys.argv else ExampleNode)
"""
COMMAND = [sys.executable, "-c", PROGRAM]


def run_program(arguments):
    command = [*COMMAND, *arguments.split()]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    return result.returncode, filter_output(result.stdout), result.stderr


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_closes_the_node_without_a_traceback(signal_number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen([*COMMAND, "print_ready"], **pipes)
    assert next(iter_output_lines(process.stdout)) == "ready\n"
    process.send_signal(signal_number)
    stdout, stderr = process.communicate(timeout=60)
    assert (filter_output(stdout), process.returncode) == ("closed\n", 0)
    assert "Traceback" not in stderr


@pytest.mark.parametrize(
    ("arguments", "expected_output"),
    [
        ("signal_in_finalizer", "closed\n"),
        ("signal_twice_at_once", "closed\n"),
        ("signal_while_working", "finished\nclosed\n"),
        ("signal_while_blocked", "closed\n"),
        ("signal_while_blocked --at-start", ""),
    ],
)
def test_a_signal_stops_the_node_at_any_point(arguments, expected_output):
    assert run_program(arguments) == (0, expected_output, "")


def test_an_input_error_is_one_line_and_status_2():
    assert run_program("raise_input_error") == (2, "closed\n", "Error: No such camera.\n")


def test_an_unknown_network_is_an_input_error():
    status, stdout, stderr = run_program("print_ready --ros-args -p network:=lan")
    assert (status, stdout) == (2, "")
    assert stderr == "Error: Parameter network:=lan: Input should be 'local' or 'subnet'.\n"
