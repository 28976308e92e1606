"""Builds the node graph from the user's arguments, and rejects bad input before any node starts."""

import fcntl
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mhng_ros.analysis.run_directory import open_run_directory
from mhng_ros.bringup.graph import NodeGraph
from mhng_ros.bringup.options import GraphOptions, parse_graph_options
from mhng_ros.bringup.resumed_run import ResumedRun
from mhng_ros.data.table import Table, read_table
from mhng_ros.errors import InputError
from mhng_ros.game.play import check_playable
from mhng_ros.game.players import assign_views
from mhng_ros.game.topology import build_adjacency_list
from mhng_ros.names import ROBOTS
from mhng_ros.network import check_environment, format_override_warning
from mhng_ros.protocol.checkpoint_store import CheckpointStore, ResumeConfig
from mhng_ros.protocol.options import check_settings
from mhng_ros.settings import Settings, load_settings


def build_node_graph(option_values: dict[str, Any], setting_values: dict[str, Any]) -> NodeGraph:
    """Return the graph, and prepare its output directory. A value of None means unset.

    option_values: fields of GraphOptions. setting_values: arguments of `load_settings`.
    A graph with a coordinator locks its namespace and output directory until it is closed.
    """
    option_values, setting_values = _drop_unset(option_values), _drop_unset(setting_values)
    options = parse_graph_options(option_values)
    check_environment(options.network)
    if warning := format_override_warning(options.network):
        print(f"Warning: {warning}", file=sys.stderr)
    if not options.resume:
        return _plan_new_run(options, load_settings(**setting_values))
    if CheckpointStore(Path(options.resume)).is_empty():
        collects_scenes = not options.table and bool(option_values.keys() & {"source", "bag"})
        return _plan_finished_run(options, ResumedRun(options, collects_scenes, setting_values))
    if Path(option_values.get("out", options.resume)).resolve() != Path(options.resume).resolve():
        raise InputError(
            f"The unfinished game in {options.resume} continues in that directory. Omit `out`."
        )
    return _plan_interrupted_run(options, setting_values)


def _plan_new_run(options: GraphOptions, settings: Settings) -> NodeGraph:
    graph = NodeGraph(options, settings, _assign_views(options.table, settings))
    if graph.has_coordinator:
        with _acquire_locks(graph, options.overwrite):
            _initialize_checkpoint_store(graph, options.table)
    return graph


def _plan_finished_run(options: GraphOptions, resumed_run: ResumedRun) -> NodeGraph:
    """Continue a finished run in a new output directory."""
    store, settings = CheckpointStore(Path(options.out)), resumed_run.run.settings
    table_path = "" if resumed_run.collects_scenes else str(store.table_path)
    graph = NodeGraph(
        options.model_copy(update={"table": table_path}),
        settings,
        _assign_views(resumed_run.run.table, settings),
    )
    if graph.has_coordinator:
        with _acquire_locks(graph, options.overwrite):
            _initialize_checkpoint_store(graph, options.table)
            resumed_run.write_initial_checkpoint(store)
    return graph


def _plan_interrupted_run(options: GraphOptions, setting_values: dict[str, Any]) -> NodeGraph:
    """Continue an unfinished run in its own directory, on the scenes that it has saved."""
    store = CheckpointStore(Path(options.resume))
    config = store.load_config()
    if load_settings(**config.settings.model_dump() | setting_values) != config.settings:
        raise InputError(
            f"The unfinished game in {options.resume} keeps its settings. "
            f"Omit {', '.join(f'`{name}`' for name in setting_values)}."
        )
    saved_paths = [path for path in (store.table_path, store.earlier_table_path) if path.exists()]
    table_path = str(saved_paths[0]) if saved_paths else options.table or config.table
    updates = {"out": options.resume, "table": table_path, "online": config.online}
    view_by_agent = _assign_views(table_path, config.settings)
    graph = NodeGraph(options.model_copy(update=updates), config.settings, view_by_agent)
    if graph.has_coordinator:
        with _acquire_locks(graph, overwrite=True):
            pass
    return graph


def _assign_views(table_source: Table | str, settings: Settings) -> dict[str, str]:
    """Check that the game is playable, and return each agent's view. "" means the live robots."""
    check_settings(settings)
    if table_source == "":
        view_by_agent = assign_views(ROBOTS, settings, "The graph")
    else:
        table = read_table(table_source)
        check_playable(table, settings)
        view_by_agent = assign_views(list(table.views), settings, table.source)
    build_adjacency_list(list(view_by_agent), settings.topology)
    return view_by_agent


def _initialize_checkpoint_store(graph: NodeGraph, table_path: str) -> None:
    options, store = graph.options, CheckpointStore(Path(graph.options.out))
    if not (store.is_empty() or options.overwrite):
        raise InputError(
            f"{options.out} holds an unfinished game. Pass it as --resume to continue it, "
            "pass --overwrite to discard it, or choose another --out."
        )
    if table_path and store.directory.resolve() in Path(table_path).resolve().parents:
        raise InputError(
            f"--overwrite would delete {table_path}. Use --resume {options.out} instead."
        )
    table_path = table_path and str(Path(table_path).resolve())
    store.initialize(ResumeConfig(settings=graph.settings, table=table_path, online=options.online))


@contextmanager
def _acquire_locks(graph: NodeGraph, overwrite: bool) -> Iterator[None]:
    """Lock the output directory and the namespace. On success, `graph` keeps the locks.

    A lock in the coordinator alone would be free while that process starts or restarts.
    """
    with ExitStack() as locks:
        locks.enter_context(open_run_directory(graph.options.out, overwrite, graph.view_by_agent))
        locks.callback(os.close, _lock_namespace(graph.namespace))
        yield
        graph.resources.push(locks.pop_all())


def _lock_namespace(namespace: str) -> int:
    """Return a descriptor that holds the lock. Two games on the same topics would mix scenes."""
    domain_id = os.environ.get("ROS_DOMAIN_ID", "0")
    filename = quote(f"mhng_ros-{os.getuid()}-{domain_id}-{namespace}.lock", safe="")
    descriptor = os.open(Path(tempfile.gettempdir(), filename), os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise InputError(
            f"Another game is running in the namespace {namespace} of ROS domain {domain_id}. "
            "Set another `namespace` or ROS_DOMAIN_ID."
        ) from None
    return descriptor


def _drop_unset(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
