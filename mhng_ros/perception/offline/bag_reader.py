"""Reads ROS 2 bags (MCAP or sqlite3) and ROS 1 bags without ROS.

The storage files are opened directly. Of metadata.yaml only the file list is used, because its
other entries can be blank or differ from the files, and an interrupted recorder writes none.
"""

import re
import shutil
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mhng_ros.config_files import read_yaml
from mhng_ros.errors import InputError
from mhng_ros.perception.images import IMAGE_SUFFIXES, Message
from mhng_ros.perception.offline.sqlite_repair import needs_repair, write_repaired_copy

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CAMERA_INFO_TYPE = "sensor_msgs/msg/CameraInfo"
_METADATA_FILENAME, _METADATA_KEY = "metadata.yaml", "rosbag2_bagfile_information"
_STORAGE_FILENAME = re.compile(
    r"(?P<stem>[^.].*?)(_(?P<index>\d+))?\.(?P<format>mcap|db3|bag)(?P<zstd>\.zstd?)?",
    re.IGNORECASE,
)
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def is_bag(path: Path) -> bool:
    """Return whether `path` is a storage file, or the directory of one recording."""
    if not path.is_dir():
        return bool(_STORAGE_FILENAME.fullmatch(path.name))
    if _has_metadata(path):
        return True
    if any(child.is_dir() or child.suffix.lower() in IMAGE_SUFFIXES for child in path.iterdir()):
        return False
    return len({match["stem"] for match in _match_storage_files(path)}) == 1


