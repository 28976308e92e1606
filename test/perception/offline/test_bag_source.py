from importlib.resources import files

import numpy as np
import pytest
from driver import make_bag_factory, write_bag
from tabletop import TableObject, render_scene

from mhng_ros.errors import InputError
from mhng_ros.perception.offline.extraction import extract

RECORDING = str(files("mhng_ros.examples") / "two-icubs.mcap")
FACTORY = make_bag_factory()
Y_POSITIONS = [-0.1, 0.0, 0.1]
RENDERINGS = [render_scene([TableObject("ball", "red", 0.0, y)]) for y in Y_POSITIONS]
THEORA_TOPIC = ("/cam/image_raw/theora", "theora_image_transport/msg/Packet", "uint8[] data")


def build_frames(topic="/cam/image_raw", encoding="rgb8"):
    return [
        (seconds, topic, FACTORY.build_image(rendering.image, seconds, encoding))
        for seconds, rendering in enumerate(RENDERINGS, start=1)
    ]


def build_calibration(seconds, camera_info=None):
    camera_info = camera_info or FACTORY.build_camera_info(RENDERINGS[0].matrix)
    return [
        (seconds, "/cam/camera_info", camera_info),
        (seconds, "/tf_static", FACTORY.build_transform(RENDERINGS[0].pose)),
    ]


@pytest.mark.parametrize(
    ("storage", "topic", "encoding"),
    [
        ("MCAP", "/cam/image_raw", "rgb8"),
        ("SQLITE3", "/cam/image_raw", "yuyv"),
        ("SQLITE3", "/cam/image_raw/compressed", "jpeg"),
        ("MCAP", "/cam/image_raw/zstd", "zstd"),
    ],
)
def test_each_frame_is_a_scene_with_late_calibration(tmp_path, storage, topic, encoding):
    bag = write_bag(tmp_path / "bag", build_frames(topic, encoding) + build_calibration(9), storage)
    frame = extract(bag).frame
    assert frame["position_1"].tolist() == pytest.approx(Y_POSITIONS, abs=0.004)
    assert frame["color_0"].tolist() == pytest.approx([1, 1, 1], abs=0.01)
    (file,) = bag.glob("bag*")
    assert extract(file).frame.equals(frame)


def test_rectified_image_is_not_undistorted_again(tmp_path):
    info = FACTORY.build_camera_info(0.8 * RENDERINGS[0].matrix, distortion=(-0.4, 0.1, 0, 0, 0))
    info.p = np.column_stack([RENDERINGS[0].matrix, np.zeros(3)]).ravel()
    entries = build_calibration(0, info) + build_frames("/cam/image_rect_color")
    frame = extract(write_bag(tmp_path / "bag", entries)).frame
    assert frame["position_1"].tolist() == pytest.approx(Y_POSITIONS, abs=0.002)


def test_one_topic_is_selected_for_a_camera(tmp_path, caplog):
    encodings = {
        "/cam/aligned_depth_to_color/image_raw": "16UC1",
        "/cam/depth/image_rect_raw": "rgb8",
        "/cam/image_compressed": "jpeg",
        "/cam/image_raw": "rgb8",
        "/cam/image_raw/compressed": "jpeg",
        "/cam/image_raw/zstd": "zstd",
    }
    entries = [entry for item in encodings.items() for entry in build_frames(*item)]
    depth = FACTORY.build_compressed_image(b"\0", "16UC1; compressedDepth png")
    entries.append((1, "/cam/image_raw/compressedDepth", depth))
    bag = write_bag(tmp_path / "bag", entries, extra_topics=[THEORA_TOPIC])
    frame = extract(bag).frame
    assert (frame["scene"].tolist(), "agent" in frame) == (["0", "1", "2"], False)
    ignored = sorted({topic for _, topic, _ in entries} - {"/cam/image_raw"} | {THEORA_TOPIC[0]})
    assert f"Reading /cam/image_raw, and not {', '.join(ignored)}." in caplog.text
    assert len(extract(bag, every=1.5).frame) == 2
    for topic, expected_error in {
        "/cam/aligned_depth_to_color/image_raw": "is a depth topic",
        "/cam/image_raw/compressedDepth": "is a depth topic",
        "/cam/image_raw/theora": "carries Theora video",
        "/left": r"no images on /left\. Topics with images: /cam/aligned",
    }.items():
        with pytest.raises(InputError, match=expected_error):
            extract(bag, topics=[topic])


def test_bag_with_only_video_topics_names_the_codec(tmp_path):
    packet = (1, "/cam/image_compressed", FACTORY.build_compressed_image(b"\0\0\0\1", "h264"))
    with pytest.raises(InputError, match=r"carries 'h264' video.*republish"):
        extract(write_bag(tmp_path / "h264", [packet]))
    with pytest.raises(InputError, match=r"carries Theora video.*republish"):
        extract(write_bag(tmp_path / "theora", [], extra_topics=[THEORA_TOPIC]))


