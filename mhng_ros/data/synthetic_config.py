"""The parameters of the synthetic worlds."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from mhng_ros import limits
from mhng_ros.errors import InputError
from mhng_ros.settings import validate_model

_ColumnCount = Annotated[int, Field(ge=0, le=limits.MAX_DIMENSIONS // 4)]
_MAX_CELLS = 200_000_000


class _World(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = Field(0, ge=0, description="The same seed gives the same world.")
    agents: int = Field(
        2, ge=1, le=limits.MAX_AGENTS, description="Observers, each with its own noise and axes."
    )
    lacks: dict[str, tuple[str, ...]] = Field(
        {}, description="Modalities that an agent does not sense, such as robot_b:color."
    )

    def _check_size(self, object_count: int, column_count: int) -> None:
        row_count = object_count * self.agents
        if row_count > limits.MAX_ROWS or row_count * column_count > _MAX_CELLS:
            raise InputError(
                f"Up to {row_count:,} rows of {column_count:,} features exceed the limit of "
                f"{limits.MAX_ROWS:,} rows and {_MAX_CELLS:,} cells. Ask for a smaller world."
            )


class CompositionalWorld(_World):
    """Objects with one Gaussian category in each modality. The noise is 1 in every feature."""

    design: Literal["compositional"] = "compositional"
    scenes: int = Field(30, ge=2, description="Training scenes.")
    test_scenes: int = Field(10, ge=0, description="Test scenes, of combinations not trained on.")
    categories: tuple[Annotated[int, Field(ge=2, le=limits.MAX_CATEGORIES)], ...] = Field(
        (3, 4, 3, 3),
        min_length=1,
        max_length=limits.MAX_MODALITIES,
        description="True categories in each modality: action, position, object, color, ...",
    )
    objects: int = Field(1, ge=1, description="The maximum object count of a scene.")
    dimensions: _ColumnCount = Field(4, ge=1, description="Informative features in a modality.")
    separation: float = Field(
        10.0, gt=0, le=1e6, description="Distance between the closest two categories."
    )
    imbalance: float = Field(
        1.0,
        ge=1,
        description="The largest category's share over the smallest's, once each has 7 examples.",
    )
    scales: tuple[Annotated[PositiveFloat, Field(le=1e50)], ...] = Field(
        (1.0,), min_length=1, description="A factor for each modality's features, repeated."
    )
    constant_columns: _ColumnCount = Field(
        0, description="Constant features added to each modality."
    )
    duplicate_columns: _ColumnCount = Field(
        0, description="Copied features added to each modality."
    )
    posture_columns: _ColumnCount = Field(
        0, description="Joint angles added to action, which follow the object's position."
    )
    tutor: int = Field(0, ge=0, description="Scenes for which the first agent hears a sentence.")

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.posture_columns and len(self.categories) < 2:
            raise InputError("posture_columns follow position. Give at least two `categories`.")
        width = self.dimensions + self.constant_columns + self.duplicate_columns
        self._check_size(
            (self.scenes + self.test_scenes) * self.objects,
            width * len(self.categories) + self.posture_columns,
        )
        return self


class HistogramWorld(_World):
    """Inter-MDM's design: objects that only vision, sound and haptic together distinguish."""

    design: Literal["histograms"] = "histograms"
    kinds: int = Field(15, ge=5, le=limits.MAX_CATEGORIES, description="Object classes.")
    examples: int = Field(10, ge=1, description="Training scenes of each class.")
    test_examples: int = Field(0, ge=0, description="Test scenes of each class.")
    bins: int = Field(20, ge=2, le=limits.MAX_DIMENSIONS, description="Bins in a histogram.")
    counts: int = Field(100, ge=1, le=10**9, description="The sum of a histogram.")
    overlap: float = Field(
        0.85, ge=0, le=1, description="The similarity of classes that share a trait, from 0 to 1."
    )

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        self._check_size(self.kinds * (self.examples + self.test_examples), 3 * self.bins)
        return self


World = CompositionalWorld | HistogramWorld
DESIGNS: dict[str, type[World]] = {
    "compositional": CompositionalWorld,
    "histograms": HistogramWorld,
}


def validate_world_config(parameters: Mapping[str, object]) -> World:
    """Return the world of the design `parameters["design"]`, or raise InputError."""
    design = str(parameters.get("design", "compositional"))
    if design not in DESIGNS:
        raise InputError(f"There is no design {design!r}. Choose {' or '.join(DESIGNS)}.")
    unknown = parameters.keys() - DESIGNS[design].model_fields.keys()
    for other_design, world in DESIGNS.items():
        if misplaced := unknown & world.model_fields.keys():
            raise InputError(
                f"`{min(misplaced)}` belongs to the design {other_design}. "
                "Choose that design, or remove it."
            )
    return validate_model(DESIGNS[design], dict(parameters), f"The {design} world")
