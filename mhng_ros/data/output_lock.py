"""Exclusive locks on outputs. The kernel releases one when its process ends, even by SIGKILL."""

import fcntl
import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mhng_ros.data.atomic_io import TEMPORARY_SUFFIX
from mhng_ros.errors import InputError

LOCK_SUFFIX = ".mhng-lock"


@contextmanager
def lock_output_file(
    path: Path, overwrite: bool, companions: Sequence[Path] = ()
) -> Iterator[None]:
    """Hold the lock of the output file `path`. Enter before the work that produces it.

    companions: the files that are written or deleted together with `path`.
    Raises InputError if another writer holds the lock, or a file exists and `overwrite` is false.
    """
    if path.is_dir():
        raise InputError(f"{path} is a directory, expected a file. Choose another --out.")
    if path.exists() and not path.is_file():  # A pipe or a device has no content to lose.
        yield
        return
    target = path.resolve()
    with hold_lock(target.with_name(f".{target.name}{LOCK_SUFFIX}"), path):
        for file in (path, *companions):
            if not overwrite and file.is_file() and file.stat().st_size:
                raise InputError(
                    f"{file} already exists. Choose another --out, or pass --overwrite."
                )
        for abandoned in target.parent.glob(f".{glob.escape(target.name)}.*{TEMPORARY_SUFFIX}"):
            abandoned.unlink()
        yield


@contextmanager
def hold_lock(lock_path: Path, output: Path) -> Iterator[None]:
    """Lock `lock_path` without blocking, or raise an InputError that names `output`.

    The lock file is removed on exit, and so are the directories created for it if they are empty.
    """
    if blocker := next((path for path in lock_path.parents if path.is_file()), None):
        raise InputError(
            f"Cannot write {output}: {blocker} is a file, expected a directory. "
            "Choose another --out."
        )
    created = [directory for directory in lock_path.parents if not directory.exists()]
    descriptor = _acquire_lock(lock_path, output)
    try:
        yield
    finally:
        lock_path.unlink(missing_ok=True)
        os.close(descriptor)
        with suppress(OSError):
            for directory in created:
                directory.rmdir()


def _acquire_lock(lock_path: Path, output: Path) -> int:
    while True:
        lock_path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(lock_path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The previous holder may have unlinked the file between our open and our flock.
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(descriptor), lock_path.stat()):
                    return os.dup(descriptor)
        except BlockingIOError:
            raise InputError(
                f"{output} is locked by another process that is writing to it. "
                "Wait for that process to end, or choose another --out."
            ) from None
        finally:
            os.close(descriptor)
