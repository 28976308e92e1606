"""Images, directories and videos, through `mhng extract`."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from tabletop import TableObject, render_scene

from mhng_ros.data.table import read_table
from mhng_ros.data.thumbnails import read_thumbnails
from mhng_ros.perception.offline.extraction import extract

RENDERING = render_scene(
    [TableObject("box", "red", 0.0, -0.08), TableObject("ball", "blue", 0.05, 0.1, 0.02)]
)
FRUITS = Path(__file__).parents[4] / "shared/data/fruits"


def save_image(path, image=RENDERING.image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1])
    return path


def test_directory_with_hidden_files_symlinks_and_non_ascii_names(mhng, tmp_path):
    directory, table_path = tmp_path / "photos", tmp_path / "table.csv"
    for name in ("箱/one.JPG", "箱/=two 2.png", "loose.webp", "caf\udce9.png", ".thumbnails/x.png"):
        save_image(directory / name)
    for name in (".DS_Store", "箱/._one.JPG", "Thumbs.db", "notes.txt"):
        (directory / name).write_text("not an image")
    (directory / "loop").symlink_to(directory)
    mhng("extract", directory, "--out", table_path)
    table = read_table(table_path)
    assert list(table.scenes) == ["caf\\xe9.png", "loose.webp", "箱/=two 2.png", "箱/one.JPG"]
    assert table.frame["label_object"].tolist() == ["", "", "", "", "箱", "", "箱", ""]
    assert set(read_thumbnails(table_path)) == {("", scene) for scene in table.scenes}


def test_largest_object_is_attended_and_positions_are_image_fractions(mhng, tmp_path):
    mhng("extract", save_image(tmp_path / "one.png"), "--out", tmp_path / "table.csv")
    frame = pd.read_csv(tmp_path / "table.csv")
    centers = np.array([np.argwhere(mask).mean(axis=0)[::-1] + 0.5 for mask in RENDERING.masks])
    assert frame[["scene", "attended"]].to_numpy().tolist() == [["one.png", 1], ["one.png", 0]]
    assert frame.filter(like="position").to_numpy() == pytest.approx(centers / (320, 240), abs=3e-3)
    assert not {"agent", "label_object"} & set(frame)


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (120, 160)])
def test_uniform_image_is_one_object_with_a_warning(tmp_path, caplog, size):
    path = save_image(tmp_path / "blank.png", np.full((*size, 3), (0, 0, 200), np.uint8))
    (row,) = extract(path).frame.to_dict("records")
    assert (row["position_0"], row["position_1"], row["color_0"]) == pytest.approx((0.5, 0.5, 1))
    assert np.isfinite(row["object_0"])
    assert "blank.png: no object was detected" in caplog.text


@pytest.mark.parametrize(("every", "frame_indices"), [(0, range(6)), (0.4, [0, 2, 4])])
@pytest.mark.parametrize(("name", "codec"), [("clip.mp4", "mp4v"), ("clip.avi", "MJPG")])
def test_video_frames_are_scenes(tmp_path, name, codec, every, frame_indices):
    writer = cv2.VideoWriter(str(tmp_path / name), cv2.VideoWriter.fourcc(*codec), 5, (320, 240))
    for index in range(6):
        background = np.full((240, 320, 3), 170, np.uint8)
        writer.write(cv2.circle(background, (80 + 32 * index, 120), 20, (30, 30, 210), cv2.FILLED))
    writer.release()
    frame = extract(tmp_path / name, every=every).frame
    expected = [0.25 + 0.1 * index for index in frame_indices]
    assert frame["position_0"].tolist() == pytest.approx(expected, abs=0.01)
    assert frame["color_0"].min() > 0.99


@pytest.mark.parametrize(
    ("source", "options", "expected_error"),
    [
        ("absent", [], "does not exist"),
        ("empty", [], "is not a bag, and has no file"),
        ("corrupt", [], "b.jpg is not a readable image"),
        ("corrupt/c.mcap", [], "not a readable ROS 2 bag"),
        ("corrupt/d.db3", [], "not a readable ROS 2 bag"),
        ("corrupt/e.mcap.zstd", [], "not a readable ROS 2 bag"),
        ("corrupt/f.bag", [], "not a readable ROS 1 bag"),
        ("corrupt/g.mp4", [], "not a readable video"),
        ("corrupt/h.wav", [], "a WAV sound. Extract sounds with --features histograms"),
        ("corrupt/i.HEIC", [], "a HEIC image. Convert it"),
        ("corrupt/a.png", ["--features", "dino"], "Use one of default, dinov2"),
        ("corrupt/a.png", ["--topic", "/cam"], "is not a bag"),
        ("corrupt/a.png", ["--every", 1], "is not a bag or a video"),
    ],
)
def test_invalid_input_writes_no_table(mhng, tmp_path, source, options, expected_error):
    (tmp_path / "empty").mkdir()
    save_image(tmp_path / "corrupt/a.png")
    for name in ("b.jpg", "c.mcap", "d.db3", "e.mcap.zstd", "f.bag", "g.mp4", "h.wav", "i.HEIC"):
        (tmp_path / "corrupt" / name).write_text("text")
    result = mhng("extract", tmp_path / source, *options, "--out", tmp_path / "table.csv", status=2)
    assert expected_error in result.output
    assert not (tmp_path / "table.csv").exists()


@pytest.mark.parametrize("name", ["table.csv", "table.pictures.zip", "table.fits.npz"])
def test_existing_output_needs_overwrite(mhng, tmp_path, name):
    save_image(tmp_path / "one.png")
    (tmp_path / name).write_text("original")
    assert name in mhng("extract", tmp_path, "--out", tmp_path / "table.csv", status=2).output
    assert (tmp_path / name).read_text() == "original"
    mhng("extract", tmp_path, "--out", tmp_path / "table.csv", "--overwrite")
    assert len(pd.read_csv(tmp_path / "table.csv")) == 2


@pytest.mark.parametrize(
    "arguments",
    [
        "photos/one.png --out photos/one.png",
        "photos --out photos/one.png",
        "photos --features histograms --out photos/one.csv",
        "photos/one.png --calibration photos/one.csv --out photos/one.csv",
    ],
)
def test_overwrite_does_not_replace_an_input(mhng, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    save_image(Path("photos/one.png")).with_suffix(".csv").write_text("pressure_0\n1\n")
    contents = {path: path.read_bytes() for path in Path("photos").iterdir()}
    result = mhng("extract", *arguments.split(), "--overwrite", status=2)
    assert "would replace input" in result.output
    assert {path: path.read_bytes() for path in Path("photos").iterdir()} == contents


@pytest.mark.deep
@pytest.mark.skipif(not FRUITS.is_dir(), reason="needs ../shared/data/fruits")
def test_dinov2_nearest_neighbor_has_the_same_label():
    frame = extract(FRUITS, "dinov2").frame
    vectors, labels = frame.filter(regex="^object_").to_numpy(), frame["label_object"].to_numpy()
    assert vectors.shape == (120, 384)
    assert (labels[np.argsort(vectors @ vectors.T)[:, -2]] == labels).all()
