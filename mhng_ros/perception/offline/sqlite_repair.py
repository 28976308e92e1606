"""Repairs copies of the sqlite3 bags that rosbag2 reads but rosbags does not.

An interrupted recorder leaves messages in the write-ahead log, which rosbags ignores. A type whose
definition the recorder did not find has the encoding "unknown", on which rosbags raises KeyError.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

_UNKNOWN_DEFINITIONS = "FROM message_definitions WHERE encoding NOT IN ('ros2msg', 'ros2idl')"


def needs_repair(path: Path) -> bool:
    if _get_log_path(path).is_file():
        return True
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as database:
        return _has_unknown_definitions(database)


def write_repaired_copy(path: Path, destination: Path) -> None:
    shutil.copyfile(path, destination)
    if _get_log_path(path).is_file():
        shutil.copyfile(_get_log_path(path), _get_log_path(destination))
    with closing(sqlite3.connect(destination, isolation_level=None)) as database:
        if _has_unknown_definitions(database):
            database.execute(f"DELETE {_UNKNOWN_DEFINITIONS}")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _get_log_path(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def _has_unknown_definitions(database: sqlite3.Connection) -> bool:
    has_table = database.execute("PRAGMA table_info(message_definitions)").fetchone()
    return bool(has_table and database.execute(f"SELECT 1 {_UNKNOWN_DEFINITIONS}").fetchone())
