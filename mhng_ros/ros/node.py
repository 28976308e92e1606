"""The base class and the main loop of every node."""

import os
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from rclpy.utilities import get_rmw_implementation_identifier

from mhng_ros import exit_status
from mhng_ros.errors import InputError, InvalidMessageError
from mhng_ros.network import (
    FAST_DDS_MIDDLEWARES,
    NETWORK_VARIABLE,
    PROFILE_VARIABLE,
    Network,
    check_middleware,
    format_override_warning,
    get_network_environment,
    prepare_profile,
)
from mhng_ros.option_fields import NetworkScope
from mhng_ros.ros import qos
from mhng_ros.ros.parameters import Parameters, declare_parameters
from mhng_ros.signals import STOP_SIGNALS, capture_stop_signals

DIAGNOSTICS_PERIOD = 1.0  # Seconds.
SHUTDOWN_TIMEOUT = 2.0  # Seconds for a callback or a constructor to return after a stop signal.


class _BaseOptions(Parameters):
    network: NetworkScope


class _NetworkMismatchError(Exception):
    """The `network` parameter, in args[0], is not the one that the process has configured."""


class BaseNode(Node):
    """A node with the `network` parameter, diagnostics and message validation.

    node_options: the keyword arguments of rclpy's Node.
    """

    def __init__(self, name: str, **node_options: Any) -> None:
        super().__init__(name, **node_options)
        self.network: Network = declare_parameters(self, _BaseOptions).network
        if self.network != os.getenv(NETWORK_VARIABLE, self.network):
            raise _NetworkMismatchError(self.network)
        check_middleware(self.network, get_rmw_implementation_identifier())
        self.done = False  # Set it to end the process with status 0.
        self.invalid_message_count = 0
        self._diagnostic_status = DiagnosticStatus(
            name=self.get_fully_qualified_name(),
            message="Starting",
            hardware_id=os.uname().nodename,
        )
        self._diagnostic_values: dict[str, object] = {}
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._diagnostics_publisher = self.create_publisher(
            DiagnosticArray, "/diagnostics", qos.VOLATILE_QUEUE
        )
        self.create_steady_timer(DIAGNOSTICS_PERIOD, self._publish_diagnostics)

    @property
    def network_hint(self) -> str:
        """A sentence to append to a message about a missing publisher or node, or ""."""
        is_local = self.network == "local"
        return " If it runs on another machine, set network:=subnet." if is_local else ""

    def create_steady_timer(self, period: float, callback: Callable[[], None]) -> Timer:
        """Call `callback` every `period` seconds, even while /clock is paused or absent."""
        return self.create_timer(period, callback, clock=self._steady_clock)

    def create_validated_subscription(
        self, message_type: type, topic: str, callback: Callable[[Any], None], profile: QoSProfile
    ) -> Subscription:
        """Subscribe with a `callback` whose InvalidMessageError is logged and counted."""

        def handle_message(message: Any) -> None:
            try:
                callback(message)
            except InvalidMessageError as error:
                self.invalid_message_count += 1
                self.get_logger().warning(
                    f"Refused a message on {self.resolve_topic_name(topic)}: {error}"
                )

        no_event_handlers = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self.create_subscription(
            message_type, topic, handle_message, profile, event_callbacks=no_event_handlers
        )

    def create_publisher(self, *args: Any, **kwargs: Any) -> Publisher:
        """Create a publisher without rclpy's handler for incompatible QoS.

        The executor polls such handlers for every message, which is a quarter of a round's cost.
        """
        no_event_handlers = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*args, event_callbacks=no_event_handlers, **kwargs)

    def set_status_ok(self, message: str, **values: object) -> None:
        """Set the level OK and `message` on /diagnostics, and update its key-value pairs."""
        self._diagnostic_status.level = DiagnosticStatus.OK
        self._diagnostic_status.message = message
        self._diagnostic_values.update(values)

    def set_status_warning(self, message: str, **values: object) -> None:
        """Like `set_status_ok`, with the level WARN. A changed `message` is also logged."""
        status = self._diagnostic_status
        if (status.level, status.message) != (DiagnosticStatus.WARN, message):
            self.get_logger().warning(message)
        status.level, status.message = DiagnosticStatus.WARN, message
        self._diagnostic_values.update(values)

    def close(self) -> None:
        """Override to save state and stop child processes. It is called once, on any exit."""

    def _publish_diagnostics(self) -> None:
        values = self._diagnostic_values | {"refused messages": self.invalid_message_count}
        self._diagnostic_status.values = [
            KeyValue(key=key, value=str(value)) for key, value in values.items()
        ]
        message = DiagnosticArray(status=[self._diagnostic_status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics_publisher.publish(message)


def run_node(create_node: Callable[[], BaseNode], restartable: bool = False) -> None:
    """Spin one node until it is done or gets a stop signal. Bad input exits with status 2.

    restartable: use the Fast DDS profile for nodes that may be killed and restarted.
    """
    node, original_environment = None, dict(os.environ)
    try:
        with capture_stop_signals(SHUTDOWN_TIMEOUT) as stop_signals:
            node = _start_node(create_node, restartable)
            executor = SingleThreadedExecutor()
            executor.add_node(node)
            while not (node.done or stop_signals):
                executor.spin_once()
    except _NetworkMismatchError as mismatch:
        if not stop_signals:
            _restart_process(original_environment | {NETWORK_VARIABLE: mismatch.args[0]})
    except KeyboardInterrupt:
        pass
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        sys.exit(exit_status.BAD_INPUT)
    finally:
        if node is not None:
            node.close()
            node.destroy_node()
        rclpy.try_shutdown()


def _start_node(create_node: Callable[[], BaseNode], restartable: bool) -> BaseNode:
    network: Network = "subnet" if os.getenv(NETWORK_VARIABLE) == "subnet" else "local"
    warning = format_override_warning(network)
    os.environ.update(get_network_environment(network))
    if network == "local" and get_rmw_implementation_identifier() not in FAST_DDS_MIDDLEWARES:
        # It ignores the profile, and runs only until BaseNode has read the `network` parameter.
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "OFF"
    with tempfile.TemporaryDirectory(prefix="mhng-profile-") as directory:
        profile_path = prepare_profile(network, Path(directory), restartable=restartable)
        os.environ[PROFILE_VARIABLE] = profile_path
        # rclpy's own handlers would shut the context down during a callback that is publishing.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = create_node()
    if warning:
        node.get_logger().warning(warning)
    return node


def _restart_process(environment: dict[str, str]) -> NoReturn:
    """Replace this process by the same command in `environment`.

    ROS parses parameters only once a node exists, and Fast DDS reads its profile once a process,
    for the first node. So a node starts as `local`, and restarts if its parameter is `subnet`.
    """
    rclpy.try_shutdown()
    for signal_number in STOP_SIGNALS:
        signal.signal(signal_number, signal.SIG_DFL)  # An ignored signal stays so across exec.
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)
