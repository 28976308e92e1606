"""Declares the fields of a pydantic model as ROS parameters, with descriptions and ranges."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from mhng_ros.errors import InputError
from mhng_ros.option_fields import to_ros_parameters
from mhng_ros.settings import Settings, load_settings

ModelT = TypeVar("ModelT", bound=BaseModel)

INT64_MAX = 2**63 - 1


class Parameters(BaseModel):
    """The base class of a node's options."""

    # ROS parses `name:=7` as an integer, even for a string parameter.
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def declare_parameters(
    node: Node, model_type: type[ModelT], build_model: Callable[..., ModelT] | None = None
) -> ModelT:
    """Declare the fields of `model_type` as read-only parameters, and return the validated model.

    build_model: called with the parameter overrides as keywords. The default is `model_type`.
    """
    overrides = {name: _get_override(node, name) for name in model_type.model_fields}
    overrides = {name: value for name, value in overrides.items() if value is not None}
    try:
        model = (build_model or model_type)(**overrides)
    except ValidationError as error:
        detail = error.errors()[0]
        name = ".".join(map(str, detail["loc"]))
        raise InputError(f"Parameter {name}:={detail['input']}: {detail['msg']}.") from error

    schemas = model_type.model_json_schema()["properties"]
    for name, value in to_ros_parameters(model).items():
        descriptor = _build_descriptor(schemas[name], value)
        node.declare_parameter(name, value, descriptor, ignore_override=True)
    return model


def declare_settings(node: Node) -> Settings:
    """Declare `config` and every setting. `topology` may be a flat list of pairs of names."""
    config_path = declare_parameters(node, _ConfigOption).config

    def build_settings(**overrides: Any) -> Settings:
        if isinstance(names := overrides.get("topology"), list):
            overrides["topology"] = [names[start : start + 2] for start in range(0, len(names), 2)]
        return load_settings(config_path, **overrides)

    return declare_parameters(node, Settings, build_settings)


class _ConfigOption(Parameters):
    config: str = Field("", description="A YAML file of settings. Parameters override it.")


def _get_override(node: Node, name: str) -> Any:
    """Return the start-up value of `name`, or None. Its type is left for pydantic to check."""
    value = node.declare_parameter(name, None, ParameterDescriptor(dynamic_typing=True)).value
    node.undeclare_parameter(name)
    return value


def _build_descriptor(schema: dict[str, Any], value: Any) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=schema.get("description", ""),
        read_only=True,
        dynamic_typing=value in (None, []),
    )
    constraints = schema.get("anyOf", [schema])[0]  # An optional field lists its own type first.
    minimum = constraints.get("minimum", constraints.get("exclusiveMinimum"))
    maximum = constraints.get("maximum", constraints.get("exclusiveMaximum"))
    if "enum" in constraints:
        descriptor.additional_constraints = "One of: " + ", ".join(map(str, constraints["enum"]))
    elif minimum is not None and constraints["type"] == "integer":
        maximum = INT64_MAX if maximum is None else min(maximum, INT64_MAX)
        descriptor.integer_range = [IntegerRange(from_value=minimum, to_value=maximum)]
    elif minimum is not None:
        maximum = sys.float_info.max if maximum is None else float(maximum)
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(minimum), to_value=maximum)
        ]
    return descriptor
