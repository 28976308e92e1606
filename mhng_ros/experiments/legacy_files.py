"""Recognize the sweep and reproduction outputs of version 0.1.0, which have no manifest.

Each file is checked against the layout that 0.1.0 gave it. That detects a user's own file and an
added column, but not every changed value.
"""

import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from mhng_ros.analysis.formatting import format_markdown_table
from mhng_ros.experiments.journal import JOURNAL_FILENAME

_SCORE_COLUMN = (
    r"rounds|settled|words|word_orders|(test_)?(agreement|word_ari)|ear|nmi|topsim|posdis|bosdis"
    r"|referential_(success|chance)|(kappa|ari|mse|oracle_mse)(_[^,\r\n]+)?"
)
_RESULTS_HEADER = rf"([^,\r\n]+,)*seed,error,seconds(,({_SCORE_COLUMN}))*\n"
_PAPER_TITLES = ("# Inter-CSL-PGM (arXiv 2306.15837)\n", "# Inter-MDM (arXiv 2109.07194)\n")


def find_legacy_sweep_files(directory: Path) -> list[str]:
    """Return ["results.csv"] if a sweep wrote that file in `directory`."""
    is_sweep = re.match(_RESULTS_HEADER, _read_text(directory / "results.csv"))
    return ["results.csv"] if is_sweep and (directory / JOURNAL_FILENAME).is_file() else []


def find_legacy_reproduction_files(directory: Path) -> list[str]:
    """Return the relative paths of results.md and of the files that it embeds or links."""
    page = _read_text(directory / "results.md")
    if not page.startswith(_PAPER_TITLES):
        return []
    links = re.findall(r"\]\((figures/[\w-]+\.svg)\)", page)
    names = ["results.md", *(name for name in links if (directory / name).is_file())]
    if _read_text(directory / "runs.csv").startswith(("model,seed,", "condition,pattern,")):
        names.append("runs.csv")
    for path in [directory / "claims.csv", *directory.glob("tables/*")]:
        markdown = _read_text(path)
        if path.suffix == ".csv":
            with suppress(OSError, ValueError):
                table = pd.read_csv(path, dtype=str, na_filter=False)
                # The CSV writer prefixes a cell such as -0.1 with an apostrophe.
                markdown = format_markdown_table(table.replace("^'", "", regex=True))
        if markdown.startswith("|") and f"\n\n{markdown}\n" in f"{page}\n":
            names.append(path.relative_to(directory).as_posix())
    return names


def _read_text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace") if path.is_file() else ""
