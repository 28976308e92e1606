"""The fitted parameters of a table's features (PCA, codebooks), stored beside the table."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from mhng_ros.data.atomic_io import atomic_write
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats

FORMAT_VERSION = 1

TablePath = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class FittedParameters:
    """features: the extractor's name. arrays: (agent, modality) -> its fitted parameters."""

    features: str
    arrays: dict[tuple[str, str], Floats]

    def agrees_with(self, other: "FittedParameters") -> bool:
        """Return whether the extractor, and every array that both have, are equal."""
        return self.features == other.features and all(
            np.array_equal(array, other_array)
            for (agent, modality), array in self.arrays.items()
            for (other_agent, other_modality), other_array in other.arrays.items()
            if modality == other_modality and (agent == other_agent or "" in (agent, other_agent))
        )


def get_fitted_parameters_path(table: TablePath) -> Path:
    return Path(table).with_suffix(".fits.npz")


def write_fitted_parameters(table: TablePath, fits: FittedParameters | None) -> None:
    """Write `fits` beside `table`. With None, delete those of an earlier table of that name."""
    if fits is None:
        get_fitted_parameters_path(table).unlink(missing_ok=True)
        return
    header = {"version": FORMAT_VERSION, "features": fits.features, "keys": list(fits.arrays)}
    with atomic_write(get_fitted_parameters_path(table)) as temporary, temporary.open("wb") as file:
        np.savez(file, *fits.arrays.values(), header=json.dumps(header))


def read_fitted_parameters(table: TablePath) -> FittedParameters | None:
    """Read the parameters beside `table`, or return None if its features are not fitted."""
    path = get_fitted_parameters_path(table)
    if not path.is_file():
        return None
    try:
        with np.load(path, allow_pickle=False) as archive:
            header = json.loads(str(archive["header"]))
            if header["version"] <= FORMAT_VERSION:
                keys = [(agent, modality) for agent, modality in header["keys"]]
                arrays = {key: archive[f"arr_{i}"] for i, key in enumerate(keys)}
                return FittedParameters(header["features"], arrays)
    except (BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged. Copy it again, or extract again.") from error
    raise InputError(f"{path} is from a newer mhng_ros. Upgrade mhng_ros.")


def check_compatible_parameters(
    known: FittedParameters | None, known_source: str, new: FittedParameters | None, new_source: str
) -> None:
    """Raise InputError if `known` and `new` conflict. The sources name their tables in it."""
    if known and new and not known.agrees_with(new):
        raise InputError(
            f"The features of {new_source} were fitted separately from those of {known_source}, so "
            f"their columns are not comparable. Extract it again with --like {known_source}."
        )
