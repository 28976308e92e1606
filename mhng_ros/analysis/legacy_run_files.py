"""Recognizes the files of a format-1 run directory, which has no manifest of content hashes.

Each file is checked against the exact layout that format 1 gave it. That detects a user's own
file, an added column or comment, and a spreadsheet's save, but not every changed value.
"""

import csv
import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import yaml

from mhng_ros.analysis.run_paths import FIGURE_FILES, TABLE_FILENAME, get_checkpoint_path
from mhng_ros.data.csv_files import iter_csv_chunks
from mhng_ros.data.fitted_parameters import get_fitted_parameters_path
from mhng_ros.data.table import read_table
from mhng_ros.data.thumbnails import get_thumbnails_path

_PARSE_ERRORS = (
    BadZipFile,
    csv.Error,
    EOFError,
    LookupError,
    OSError,
    TypeError,
    ValueError,
    yaml.YAMLError,
)
_WORD_COLUMNS = r"(,category(?P<slot>(_[^,]+)?),word(?P=slot))+"
# A checkpoint keeps its first values of these when a game is resumed.
_RESUMABLE_SETTINGS = ("agents", "topology", "rounds", "max_rounds")


def find_legacy_run_files(directory: Path) -> list[str]:
    """Return the relative paths of the files in `directory` that a format-1 run wrote."""
    try:
        metrics_text = (directory / "metrics.json").read_bytes().decode()
        metrics = json.loads(metrics_text)
        agents, round_count = list(metrics["by_agent"]), metrics["rounds"]
    except _PARSE_ERRORS:
        return []
    checkpoints = [get_checkpoint_path(directory, agent) for agent in agents]
    table_path, report_path = directory / TABLE_FILENAME, directory / "report.html"

    def is_metrics(_: Path) -> bool:
        return metrics_text == json.dumps(metrics, indent=2, ensure_ascii=False) + "\n"

    def is_config(path: Path) -> bool:
        text = path.read_bytes().decode()
        config = yaml.safe_load(text)
        expected = {"version": config["version"], **_read_header(checkpoints[0])["settings"]}
        expected |= {name: config[name] for name in _RESUMABLE_SETTINGS}
        return text == yaml.safe_dump(expected, sort_keys=False, allow_unicode=True)

    def is_history(path: Path) -> bool:
        return sum(1 for _ in _iter_rows(path, "round,acceptance,agreement,words")) == round_count

    def is_words(path: Path) -> bool:
        vocabulary = {word for file in checkpoints for word in _read_header(file)["vocabulary"]}
        vocabulary |= {"", *(f"'{word}" for word in vocabulary)}  # Formulas are escaped.
        rows = _iter_rows(path, f"scene,agent,split{_WORD_COLUMNS},sentence")
        return all(vocabulary.issuperset(row[4:-1:2]) for row in rows)

    def is_predictions(path: Path) -> bool:
        return all(_iter_rows(path, r"scene,speaker,listener(,[^,]+_[0-9]+)*"))

    def is_table(path: Path) -> bool:
        return path.read_bytes() == b"".join(iter_csv_chunks(read_table(path).frame))

    def is_report(path: Path) -> bool:
        content = path.read_bytes()
        return b"mhng_ros&nbsp;" in content and content.endswith(b"</html>")

    def is_figure(path: Path) -> bool:
        return b'base64,%s"' % b64encode(path.read_bytes()) in report_path.read_bytes()

    checks: dict[Path, Callable[[Path], bool]] = {
        directory / "metrics.json": is_metrics,
        directory / "config.yaml": is_config,
        directory / "history.csv": is_history,
        directory / "words.csv": is_words,
        directory / "predictions.csv": is_predictions,
        table_path: is_table,
        get_thumbnails_path(table_path): Path.is_file,
        get_fitted_parameters_path(table_path): Path.is_file,
        report_path: is_report,
        **{directory / name: is_figure for name in FIGURE_FILES},
        **{path: lambda path: _read_header(path)["name"] in agents for path in checkpoints},
    }
    names = []
    for path, is_unmodified in checks.items():
        with suppress(*_PARSE_ERRORS):
            if is_unmodified(path):
                names.append(path.relative_to(directory).as_posix())
    return names


def _read_header(checkpoint_path: Path) -> dict[str, Any]:
    with np.load(checkpoint_path, allow_pickle=False) as archive:
        return json.loads(archive["header"].item())


def _iter_rows(path: Path, header_pattern: str) -> Iterator[list[str]]:
    """Yield a CSV file's rows. Raise ValueError for another header, line ending or row length."""
    with path.open(encoding="utf-8", newline="") as file:
        header = file.readline()
        if not re.fullmatch(f"{header_pattern}\n", header):
            raise ValueError(header)
        for row in csv.reader(file):
            if len(row) != header.count(",") + 1:
                raise ValueError(row)
            yield row
