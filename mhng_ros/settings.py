"""A game's settings: one definition for YAML files, flags and ROS parameters."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from mhng_ros import limits
from mhng_ros.config_files import Edges, read_edges, read_yaml
from mhng_ros.errors import InputError

Preset = Literal["default", "paper"]
Model = Literal["inter-csl", "csl", "h2h", "inter-mdm"]
Acceptance = Literal["mh", "always", "never", "joint"]
TopologyName = Literal["complete", "ring", "star"]
ModelT = TypeVar("ModelT", bound=BaseModel)


class Settings(BaseModel):
    """The parameters of a game, other than its table. The preset supplies the missing ones."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    preset: Preset = Field(
        default="default", description="This project's learner, or the published models."
    )
    model: Model = Field(
        default="inter-csl", description="The model. csl has a tutor and no partner."
    )
    acceptance: Acceptance = Field(default="mh", description="The listener's acceptance rule.")
    mec: bool = Field(default=True, description="Mutual exclusivity: a word names one category.")
    agents: int | None = Field(
        default=None,
        ge=1,
        le=limits.MAX_AGENTS,
        description="The agent count. Unset: the table's, or 2.",
    )
    topology: TopologyName | Edges = Field(
        default="complete", description="The communication graph."
    )
    vocabulary: int = Field(ge=1, le=limits.MAX_WORDS, description="The vocabulary size.")
    categories: int = Field(
        ge=1, le=limits.MAX_CATEGORIES, description="The maximum category count of a modality."
    )
    modalities: tuple[str, ...] = Field(
        default=(), description="The modalities to use. Unset: all."
    )
    rounds: int | None = Field(
        default=None, ge=1, description="Play exactly this many rounds. Unset: until convergence."
    )
    max_rounds: int = Field(
        default=300, ge=1, description="The maximum round count, if `rounds` is unset."
    )
    seed: int = Field(default=0, ge=0, lt=2**63, description="The random seed.")

    learner: Literal["prototypes", "gibbs"] = Field(description="The learning algorithm.")
    category_prior: float = Field(
        default=1.0, gt=0, description="gibbs: alpha of the category weights."
    )
    word_prior: float = Field(
        default=0.1, gt=0, description="gibbs: the lexicon's Dirichlet prior."
    )
    mean_prior: float = Field(default=0.001, gt=0, description="gibbs: kappa_0 of the Gaussians.")
    scatter_prior: float = Field(
        default=0.01, gt=0, description="gibbs: V_0 is this times the identity."
    )
    count_prior: float = Field(default=0.001, gt=0, description="gibbs: beta of the histograms.")
    word_estimate: Literal["mean", "draw"] = Field(
        default="mean", description="gibbs: draw the lexicon, or take its posterior mean."
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {**_get_preset_values(values), **values}

    @field_validator("modalities", mode="before")
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        if isinstance(names, str):
            names = names.split(",")
        if isinstance(names, list | tuple):
            return tuple(dict.fromkeys(filter(None, (str(name).strip().lower() for name in names))))
        return names


def load_settings(config: str | PathLike[str] | None = None, **overrides: Any) -> Settings:
    """Return the settings from `overrides`, then the YAML file `config`, then the preset.

    An override of None is ignored. A run directory's config.yaml repeats that run.
    `topology` may be the path of an edge list. In `config`, it is relative to that file.
    """
    file_values = read_yaml(Path(config)) if config else {}
    file_values.pop("version", None)
    overrides = resolve_topology({k: value for k, value in overrides.items() if value is not None})
    if config and "topology" not in overrides:
        file_values = resolve_topology(file_values, Path(config).parent)
    # A run's config lists its preset's values, which must not survive a change of preset or model.
    file_preset = _get_preset_values(file_values)
    if "preset" in file_values and file_preset != _get_preset_values(file_values | overrides):
        implied = {name: field.default for name, field in Settings.model_fields.items()}
        implied |= file_preset
        file_values = {
            name: value
            for name, value in file_values.items()
            if name in ("preset", "model") or value != implied.get(name, ...)
        }
    return validate_model(Settings, file_values | overrides, str(config or "Settings"))


def resolve_topology(values: Mapping[str, Any], base_directory: Path = Path()) -> dict[str, Any]:
    """Return `values`, with a `topology` that is a path replaced by the edges in that file.

    Settings itself reads no file, because it also validates checkpoints and ROS messages.
    """
    topology = values.get("topology")
    if not isinstance(topology, str | PathLike) or topology in get_args(TopologyName):
        return dict(values)
    return {**values, "topology": read_edges(base_directory / topology)}


def validate_model(model: type[ModelT], values: dict[str, Any], source: str) -> ModelT:
    """Return `values` as a `model`, or raise an InputError that names the first invalid field."""
    if unknown := [name for name in values if name not in model.model_fields]:
        (closest,) = get_close_matches(unknown[0].lower(), model.model_fields, n=1, cutoff=0)
        raise InputError(f"{source}: there is no setting `{unknown[0]}`. Did you mean `{closest}`?")
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        # A location also holds indices and the names of a union's members.
        name = ".".join(str(part) for part in first["loc"] if str(part).isidentifier())
        value = "missing" if first["type"] == "missing" else repr(first["input"])
        subject = f"`{name}` is {value}. " if name else ""
        raise InputError(f"{source}: {subject}{first['msg']}.") from error


def _get_preset_values(values: dict[str, Any]) -> dict[str, Any]:
    """Return the defaults for the preset and the model that `values` name."""
    name = values.get("preset")
    preset = dict(_read_preset(name if name in get_args(Preset) else "default"))
    values_by_model = preset.pop("models", {})
    return preset | values_by_model.get(str(values.get("model")), {})


@cache
def _read_preset(name: str) -> dict[str, Any]:
    return yaml.safe_load((files("mhng_ros.config") / f"{name}.yaml").read_bytes())
