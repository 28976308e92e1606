"""Writes a recording as one MCAP file, and replaces no file but an earlier recording."""

import itertools
import shutil
import signal
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from mhng_ros.data.atomic_io import atomic_write
from mhng_ros.data.output_lock import lock_output_file
from mhng_ros.errors import InputError
from mhng_ros.names import ROBOTS
from mhng_ros.perception.images import Message
from mhng_ros.perception.offline.bag_reader import BagReader
from mhng_ros.sim.messages import load_typestore, serialize_message

_ROBOT_TOPIC_TYPES = {
    "camera/camera_info": "sensor_msgs/msg/CameraInfo",
    "camera/image_raw": "sensor_msgs/msg/CompressedImage",
    "joint_states": "sensor_msgs/msg/JointState",
    "cue": "mhng_ros/msg/Cue",
}
# Exactly these topics identify a recording. A bag of a live game has raw images.
_TOPIC_TYPES = {
    "/tf": "tf2_msgs/msg/TFMessage",
    "/truth": "mhng_ros/msg/Truth",
    **{
        f"/{robot}/{topic}": type_name
        for robot in ROBOTS
        for topic, type_name in _ROBOT_TOPIC_TYPES.items()
    },
}


class BagEntry(NamedTuple):
    """A rosbags message, with its topic and its log time in nanoseconds."""

    stamp: int
    topic: str
    message: Message


class RecordingWriter:
    """Appends whole scenes to a bag. Create it with `open_recording`."""

    def __init__(self, writer: Writer) -> None:
        self.scene_count = 0
        self._writer = writer
        self._connections: dict[str, Any] = {}

    def write_scene(self, entries: Iterable[BagEntry]) -> None:
        with _defer_interrupt():
            for stamp, topic, message in entries:
                if topic not in self._connections:
                    self._connections[topic] = self._writer.add_connection(
                        topic, _TOPIC_TYPES[topic], typestore=load_typestore()
                    )
                self._writer.write(self._connections[topic], stamp, serialize_message(message))
            self.scene_count += 1


@contextmanager
def open_recording(path: Path, overwrite: bool = False) -> Iterator[RecordingWriter]:
    """Lock `path`, yield a writer, and move its bag to `path` once the block has succeeded.

    If the block raises InputError or KeyboardInterrupt, or another program writes `path` meanwhile,
    `path` is left as it is. The scenes go to a new NAME-first-N.mcap, which the exception names.
    """
    if path.suffix != ".mcap":
        raise InputError(f"{path}: readers detect a bag's format by its suffix. End it in .mcap.")
    with lock_output_file(path, overwrite):
        initial_version = _get_file_version(path)
        _check_replaceable(path)
        with tempfile.TemporaryDirectory(
            prefix=".recording-", dir=path.resolve().parent
        ) as staging:
            writer = Writer(Path(staging, "bag"), version=8, storage_plugin=StoragePlugin.MCAP)
            writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
            writer.open()
            recording, failure = RecordingWriter(writer), None
            try:
                yield recording
            except (InputError, KeyboardInterrupt) as error:
                if not recording.scene_count:
                    raise
                failure = error
            with _defer_interrupt():
                writer.close()
                (bag_path,) = Path(staging).glob("bag/*.mcap")
                if failure is None and _get_file_version(path) not in (initial_version, None):
                    failure = InputError(f"Another program wrote {path} during the recording.")
                destination = (
                    _reserve_partial_path(path, recording.scene_count) if failure else path
                )
                with atomic_write(destination) as temporary_path:
                    shutil.move(bag_path, temporary_path)
    if failure:
        message = f"{failure}\nThe recorded scenes are in {destination}.".lstrip()
        raise type(failure)(message) from failure


def _check_replaceable(path: Path) -> None:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    with suppress(InputError):
        if path.is_file() and BagReader(path).types == _TOPIC_TYPES:
            return
    raise InputError(
        f"{path} was not written by `mhng record`, so --overwrite does not replace it. "
        "Delete it, or choose another --out."
    )


def _get_file_version(path: Path) -> tuple[int, int, int] | None:
    """Return a value that changes when `path` is created, replaced or modified."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _reserve_partial_path(path: Path, scene_count: int) -> Path:
    """Create the first of NAME-first-N.mcap, NAME-first-N-2.mcap, ... that does not exist."""
    stem = f"{path.stem}-first-{scene_count}"
    candidate, suffixes = path.with_stem(stem), itertools.count(2)
    while True:
        try:
            candidate.touch(exist_ok=False)
            return candidate
        except FileExistsError:
            candidate = path.with_stem(f"{stem}-{next(suffixes)}")


@contextmanager
def _defer_interrupt() -> Iterator[None]:
    """Deliver a SIGINT after the block, so that Ctrl-C cannot truncate a scene or the file."""
    received = []
    previous_handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    if received:
        signal.raise_signal(signal.SIGINT)
