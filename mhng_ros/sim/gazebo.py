"""The interface to Gazebo: its server process, topics and services."""

import os
import pkgutil
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats
from mhng_ros.network import Network
from mhng_ros.signals import with_parent_death_signal

# Seconds without a message from Gazebo: while it loads models and compiles shaders, and later.
STARTUP_TIMEOUT = 120.0
TIMEOUT = 20.0

# By default gz-transport advertises on every interface and accepts requests from any host.
LOOPBACK_ENVIRONMENT = {
    "GZ_IP": "127.0.0.1",
    "GZ_RELAY": "",  # Hosts that get discovery messages by unicast.
    "GZ_TRANSPORT_IMPLEMENTATION": "zeromq",  # The zenoh backend has its own configuration.
}

_INSTALL_HINT = "`make sim` installs Gazebo, and docs/install.md lists the alternatives."
_LOG_TAIL_LINE_COUNT = 8


def require_simulator() -> None:
    """Raise an InputError for the first missing dependency. Call it before importing them."""
    if not shutil.which("gz"):
        raise InputError(f"The gz command was not found. {_INSTALL_HINT}")
    _import_library("transport")
    if not find_spec("pinocchio"):
        raise InputError("The simulator needs Pinocchio: install pin with pip, or use rosdep.")


def get_transport_environment(network: Network) -> dict[str, str]:
    """Return the gz-transport variables that `network` overrides."""
    return LOOPBACK_ENVIRONMENT if network == "local" else {}


def load_message_type(name: str) -> Any:
    """Return the protobuf class for a `name` such as gz.msgs.JointTrajectory."""
    class_name = name.removeprefix("gz.msgs.")
    module_name = re.sub(r"(?<!^)(?=[A-Z])", "_", class_name).lower()
    module_name = module_name.replace("string_msg", "stringmsg")
    module = import_module(f"{_import_library('msgs').__name__}.{module_name}_pb2")
    return getattr(module, class_name)


def get_stamp_ns(message: Any) -> int:
    """Return the header stamp of a Gazebo message, in nanoseconds."""
    return message.header.stamp.sec * 10**9 + message.header.stamp.nsec


def build_trajectory_fields(joints: Sequence[str], times: Floats, angles: Floats) -> dict[str, Any]:
    """Return the fields of a gz.msgs.JointTrajectory.

    times: (point_count,), in seconds. angles: (point_count, joint_count).
    """
    durations = (divmod(round(time * 10**9), 10**9) for time in times)
    points = [
        {"positions": positions, "time_from_start": {"sec": sec, "nsec": nsec}}
        for positions, (sec, nsec) in zip(angles.tolist(), durations, strict=True)
    ]
    return {"joint_names": joints, "points": points}


