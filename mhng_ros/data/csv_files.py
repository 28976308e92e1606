"""Reads the CSV dialects that spreadsheets save, and writes CSV that is safe to open in one."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

import pandas as pd
from numpy.lib import NumpyVersion
from pydantic_core import to_json

from mhng_ros import limits
from mhng_ros.data.atomic_io import atomic_write
from mhng_ros.data.columns import is_feature_column, normalize_column_name
from mhng_ros.errors import InputError

EMPTY_NUMBERS = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "NAN", "nan", "null", "NULL", "None"]

_DELIMITERS = ",;\t|"
_MAX_HEADER_LINE = 100
_CHUNK_CELLS = 500_000
# Before 3.1, pandas misreads a number's last digit by default.
_EXACT_FLOATS: dict[str, Any] = (
    {"float_precision": "round_trip"} if NumpyVersion(pd.__version__) < "3.1.0" else {}
)
# A spreadsheet evaluates a cell that starts with one of = + - @, and shows it as text after an
# apostrophe. A negative integer is harmless, and common as an id.
_FORMULA = r"'*(?!-[0-9]+$)[=+\-@\t\r]"
_SAVE_AS_CSV = 'Save the sheet as "CSV UTF-8".'
_PASS_ARRAYS = "Load it in Python, and pass {modality: array} to mhng_ros.play."
# The leading bytes of other table formats -> the format's name, and the remedy.
_BINARY_FORMATS = {
    rb"PK\x03\x04.{26}[^/]{1,200}?\.npy": ("a NumPy .npz archive", _PASS_ARRAYS),
    rb"PK\x03\x04.*opendocument": ("an OpenDocument spreadsheet", _SAVE_AS_CSV),
    rb"PK\x03\x04.{26}(\[Content_Types|_rels/|docProps/|xl/)": (
        "an Excel .xlsx workbook",
        _SAVE_AS_CSV,
    ),
    rb"PK\x03\x04|\x1f\x8b": ("a compressed archive", "Extract the CSV file from it."),
    rb"\xd0\xcf\x11\xe0": ("an Excel .xls workbook", _SAVE_AS_CSV),
    rb"PAR1\x15": ("a Parquet file", "Convert it: pandas.read_parquet(path).to_csv(csv_path)."),
    rb"\x93NUMPY": ("a NumPy .npy array", _PASS_ARRAYS),
    rb"MATLAB [57]\.[03] MAT-file": ("a MATLAB .mat file", "Save it as CSV with writetable."),
}


def read_cells(path: Path, key: str = "scene") -> tuple[pd.DataFrame, str]:
    """Return a file's cells, with normalized names and line numbers, and its decimal mark.

    The header is the first line with a cell named `key`.
    A feature column holds floats if all its cells are plain numbers, and otherwise text too.
    """
    try:
        if path.stat().st_size > limits.MAX_TABLE_BYTES:
            raise InputError(
                f"{path} is larger than the limit of {limits.MAX_TABLE_BYTES / 1e9:g} GB. "
                "Keep fewer scenes or fewer features."
            )
        with path.open("rb") as raw, TextIOWrapper(raw, encoding="utf-8-sig") as file:
            _check_not_binary(raw.peek(), path)
            return _parse_csv(file, path, key)
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give a CSV file.") from error


def _check_not_binary(leading_bytes: bytes, path: Path) -> None:
    for signature, (name, remedy) in _BINARY_FORMATS.items():
        if re.match(signature, leading_bytes, re.DOTALL):
            raise InputError(f"{path} is {name}, expected a CSV file. {remedy}")


def _parse_csv(file: TextIO, path: Path, key: str) -> tuple[pd.DataFrame, str]:
    header_line, delimiter, names = _find_header(file, path, key)
    decimal = "," if delimiter == ";" else "."
    # One column more than the header has: pandas would take surplus cells as a row's index.
    positions = [str(i) for i in range(len(names) + 1)]
    features = [str(i) for i, name in enumerate(names) if is_feature_column(name)]
    file.seek(0)
    for _ in range(header_line):  # Not by skiprows, which misparses a quote in a title.
        file.readline()
    try:
        # pandas reads in blocks to save memory, and warns when only some of them hold text.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                file,
                sep=delimiter,
                decimal=decimal,
                names=positions,
                dtype=dict.fromkeys(set(positions) - set(features), object),
                na_values=dict.fromkeys(features, EMPTY_NUMBERS),
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                nrows=limits.MAX_ROWS + 1,
                iterator=False,
                **_EXACT_FLOATS,
            )
    except pd.errors.ParserError as error:
        # pandas counts lines from 1 and rows from 0, both from below the header.
        if line := re.search(r"in line (\d+)", str(error)):
            raise _make_cell_count_error(path, header_line + int(line[1])) from error
        row = re.search(r"at row (\d+)", str(error))
        location = f", line {header_line + 1 + int(row[1])}" if row else ""
        raise InputError(
            f"{path}{location}: a quote is never closed. Close or remove it."
        ) from error
    if not isinstance(cells.index, pd.RangeIndex):
        raise _make_cell_count_error(path, header_line + 1)
    cells.index += header_line + 1
    if (surplus := cells.pop(positions[-1]).fillna("").ne("")).any():
        raise _make_cell_count_error(path, surplus.index[surplus][0])
    for i in set(cells.columns) - set(features):
        cells[i] = _substitute_texts(cells[i].fillna(""), f"^'(?={_FORMULA})", "")
    cells.columns = pd.Index(names)
    return cells, decimal


def _make_cell_count_error(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: more cells than the header has. Put quotes around a cell that "
        "holds the separator, such as a number with a decimal comma."
    )


def _find_header(file: TextIO, path: Path, key: str) -> tuple[int, str, list[str]]:
    """Return the number, delimiter and column names of the first line with a `key` cell."""
    for number, line in enumerate(islice(file, _MAX_HEADER_LINE), start=1):
        if normalize_column_name(line) == key and is_feature_column(key):
            return number, ",", [key]
        if key not in normalize_column_name(line):
            continue
        try:
            delimiter = csv.Sniffer().sniff(line, _DELIMITERS).delimiter
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            continue
        names = [re.sub(f"^'(?={_FORMULA})", "", normalize_column_name(cell)) for cell in cells]
        if key in names and sum(map(bool, names)) > 1:
            return number, delimiter, names
    raise InputError(
        f"{path}: found no header. One of the first {_MAX_HEADER_LINE} lines must name the "
        f"columns, `{key}` among them, separated by commas, semicolons or tabs."
    )


def write_csv(rows: pd.DataFrame | Iterable[pd.DataFrame], path: Path) -> None:
    """Write `rows` atomically. An iterable of frames is written one frame at a time."""
    with atomic_write(path) as partial, partial.open("wb") as file:
        for i, part in enumerate([rows] if isinstance(rows, pd.DataFrame) else rows):
            file.writelines(iter_csv_chunks(part, header=i == 0))


def iter_csv_chunks(frame: pd.DataFrame, header: bool = True) -> Iterator[bytes]:
    """Yield UTF-8 CSV whose numbers read back exactly, and whose formulas are escaped."""
    if header:
        yield f"{_format_lines([_escape_formulas(frame.columns.to_series())])[0]}\n".encode()
    # Features come last and are most of a table. JSON's writer formats them 7 times as fast.
    first_float = 1 + max(
        (i for i, dtype in enumerate(frame.dtypes) if dtype.kind != "f"), default=0
    )
    step = max(_CHUNK_CELLS // frame.shape[1], 1)
    for start in range(0, len(frame), step):
        rows = frame.iloc[start : start + step]
        leading = [_format_cells(column) for _, column in rows.iloc[:, :first_float].items()]
        lines = _format_lines(zip(*leading, strict=True))
        if first_float < frame.shape[1]:
            floats = (
                to_json(rows.iloc[:, first_float:].to_numpy().tolist()).decode().replace("NaN", "")
            )
            lines = list(map(",".join, zip(lines, floats[2:-2].split("],["), strict=True)))
        yield ("\n".join(lines) + "\n").encode()


def _format_lines(rows: Iterable[Iterable[object]]) -> list[str]:
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    return [line.removesuffix("\r\n") for line in lines]


def _format_cells(column: pd.Series) -> list[object]:
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(object).fillna("").tolist()
    return _escape_formulas(column).tolist()


def _escape_formulas(column: pd.Series) -> pd.Series:
    return _substitute_texts(column.astype(object).fillna(""), f"^(?={_FORMULA})", "'")


def _substitute_texts(column: pd.Series, pattern: str, replacement: str) -> pd.Series:
    """Substitute in each distinct text once: a long column has few of them."""
    codes, texts = pd.factorize(column)
    regex = re.compile(pattern)
    changed = pd.Index([regex.sub(replacement, str(text)) for text in texts], dtype=object)
    return pd.Series(changed[codes], index=column.index, dtype=object)
