"""The arguments of game.launch.py. This part of it needs no `launch` package."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic.fields import FieldInfo

from mhng_ros.bringup.options import GraphOptions
from mhng_ros.settings import Settings


def _describe_option(field: FieldInfo) -> str:
    has_default = isinstance(field.default, str | int | float) and field.default
    return f"{field.description} Unset: {field.default}." if has_default else str(field.description)


ARGUMENT_DESCRIPTIONS = {
    **{name: _describe_option(field) for name, field in GraphOptions.model_fields.items()},
    **{name: str(field.description) for name, field in Settings.model_fields.items()},
    "config": "A YAML file of settings. Arguments override it.",
}


def split_arguments(arguments: Mapping[str, str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the option values and setting values for `build_node_graph`. "" means unset."""
    values = {name: arguments[name] for name in ARGUMENT_DESCRIPTIONS if arguments.get(name)}
    option_values = {name: values.pop(name) for name in GraphOptions.model_fields if name in values}
    return option_values, values


def find_misspelled_arguments(argv: Iterable[str]) -> Iterator[str]:
    """Yield a warning for each `name:=value` in `argv` whose name is close to an argument's.

    It is no error, as the argument may belong to a launch file that includes this one.
    """
    names = {argument.partition(":=")[0] for argument in argv}
    for name in sorted(names.difference(ARGUMENT_DESCRIPTIONS)):
        if matches := get_close_matches(name, ARGUMENT_DESCRIPTIONS, n=1, cutoff=0.75):
            yield f"The game has no argument `{name}`. Did you mean `{matches[0]}`?"
