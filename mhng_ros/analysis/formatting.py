"""Text formats for tables of results."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def format_mean_and_sd(values: pd.Series) -> str:
    """Return a string such as "0.583 ± 0.054". NaN values are excluded."""
    mean, deviation = values.mean(), values.std()
    if np.isnan(mean):
        return ""
    # Squared errors in metres need more than three decimals.
    digits = 3 if mean == 0 else int(np.clip(1 - np.floor(np.log10(abs(mean))), 3, 6))
    return f"{mean:.{digits}f}" + ("" if np.isnan(deviation) else f" ± {deviation:.{digits}f}")


def format_columns(rows: Sequence[Sequence[str]]) -> str:
    """Return `rows` as left-aligned columns for a terminal."""
    rows = [[replace_control_characters(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def replace_control_characters(text: str) -> str:
    """Replace control characters with spaces, so that `text` has no terminal escape sequence."""
    return "".join(" " if ord(c) < 32 or 127 <= ord(c) < 160 else c for c in text)


def format_markdown_table(table: pd.DataFrame) -> str:
    """Return `table` as Markdown, with the markup characters in its cells escaped."""
    cells = [list(table.columns), *table.astype(object).fillna("").to_numpy().tolist()]
    header, *rows = ["| " + " | ".join(map(_escape_markdown, row)) + " |" for row in cells]
    return "\n".join([header, "|" + "---|" * table.shape[1], *rows]) + "\n"


def _escape_markdown(cell: object) -> str:
    return "".join("\\" + c if c in "\\`*[]<>|&" else c for c in str(cell))