@pytest.mark.parametrize(("encoding", "has_color"), [("bayer_rggb8", False), ("mono8", True)])
def test_discarded_color_gives_no_color_modality(tmp_path, caplog, encoding, has_color):
    message = FACTORY.build_gray_jpeg(RENDERINGS[0].image, encoding)
    frame = extract(write_bag(tmp_path / "bag", [(1, "/cam/image_raw/compressed", message)])).frame
    assert ("color_0" in frame, "object_0" in frame) == (has_color, True)
    assert ("Use the raw topic, /cam/image_raw." in caplog.text) != has_color


@pytest.mark.parametrize("is_calibrated", [False, True])
@pytest.mark.parametrize("index", [0, 1])
def test_corrupt_frame_skips_only_its_scene(tmp_path, caplog, index, is_calibrated):
    entries = build_frames("/cam/image_raw/compressed", "jpeg")
    entries[index] = (*entries[index][:2], FACTORY.build_compressed_image(b"", "jpeg"))
    frame = extract(
        write_bag(tmp_path / "bag", entries + build_calibration(9) * is_calibrated)
    ).frame
    assert frame["scene"].tolist() == [str(1 - index), "2"]
    assert f"frame {index} is corrupt: /cam/image_raw/compressed" in caplog.text


def test_cameras_in_one_namespace_are_separate_and_infrared_is_ignored(tmp_path, caplog):
    entries = build_frames("/depth_rig/left") + build_frames("/depth_rig/right")
    entries += build_frames("/depth_rig/infra/image_raw", "mono8")
    frame = extract(write_bag(tmp_path / "bag", entries)).frame
    assert set(frame["agent"]) == {"/depth_rig/left", "/depth_rig/right"}
    assert "and not /depth_rig/infra/image_raw" in caplog.text


def test_frames_before_the_first_pose_are_skipped(tmp_path, caplog):
    poses = [(t - 0.1, "/tf", FACTORY.build_transform(RENDERINGS[0].pose, t)) for t in (2, 3)]
    entries = build_frames() + poses + build_calibration(0)[:1]
    frame = extract(write_bag(tmp_path / "bag", entries)).frame
    assert frame["position_1"].tolist() == pytest.approx(Y_POSITIONS[1:], abs=0.004)
    assert "Scene 0 is skipped" in caplog.text


def test_two_cameras_are_two_agents_with_one_attended_object(tmp_path):
    balls = [TableObject("ball", "red", 0.02, 0.08), TableObject("ball", "blue", 0.02, -0.08)]
    entries = []
    for name, y in (("left", 0.3), ("right", -0.3)):
        factory = make_bag_factory(name)
        rendering = render_scene(balls, camera_position=(-0.2, y, 0.4))
        entries += [
            (0, "/tf_static", factory.build_transform(rendering.pose)),
            (0, f"/{name}/camera_info", factory.build_camera_info(rendering.matrix)),
            (1 + y / 10, f"/{name}/image_raw", factory.build_image(rendering.image)),
        ]
    attended = extract(write_bag(tmp_path / "bag", entries)).frame.query("attended == 1")
    assert attended["agent"].tolist() == ["/left/image_raw", "/right/image_raw"]
    assert attended["position_1"].tolist() == pytest.approx([0.08, 0.08], abs=0.004)


def test_recording_has_labels_on_every_row_and_actions_on_attended_rows():
    frame = extract(RECORDING).frame
    assert frame.groupby("split")["scene"].nunique().to_dict() == {"test": 10, "train": 30}
    assert frame[["label_position", "label_object", "label_color"]].notna().all(axis=None)
    actions = frame.filter(regex="^action_")
    assert actions.shape[1] == 29
    assert actions.notna().all(axis=1).tolist() == (frame["attended"] == 1).tolist()


def test_missing_joint_is_named(tmp_path, caplog):
    (tmp_path / "arm.yaml").write_text("joints: {tail: [0, 1]}")
    with pytest.raises(InputError, match="no scene"):
        extract(RECORDING, body=tmp_path / "arm.yaml")
    assert "the bag lacks joint states for tail" in caplog.text


@pytest.mark.deep
def test_paper_features_are_fitted_on_each_robots_training_scenes():
    frame = extract(RECORDING, "paper").frame
    objects, colors = frame.filter(regex="^object_"), frame.filter(regex="^color_")
    assert (objects.shape[1], colors.shape[1]) == (30, 10)
    assert colors.sum(axis=1).to_numpy() == pytest.approx(1)
    means = objects.groupby([frame["split"], frame["agent"]]).mean().abs().max(axis=1)
    assert np.all(means["train"] < 1e-9) and np.all(means["test"] > 0.01)