class BagReader:
    """A bag directory or one storage file.

    types: the message type of each topic.
    message_counts: the number of messages on each topic.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self.message_counts: Counter[str] = Counter()
        self._temporary_directory: TemporaryDirectory[str] | None = None
        with self._convert_errors():
            self._files = [self._prepare_file(file) for file in _list_storage_files(path)]
            for file in self._files:
                with _create_reader(file) as reader:
                    for connection in reader.connections:
                        self.types[connection.topic] = connection.msgtype
                        self.message_counts[connection.topic] += connection.msgcount

    def find_topics(self, *message_types: str) -> list[str]:
        """Return the sorted topics that have one of `message_types`."""
        return sorted(topic for topic, name in self.types.items() if name in message_types)

    def iter_messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Message]]:
        """Yield (topic, receive time in nanoseconds, message) for `topics`, in recorded order."""
        with self._convert_errors():
            for file in self._files:
                yield from _read_messages(file, topics)

    def read_first_message(self, topic: str) -> Message | None:
        return next((message for _, _, message in self.iter_messages([topic])), None)

    def _prepare_file(self, file: Path) -> Path:
        """Return `file`, or a temporary copy of it if rosbags cannot read it in place."""
        if file.suffix.lower() in (".zst", ".zstd"):
            copy = self._make_temporary_path(file.stem)
            with zstd.open(file) as source, copy.open("wb") as destination:
                shutil.copyfileobj(source, destination)
            file = copy
        if file.suffix.lower() == ".db3" and needs_repair(file):
            copy = self._make_temporary_path(f"repaired_{file.name}")
            write_repaired_copy(file, copy)
            file = copy
        return file

    def _make_temporary_path(self, name: str) -> Path:
        self._temporary_directory = self._temporary_directory or TemporaryDirectory()
        return Path(self._temporary_directory.name, name)

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # Corrupt data fails in sqlite, a decompressor or a parser.
            is_ros1 = self.path.suffix == ".bag" and self.path.is_file()
            remedy = "`rosbag reindex`" if is_ros1 else "`mcap recover` or sqlite3's `.recover`"
            raise InputError(
                f"{self.path} is not a readable ROS {1 if is_ros1 else 2} bag ({error}). "
                f"If the recording was interrupted, repair it with {remedy}."
            ) from error


class _KnownSchemas(dict[int, Any]):
    """Omits the MCAP schemas that rosbag2 marks as "unknown", on which rosbags raises KeyError."""

    def __setitem__(self, schema_id: int, schema: Any) -> None:
        if schema.encoding in ("ros2msg", "ros2idl", "omgidl", ""):
            super().__setitem__(schema_id, schema)


def _has_metadata(directory: Path) -> bool:
    path = directory / _METADATA_FILENAME
    return path.is_file() and _METADATA_KEY.encode() in path.read_bytes()


def _match_storage_files(directory: Path) -> list[re.Match[str]]:
    names = sorted(child.name for child in directory.iterdir() if child.is_file())
    return [match for name in names if (match := _STORAGE_FILENAME.fullmatch(name))]


def _list_storage_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if _has_metadata(path):
        names = read_yaml(path / _METADATA_FILENAME)[_METADATA_KEY].get("relative_file_paths")
        files = [path / Path(name).name for name in names or ()]
        if missing_files := [file for file in files if not file.is_file()]:
            raise InputError(
                f"{missing_files[0]} is listed in {_METADATA_FILENAME} but does not exist. "
                f"Restore it, or remove {_METADATA_FILENAME} to read the remaining files."
            )
        if files:
            return files
    # `ros2 bag play` leaves NAME_0.db3 beside NAME_0.db3.zstd, so take one file for each index.
    names_by_index = {int(match["index"] or -1): match[0] for match in _match_storage_files(path)}
    return [path / name for _, name in sorted(names_by_index.items())]


def _create_reader(file: Path) -> Any:
    from rosbags import rosbag1
    from rosbags.rosbag2.storage_mcap import McapReader
    from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

    reader_types = {".bag": rosbag1.Reader, ".db3": Sqlite3Reader, ".mcap": McapReader}
    reader: Any = reader_types[file.suffix.lower()](file)
    if isinstance(reader, McapReader):
        reader.schemas = _KnownSchemas()
    reader.open()
    return closing(reader)


def _read_messages(file: Path, topics: Collection[str]) -> Iterator[tuple[str, int, Message]]:
    is_ros1, is_mcap = file.suffix.lower() == ".bag", file.suffix.lower() == ".mcap"
    with _create_reader(file) as reader:
        connections = [item for item in reader.connections if item.topic in topics]
        if not connections:
            return
        # In an MCAP file whose chunks have no message index, `messages` silently yields nothing.
        is_indexed = (
            all(chunk.message_index_offsets for chunk in reader.chunks) if is_mcap else True
        )
        read = reader.messages if is_indexed else reader.messages_scan
        message_count = 0
        for connection, time_ns, data in read(connections):
            message_count += 1
            yield connection.topic, time_ns, _deserialize(data, connection, is_ros1)
        expected_count = sum(connection.msgcount for connection in connections)
        if message_count < expected_count:
            raise ValueError(f"{message_count} of {expected_count} messages could be read")


def _deserialize(data: bytes, connection: Any, is_ros1: bool) -> Message:
    message_type, definition = connection.msgtype, connection.msgdef
    text = definition.data if definition.format.name == "MSG" else ""
    typestore = _load_typestore(message_type, text)
    if is_ros1:
        message = typestore.deserialize_ros1(data, message_type)
    else:
        # CDR starts with a zero byte, so the magic number identifies per-message compression.
        cdr = zstd.decompress(data) if data[:4] == _ZSTD_MAGIC else data
        message = typestore.deserialize_cdr(cdr, message_type)
    if message_type == CAMERA_INFO_TYPE and hasattr(message, "K"):  # The ROS 1 field names.
        message.d, message.k, message.r, message.p = message.D, message.K, message.R, message.P
    return message


@cache
def _load_typestore(message_type: str, definition: str) -> Any:
    """Parse one type's definition, so that an unused type, such as a service event, cannot fail.

    Bags from before ROS 2 Iron have no definitions, and use Jazzy's.
    """
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    if not definition:
        return get_typestore(Stores.ROS2_JAZZY)
    typestore = get_typestore(Stores.EMPTY)
    typestore.register(get_types_from_msg(definition, message_type))
    return typestore
