"""Reads sound and pressure recordings as arrays of descriptors, one row for each time step."""

from pathlib import Path

import numpy as np

from mhng_ros.data.cell_parsing import RowLocations, parse_numeric_columns
from mhng_ros.data.columns import is_feature_column
from mhng_ros.data.csv_files import read_cells
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats

_SAMPLE_RATE = 16_000
_MFCC_COUNT = 13


def read_sound(path: Path) -> Floats:
    """Return the (frame_count, 13) MFCCs of a sound file of any rate, depth and channel count."""
    from scipy.signal import resample_poly

    try:
        import kaldi_native_fbank as kaldi
        import soundfile
    except ImportError as error:
        raise InputError(
            f"{path}: sound needs the audio extra. Run: pip install 'mhng_ros[audio]'"
        ) from error
    try:
        samples, sample_rate = soundfile.read(path, always_2d=True)
    except soundfile.SoundFileError as error:
        raise InputError(f"{path} is not a readable sound. Save it as a WAV file.") from error
    options = kaldi.MfccOptions()
    options.frame_opts.dither = 0
    mfcc = kaldi.OnlineMfcc(options)
    waveform = resample_poly(samples.mean(axis=1), _SAMPLE_RATE, sample_rate)
    mfcc.accept_waveform(_SAMPLE_RATE, waveform * 2**15)  # Kaldi expects the int16 range.
    frames = [mfcc.get_frame(index) for index in range(mfcc.num_frames_ready)]
    return np.reshape(frames, (-1, _MFCC_COUNT))


def read_pressures(path: Path) -> Floats:
    """Return the columns pressure_0, pressure_1, ... of a CSV file: (row_count, sensor_count)."""
    cells, decimal = read_cells(path, key="pressure_0")
    columns = [
        name for name in cells.columns if name.startswith("pressure_") and is_feature_column(name)
    ]
    columns.sort(key=lambda name: (len(name), name))
    locations = RowLocations(str(path), "line", cells.index)
    values = parse_numeric_columns(cells[columns], decimal, locations)
    is_missing = np.isnan(values)
    if (is_incomplete := is_missing.any(axis=1) & ~is_missing.all(axis=1)).any():
        raise locations.make_error(
            int(is_incomplete.argmax()), "a pressure is missing. Fill it in, or remove the line."
        )
    return values[~is_missing.any(axis=1)]
