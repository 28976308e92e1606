"""mhng robots: runs the game as ROS 2 nodes, without `ros2 launch`."""

import shutil
import sys
from importlib.util import find_spec
from typing import Any

import click

from mhng_ros.bringup.options import GraphOptions
from mhng_ros.cli.options import add_model_options, add_settings_options
from mhng_ros.errors import InputError


@click.command("robots")
@add_model_options(GraphOptions, exclude=["bridge"])  # ros_gz needs `ros2 launch`.
@add_settings_options
def command(**flags: Any) -> None:
    """Play the game as ROS 2 nodes, one process each, and write a run directory."""
    option_values = {name: flags.pop(name, None) for name in GraphOptions.model_fields}
    if not (find_spec("rclpy") and find_spec("mhng_ros.msg")):
        raise InputError(
            "mhng robots needs ROS 2 and the built messages. Run `make demo` in a clone, or build "
            "the package with colcon and source it. `mhng play` needs neither."
        )
    if option_values["rviz"] and not shutil.which("rviz2"):
        raise InputError("rviz2 was not found. Install ros-jazzy-rviz2, or omit --rviz.")

    from mhng_ros.bringup.planning import build_node_graph
    from mhng_ros.bringup.supervisor import Supervisor
    from mhng_ros.signals import capture_stop_signals

    graph = build_node_graph(option_values, flags)
    with capture_stop_signals() as stop_signals, Supervisor(graph, stop_signals) as supervisor:
        status, message = supervisor.wait()
    if status:
        click.echo(f"{message} {graph.describe_saved_files()}".strip(), err=True)
        sys.exit(status)
