"""Keeps `--overwrite` from replacing a command's own input."""

from collections.abc import Iterable
from pathlib import Path

from mhng_ros.errors import InputError


def check_output_is_not_input(output: Path, inputs: Iterable[Path | None]) -> None:
    """Raise InputError if `output` is an existing file that is one of `inputs`, or inside one."""
    for path in filter(None, inputs):
        if output.is_file() and output.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{output} would replace input from {path}. Choose another --out.")
