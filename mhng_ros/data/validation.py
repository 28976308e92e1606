"""Validates a table's cells, and normalizes them to one canonical frame."""

import logging
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from mhng_ros import limits
from mhng_ros.data.cell_parsing import (
    RowLocations,
    StringArray,
    normalize_text,
    parse_enum_column,
    parse_numeric_columns,
)
from mhng_ros.data.columns import Columns, get_feature_columns, normalize_column_name, parse_header
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Bools, Floats, Ints

_ATTENDED_VALUES = {
    **dict.fromkeys(["1", "1.0", "1,0", "true", "yes"], 1),
    **dict.fromkeys(["0", "0.0", "0,0", "false", "no", ""], 0),
}
_SPLIT_VALUES = {"train": "train", "test": "test", "": ""}

_log = logging.getLogger(__name__)


class ValidatedRows(NamedTuple):
    """The canonical frame, the source's columns, and the source location of each row."""

    frame: pd.DataFrame
    columns: Columns
    locations: RowLocations


def validate_cells(cells: pd.DataFrame, decimal: str, source: str, unit: str) -> ValidatedRows:
    """Validate `cells`. Errors locate a row as "`source`, `unit` <its index in `cells`>"."""
    cells = cells.set_axis([normalize_column_name(header) for header in cells.columns], axis=1)
    cells = _drop_index_levels(cells, source)
    columns = parse_header(list(cells.columns), source)
    if len(cells) > limits.MAX_ROWS:
        raise InputError(f"{source} exceeds the limit of {limits.MAX_ROWS:,} rows. Keep fewer.")
    feature_cells = cells[[name for names in columns.features.values() for name in names]]
    values = parse_numeric_columns(feature_cells, decimal, RowLocations(source, unit, cells.index))
    text = {name: normalize_text(cells[name]) for name in columns.text}

    has_features = np.isfinite(values).sum(axis=1) > 0
    is_filled = np.logical_or.reduce([has_features, *(column != "" for column in text.values())])
    if not is_filled.any():
        raise InputError(f"{source} has no rows. Add one for each object that an agent sees.")
    if not is_filled.all():
        values, text = values[is_filled], {name: text[name][is_filled] for name in text}
    locations = RowLocations(source, unit, cells.index[is_filled])
    validator = _SceneValidator(text, locations)
    validator.check_modalities(values, columns)
    text_frame = pd.DataFrame(validator.normalize_text_columns(has_features[is_filled]))
    features = pd.DataFrame(values, columns=get_feature_columns(columns.dimensions), copy=False)
    return ValidatedRows(pd.concat([text_frame, features], axis=1), columns, locations)


def count_used_columns(is_empty: Bools) -> int:
    """Return one agent's width of a modality, from its cells: (rows, columns).

    Trailing columns that are empty in every row do not count, unless all the columns are.
    """
    return is_empty.shape[1] - int(is_empty.all(axis=0)[::-1].argmin())


def _drop_index_levels(cells: pd.DataFrame, source: str) -> pd.DataFrame:
    """Drop the level_<i> columns that pandas' `reset_index` inserts before all the others.

    "level" is a modality if its columns come after `scene`, or hold a fractional number.
    """
    names = list(cells.columns)
    leading_names = names[: names.index("scene")] if "scene" in names else []
    levels = [i for i, name in enumerate(leading_names) if re.fullmatch("level_[0-9]+", name)]
    texts = (text for i in levels for text in set(normalize_text(cells.iloc[:, i])))
    if not levels or any(re.search("[0-9][.,][0-9]*[1-9]", text) for text in texts):
        return cells
    _log.warning(
        "%s: ignoring %s as a pandas index. If it is a feature, move it after `scene`.",
        source,
        ", ".join(names[i] for i in levels),
    )
    return cells.iloc[:, np.delete(np.arange(len(names)), levels)]


