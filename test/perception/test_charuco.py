from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from driver import distort_image, make_bag_factory, write_bag
from tabletop import TableObject, render_scene

from mhng_ros.data.output_lock import lock_output_file
from mhng_ros.errors import InputError
from mhng_ros.perception.calibration import load_calibration
from mhng_ros.perception.charuco import SQUARE_SIZE, render_board_page
from mhng_ros.perception.offline.extraction import extract

SIZE = (640, 480)
FOV = 50.1


@pytest.fixture(scope="module")
def rendering():
    """A rendering of the printed page at the center of the table."""
    page = cv2.imdecode(np.frombuffer(render_board_page(Path("page.png")), np.uint8), 1)
    page = cv2.blur(cv2.resize(page, (1188, 840), interpolation=cv2.INTER_AREA), (3, 3))
    rendering = render_scene([], size=SIZE)
    table_from_page = np.array([[0, -1, 419.5], [-1, 0, 593.5], [0, 0, 4000]])  # 4 pixels per mm.
    homography = rendering.projection[:, [0, 1, 3]] @ table_from_page
    rendering.image = cv2.warpPerspective(page, homography, SIZE, borderValue=(150,) * 3)
    return rendering


@pytest.fixture(autouse=True)
def board_image(rendering, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("board.png", rendering.image)


def compute_pose_error(path, rendering):
    return np.abs(load_calibration(path).table_from_camera - rendering.pose).max()


def test_calibration_gives_pose_and_object_positions(mhng, rendering):
    mhng("calibrate", "board.png", "--fov", FOV, "--out", "a.yaml")
    assert compute_pose_error("a.yaml", rendering) < 0.003
    cv2.imwrite("cup.png", render_scene([TableObject("cup", "red", 0.08, -0.1)]).image)
    positions = extract("cup.png", calibration="a.yaml").frame.filter(like="position_")
    assert positions.to_numpy()[0] == pytest.approx([0.08, -0.1], abs=0.005)


def test_intrinsics_from_file_and_from_bag_agree(mhng, rendering):
    coefficients, factory = [-0.3, 0.1, 0.0, 0.0, 0.0], make_bag_factory()
    cv2.imwrite("board.png", image := distort_image(rendering, coefficients))
    intrinsics = {
        "image_width": 640,
        "image_height": 480,
        "camera_matrix": {"data": rendering.matrix.ravel().tolist()},
        "distortion_coefficients": {"data": coefficients},
    }
    Path("intrinsics.yaml").write_text(yaml.safe_dump(intrinsics))
    entries = [
        (1, "/left/image_raw/compressed", factory.build_image(image, encoding="png")),
        (2, "/left/camera_info", factory.build_camera_info(rendering.matrix, SIZE, coefficients)),
        (3, "/left/image_raw/compressed", factory.build_compressed_image(b"", "png")),
    ]
    mhng("calibrate", "board.png", "--camera-info", "intrinsics.yaml", "--out", "a.yaml")
    mhng("calibrate", write_bag(Path("bag"), entries), "--out", "b.yaml")
    assert compute_pose_error("a.yaml", rendering) < 0.003
    assert Path("a.yaml").read_text() == Path("b.yaml").read_text()


def test_video_is_calibrated_from_its_last_frame(mhng, rendering):
    writer = cv2.VideoWriter("board.avi", cv2.VideoWriter.fourcc(*"MJPG"), 5, SIZE)
    writer.write(np.zeros_like(rendering.image))
    writer.write(rendering.image)
    writer.release()
    mhng("calibrate", "board.avi", "--fov", FOV, "--out", "a.yaml")
    assert compute_pose_error("a.yaml", rendering) < 0.005


def test_square_size_sets_the_scale(mhng, rendering):
    mhng("calibrate", "board.png", "--fov", FOV, "--square", 2 * SQUARE_SIZE, "--out", "a.yaml")
    position = load_calibration("a.yaml").table_from_camera[:3, 3]
    assert position == pytest.approx(2 * rendering.pose[:3, 3], abs=0.01)


@pytest.mark.parametrize(
    ("transform", "options", "expected_error"),
    [
        (np.zeros_like, ["--fov", FOV], "shows 0 corners"),
        (np.fliplr, ["--fov", FOV], "is mirrored"),
        (np.flipud, ["--fov", FOV], "is mirrored"),
        (np.copy, [], "Give --camera-info"),
        (np.copy, ["--fov", "nan"], "must be finite"),
        (np.copy, ["--fov", 110], "the reprojection error is"),
    ],
)
def test_invalid_input_writes_no_file(mhng, rendering, transform, options, expected_error):
    cv2.imwrite("board.png", transform(rendering.image))
    result = mhng("calibrate", "board.png", *options, "--out", "a.yaml", status=2)
    assert expected_error in result.output
    assert [path.name for path in Path().iterdir()] == ["board.png"]


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        (["board.png", "--out", "old.yaml"], "already exists"),
        (["board.png", "--out", "board.png", "--overwrite"], "would replace input"),
        (["board.png", "--out", "a.yaml", "--board", "board.png", "--overwrite"], "replace input"),
        (["board.png", "--camera-info", "old.yaml", "--out", "old.yaml", "--overwrite"], "input"),
        (["board.png", "--out", "locked.yaml", "--overwrite"], "is locked"),
    ],
)
def test_existing_files_are_preserved(mhng, arguments, expected_error):
    Path("old.yaml").write_text("image_width: 640")
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    with lock_output_file(Path("locked.yaml"), overwrite=False):
        assert expected_error in mhng("calibrate", *arguments, "--fov", FOV, status=2).output
    assert {path: path.read_bytes() for path in Path().iterdir()} == contents


def test_calibration_file_keys_are_stable():
    lens = {"width": 320, "height": 240, "matrix": [300, 0, 160, 0, 300, 120, 0, 0, 1]}
    lens |= {"distortion": [0.1, 0, 0, 0], "model": "equidistant"}
    content = {"pose": np.eye(3, 4).tolist(), "lens": lens, "error": 0.2}
    Path("camera.yaml").write_text(yaml.safe_dump(content))
    assert yaml.safe_load(load_calibration("camera.yaml").to_yaml()) == content
    del lens["width"]
    Path("camera.yaml").write_text(yaml.safe_dump(content))
    with pytest.raises(InputError, match=r"`lens\.width` is missing"):
        load_calibration("camera.yaml")
