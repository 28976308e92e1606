"""Command-line flags, generated from the fields of pydantic models."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from mhng_ros.settings import Settings, TopologyName

Command = Callable[..., Any]


def add_model_options(
    *models: type[BaseModel],
    exclude: Collection[str] = (),
    metavars: Mapping[str, str] | None = None,
    show_defaults: bool = True,
) -> Callable[[Command], Command]:
    """Return a decorator that adds `--field-name` for each field of `models` not in `exclude`.

    The command receives each value under the field's name, and None for a flag that is not given,
    so the model alone holds the defaults and validates. A tuple is a comma-separated list.
    """
    fields = {name: field for model in models for name, field in model.model_fields.items()}

    def decorate(command: Command) -> Command:
        for name, field in reversed(fields.items()):
            if name not in exclude:
                metavar = (metavars or {}).get(name)
                command = _create_option(name, field, metavar, show_defaults)(command)
        return command

    return decorate


def add_settings_options(command: Command) -> Command:
    """Add `--config` and a flag for each setting. Pass their values to `load_settings`."""
    metavars = {"topology": f"[{'|'.join(get_args(TopologyName))}|FILE]", "modalities": "A,B"}
    # The preset decides the defaults, so a field's own default would mislead.
    command = add_model_options(Settings, metavars=metavars, show_defaults=False)(command)
    help_text = "A YAML file of settings. Flags override it."
    return click.option("--config", type=Path, help=help_text)(command)


def add_run_output_options(command: Command) -> Command:
    """Add `--out`, `--report` and `--overwrite`, for a command that writes a run directory."""
    options = [
        click.option(
            "--out", required=True, metavar="DIR", type=Path, help="The run directory to write."
        ),
        click.option("--report/--no-report", default=True, help="Write report.html."),
        click.option("--overwrite", is_flag=True, help="Replace an earlier run in --out."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _create_option(
    name: str, field: FieldInfo, metavar: str | None, show_default: bool
) -> Callable[[Command], Command]:
    flag = name.replace("_", "-")
    annotation: Any = field.annotation
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        annotation = members[0] if len(members) == 1 else str
    attributes: dict[str, Any]
    if annotation is bool:
        flag, attributes = f"{flag}/--no-{flag}", {}
    elif get_origin(annotation) is Literal:
        attributes = {"type": click.Choice(get_args(annotation))}
    elif get_origin(annotation) is tuple:
        attributes, metavar = {"callback": _split_list}, metavar or "N,N"
    else:
        attributes = {"type": annotation}
    help_text, default = field.description or "", field.default
    if isinstance(default, tuple):
        default = ",".join(map(str, default))
    if show_default and isinstance(default, str | int | float) and default != "":
        help_text += f"  [default: {str(default).lower() if annotation is bool else default}]"
    return click.option(
        f"--{flag}", name, default=None, metavar=metavar, help=help_text, **attributes
    )


def _split_list(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    return None if text is None else text.split(",")
