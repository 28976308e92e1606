"""Storage formats. Each test writes three frames, and expects the table of a plain MCAP bag."""

import re
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest
import yaml
from driver import CameraMessageFactory, load_typestore, make_bag_factory, write_bag
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from tabletop import TableObject, render_scene

from mhng_ros.errors import InputError
from mhng_ros.perception.offline.extraction import extract

FACTORY = make_bag_factory()
Y_POSITIONS = [-0.1, 0.0, 0.1]
RENDERINGS = [render_scene([TableObject("ball", "red", 0.0, y)]) for y in Y_POSITIONS]
STORAGES = ["MCAP", "SQLITE3"]


def build_entries(factory=FACTORY):
    return [
        (1, "/cam/camera_info", factory.build_camera_info(RENDERINGS[0].matrix)),
        (1, "/tf_static", factory.build_transform(RENDERINGS[0].pose)),
        *(
            (seconds, "/cam/image_raw", factory.build_image(rendering.image, seconds))
            for seconds, rendering in enumerate(RENDERINGS, start=2)
        ),
    ]


def assert_extracts_all_frames(path):
    assert extract(path).frame["position_1"].tolist() == pytest.approx(Y_POSITIONS, abs=0.004)


def edit_metadata(bag, edit):
    content = yaml.safe_load((bag / "metadata.yaml").read_text())
    edit(content["rosbag2_bagfile_information"])
    (bag / "metadata.yaml").write_text(yaml.safe_dump(content))


@pytest.mark.parametrize("mode", ["FILE", "MESSAGE"])
@pytest.mark.parametrize("storage", STORAGES)
def test_compressed_bag_as_directory_as_file_and_without_metadata(tmp_path, storage, mode):
    def configure(writer):
        writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)

    bag = write_bag(tmp_path / "bag", build_entries(), storage, configure)
    assert_extracts_all_frames(bag)
    (bag / "metadata.yaml").unlink()
    assert_extracts_all_frames(bag)
    assert_extracts_all_frames(*bag.iterdir())


def test_split_files_without_metadata_are_read_in_numeric_order(tmp_path):
    entries, bag = build_entries(), tmp_path / "bag"
    bag.mkdir()
    for index, part in {2: entries[:3], 9: entries[3:4], 10: entries[4:]}.items():
        (file,) = write_bag(tmp_path / f"part{index}", part).glob("*.mcap")
        file.rename(bag / f"bag_{index}.mcap")
    assert_extracts_all_frames(bag)


@pytest.mark.parametrize("storage", STORAGES)
def test_metadata_that_differs_from_storage_is_ignored(tmp_path, storage):
    def edit(metadata):
        metadata["storage_identifier"] = ""
        for topic in metadata["topics_with_message_count"]:
            topic["topic_metadata"]["type_description_hash"] = "RIHS01_" + "0" * 64

    edit_metadata(bag := write_bag(tmp_path / "bag", build_entries(), storage), edit)
    assert_extracts_all_frames(bag)


def test_missing_storage_file_is_named(tmp_path):
    bag = write_bag(tmp_path / "bag", build_entries())
    edit_metadata(bag, lambda metadata: metadata["relative_file_paths"].append("bag_1.mcap"))
    with pytest.raises(InputError, match=r"bag_1\.mcap is listed in metadata\.yaml"):
        extract(bag)


@pytest.mark.parametrize("encoding", ["ros2msg", "unknown"])
@pytest.mark.parametrize("storage", STORAGES)
def test_service_event_topic_is_ignored(tmp_path, storage, encoding):
    definition = "=" * 80 + "\nSRV: std_srvs/srv/Trigger\n---\nbool success\nstring message\n"
    event = ("/capture/_service_event", "std_srvs/srv/Trigger_Event", definition)
    bag = write_bag(tmp_path / "bag", build_entries(), storage, extra_topics=[event])
    (file,) = bag.glob("bag*")
    # In both formats, the schema's encoding follows its name.
    pattern = rb"(Trigger_Event(?:\x07\0\0\0)?)ros2msg"
    data, count = re.subn(pattern, rb"\g<1>" + encoding.encode(), file.read_bytes())
    assert count
    file.write_bytes(data)
    assert_extracts_all_frames(bag)
    assert file.read_bytes() == data