class Server:
    """A running Gazebo server, visible to the clients in `partition`.

    write_world: writes the world to the given directory and returns its path.
    """

    def __init__(
        self,
        write_world: Callable[[Path], Path],
        partition: str,
        gui: bool = False,
        network: Network = "local",
    ) -> None:
        require_simulator()
        self.partition = partition
        self._environment = {
            **os.environ,
            **get_transport_environment(network),
            "GZ_PARTITION": partition,
            # The ROS wheels re-execute every Python process, which aborts Gazebo's embedded one.
            "_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1",
        }
        with ExitStack() as stack:
            directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mhng-world-")))
            self._log_path = directory / "gazebo.log"
            world_path = str(write_world(directory))
            self.process = self._spawn_gz(stack, "-s", "-r", "--headless-rendering", world_path)
            if gui:
                self._spawn_gz(stack, "-g")
            self._cleanup = stack.pop_all()

    def check_running(self) -> None:
        """Raise an InputError with the tail of the log if the server has exited."""
        if (status := self.process.poll()) is not None:
            lines = self._log_path.read_text(errors="replace").splitlines()
            tail = [line for line in lines if "gz_frame_id" not in line][-_LOG_TAIL_LINE_COUNT:]
            raise InputError("\n".join([f"Gazebo (gz sim) ended with status {status}.", *tail]))

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _spawn_gz(self, stack: ExitStack, *arguments: str) -> subprocess.Popen[bytes]:
        with self._log_path.open("ab") as log:
            process = subprocess.Popen(
                with_parent_death_signal(["gz", "sim", *arguments], signal.SIGKILL),
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        stack.callback(process.wait)
        stack.callback(process.kill)  # Gazebo has no state to save.
        return process


class Client:
    """Topics and services of the server in `partition`, by default that of GZ_PARTITION.

    check_server: called while a service call is pending. It may raise to abort the call.
    network: gz-transport reads it once, so a process's first Client determines it.
    """

    def __init__(
        self,
        partition: str | None = None,
        check_server: Callable[[], None] = lambda: None,
        network: Network = "local",
    ) -> None:
        os.environ.update(get_transport_environment(network))
        self._partition, self._check_server = partition or "", check_server
        self._node = _create_node(self._partition)
        self._service_proxy: tuple[subprocess.Popen[bytes], Connection] | None = None

    def subscribe(
        self,
        topic: str,
        type_name: str,
        callback: Callable[[Any], None],
        max_rate: int | None = None,
    ) -> None:
        """Run `callback` in a gz-transport thread, at most `max_rate` times a second."""
        options = _import_library("transport").SubscribeOptions()
        if max_rate:
            options.msgs_per_sec = max_rate
        self._node.subscribe(load_message_type(type_name), topic, callback, options)

    def create_publisher(self, topic: str, type_name: str) -> Callable[..., None]:
        """Return a function that publishes a message built from its keyword arguments."""
        message_type = load_message_type(type_name)
        publisher = self._node.advertise(topic, message_type)
        return lambda **fields: publisher.publish(message_type(**fields))

    def call_service(
        self, service: str, request_type: str, response_type: str = "Boolean", **fields: Any
    ) -> Any:
        """Call `service`, and return the `data` field of the response.

        The bindings hold the GIL during a request, which deadlocks with any subscription callback
        in the thread that delivers the response. A proxy process without subscriptions avoids it.
        """
        if self._service_proxy is None:
            parent_end, child_end = Pipe()
            with child_end:
                command = [sys.executable, "-P", "-m", __name__, self._partition]
                # Its own process group keeps a terminal's Ctrl-C from it. It exits at EOF.
                process = subprocess.Popen(command, stdin=child_end.fileno(), process_group=0)
            self._service_proxy = process, parent_end
        _, pipe = self._service_proxy
        pipe.send((service, request_type, response_type, fields))
        while not pipe.poll(0.1):
            self._check_server()
        if (data := pipe.recv()) is None:
            raise InputError(f"Gazebo did not respond on {service} within {TIMEOUT:.0f} s.")
        return data

    def close(self) -> None:
        """Unsubscribe, because the callbacks would otherwise outlive the interpreter."""
        for topic in self._node.subscribed_topics():
            self._node.unsubscribe(topic)
        if self._service_proxy:
            process, pipe = self._service_proxy
            process.kill()
            process.wait()
            pipe.close()


@cache
def _import_library(name: str) -> ModuleType:
    """Import the newest gz.msgs or gz.transport. Before Jetty they are versioned, as gz.msgs10."""
    try:
        modules = {module.name for module in pkgutil.iter_modules(import_module("gz").__path__)}
        versions = [module for module in modules if module.rstrip("0123456789") == name]
        newest = max(versions, key=lambda module: int(module[len(name) :] or 999), default=name)
        return import_module(f"gz.{newest}")
    except ImportError as error:
        raise InputError(f"Python cannot import gz.{name}: {error}. {_INSTALL_HINT}") from error


def _create_node(partition: str) -> Any:
    transport = _import_library("transport")
    options = transport.NodeOptions()
    if partition:
        options.partition = partition
    return transport.Node(options)


def _run_service_proxy(partition: str) -> None:
    """Execute the service calls received on standard input, until EOF."""
    node, pipe = _create_node(partition), Connection(sys.stdin.fileno())
    with suppress(EOFError, ConnectionError):
        while True:
            service, *type_names, fields = pipe.recv()
            request_type, response_type = map(load_message_type, type_names)
            succeeded, response = node.request(
                service, request_type(**fields), request_type, response_type, int(1000 * TIMEOUT)
            )
            pipe.send(response.data if succeeded else None)


if __name__ == "__main__":
    _run_service_proxy(sys.argv[1])
