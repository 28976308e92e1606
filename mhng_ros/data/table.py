"""The observation table: one row for each object that an agent sees in a scene."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from mhng_ros.data.cell_parsing import RowLocations, StringArray
from mhng_ros.data.columns import (
    Columns,
    get_feature_columns,
    is_text_column,
    normalize_column_name,
)
from mhng_ros.data.csv_files import read_cells, write_csv
from mhng_ros.data.fitted_parameters import (
    FittedParameters,
    read_fitted_parameters,
    write_fitted_parameters,
)
from mhng_ros.data.thumbnails import LazyThumbnails, Thumbnails, write_thumbnails
from mhng_ros.data.validation import ValidatedRows, count_used_columns, validate_cells
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Bools, Ints
from mhng_ros.model.observations import Observations


@dataclass(frozen=True)
class AgentView:
    """One agent's part of a table.

    observations: all scenes and every modality, at this agent's own width. NaN where unobserved.
    sentences: a tutor's words for each scene, () for none.
    labels: modality ("" for `label`) -> (scenes,), the attended object's label, "" if unknown.
    frame_rows: (rows,), the index in `Table.frame` of each row of `observations`.
    """

    observations: Observations
    sentences: list[tuple[str, ...]]
    labels: dict[str, StringArray]
    frame_rows: Ints

    @property
    def dimensions(self) -> dict[str, int]:
        """This agent's feature count of each modality, or the table's for one that it lacks."""
        return {name: values.shape[1] for name, values in self.observations.features.items()}


@dataclass(frozen=True)
class Table:
    """A validated observation table. Create one with `read_table`.

    scenes: the ids, in order of first appearance.
    is_test: (scenes,).
    dimensions: modality -> its column count, in a canonical order. A view may be narrower.
    views: by agent name, sorted. With no `agent` column there is one, under "".
    frame: the normalized rows. Reading it again gives the same table.
    source: the table's name in messages.
    row_locations: the source line of each row of `frame`.
    thumbnails: (agent, scene) -> a JPEG of the attended object.
    fitted_parameters: the PCA and codebooks of the features, or None if they are not fitted.
    """

    scenes: list[str]
    is_test: Bools
    dimensions: dict[str, int]
    views: dict[str, AgentView]
    frame: pd.DataFrame
    source: str
    row_locations: RowLocations = field(repr=False)
    thumbnails: Thumbnails = field(default_factory=dict, repr=False)
    fitted_parameters: FittedParameters | None = field(default=None, repr=False)

    @cached_property
    def digest(self) -> str:
        """A hash of the content, whatever file or dialect it came from."""
        rows = pd.util.hash_pandas_object(self.frame, index=False).to_numpy()
        return hashlib.sha256(" ".join(self.frame.columns).encode() + rows.tobytes()).hexdigest()

    def get_view(self, agent: str) -> AgentView:
        """Return the rows of `agent`, or every row if the table names no agents."""
        if (view := self.views.get(agent, self.views.get(""))) is None:
            raise InputError(
                f"{self.source} has no rows for {agent}, only for {', '.join(self.views)}. "
                "Use these names in its `agent` column, or remove that column."
            )
        return view

    def locate_row(self, view: AgentView, row: int) -> str:
        """Return the origin of row `row` of `view.observations`, such as "scenes.csv, line 14"."""
        return self.row_locations.format_location(int(view.frame_rows[row]))


TableSource = Table | pd.DataFrame | Mapping[str, ArrayLike] | NDArray[Any] | str | PathLike[str]


def read_table(source: TableSource) -> Table:
    """Read and validate a CSV file, a data frame with the same columns, or arrays.

    Arrays are given as {modality: (scenes, features)}, with any other table columns, such as
    "split". One array alone is the modality "feature".
    For a file, the thumbnails and fitted parameters beside it are part of the table.
    Raises InputError, naming the line and the remedy, for invalid or ambiguous input.
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, np.ndarray):
        source = pd.DataFrame(source) if source.dtype.names else {"feature": source}
    if isinstance(source, pd.DataFrame):
        name, unit, cells, decimal = "the table", "row", source, "."
    elif isinstance(source, Mapping):
        name, unit, cells, decimal = "the arrays", "row", _convert_arrays_to_frame(source), "."
    elif isinstance(source, str | PathLike):
        name, unit, (cells, decimal) = str(source), "line", read_cells(Path(source))
    else:
        raise InputError(
            f"A {type(source).__name__} is not a table. Give a path, a data frame, or arrays by "
            'modality, such as {"color": array}.'
        )
    table = _build_table(validate_cells(cells, decimal, name, unit))
    if not isinstance(source, str | PathLike):
        return table
    return replace(
        table, thumbnails=LazyThumbnails(source), fitted_parameters=read_fitted_parameters(source)
    )


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Save rows as a CSV file that `read_table` reads back exactly."""
    write_csv(frame, Path(path))


def write_table_files(table: Table, path: Path) -> None:
    """Write the rows of `table` to `path`, and its thumbnails and fitted parameters beside it."""
    write_table(table.frame, path)
    write_fitted_parameters(path, table.fitted_parameters)
    if table.thumbnails:
        write_thumbnails(path, table.thumbnails)


def _convert_arrays_to_frame(arrays: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Convert {name: (rows, features) or (rows,)}. With no "scene", the ids count from 0."""
    parts: list[pd.DataFrame] = []
    for key, array in arrays.items():
        try:
            part = pd.DataFrame(np.asarray(array))
        except ValueError as error:
            raise InputError(f"Give {key} the shape (scenes, features): {error}") from error
        name, width = normalize_column_name(key), part.shape[1]
        names = [name] * width if is_text_column(name) else get_feature_columns({name: width})
        parts.insert(0 if name == "scene" else len(parts), part.set_axis(names, axis=1))
    if len(lengths := [len(part) for part in parts]) == 0 or len(set(lengths)) > 1:
        raise InputError(f"Give arrays with one row a scene each. These have {lengths} rows.")
    frame = pd.concat(parts, axis=1)
    return frame if "scene" in frame else frame.reset_index(names="scene")


