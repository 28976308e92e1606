"""journal.jsonl: one line per successful job, appended as the job finishes."""

import json
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from mhng_ros.errors import InputError

JOURNAL_FILENAME = "journal.jsonl"
_ENTRY_PREFIX = b'{"key": "'


class JobResult(NamedTuple):
    """The values that a job returned and its duration in seconds, or the error that it raised."""

    values: dict[str, Any]
    duration: float
    error: str = ""


def read_journal(directory: Path) -> dict[str, JobResult]:
    """Return the results in the journal of `directory`, by job key.

    A truncated entry is skipped. Any other invalid line raises InputError.
    """
    path, results = directory / JOURNAL_FILENAME, {}
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
        try:
            entry = json.loads(line)
            results[entry["key"]] = JobResult(entry["result"], entry["seconds"])
        except (KeyError, TypeError, ValueError) as error:
            # A power failure can leave NUL bytes in place of the end of the file.
            prefix = line.rstrip(b"\0")[: len(_ENTRY_PREFIX)]
            if not (isinstance(error, ValueError) and _ENTRY_PREFIX.startswith(prefix)):
                raise InputError(
                    f"{path}, line {number} is not a journal entry, so even --overwrite does not "
                    "replace this file. Move it away, or choose another --out."
                ) from error
    return results


def open_journal(directory: Path) -> TextIO:
    """Open the journal of `directory` for `append_result`."""
    return (directory / JOURNAL_FILENAME).open("a", encoding="utf-8")


def append_result(journal: TextIO, key: str, result: JobResult) -> None:
    """Write one entry, and flush it."""
    entry = {"key": key, "result": result.values, "seconds": result.duration}
    # The leading newline terminates a line that a kill may have truncated.
    journal.write("\n" + json.dumps(entry))
    journal.flush()


def delete_journal(directory: Path) -> None:
    """Delete the journal of `directory`. Raises InputError if the file is not a journal."""
    read_journal(directory)
    (directory / JOURNAL_FILENAME).unlink(missing_ok=True)
