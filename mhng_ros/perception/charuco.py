"""Estimates a fixed camera's pose in the table frame from a printed ChArUco board."""

from collections import deque
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np

from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.calibration import Calibration
from mhng_ros.perception.camera import CameraIntrinsics
from mhng_ros.perception.image_messages import decode_message
from mhng_ros.perception.images import ImageDecodeError, Pixels, read_image
from mhng_ros.perception.intrinsics_files import load_intrinsics
from mhng_ros.perception.offline.bag_cameras import read_camera_info, select_cameras
from mhng_ros.perception.offline.bag_reader import BagReader, is_bag
from mhng_ros.perception.offline.video_source import VIDEO_SUFFIXES, iter_video_frames

SQUARE_SIZE = 0.035  # Metres. 7 x 5 squares of this size fit on A4 and on Letter.
BOARD_SHAPE = (7, 5)
_PAGE_SIZE = np.array([0.297, 0.210])  # A4, in metres.
_METRES_PER_INCH = 0.0254
_GAMMA = 2.2
_MIN_CORNER_COUNT = 8
_MAX_RELATIVE_ERROR = 0.003  # As a fraction of the image width: 2 pixels in 640.
_DETECTION_WIDTH = 1280  # Markers are detected more reliably in a small image if it is upscaled.
_CANDIDATE_FRAME_COUNT = 10


def render_board(square_pixels: int = 200) -> Pixels:
    """Return the board without a margin. The table frame has x up this image and y to its left."""
    size = [count * square_pixels for count in BOARD_SHAPE]
    return _create_board(SQUARE_SIZE).generateImage(size)


def render_board_page(path: Path) -> bytes:
    """Return an A4 page with the board at its true size, in the format of the suffix of `path`."""
    from matplotlib.figure import Figure

    page_fraction = np.array(BOARD_SHAPE) * SQUARE_SIZE / _PAGE_SIZE
    width, height = _PAGE_SIZE / _METRES_PER_INCH
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((*(1 - page_fraction) / 2, *page_fraction))
    axes.imshow(render_board(), cmap="gray", interpolation="none", aspect="auto")
    axes.set_axis_off()
    caption = f"Print at 100%: a square is {SQUARE_SIZE * 1000:g} mm. This edge faces the robots."
    figure.text(0.5, 0.035, caption, ha="center")
    file_format = path.suffix[1:].lower()
    if file_format not in figure.canvas.get_supported_filetypes():
        raise InputError(f"{path}: the board cannot be saved as {file_format!r}. Use a .pdf file.")
    buffer = BytesIO()
    figure.savefig(buffer, format=file_format, dpi=300)
    return buffer.getvalue()


def calibrate_file(
    source: Path,
    camera_info: Path | None = None,
    fov: float | None = None,
    topic: str | None = None,
    square_size: float = SQUARE_SIZE,
) -> Calibration:
    """Calibrate from an image, or from the last frame of a bag or video.

    The intrinsics come from `camera_info`, else from `fov`, else from the bag's CameraInfo.
    The last frame is used because a camera adjusts its exposure during the first ones.
    """
    if not np.isfinite([square_size, fov or 0]).all():
        raise InputError(f"--fov ({fov}) and --square ({square_size}) must be finite.")
    intrinsics = None
    if is_bag(source):
        image, intrinsics = _read_last_frame(BagReader(source), topic)
    elif source.suffix.lower() in VIDEO_SUFFIXES:
        image = deque(iter_video_frames(source), maxlen=1)[0]
    else:
        image = read_image(source)
    if camera_info:
        intrinsics = load_intrinsics(camera_info)
    elif fov:
        intrinsics = CameraIntrinsics.from_field_of_view(image.shape[1], image.shape[0], fov)
    if intrinsics is None:
        raise InputError(f"{source} has no camera intrinsics. Give --camera-info FILE or --fov.")
    return calibrate(image, intrinsics, square_size, str(source))


