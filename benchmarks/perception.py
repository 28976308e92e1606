"""CPU time of perception on one core: a frame at several sizes, extraction, and calibration."""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from mhng_ros.perception.camera import CameraIntrinsics
from mhng_ros.perception.charuco import calibrate, render_board
from mhng_ros.perception.detection import annotate_image
from mhng_ros.perception.frame_processor import FrameProcessor
from mhng_ros.perception.offline.extraction import extract
from mhng_ros.perception.transforms import TransformBuffer

sys.path.append(str(Path(__file__).parents[1] / "test/helpers"))
from driver import make_bag_factory, write_bag
from tabletop import CONDITIONS, render_scene, sample_objects

FRAME_PERIOD = 1 / 60
FACTORY = make_bag_factory()


def measure_cpu_time(work: Callable[[], object], repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - start) / repeats


def process_and_annotate(processor: FrameProcessor, message: object) -> None:
    frame = processor.process_frame(message)
    annotate_image(frame.image, frame.detections)


def measure_frame_time(
    size: tuple[int, int], condition: str, encoding: str, distorted: bool
) -> float:
    """Return the mean time to decode, undistort, segment, localize and annotate a frame."""
    times = []
    for seed in range(5000, 5004):
        objects = sample_objects(np.random.default_rng(seed))
        rendering = render_scene(objects, seed, size=size, **CONDITIONS[condition])
        transforms = TransformBuffer()
        transforms.add(FACTORY.build_transform(rendering.pose), static=True)
        processor = FrameProcessor("camera", transforms, "table")
        processor.add_camera_info(
            FACTORY.build_camera_info(rendering.matrix, size, [-0.05 * distorted, 0, 0, 0, 0])
        )
        frame = FACTORY.build_image(rendering.image, encoding=encoding)
        times.append(measure_cpu_time(partial(process_and_annotate, processor, frame), 25))
    return float(np.mean(times))


def benchmark_frames() -> None:
    print("| Frame | ms | Share of 1/60 s |\n|---|---|---|")
    for size, condition, encoding, distorted in [
        ((320, 240), "plain", "rgb8", False),
        ((640, 480), "plain", "rgb8", False),
        ((640, 480), "all at once", "rgb8", False),
        ((640, 480), "all at once", "jpeg", True),
        ((1280, 720), "all at once", "yuyv", False),
    ]:
        duration = measure_frame_time(size, condition, encoding, distorted)
        name = f"{size[0]}x{size[1]} {encoding}, {condition}{', distorted' * distorted}"
        print(f"| {name} | {1000 * duration:.1f} | {duration / FRAME_PERIOD:.2f} |", flush=True)


def benchmark_commands(temporary_directory: Path) -> None:
    images = [
        render_scene(sample_objects(np.random.default_rng(seed))).image
        for seed in range(5000, 5010)
    ]
    recording = str(files("mhng_ros.examples") / "two-icubs.mcap")
    work: dict[str, Callable[[], object]] = {"the recording": lambda: extract(recording)}
    for count in (100, 1000):
        directory = temporary_directory / f"images{count}"
        directory.mkdir()
        for i in range(count):
            cv2.imwrite(str(directory / f"{i}.jpg"), images[i % 10])
        entries = ((i, "/image_raw", FACTORY.build_image(images[i % 10], i)) for i in range(count))
        bag = write_bag(temporary_directory / f"bag{count}", entries)
        work[f"{count} JPEG files"] = lambda directory=directory: extract(directory)
        work[f"a bag of {count} frames"] = lambda bag=bag: extract(bag)
    work["100 JPEG files, histograms"] = lambda: extract(
        temporary_directory / "images100", "histograms"
    )
    if find_spec("torch"):
        work["the recording, paper"] = lambda: extract(recording, "paper")
        work["the recording, dinov2"] = lambda: extract(recording, "dinov2")
    print("\n| Work | Seconds |\n|---|---|")
    for name, job in work.items():
        print(f"| extract {name} | {measure_cpu_time(job):.2f} |", flush=True)
    for square in (60, 400):
        page = cv2.cvtColor(
            np.pad(render_board(square), square, constant_values=255), cv2.COLOR_GRAY2BGR
        )
        intrinsics = CameraIntrinsics.from_field_of_view(page.shape[1], page.shape[0], fov=60)
        duration = measure_cpu_time(partial(calibrate, page, intrinsics))
        print(f"| calibrate {intrinsics.width}x{intrinsics.height} | {duration:.2f} |")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1), tempfile.TemporaryDirectory() as temporary_directory:
        benchmark_frames()
        benchmark_commands(Path(temporary_directory))