class _SceneValidator:
    """Checks the rows against each other, by scene and by agent."""

    def __init__(self, text: dict[str, StringArray], locations: RowLocations) -> None:
        self._text, self._locations = text, locations
        for name in ("scene", "agent"):
            if name in text and (is_empty := text[name] == "").any():
                raise locations.make_error(is_empty, f"`{name}` is empty. Fill it in on every row.")
        self._scene_of_row, self._scenes = pd.factorize(text["scene"])
        agents = text.get("agent", np.full(len(self._scene_of_row), ""))
        self._agent_of_row, self._agents = pd.factorize(agents)
        if len(self._agents) > limits.MAX_AGENTS:
            raise locations.make_error(
                self._agent_of_row == limits.MAX_AGENTS,
                f"`agent` has more names than the limit of {limits.MAX_AGENTS}. Keep fewer.",
            )
        # An observation is one (scene, agent) pair.
        self._observation_of_row = self._scene_of_row * len(self._agents) + self._agent_of_row

    def check_modalities(self, values: Floats, columns: Columns) -> None:
        """Require each row to have all or none of its agent's columns of a modality."""
        ends = np.cumsum(list(columns.dimensions.values()))
        blocks = np.split(np.isnan(values), ends[:-1], axis=1)
        for (modality, names), is_empty in zip(columns.features.items(), blocks, strict=True):
            filled_counts = len(names) - is_empty.sum(axis=1)
            is_partial = filled_counts % len(names) > 0
            for agent in np.unique(self._agent_of_row[is_partial]):
                rows = self._agent_of_row == agent
                is_partial[rows] &= filled_counts[rows] != count_used_columns(is_empty[rows])
            if is_partial.any():
                raise self._locations.make_error(
                    is_partial,
                    f"{names[is_empty[is_partial.argmax()].argmax()]} is empty or NaN, but other "
                    f"cells of {modality} are not. Fill it in, or empty them all if {modality} "
                    "was not observed.",
                )

    def normalize_text_columns(self, has_features: Bools) -> dict[str, StringArray | Ints]:
        """Validate the text columns and return their canonical values. has_features: (rows,)."""
        normalized: dict[str, StringArray | Ints] = dict(self._text)
        feature_row_counts = np.bincount(self._scene_of_row, weights=has_features)
        if (is_blank := feature_row_counts[self._scene_of_row] == 0).any():
            raise self._make_error(is_blank, "has no features", "Fill them in, or remove its rows.")
        self._check_same_scenes()
        attended = self._parse_attended()
        if "attended" in normalized:
            normalized["attended"] = attended
        if "split" in normalized:
            normalized["split"] = self._parse_splits()
        if "sentence" in normalized:
            sentences = self._fill_groups(
                self._text["sentence"], self._observation_of_row, "sentences"
            )
            normalized["sentence"] = np.where(attended, sentences, "")
        return normalized

    def _make_error(
        self, rows: Bools, fault: str, remedy: str, name_agent: bool = False
    ) -> InputError:
        row = int(rows.argmax())
        agent = self._agents[self._agent_of_row[row]]
        suffix = f" for {agent}" if name_agent and agent else ""
        scene = self._scenes[self._scene_of_row[row]]
        return self._locations.make_error(row, f"scene {scene} {fault}{suffix}. {remedy}")

    def _check_same_scenes(self) -> None:
        has_row = np.zeros((len(self._scenes), len(self._agents)), dtype=bool)
        has_row[self._scene_of_row, self._agent_of_row] = True
        if not has_row.all():
            scene, agent = np.argwhere(~has_row)[0]
            raise self._make_error(
                self._scene_of_row == scene,
                f"has no row for {self._agents[agent]}",
                "Give every agent a row in every scene, with empty features if it saw nothing.",
            )

    def _parse_attended(self) -> Ints:
        observations = self._observation_of_row
        if "attended" in self._text:
            rule = "`attended` must be 1 or 0 (or TRUE or FALSE)"
            cells = self._text["attended"]
            attended = parse_enum_column(cells, _ATTENDED_VALUES, rule, self._locations)
            fault, remedy = "has two attended objects", "Set `attended` to 1 on one row only."
        else:
            attended = np.ones(len(observations), dtype=int)
            fault = "has several rows"
            remedy = "Add a column `attended`, with 1 on the row of the attended object."
        is_duplicate = pd.Series(np.where(attended, observations, -1)).duplicated().to_numpy()
        if (is_surplus := is_duplicate & (attended == 1)).any():
            raise self._make_error(is_surplus, fault, remedy, name_agent=True)
        if (is_missing := np.bincount(observations, weights=attended)[observations] == 0).any():
            remedy = "Set `attended` to 1 on one of its rows."
            raise self._make_error(is_missing, "has no attended object", remedy, name_agent=True)
        return attended

    def _parse_splits(self) -> StringArray:
        rule = "`split` must be train or test"
        cells = parse_enum_column(self._text["split"], _SPLIT_VALUES, rule, self._locations)
        splits = self._fill_groups(cells.astype(object), self._scene_of_row, "splits")
        # Marking only the test scenes is unambiguous. Gaps beside both values may be merged cells.
        if (is_empty := splits == "").any() and {"train", "test"} <= set(splits):
            raise self._make_error(is_empty, "has no split", "Write train or test for every scene.")
        return np.where(is_empty, "train", splits)

    def _fill_groups(self, cells: StringArray, group_of_row: Ints, plural: str) -> StringArray:
        """Return the one non-empty value of each row's group, which may be on any of its rows."""
        is_filled = cells != ""
        value_of_group = np.full(group_of_row.max() + 1, "", dtype=object)
        value_of_group[group_of_row[is_filled]] = cells[is_filled]
        values = value_of_group[group_of_row]
        if (differs := is_filled & (cells != values)).any():
            both = f"{cells[differs][0]!r} and {values[differs][0]!r}"
            raise self._make_error(differs, f"has two {plural}, {both}", "Keep one.")
        return values
