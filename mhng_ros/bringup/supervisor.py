"""Runs the node graph as child processes, on machines that have rclpy but no `ros2 launch`."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from mhng_ros import exit_status
from mhng_ros.bringup.graph import TERMINATION_TIMEOUT, ExitResult, NodeGraph, NodeSpec
from mhng_ros.signals import with_parent_death_signal
from mhng_ros.timing import Deadline

POLL_PERIOD = 0.05  # Seconds.
INTERRUPTED = ExitResult(exit_status.INTERRUPTED, "Interrupted. All nodes have stopped.")


class Supervisor:
    """A context manager that starts the nodes of `graph`. On exit it stops them and closes `graph`.

    stop_signals: the list from `capture_stop_signals`. Any signal ends `wait`, and a second
    SIGINT kills the nodes without waiting for TERMINATION_TIMEOUT.
    """

    def __init__(self, graph: NodeGraph, stop_signals: Sequence[int] = ()) -> None:
        self.graph, self._stop_signals = graph, stop_signals
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="mhng-parameters-")

    def __enter__(self) -> Self:
        try:
            for node in self.graph.nodes:
                self._start_node(node)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        deadline = Deadline(TERMINATION_TIMEOUT)
        try:
            for process in self.processes.values():
                process.terminate()  # SIGINT would print a traceback in a node that is starting.
            while any(process.poll() is None for process in self.processes.values()):
                if deadline.has_expired or self._stop_signals.count(signal.SIGINT) > 1:
                    break
                time.sleep(POLL_PERIOD)
        finally:
            for process in self.processes.values():
                _kill_process_group(process)
            self._temporary_directory.cleanup()
            self.graph.close()

    def wait(self) -> ExitResult:
        """Block until the game ends or a stop signal arrives."""
        while not self._stop_signals:
            if result := self.poll():
                return result
            time.sleep(POLL_PERIOD)
        return INTERRUPTED

    def poll(self) -> ExitResult | None:
        """Reap or restart the nodes that have exited. Return None while the game continues."""
        for node in self.graph.nodes:
            process = self.processes.get(node.path)
            if process is None or process.poll() is None:
                continue
            _kill_process_group(self.processes.pop(node.path))
            if self.graph.should_restart(node, process.returncode):
                print(f"{node.path} was killed. Restarting it.", file=sys.stderr, flush=True)
                self._start_node(node)
            elif result := self.graph.get_exit_result(node, process.returncode):
                return result
        return None

    def _start_node(self, node: NodeSpec) -> None:
        directory = Path(self._temporary_directory.name)
        # -P keeps the working directory from shadowing an installed package.
        module_command = [sys.executable, "-P", "-m", f"mhng_ros.nodes.{node.executable}"]
        command = [*([node.executable] if node.is_external else module_command), *node.arguments]
        command += ["--ros-args", "--params-file", str(node.write_parameters(directory))]
        for source_name, target_name in {"__ns": node.namespace, **node.remappings}.items():
            command += ["-r", f"{source_name}:={target_name}"]
        self.processes[node.path] = subprocess.Popen(
            with_parent_death_signal(command, signal.SIGTERM),
            env=os.environ | self.graph.build_node_environment(node, directory),
            stdin=subprocess.DEVNULL,
            start_new_session=True,  # Its children, such as Gazebo, then share its process group.
        )


def _kill_process_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