def calibrate(
    image: Pixels,
    intrinsics: CameraIntrinsics,
    square_size: float = SQUARE_SIZE,
    source: str = "The image",
) -> Calibration:
    """Return the camera's pose relative to the board's center. `source` names `image` in errors."""
    if not intrinsics.matches_aspect_ratio(image):
        raise InputError(
            f"{source} is {image.shape[1]}x{image.shape[0]}, but the intrinsics are for "
            f"{intrinsics.width}x{intrinsics.height}. Use the same camera mode for both."
        )
    image, matrix = intrinsics.undistort(image)
    board = _create_board(square_size)
    pixels, corner_ids = _find_corners(image, board)
    if len(corner_ids) < _MIN_CORNER_COUNT:
        if len(_find_corners(cv2.flip(image, 1), board)[1]) >= _MIN_CORNER_COUNT:
            raise InputError(
                f"{source} is mirrored. Disable the mirror or flip option of the camera or its "
                "driver, and record the board again."
            )
        raise InputError(
            f"{source} shows {len(corner_ids)} corners of the board, expected at least "
            f"{_MIN_CORNER_COUNT}. Lay the page from `mhng calibrate --board board.pdf` flat and "
            "in full view."
        )
    board_center = np.array(BOARD_SHAPE) * square_size / 2
    right, down = (np.array(board.getChessboardCorners())[corner_ids, :2] - board_center).T
    points = np.column_stack([-down, -right, np.zeros(len(corner_ids))])
    zero_distortion = np.zeros(5)
    _, rvec, tvec = cv2.solvePnP(points, pixels, matrix, zero_distortion, flags=cv2.SOLVEPNP_SQPNP)
    rvec, tvec = cv2.solvePnPRefineLM(points, pixels, matrix, zero_distortion, rvec, tvec)
    projected = cv2.projectPoints(points, rvec, tvec, matrix, zero_distortion)[0][:, 0]
    error = float(np.sqrt(((projected - pixels) ** 2).sum(axis=1).mean()))
    if not error <= (max_error := _MAX_RELATIVE_ERROR * image.shape[1]):
        raise InputError(
            f"{source}: the reprojection error is {error:.1f} pixels, expected at most "
            f"{max_error:.1f}. Flatten the page, or calibrate the intrinsics again."
        )
    rotation = cv2.Rodrigues(rvec)[0].T
    pose = np.column_stack([rotation, -rotation @ tvec]).round(6)
    return Calibration(pose=pose.tolist(), lens=intrinsics, error=round(error, 3))


def _read_last_frame(bag: BagReader, topic: str | None) -> tuple[Pixels, CameraIntrinsics | None]:
    """Return the last frame that is not corrupt, and the intrinsics from the camera's info."""
    cameras = select_cameras(bag, [topic] if topic else [])
    if len(cameras) > 1:
        raise InputError(f"{bag.path} has several cameras. Choose a --topic: {', '.join(cameras)}.")
    camera, camera_info = cameras[0], read_camera_info(bag, cameras[0], last=True)
    intrinsics = camera_info and CameraIntrinsics.from_camera_info(camera_info, camera)
    for _, _, message in reversed(deque(bag.iter_messages(cameras), _CANDIDATE_FRAME_COUNT)):
        with suppress(ImageDecodeError):
            return decode_message(message, camera), intrinsics
    raise InputError(f"{bag.path}: the last frames on {camera} are corrupt. Record it again.")


def _create_board(square_size: float) -> cv2.aruco.CharucoBoard:
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard(BOARD_SHAPE, square_size, 0.75 * square_size, dictionary)


def _find_corners(image: Pixels, board: cv2.aruco.CharucoBoard) -> tuple[Floats, Pixels]:
    """Return the corners' pixel coordinates (corner_count, 2) and ids (corner_count,)."""
    # Blur is linear in light, so a camera's gamma curve dilates the white cells.
    linear_image = (255 * np.linspace(0, 1, 256) ** _GAMMA).astype(np.uint8)[image]
    scale = max(1, _DETECTION_WIDTH // image.shape[1])
    best_pixels, best_ids = np.empty((0, 2)), np.empty(0, int)
    for candidate in (linear_image, image):
        upscaled = cv2.resize(candidate, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        corners, ids, _, _ = cv2.aruco.CharucoDetector(board).detectBoard(upscaled)
        if ids is not None and len(ids) > len(best_ids):
            best_pixels = (corners.reshape(-1, 2).astype(float) + 0.5) / scale - 0.5
            best_ids = ids.ravel()
    return best_pixels, best_ids
