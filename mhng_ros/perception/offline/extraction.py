"""`mhng extract`: builds an observation table from images, a video or a bag."""

import logging
from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import pandas as pd

from mhng_ros.data.fitted_parameters import (
    FittedParameters,
    get_fitted_parameters_path,
    read_fitted_parameters,
    write_fitted_parameters,
)
from mhng_ros.data.observation import Observation, build_observation_frame
from mhng_ros.data.table import write_table
from mhng_ros.data.thumbnails import Thumbnails, write_thumbnails
from mhng_ros.errors import InputError
from mhng_ros.perception import fitted
from mhng_ros.perception.body import load_body
from mhng_ros.perception.calibration import load_calibration
from mhng_ros.perception.features import EXTRACTORS
from mhng_ros.perception.offline import audio_haptic, bag_source
from mhng_ros.perception.offline.bag_reader import BagReader, is_bag
from mhng_ros.perception.offline.directory_source import SignalReaders, observe_files
from mhng_ros.perception.offline.video_source import VIDEO_SUFFIXES, observe_video

ALL_EXTRACTORS = ChainMap(fitted.FITTED_EXTRACTORS, EXTRACTORS)
_SIGNAL_READERS: SignalReaders = {
    ".wav": ("sound", audio_haptic.read_sound),
    ".flac": ("sound", audio_haptic.read_sound),
    ".csv": ("haptic", audio_haptic.read_pressures),
}

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extraction:
    """An observation table, with the `pictures` and `fits` that `write_run` accepts."""

    frame: pd.DataFrame
    pictures: Thumbnails
    fits: FittedParameters | None = None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table to `path`, and the thumbnails and fitted parameters beside it."""
        write_table(self.frame, path)
        if Path(path).is_file():  # Not a pipe.
            write_thumbnails(path, self.pictures)
            write_fitted_parameters(path, self.fits)


def extract(
    source: str | PathLike[str],
    features: str = "default",
    *,
    topics: Sequence[str] = (),
    every: float = 0.0,
    calibration: str | PathLike[str] | None = None,
    body: str | PathLike[str] | None = None,
    like: str | PathLike[str] | None = None,
) -> Extraction:
    """Detect the objects in an image, a directory of images, a video or a bag, with features.

    features: default, dinov2, paper, histograms, or a name that was added to `EXTRACTORS`.
    topics: a bag's image topics. By default, one for each color camera.
    every: seconds between the scenes of a video or of a bag without cues. 0 uses every frame.
    calibration: a file from `mhng calibrate`, for positions in the table frame.
    body: a file with the robot's joints and ranges, if it is not an iCub.
    like: a table or run directory whose extractor and fitted PCA or codebooks to reuse.
    """
    parameters = _load_fitted_parameters(Path(like), features) if like else None
    features = parameters.features if parameters else features
    if features not in ALL_EXTRACTORS:
        raise InputError(f"Unknown features {features!r}. Use one of {', '.join(ALL_EXTRACTORS)}.")
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path} does not exist. Give an image, a directory, a video or a bag.")
    if not every >= 0:
        raise InputError(f"--every is {every}, expected 0 or more seconds.")
    bag = BagReader(path) if is_bag(path) else None
    is_video = path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()
    if not bag and (topics or body):
        raise InputError(f"{path} is not a bag. Omit --topic and --body.")
    if every and not (bag or is_video):
        raise InputError(f"{path} is not a bag or a video. Omit --every.")
    camera_calibration = load_calibration(Path(calibration)) if calibration else None
    extractor = ALL_EXTRACTORS[features]()

    if is_video:
        observations = observe_video(path, extractor, camera_calibration, every)
    elif not bag:
        readers = _SIGNAL_READERS if features == "histograms" else {}
        observations = observe_files(path, extractor, readers, camera_calibration)
    elif bag.find_topics(bag_source.CUE_TYPE):
        robot_body = load_body(Path(body) if body else None)
        observations = bag_source.observe_game(
            bag, topics, extractor, robot_body, camera_calibration
        )
    else:
        observations = bag_source.observe_frames(bag, topics, extractor, camera_calibration, every)
    _log_failed_scenes(observations)
    if features in fitted.STEPS:
        parameters = parameters or fitted.fit_features(features, observations)
        observations = fitted.transform_features(parameters, observations)
    if features == "histograms":
        observations = [_keep_attended_histograms(observation) for observation in observations]
    thumbnails = {(item.agent, item.scene): item.picture for item in observations}
    return Extraction(_build_frame(observations, path, bag), thumbnails, parameters)


def _load_fitted_parameters(like: Path, features: str) -> FittedParameters:
    table_path = like / "observations.csv" if like.is_dir() else like
    if (parameters := read_fitted_parameters(table_path)) is None:
        raise InputError(
            f"{get_fitted_parameters_path(table_path)} does not exist. The features "
            f"{' and '.join(EXTRACTORS)} are not fitted: for those, give --features in place of "
            "--like."
        )
    if features not in ("default", parameters.features):
        raise InputError(f"{like} has the features {parameters.features}. Omit --features.")
    return parameters


def _keep_attended_histograms(observation: Observation) -> Observation:
    """Keep the attended object's count modalities, which are all that Inter-MDM models."""
    modalities = fitted.STEPS["histograms"]
    histograms = [
        {name: values for name, values in features.items() if name in modalities}
        for features in observation.features[observation.attended_index :][:1]
    ]
    return replace(observation, features=histograms, attended_index=0)


def _log_failed_scenes(observations: list[Observation]) -> None:
    for observation in observations:
        if observation.problem:
            agent = f" for {observation.agent}" if observation.agent else ""
            _logger.warning(
                "Scene %s is skipped%s: %s.", observation.scene, agent, observation.problem
            )


def _build_frame(
    observations: list[Observation], source: Path, bag: BagReader | None
) -> pd.DataFrame:
    if not observations:
        raise InputError(f"{source} has no scenes: its cue topics have no LOOK cue.")
    truth_messages = bag.iter_messages(bag.find_topics(bag_source.TRUTH_TYPE)) if bag else ()
    frame = build_observation_frame(observations, [message for _, _, message in truth_messages])
    if frame.empty:
        raise InputError(f"{source} has no scene that every camera observed. See the warnings.")
    if not bag:
        directory_names = frame["scene"].map(lambda scene: Path(scene).parent.name)
        if directory_names.any():
            frame = frame.assign(label_object=directory_names.where(frame["attended"] == 1, ""))
    return frame if frame["agent"].any() else frame.drop(columns="agent")