def _build_table(rows: ValidatedRows) -> Table:
    frame, columns, locations = rows
    scene_of_row, scenes = pd.factorize(frame["scene"])
    is_test = np.zeros(len(scenes), dtype=bool)
    if "split" in frame:
        is_test[scene_of_row] = frame["split"] == "test"
    agents = frame["agent"] if "agent" in frame else np.full(len(frame), "")
    views = {
        str(agent): _build_view(frame, np.asarray(indices), scene_of_row, columns)
        for agent, indices in sorted(frame.groupby(agents).indices.items())
    }
    return Table(
        scenes.tolist(), is_test, columns.dimensions, views, frame, locations.source, locations
    )


def _build_view(frame: pd.DataFrame, rows: Ints, scene_of_row: Ints, columns: Columns) -> AgentView:
    rows = rows[np.argsort(scene_of_row[rows], kind="stable")]
    attended = np.arange(len(rows))
    if "attended" in frame:
        attended = np.flatnonzero(frame["attended"].to_numpy()[rows])
    features = {}
    for modality, size in columns.dimensions.items():
        values = frame[get_feature_columns({modality: size})].to_numpy()[rows]
        features[modality] = np.ascontiguousarray(values[:, : count_used_columns(np.isnan(values))])

    def get_attended_cells(column: str) -> StringArray:
        return frame[column].to_numpy(dtype=object)[rows[attended]]

    sentences = get_attended_cells("sentence") if "sentence" in frame else [""] * len(attended)
    return AgentView(
        Observations(features, scene_of_row[rows], attended),
        [tuple(sentence.split()) for sentence in sentences],
        {modality: get_attended_cells(column) for modality, column in columns.labels.items()},
        rows,
    )
