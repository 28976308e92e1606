"""The column names of the observation table."""

import difflib
import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mhng_ros import limits
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats

ROLES = ("scene", "agent", "attended", "split", "sentence")
PAPER_MODALITIES = ("action", "position", "object", "color")

_FEATURE = re.compile(r"(?!label(?:_|$))(.+)_(0|[1-9][0-9]*)")
_LABEL = re.compile(r"label(?:_(.+))?")
# What pandas calls a column with an empty header, such as an index that it saved earlier.
_PANDAS_UNNAMED = re.compile(r"\s*unnamed: [0-9]+(\.[0-9]+)*(_[xy])?\s*", re.IGNORECASE)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Columns:
    """A table's known columns, in an order that does not depend on the order in the file.

    roles: those of `ROLES` that are present.
    labels: modality ("" for the whole object) -> the column of its labels.
    features: modality -> its columns, named as in the source, which may number them from 1.
    """

    roles: list[str]
    labels: dict[str, str]
    features: dict[str, list[str]]

    @property
    def text(self) -> list[str]:
        return [*self.roles, *self.labels.values()]

    @property
    def dimensions(self) -> dict[str, int]:
        return {modality: len(names) for modality, names in self.features.items()}


def normalize_column_name(header: object) -> str:
    """Normalize a header: " Color 0" gives color_0, and pandas' "Unnamed: 0" gives ""."""
    text = unicodedata.normalize("NFC", str(header))
    return "" if _PANDAS_UNNAMED.fullmatch(text) else "_".join(text.lower().split())


def is_feature_column(name: str) -> bool:
    """Return whether `name` has the form <modality>_<i>."""
    return _FEATURE.fullmatch(name) is not None


def is_text_column(name: str) -> bool:
    """Return whether `name` is a role or a label."""
    return name in ROLES or _LABEL.fullmatch(name) is not None


def get_feature_columns(dimensions: Mapping[str, int]) -> list[str]:
    """Return the feature column names: {"color": 2} gives color_0 and color_1."""
    return [f"{modality}_{i}" for modality, size in dimensions.items() for i in range(size)]


def build_feature_frame(features: Mapping[str, Floats]) -> pd.DataFrame:
    """Convert modality -> (rows, dimensions) to a frame of feature columns."""
    dimensions = {modality: values.shape[1] for modality, values in features.items()}
    return pd.DataFrame(np.hstack(list(features.values())), columns=get_feature_columns(dimensions))


def get_modality_column(prefix: str, modality: str) -> str:
    """Return a name such as label_color, or `prefix` alone for the modality ""."""
    return f"{prefix}_{modality}" if modality else prefix


def sort_modalities(modalities: Iterable[str]) -> list[str]:
    """Sort the paper's four modalities in the paper's order, then any others by name."""
    rank = {modality: i for i, modality in enumerate(PAPER_MODALITIES)}
    return sorted(modalities, key=lambda modality: (rank.get(modality, len(rank)), modality))


def parse_header(names: list[str], source: str) -> Columns:
    """Classify the normalized column `names`, or raise InputError if they are ambiguous."""
    indices: dict[str, set[int]] = defaultdict(set)
    labels, unknown = {}, []
    for name, count in Counter(filter(None, names)).items():
        if feature := _FEATURE.fullmatch(name):
            indices[feature[1]].add(int(feature[2]))
        elif label := _LABEL.fullmatch(name):
            labels[label[1] or ""] = name
        elif name not in ROLES:
            unknown.append(name)
            continue
        if count > 1:
            raise InputError(f"{source}: {count} columns are named `{name}`. Keep one of them.")
    _check_unknown_columns(unknown, names, source)
    if "scene" not in names:
        raise InputError(f"{source}: there is no `scene` column. Add one, with any id for a scene.")
    if not indices:
        raise InputError(
            f"{source}: there are no feature columns. Name them <modality>_<i>, such as color_0, "
            "color_1."
        )
    if len(indices) > limits.MAX_MODALITIES:
        raise InputError(
            f"{source}: {len(indices)} modalities exceed the limit of {limits.MAX_MODALITIES}. "
            "Give related features one modality name, or remove some."
        )
    return Columns(
        [role for role in ROLES if role in names],
        {modality: labels[modality] for modality in sort_modalities(labels)},
        {name: _list_columns(name, indices[name], source) for name in sort_modalities(indices)},
    )


def _check_unknown_columns(unknown: list[str], names: list[str], source: str) -> None:
    """Refuse a misspelled role, as ignoring it would change the result. Warn of the others."""
    absent_roles = [role for role in ROLES if role not in names]
    for name in unknown:
        if matches := difflib.get_close_matches(name, absent_roles, n=1, cutoff=0.8):
            raise InputError(
                f"{source}: is the column `{name}` meant to be `{matches[0]}`? "
                "Rename it, or remove it if it is not."
            )
    if unknown:
        _log.warning(
            "%s: ignoring the columns %s. Features are named <modality>_0, <modality>_1, ...",
            source,
            ", ".join(unknown[:10]),
        )


def _list_columns(modality: str, indices: set[int], source: str) -> list[str]:
    """Return the names of a modality's columns, whose `indices` must count from 0 or 1."""
    start = 0 if 0 in indices else 1
    expected = range(start, start + len(indices))
    if missing := set(expected) - indices:
        raise InputError(
            f"{source}: there is a column `{modality}_{max(indices)}` but no "
            f"`{modality}_{min(missing)}`. Number a modality's columns from 0 or 1, with no gaps."
        )
    if len(indices) > limits.MAX_DIMENSIONS:
        raise InputError(
            f"{source}: {modality} has {len(indices):,} columns, above the limit of "
            f"{limits.MAX_DIMENSIONS:,}. Reduce it first, for example by PCA."
        )
    if start:
        message = "%s: %s is numbered from 1. The outputs number from 0, so %s_1 becomes %s_0."
        _log.warning(message, source, modality, modality, modality)
    return [f"{modality}_{i}" for i in expected]
