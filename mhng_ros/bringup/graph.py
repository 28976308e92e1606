"""The node graph: its nodes, their parameters and environment, and the meaning of their exits.

game.launch.py converts it to launch_ros actions, and the supervisor to child processes.
"""

import json
import os
import shlex
import signal
import uuid
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from mhng_ros import exit_status
from mhng_ros.bringup.options import GraphOptions
from mhng_ros.data.atomic_io import make_safe_filename
from mhng_ros.errors import InputError
from mhng_ros.names import ROBOTS, get_agent_namespace
from mhng_ros.network import PROFILE_VARIABLE, get_network_environment, prepare_profile
from mhng_ros.option_fields import to_ros_parameters
from mhng_ros.protocol.checkpoint_store import CheckpointStore
from mhng_ros.protocol.options import PlayOptions
from mhng_ros.settings import Settings
from mhng_ros.sim.gazebo import get_transport_environment

PACKAGE = "mhng_ros"
COORDINATOR = "coordinator"
TERMINATION_TIMEOUT = 15.0  # Seconds for the nodes to save their state before they are killed.


@dataclass(frozen=True)
class NodeSpec:
    """One process. part: the robot or `coordinator` that the option `only` selects it by."""

    executable: str
    part: str
    namespace: str
    parameters: dict[str, Any]
    remappings: dict[str, str]
    package: str = PACKAGE
    arguments: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return f"{self.namespace.rstrip('/')}/{self.executable}"

    @property
    def is_external(self) -> bool:
        return self.package != PACKAGE

    def write_parameters(self, directory: Path) -> Path:
        """Write a ROS parameter file. JSON is valid YAML, and keeps `on` or `1e3` a string."""
        path = directory / f"{make_safe_filename(self.path)}.yaml"
        content = {"/**": {"ros__parameters": self.parameters}}
        path.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        return path


class ExitResult(NamedTuple):
    """The launcher's exit status, and a message for the user."""

    status: int
    message: str = ""