def test_mcap_without_message_indexes(tmp_path):
    (file,) = write_bag(tmp_path / "bag", build_entries()).glob("*.mcap")
    data = bytearray(file.read_bytes())
    (offset,), chunk_count = struct.unpack_from("<Q", data, len(data) - 28), 0
    while data[offset] != 0x02:  # The summary section ends at the footer record.
        (length,) = struct.unpack_from("<Q", data, offset + 1)
        if data[offset] == 0x08:  # A chunk index: empty its map, and pad the record.
            map_offset, end = offset + 9 + 32, offset + 9 + length
            (map_size,) = struct.unpack_from("<I", data, map_offset)
            tail = data[map_offset + 4 + map_size + 8 : end]
            data[map_offset:end] = bytes(4 + 8) + tail + bytes(map_size)
            chunk_count += 1
        offset += 9 + length
    assert chunk_count
    file.write_bytes(data)
    assert_extracts_all_frames(file)


def test_sqlite_write_ahead_log_of_interrupted_recorder(tmp_path):
    (file,) = write_bag(tmp_path / "bag", build_entries(), "SQLITE3").glob("*.db3")
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        rows = database.execute("SELECT * FROM messages").fetchall()
        database.execute("DELETE FROM messages")
        database.execute("PRAGMA journal_mode=WAL")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        copy = shutil.copytree(file.parent, tmp_path / "copy")
    assert_extracts_all_frames(copy)


@pytest.mark.parametrize("is_converted", [False, True])
def test_ros1_message_definitions(tmp_path, is_converted):
    ros1_types = get_typestore(Stores.ROS1_NOETIC)
    tf_type = "tf2_msgs/msg/TFMessage"
    ros1_types.register({tf_type: load_typestore().fielddefs[tf_type]})

    def get_class(name):
        def build(**fields):
            if name == "std_msgs/msg/Header":
                fields["seq"] = 0
            if name == "sensor_msgs/msg/CameraInfo":
                fields |= {key.upper(): fields.pop(key) for key in "dkrp"}
            return ros1_types.types[name](**fields)

        return build

    factory = CameraMessageFactory(get_class)
    entries = build_entries(factory)
    path = tmp_path / ("converted" if is_converted else "ros1.bag")
    writer = rosbag2.Writer(path, version=9) if is_converted else rosbag1.Writer(path)
    serialize = ros1_types.serialize_cdr if is_converted else ros1_types.serialize_ros1
    with writer:
        connections = {
            topic: writer.add_connection(topic, message.__msgtype__, typestore=ros1_types)
            for _, topic, message in entries[:3]
        }
        for seconds, topic, message in entries:
            writer.write(
                connections[topic], seconds * 10**9, serialize(message, message.__msgtype__)
            )
    assert_extracts_all_frames(path)


@pytest.mark.parametrize("storage", STORAGES)
def test_bag_without_messages_is_an_error(tmp_path, storage):
    topic = ("/cam/image_raw", "sensor_msgs/msg/Image", "uint8[] data")
    with pytest.raises(InputError, match=r"no images\. Its topics: /cam/image_raw \(0 messages\)"):
        extract(write_bag(tmp_path / "bag", [], storage, extra_topics=[topic]))


@pytest.mark.parametrize("other_name", ["metadata.yaml", "recording.mcap"])
def test_image_directory_with_unrelated_file_is_not_a_bag(tmp_path, other_name):
    (tmp_path / other_name).write_text("author: me")
    (tmp_path / "cups").mkdir()
    (tmp_path / "cups/a.pgm").write_bytes(b"P5 8 8 255 " + bytes(64))
    assert extract(tmp_path).frame["scene"].tolist() == ["cups/a.pgm"]
