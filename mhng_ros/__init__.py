"""Robots that invent a shared language in the Metropolis-Hastings naming game."""

from importlib import import_module
from pkgutil import extend_path
from typing import Any

__version__ = "0.1.0"

# colcon generates mhng_ros.msg in its install tree, which a checkout would otherwise shadow.
__path__ = extend_path(__path__, __name__)

# Each name is imported on first use, so that the command and the nodes start quickly.
# __init__.pyi gives type checkers the same names.
_MODULE_BY_NAME = {
    "Agent": "game.agent",
    "InputError": "errors",
    "Settings": "settings",
    "describe": "analysis.queries",
    "extract": "perception.offline.extraction",
    "imagine": "analysis.queries",
    "load_run": "analysis.run_directory",
    "load_settings": "settings",
    "play": "game.play",
    "read_table": "data.table",
    "reproduce": "experiments.papers.reproduce",
    "resume": "game.resume",
    "score_run": "analysis.scores",
    "sweep": "experiments.sweep",
    "synthesize": "data.synthetic",
    "teach": "game.resume",
    "write_report": "analysis.run_directory",
    "write_run": "analysis.run_directory",
    "write_table": "data.table",
}
__all__ = list(_MODULE_BY_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
