"""An output directory with one writer, which replaces only the files that it is known to own."""

import hashlib
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

from pydantic import TypeAdapter

from mhng_ros.data.atomic_io import write_text
from mhng_ros.data.output_lock import LOCK_SUFFIX, hold_lock
from mhng_ros.errors import InputError

MANIFEST_FILENAME = ".mhng-manifest.json"
_STAGING_PREFIX = ".mhng-staging-"

# Relative path -> SHA-256 digests. A file has two while it is being replaced, so that a kill
# between two renames leaves every file recognizable.
Digests = dict[str, list[str]]
_MANIFEST = TypeAdapter(dict[str, Digests])


class OutputDirectory:
    """Locks `path` from construction until `close`, or until the end of a `with` block.

    Construction raises InputError if the directory is locked, or if `stage` could not replace the
    files in it. Construct it before the work that produces the files.

    kind: the writer's section of the manifest, such as "run" or "sweep".
    patterns: globs of the relative paths that this writer replaces or deletes.
    overwrite: whether unmodified files of an earlier writer of this kind may be replaced.
    locked: the process that started this one holds the lock on its behalf, so do not take it.
    reserved: globs of the paths that must not hold an unrecorded file. By default, `patterns`.
    find_legacy_files: lists the relative paths that a version with no manifest wrote in a
        directory. It is called only if the manifest has no section for `kind`.
    """

    def __init__(
        self,
        path: Path,
        kind: str,
        patterns: Sequence[str],
        *,
        overwrite: bool,
        locked: bool = False,
        reserved: Sequence[str] | None = None,
        find_legacy_files: Callable[[Path], Iterable[str]] = lambda _: (),
    ) -> None:
        self.path, self._kind, self._patterns = path, kind, patterns
        with ExitStack() as stack:
            if not locked:
                stack.enter_context(hold_lock(path / LOCK_SUFFIX, path))
            self._digests = read_manifest(path).get(kind) or {
                name: [_compute_digest(path / name)] for name in find_legacy_files(path)
            }
            globs = patterns if reserved is None else reserved
            matches = [file for pattern in globs for file in sorted(path.glob(pattern))]
            names = [*(file.relative_to(path).as_posix() for file in matches), *self._list_owned()]
            parents = {parent for pattern in globs for parent in Path(pattern).parents}
            if conflict := self._find_conflict(names, parents):
                raise InputError(f"{conflict} Move it away, or choose another --out.")
            existing = [name for name in names if (path / name).exists()]
            if existing and not overwrite:
                raise InputError(
                    f"{path} already holds {existing[0]} from an earlier {kind}. "
                    "Choose another --out, or pass --overwrite."
                )
            for abandoned in path.glob(f"{_STAGING_PREFIX}*"):
                shutil.rmtree(abandoned)
            self._lock = stack.pop_all()

    def close(self) -> None:
        """Release the lock. Closing twice is harmless."""
        self._lock.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def stage(self) -> Iterator[Path]:
        """Yield an empty directory to fill. On success its files replace this writer's files.

        A failure inside the block changes nothing. It may be called repeatedly.
        """
        staging = Path(mkdtemp(prefix=_STAGING_PREFIX, dir=self.path))
        try:
            yield staging
            self._commit(staging)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _commit(self, staging: Path) -> None:
        staged = {
            file.relative_to(staging).as_posix(): [_compute_digest(file)]
            for file in sorted(staging.rglob("*"))
            if file.is_file()
        }
        stale = [name for name in self._list_owned() if name not in staged]
        parents = {parent for name in staged for parent in Path(name).parents}
        if conflict := self._find_conflict([*staged, *stale], parents):
            unsaved = staging.rename(mkdtemp(prefix="unsaved-", dir=self.path))
            raise InputError(f"{conflict} Nothing was replaced. The new files are in {unsaved}.")
        previous = self._digests
        final = {name: previous[name] for name in previous if name not in stale} | staged
        self._save_digests(
            previous | {name: previous.get(name, []) + final[name] for name in final}
        )

        def move_files() -> None:
            for name in staged:
                if (staging / name).exists():
                    (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                    (staging / name).replace(self.path / name)
            for name in stale:
                (self.path / name).unlink(missing_ok=True)
            self._save_digests(final)

        try:
            move_files()
        except KeyboardInterrupt:  # Stopping here would leave a mixture of old and new files.
            move_files()
            raise

    def _list_owned(self) -> list[str]:
        """Return the recorded paths that match `patterns` and are inside the directory."""
        return [
            name
            for name in self._digests
            if ".." not in Path(name).parts
            and any(fnmatchcase(name, pattern) for pattern in self._patterns)
        ]

    def _find_conflict(self, names: Iterable[str], parents: Iterable[Path]) -> str | None:
        """Describe the first of `parents` that is a file, or of `names` that must be kept."""
        for parent in parents:
            if (self.path / parent).is_file():
                return f"{self.path / parent} is a file, expected a directory."
        for name in dict.fromkeys(names):
            file = self.path / name
            if not (file.exists() or file.is_symlink()):
                continue
            if name not in self._digests:
                return (
                    f"{file} is not a known, unmodified output of an earlier {self._kind}, "
                    "so even --overwrite does not replace it."
                )
            if not file.is_file() or _compute_digest(file) not in self._digests[name]:
                return (
                    f"{file} was modified after an earlier {self._kind} wrote it, "
                    "so even --overwrite does not replace it."
                )
        return None

    def _save_digests(self, digests: Digests) -> None:
        manifest = read_manifest(self.path) | {self._kind: digests}
        text = _MANIFEST.dump_json(manifest, indent=1).decode()
        write_text(self.path / MANIFEST_FILENAME, f"{text}\n")
        self._digests = digests


def read_manifest(directory: Path) -> dict[str, Digests]:
    """Return the files that each kind of writer has recorded in `directory`."""
    path = directory / MANIFEST_FILENAME
    try:
        return _MANIFEST.validate_json(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise InputError(f"{path} is damaged. Restore it or delete it.") from error


def _compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