class NodeGraph:
    """The nodes to run on this machine.

    view_by_agent: for each agent, the robot whose observations it gets.
    """

    def __init__(
        self, options: GraphOptions, settings: Settings, view_by_agent: dict[str, str]
    ) -> None:
        self.options, self.settings, self.view_by_agent = options, settings, view_by_agent
        self.namespace = "/" + options.namespace.strip("/")
        self.environment = _build_environment(options)
        self.resources = ExitStack()
        self._selected_parts = {part.strip() for part in options.only.split(",")} - {""}
        self.nodes: list[NodeSpec] = []
        if options.obey:
            self._add_trial_nodes()
        else:
            self._add_game_nodes()
        if not options.table:
            self._add_source_nodes()
            for robot in ROBOTS:
                self._add_perception_nodes(robot)
            self._add_visualization_nodes()
        self._remove_unselected_nodes()

    @property
    def has_coordinator(self) -> bool:
        """Whether the coordinator, and thus the output directory, is on this machine."""
        return any(node.executable == COORDINATOR for node in self.nodes)

    def close(self) -> None:
        """Release `resources`: the locks on the namespace and the output directory."""
        self.resources.close()

    def build_node_environment(self, node: NodeSpec, directory: Path) -> dict[str, str]:
        """Return the variables to set for `node`. A file that they name goes in `directory`."""
        if node.is_external:  # This package's nodes prepare their own profile.
            profile_path = prepare_profile(self.options.network, directory)
            return self.environment | {PROFILE_VARIABLE: profile_path}
        return self.environment

    def should_restart(self, node: NodeSpec, status: int) -> bool:
        """Return whether to restart `node`. Only a signal qualifies, as an error would recur."""
        return self.options.respawn and status < 0 and node.executable in ("agent", COORDINATOR)

    def get_exit_result(self, node: NodeSpec, status: int) -> ExitResult | None:
        """Return the game's result after `node` has exited with `status`, or None to continue."""
        if node.package == "rviz2":
            return None
        if status == exit_status.SUCCESS and node.executable in ("drill", COORDINATOR, "agent"):
            store = CheckpointStore(Path(self.options.out))
            if not (self.has_coordinator and store.exists):
                return ExitResult(exit_status.SUCCESS)
        if status < 0:
            cause = f"was killed by {signal.Signals(-status).name}"
        else:
            cause = f"failed with status {status}" if status else "was stopped"
        return ExitResult(
            status if status == exit_status.BAD_INPUT else exit_status.FAILURE,
            f"The game has ended, as {node.path} {cause}.",
        )

    def describe_saved_files(self) -> str:
        """Return how to resume an interrupted game, or "" if nothing was saved."""
        store = CheckpointStore(Path(self.options.out))
        if not self.has_coordinator or store.is_empty():
            return ""
        return (
            f"Its state is saved in {store.directory}. "
            f"To continue: mhng robots --resume {shlex.quote(self.options.out)}"
        )

    def _add_game_nodes(self) -> None:
        # The launcher has checked and locked `out`. A restarted coordinator replaces its own files.
        parameters = self._select_options(*PlayOptions.model_fields)
        parameters |= {"overwrite": True, "locked": True} | to_ros_parameters(self.settings)
        self._add_node(COORDINATOR, parameters)
        is_remote = bool(self._selected_parts) and COORDINATOR not in self._selected_parts
        for name, robot in self.view_by_agent.items():
            parameters = {"name": name, "view": robot, "leave": is_remote}
            parameters |= self._select_options("table")
            topic = self._resolve_name(get_agent_namespace(robot), "observation")
            self._add_node("agent", parameters, get_agent_namespace(name), {"observation": topic})

    def _add_trial_nodes(self) -> None:
        shared = {"run": self.options.obey} | self._select_options("say")
        self._add_node("drill", shared | self._select_options("commands", "bridge", "seed"))
        for robot, partner in zip(ROBOTS, reversed(ROBOTS), strict=True):
            parameters = shared | {"partner": partner} | self._select_options("features")
            self._add_node("actor", parameters, robot)

    def _add_source_nodes(self) -> None:
        options = self.options
        scene_parameters = self._select_options("scenes", "test_scenes", "seed")
        if options.source == "replay":
            self._add_node("replay", self._select_options("bag"))
        elif options.source == "camera":
            parameters = scene_parameters | self._select_options("automatic", "table_frame")
            self._add_node("capture", parameters)
        else:
            self._add_node("simulator", self._select_options("gui", "bridge", "room"))
            if not options.obey:
                self._add_node("director", scene_parameters | self._select_options("bridge"))
            if options.bridge == "ros_gz":
                parameters = {"config_file": _get_config_path("bridge.yaml")}
                self._add_node("parameter_bridge", parameters, package="ros_gz_bridge")

    def _add_perception_nodes(self, robot: str) -> None:
        calibration_path, image_topic, joints_topic = (
            getattr(self.options, f"{name}_{robot[-1]}")
            for name in ("calibration", "camera", "joints")
        )
        parameters = {
            "calibration": calibration_path,
            "continuous": self.options.source == "camera",
            "table_frame": self.options.table_frame,
        }
        self._add_node("perception", parameters, robot, {"camera/image_raw": image_topic})
        parameters = self._select_options("features", "body", "table_frame")
        self._add_node("features", parameters, robot, {"joint_states": joints_topic})

    def _add_visualization_nodes(self) -> None:
        options = self.options
        parameters = {"live": options.source == "camera", "table_frame": options.table_frame}
        self._add_node("markers", parameters)
        if options.rviz:
            arguments = ("-d", _get_config_path("game.rviz"), "-f", options.table_frame)
            self._add_node("rviz2", {}, package="rviz2", arguments=arguments)

    def _add_node(
        self,
        executable: str,
        parameters: dict[str, Any],
        robot: str = "",
        remappings: dict[str, str] | None = None,
        *,
        package: str = PACKAGE,
        arguments: tuple[str, ...] = (),
    ) -> None:
        remappings = {source: target for source, target in (remappings or {}).items() if target}
        if self.namespace != "/" and self.options.source != "camera":
            # Two simulated games use the same frame names, so each gets its own tf topics.
            remappings |= {topic: self.namespace + topic for topic in ("/tf", "/tf_static")}
        parameters = {name: value for name, value in parameters.items() if value not in (None, [])}
        parameters |= self._select_options("use_sim_time", "network")
        part, namespace = robot or COORDINATOR, self._resolve_name(robot)
        self.nodes.append(
            NodeSpec(executable, part, namespace, parameters, remappings, package, arguments)
        )

    def _select_options(self, *names: str) -> dict[str, Any]:
        values = self.options.model_dump() | {"seed": self.settings.seed}
        return {name: values[name] for name in names}

    def _remove_unselected_nodes(self) -> None:
        parts = list(dict.fromkeys(node.part for node in self.nodes))
        if unknown_parts := self._selected_parts.difference(parts):
            raise InputError(
                f"`only` names `{min(unknown_parts)}`, but the parts are {', '.join(parts)}."
            )
        self.nodes = [node for node in self.nodes if node.part in (self._selected_parts or parts)]

    def _resolve_name(self, *tokens: str) -> str:
        return "/" + "/".join(filter(None, [self.namespace.strip("/"), *tokens]))


def _build_environment(options: GraphOptions) -> dict[str, str]:
    defaults = {
        "GZ_PARTITION": f"mhng-{uuid.uuid4().hex}",
        # The node processes already occupy the cores.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "RCUTILS_CONSOLE_OUTPUT_FORMAT": "[{name}] {message}",
    }
    environment = {name: os.getenv(name, value) for name, value in defaults.items()}
    environment |= get_transport_environment(options.network)
    return environment | get_network_environment(options.network)


def _get_config_path(filename: str) -> str:
    return str(files("mhng_ros.config") / filename)
