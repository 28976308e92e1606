"""Parses a table's cells as text, enumerations and numbers."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mhng_ros import limits
from mhng_ros.data.csv_files import EMPTY_NUMBERS
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Bools, Floats

StringArray = NDArray[np.object_]

# In 1,234 and 1.234, the mark separates thousands in one locale and decimals in another.
_AMBIGUOUS_NUMBER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"


@dataclass(frozen=True)
class RowLocations:
    """The origin of a table's rows. numbers: (rows,), the "line" or "row" (`unit`) in `source`."""

    source: str
    unit: str
    numbers: pd.Index

    def format_location(self, row: int) -> str:
        """Return a text such as "scenes.csv, line 14"."""
        return f"{self.source}, {self.unit} {self.numbers[row]}"

    def make_error(self, rows: Bools | int, message: str) -> InputError:
        """Return an error at one row, or at the first true element of the mask `rows`."""
        row = int(np.argmax(rows)) if isinstance(rows, np.ndarray) else rows
        return InputError(f"{self.format_location(row)}: {message}")


def normalize_text(column: pd.Series) -> StringArray:
    """Return the cells as NFC text with collapsed whitespace, and "" for a missing value."""
    codes, values = pd.factorize(column)
    texts = [
        unicodedata.normalize("NFC", " ".join(_format_cell(value).split())) for value in values
    ]
    return np.array([*texts, ""], dtype=object)[codes]


def parse_enum_column(
    cells: StringArray, value_by_text: dict[str, Any], rule: str, locations: RowLocations
) -> NDArray[Any]:
    """Map each cell by `value_by_text`, ignoring case. `rule` starts the error message."""
    codes, texts = pd.factorize(cells)
    for code, text in enumerate(texts):
        if text.lower() not in value_by_text:
            raise locations.make_error(codes == code, f"{rule}, not {text!r}.")
    return np.array([value_by_text[text.lower()] for text in texts])[codes]


def parse_numeric_columns(cells: pd.DataFrame, decimal: str, locations: RowLocations) -> Floats:
    """Return `cells` as (rows, columns), NaN where empty. `decimal` is the expected mark."""
    text_columns: dict[int, pd.Series] = {}
    numeric_parts = {}
    for i in np.flatnonzero([dtype.kind not in "biuf" for dtype in cells.dtypes]).tolist():
        column = cells.iloc[:, i]
        is_number = np.array([isinstance(cell, bool | float) for cell in column], dtype=bool)
        numbers = np.where(is_number, column.astype(object), np.nan).astype(float)
        numeric_parts[str(column.name)] = numbers
        texts = pd.Series(normalize_text(column), name=column.name, dtype=object)
        text_columns[i] = texts.mask(is_number, "")
    values = cells.assign(**numeric_parts).to_numpy(dtype=float, na_value=np.nan, copy=True)
    if text_columns:
        has_fractions = bool(np.any(values % 1 > 0))
        _check_decimal_marks(list(text_columns.values()), decimal, has_fractions, locations)
    for i, column in text_columns.items():
        values[:, i] = np.where(column == "", values[:, i], _parse_numbers(column, locations))
    if (is_too_large := (values > limits.MAX_MAGNITUDE) | (values < -limits.MAX_MAGNITUDE)).any():
        row, i = np.argwhere(is_too_large)[0].tolist()
        raise locations.make_error(
            row,
            f"{cells.columns[i]} is {values[row, i]:g}. Give a finite number within "
            f"±{limits.MAX_MAGNITUDE:g}, or leave the whole modality empty on this row.",
        )
    return values


def _format_cell(value: Any) -> str:
    # pandas converts an integer column to floats if one cell is empty.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _parse_numbers(column: pd.Series, locations: RowLocations) -> Floats:
    texts = column.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
    texts = texts.mask(column.isin(EMPTY_NUMBERS))
    is_invalid = (pd.to_numeric(texts, errors="coerce").isna() & texts.notna()).to_numpy()
    if is_invalid.any():
        raise locations.make_error(
            is_invalid,
            f"{column.name} is {column[is_invalid].iloc[0]!r}. Write a plain number, with no "
            "unit or thousands separator.",
        )
    return texts.to_numpy(dtype=float)  # Unlike to_numeric, this keeps the last digit exact.


def _check_decimal_marks(
    columns: list[pd.Series], expected_mark: str, has_fractions: bool, locations: RowLocations
) -> None:
    """Accept the other decimal mark too, unless it could be a thousands separator."""
    other_mark = "." if expected_mark == "," else ","
    marked = [column[column.str.contains(other_mark, regex=False)] for column in columns]
    has_expected_mark = has_fractions or any(
        column.str.contains(expected_mark, regex=False).any() for column in columns
    )
    masks = [column.str.fullmatch(_AMBIGUOUS_NUMBER).astype(bool) for column in marked]
    if not has_expected_mark and not all(mask.all() for mask in masks):
        return
    for column, is_ambiguous in zip(marked, masks, strict=True):
        if is_ambiguous.any():
            row = is_ambiguous.index[is_ambiguous][0]
            raise locations.make_error(
                row,
                f"{column.name} is {column[row]!r}, where {other_mark!r} could mark decimals or "
                f"thousands. Save the numbers with {expected_mark!r} for decimals and no "
                "thousands separator.",
            )
