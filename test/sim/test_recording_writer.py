"""File handling of a recording, on the packaged recording's messages and without Gazebo."""

import shutil
import signal

import pytest
from rosbags.rosbag2 import StoragePlugin, Writer

from mhng_ros.errors import InputError
from mhng_ros.perception.offline.bag_reader import BagReader
from mhng_ros.sim.messages import load_typestore
from mhng_ros.sim.recording_writer import BagEntry, open_recording
from mhng_ros.sim.replay_index import EXAMPLE_BAG_PATH, read_recorded_scenes


@pytest.fixture(scope="module")
def entries():
    """The entries of the first scene, of which the Truth is the last."""
    bag, entries = BagReader(EXAMPLE_BAG_PATH), []
    for topic, stamp, message in bag.iter_messages(bag.types):
        entries.append(BagEntry(stamp, topic, message))
        if topic == "/truth":
            return entries
    raise AssertionError("The packaged recording has no Truth.")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scenes.mcap"


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def assert_one_complete_scene(path):
    (scene,) = read_recorded_scenes(path)
    assert scene.is_complete(["robot_a", "robot_b"])


def test_overwrite_replaces_an_earlier_recording(path, entries):
    shutil.copy(EXAMPLE_BAG_PATH, path)
    for _ in range(2):
        with open_recording(path, overwrite=True) as writer:
            writer.write_scene(entries)
        assert list(path.parent.iterdir()) == [path]
        assert_one_complete_scene(path)


def test_overwrite_does_not_replace_a_bag_from_another_source(path, tmp_path_factory):
    directory = tmp_path_factory.mktemp("other") / "bag"
    with Writer(directory, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        connection = writer.add_connection("/go", "std_msgs/msg/Bool", typestore=load_typestore())
        writer.write(connection, 0, b"\0\1\0\0\1")
    shutil.copy(next(directory.glob("*.mcap")), path)
    expected = read_files(path.parent)
    with pytest.raises(InputError, match="not written by"), open_recording(path, overwrite=True):
        pass
    assert read_files(path.parent) == expected


@pytest.mark.parametrize("error_type", [InputError, KeyboardInterrupt])
def test_a_partial_recording_replaces_no_file(path, entries, error_type):
    shutil.copy(EXAMPLE_BAG_PATH, path)
    path.with_stem("scenes-first-1").write_text("user data")
    path.with_stem("scenes-first-1-2").touch()
    expected, partial_path = read_files(path.parent), path.with_stem("scenes-first-1-3")
    with (
        pytest.raises(error_type, match=f"are in {partial_path}"),
        open_recording(path, overwrite=True) as writer,
    ):
        writer.write_scene(entries)
        raise error_type
    assert_one_complete_scene(partial_path)
    partial_path.unlink()
    assert read_files(path.parent) == expected


def test_a_file_that_appears_during_the_recording_is_not_replaced(path, entries):
    with pytest.raises(InputError, match="Another program wrote"), open_recording(path) as writer:
        writer.write_scene(entries)
        path.write_text("user data")
    assert path.read_text() == "user data"
    assert_one_complete_scene(path.with_stem("scenes-first-1"))


def test_an_interrupt_does_not_truncate_a_scene(path, entries):
    def iter_entries():
        yield entries[0]
        signal.raise_signal(signal.SIGINT)
        yield from entries[1:]

    with pytest.raises(KeyboardInterrupt), open_recording(path) as writer:
        writer.write_scene(iter_entries())
    assert_one_complete_scene(path.with_stem("scenes-first-1"))


def test_an_interrupt_before_the_first_scene_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), open_recording(tmp_path / "new" / "scenes.mcap"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
