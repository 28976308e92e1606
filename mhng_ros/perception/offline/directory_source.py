"""Builds observations from an image file or a directory tree of them."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from mhng_ros import limits
from mhng_ros.data.observation import Observation
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.calibration import Calibration
from mhng_ros.perception.features import Extractor
from mhng_ros.perception.images import IMAGE_SUFFIXES, read_image
from mhng_ros.perception.offline.bag_reader import is_bag
from mhng_ros.perception.offline.frame_observation import detect_objects, observe_frame
from mhng_ros.perception.offline.video_source import VIDEO_SUFFIXES

# File suffix -> (modality, function that returns a file's descriptors).
SignalReaders = Mapping[str, tuple[str, Callable[[Path], Floats]]]

# File suffix -> why such a file is not read, and the remedy.
_UNSUPPORTED_FORMATS = {
    suffix: f"it is {description.format(suffix[1:].upper())}"
    for suffixes, description in {
        ".heic .heif .avif .gif .dng": "a {} image. Convert it to PNG or JPEG",
        ".wav .flac": "a {} sound. Extract sounds with --features histograms",
        ".mp3 .m4a .ogg .aac": "a {} sound. Convert it to WAV, and use --features histograms",
    }.items()
    for suffix in suffixes.split()
}
_IGNORED_DIRECTORY_PREFIXES = (".", "__MACOSX", "@eaDir")

_logger = logging.getLogger(__name__)


def observe_files(
    source: Path, extractor: Extractor, readers: SignalReaders, calibration: Calibration | None
) -> list[Observation]:
    """Return one observation for each image. Signal files with the same stem join its scene."""
    root = source if source.is_dir() else source.parent
    scenes = _group_scene_files(source, readers)
    observations = []
    for index, paths in enumerate(tqdm(scenes, unit="scene", disable=None, delay=1)):
        # A file name need not be valid UTF-8, but the table must be.
        name = os.fsencode(paths[0].relative_to(root).as_posix()).decode(errors="backslashreplace")
        observation = Observation("", name, index, features=[{}])
        for path in paths:
            if reader := readers.get(path.suffix.lower()):
                observation = _add_signal(observation, path, *reader)
                continue
            image = read_image(path)
            detections = detect_objects(image, calibration, path)
            if calibration and not detections.objects:
                raise InputError(f"{path}: no object was detected on the table. Remove the file.")
            observation = observe_frame(observation, image, detections, extractor)
        observations.append(observation)
    return observations


def _add_signal(
    observation: Observation, path: Path, modality: str, read_descriptors: Callable[[Path], Floats]
) -> Observation:
    descriptors = read_descriptors(path)
    if not len(descriptors):
        raise InputError(f"{path} is empty or too short. Remove it, or record it again.")
    attended_features, *other_features = observation.features
    return replace(
        observation, features=[{**attended_features, modality: descriptors}, *other_features]
    )


def _group_scene_files(source: Path, readers: SignalReaders) -> list[list[Path]]:
    """Return the files of each scene, with the image first."""
    if not source.is_dir():
        suffix = source.suffix.lower()
        if suffix in _UNSUPPORTED_FORMATS and suffix not in readers:
            raise InputError(f"{source} cannot be read: {_UNSUPPORTED_FORMATS[suffix]}.")
        return [[source]]
    images: list[Path] = []
    signals: dict[Path, list[Path]] = defaultdict(list)
    skipped: dict[str, list[Path]] = defaultdict(list)
    for path in _iter_visible_files(source):
        suffix = path.suffix.lower()
        if suffix in IMAGE_SUFFIXES:
            images.append(path)
        elif suffix in readers:
            signals[path.with_suffix("")].append(path)
        elif suffix in _UNSUPPORTED_FORMATS:
            skipped[_UNSUPPORTED_FORMATS[suffix]].append(path)
        elif suffix in VIDEO_SUFFIXES or is_bag(path):
            skipped["it is a bag or a video. Extract it separately"].append(path)
        if len(images) + len(signals) > limits.MAX_IMAGES:
            raise InputError(f"{source} has over {limits.MAX_IMAGES:,} scenes. Split it.")
    for reason, paths in skipped.items():
        others = f" (and {len(paths) - 1} similar files)" if len(paths) > 1 else ""
        _logger.warning("Skipping %s%s: %s.", paths[0], others, reason)
    image_stems = {image.with_suffix("") for image in images}
    scenes = [[image, *signals.get(image.with_suffix(""), [])] for image in images]
    scenes += [paths for stem, paths in signals.items() if stem not in image_stems]
    if not scenes:
        suffixes = ", ".join(sorted({*IMAGE_SUFFIXES, *readers}))
        raise InputError(f"{source} is not a bag, and has no file with a suffix in {suffixes}.")
    return sorted(scenes)


def _iter_visible_files(root: Path) -> Iterator[Path]:
    visited = set()
    for parent, directory_names, file_names in os.walk(root, followlinks=True):
        visited.add(Path(parent).resolve())
        directory_names[:] = [
            name
            for name in sorted(directory_names)
            if not name.startswith(_IGNORED_DIRECTORY_PREFIXES)
            and Path(parent, name).resolve() not in visited
        ]
        yield from (Path(parent, name) for name in sorted(file_names) if not name.startswith("."))
