"""Atomic file writes."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TEMPORARY_SUFFIX = ".mhng-partial"


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds.

    A full disk, Ctrl-C or a kill leaves the existing file unchanged.
    """
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{secrets.token_hex(4)}{TEMPORARY_SUFFIX}")
    try:
        yield temporary_path
        with temporary_path.open("rb") as written:
            os.fsync(written.fileno())
        temporary_path.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write `text` atomically, as UTF-8."""
    with atomic_write(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="")


def make_safe_filename(text: str) -> str:
    """Return a portable file name that differs for different texts, even if case is ignored."""
    if re.fullmatch(r"[a-z0-9_]{1,60}", text):
        return text
    readable = re.sub(r"[^a-z0-9_]+", "_", text.lower())[:40]
    return f"{readable}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
