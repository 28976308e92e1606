"""ros2 launch mhng_ros game.launch.py source:=replay|gazebo|camera. See --show-args."""

import atexit
import os
import shlex
import signal
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.event_handlers import OnShutdown
from launch.substitutions import PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription
from mhng_ros.bringup.graph import COORDINATOR, TERMINATION_TIMEOUT
from mhng_ros.bringup.launch_arguments import (
    ARGUMENT_DESCRIPTIONS,
    find_misspelled_arguments,
    split_arguments,
)
from mhng_ros.bringup.planning import build_node_graph
from mhng_ros.errors import InputError
from mhng_ros.signals import with_parent_death_signal


def generate_launch_description():
    # Every argument is unset by default, so that the preset and the config file apply.
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ARGUMENT_DESCRIPTIONS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=create_actions)])


def create_actions(context):
    graph = build_node_graph(*split_arguments(context.launch_configurations))
    atexit.register(graph.close)  # OnShutdown fires before the nodes have exited.
    directory = Path(graph.resources.enter_context(tempfile.TemporaryDirectory(prefix="mhng-")))
    uses_ros_gz = any(node.package == "ros_gz_bridge" for node in graph.nodes)
    return [
        *(LogInfo(msg=warning) for warning in find_misspelled_arguments(context.argv)),
        *([create_gazebo_action(graph, directory)] if uses_ros_gz else []),
        *(create_node_action(graph, node, directory) for node in graph.nodes),
    ]


def create_node_action(graph, node, directory):
    return Node(
        package=node.package,
        executable=node.executable,
        exec_name=node.executable,  # The label in the log, which would otherwise be the prefix.
        namespace=node.namespace,
        parameters=[node.write_parameters(directory)],
        remappings=list(node.remappings.items()),
        arguments=list(node.arguments),
        additional_env=graph.build_node_environment(node, directory),
        # The lock on the output directory ends with this process, so the nodes must too.
        prefix=shlex.join(with_parent_death_signal([], signal.SIGTERM)),
        output="screen",
        sigterm_timeout=str(TERMINATION_TIMEOUT),
        on_exit=partial(handle_node_exit, graph, node, directory),
    )


def handle_node_exit(graph, node, directory, event, context):
    if context.is_shutdown:
        message = graph.describe_saved_files() if node.executable == COORDINATOR else ""
        return [LogInfo(msg=message)] if message else []
    if graph.should_restart(node, event.returncode):
        return [create_node_action(graph, node, directory)]
    result = graph.get_exit_result(node, event.returncode)
    if result and result.status:
        raise InputError(result.message)  # Only an exception makes `ros2 launch` exit with 1.
    return [Shutdown(reason="The game is over.")] if result else []


def create_gazebo_action(graph, directory):
    """Start Gazebo with ros_gz_sim, which passes `gz_args` through a shell."""
    from mhng_ros.sim.world import write_world

    options = graph.options
    world_path = write_world(directory, options.room, real_time=options.gui)
    flags = "-r" if options.gui else "-r -s --headless-rendering"
    include = IncludeLaunchDescription(
        PathJoinSubstitution([FindPackageShare("ros_gz_sim"), "launch", "gz_sim.launch.py"]),
        launch_arguments=[
            ("gz_args", f"{flags} {shlex.quote(str(world_path))}"),
            ("on_exit_shutdown", "true"),
        ],
    )
    environment = [SetEnvironmentVariable(*variable) for variable in graph.environment.items()]
    on_shutdown = OnShutdown(on_shutdown=[OpaqueFunction(function=partial(stop_gazebo, graph))])
    return GroupAction([*environment, include, RegisterEventHandler(on_shutdown)])


def stop_gazebo(graph, _):
    """Launch signals only ros_gz_sim's shell, which would leave Gazebo running."""
    request = "gz service -s /server_control --reqtype gz.msgs.ServerControl --req stop:true"
    command = f"{request} --reptype gz.msgs.Boolean --timeout 2000".split()
    subprocess.run(command, env=os.environ | graph.environment, capture_output=True)
