"""The result of a reproduction: tables, figures and a test of each claim of the paper."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind, ttest_rel

from mhng_ros.analysis.formatting import format_markdown_table
from mhng_ros.data.atomic_io import write_text
from mhng_ros.data.csv_files import write_csv

SIGNIFICANCE_LEVEL = 0.05
CLAIM_COLUMNS = ["claim", "held", "evidence"]
# Globs of the files that `Findings.write` creates.
OUTPUT_PATTERNS = (
    "claims.csv",
    "results.md",
    "runs.csv",
    *(
        f"tables/{name}.{suffix}"
        for name in ("table[2-6]", "condition[1-4]", "inter-dm", "subsets", "cross-modal")
        for suffix in ("csv", "md")
    ),
    *(
        f"figures/{name}.svg"
        for name in (
            "figure[67][ab]",
            "figure7-positions",
            "figure9",
            "figure1[01]",
            "ari",
            "recall",
        )
    ),
)


class Claim(NamedTuple):
    """A claim of the paper, whether it held, and the values and criterion that decided it."""

    claim: str
    held: bool
    evidence: str


class Exhibit(NamedTuple):
    """A table or an SVG figure. `name` is the stem of its file name."""

    name: str
    caption: str
    content: pd.DataFrame | str


@dataclass
class Findings:
    """The result of `reproduce`. `runs` has one row per game, from which the rest is computed."""

    title: str
    description: str
    runs: pd.DataFrame
    claims: list[Claim]
    exhibits: list[Exhibit]

    def write(self, output_directory: Path) -> None:
        """Write each table as CSV and Markdown, each figure as SVG, and results.md with all."""
        claims = pd.DataFrame(
            [(claim, "yes" if held else "no", evidence) for claim, held, evidence in self.claims],
            columns=CLAIM_COLUMNS,
        )
        write_csv(self.runs, output_directory / "runs.csv")
        write_csv(claims, output_directory / "claims.csv")
        blocks = [
            f"# {self.title}\n",
            f"{self.description}\n",
            "## Claims\n",
            format_markdown_table(claims),
        ]
        for name, caption, content in self.exhibits:
            heading, _, note = caption.partition("\n")
            if isinstance(content, str):
                write_text(output_directory / "figures" / f"{name}.svg", content)
                markdown = f"![{heading}](figures/{name}.svg)\n"
            else:
                markdown = format_markdown_table(content)
                write_csv(content, output_directory / "tables" / f"{name}.csv")
                write_text(output_directory / "tables" / f"{name}.md", markdown)
            blocks += [f"## {heading}\n", *([f"{note}\n"] if note else []), markdown]
        write_text(output_directory / "results.md", "\n".join(blocks))


def compute_p_value(larger: pd.Series, smaller: pd.Series, paired: bool = True) -> float:
    """Return p of a one-sided t-test of `larger` > `smaller`: paired by seed, or else Welch's."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Raised for samples with zero variance.
        if paired:
            result = ttest_rel(larger, smaller, alternative="greater", nan_policy="omit")
        else:
            result = ttest_ind(
                larger, smaller, equal_var=False, alternative="greater", nan_policy="omit"
            )
    return float(np.nan_to_num(result.pvalue, nan=1.0))


def format_significance(p_value: float) -> str:
    """Return the papers' notation: ** for p < 0.01, * for p < 0.05, and n.s. otherwise."""
    return "**" if p_value < 0.01 else "*" if p_value < SIGNIFICANCE_LEVEL else "n.s."


def format_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def evaluate_claim(claim: str, pairs: dict[str, tuple[pd.Series, pd.Series]]) -> Claim:
    """Return a claim that holds if the first sample of every pair is significantly larger."""
    p_values = {name: compute_p_value(*pair) for name, pair in pairs.items()}
    evidence = [
        f"{name} {larger.mean():.3g} against {smaller.mean():.3g} "
        f"({format_p_value(p_values[name])})"
        for name, (larger, smaller) in pairs.items()
    ]
    return Claim(claim, max(p_values.values()) < SIGNIFICANCE_LEVEL, "; ".join(evidence))
