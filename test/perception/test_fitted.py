"""Codebooks and PCA, and Inter-MDM's histograms from generated images, sounds and pressures."""

from io import StringIO

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from mhng_ros.data.fitted_parameters import get_fitted_parameters_path
from mhng_ros.data.observation import Observation
from mhng_ros.errors import InputError
from mhng_ros.perception.fitted import Codebook, fit_features, transform_features
from mhng_ros.perception.offline.audio_haptic import read_pressures, read_sound
from mhng_ros.perception.offline.extraction import extract


def generate_tone(frequency, rate=16_000, seed=0):
    time = np.arange(rate) / rate
    noise = np.random.default_rng(seed).normal(0, 0.01, rate)
    return 0.4 * np.sin(2 * np.pi * frequency * time) + noise


def test_codebook_counts_descriptors_by_nearest_center():
    codebook = Codebook(size=2)
    centers = codebook.fit([np.array([[0.0], [0.1]]), np.array([[5.0], [5.1]])])
    assert sorted(codebook.apply(centers, np.array([[0.2], [4.0], [9.0]]))) == [1, 2]
    assert codebook.apply(centers, np.empty((0, 1))).tolist() == [0, 0]


def test_test_scenes_do_not_affect_fitted_parameters():
    rng = np.random.default_rng(0)
    scenes = [
        Observation("a", str(i), i, "train" if i < 35 else "test", [features])
        for i in range(40)
        for features in [{"object": rng.normal(size=64), "color": rng.random((50, 3))}]
    ]
    with_tests = transform_features(fit_features("paper", scenes), scenes)
    without = transform_features(fit_features("paper", scenes[:35]), scenes)
    assert len(with_tests[0].columns) == 30 + 10
    assert [item.objects for item in with_tests] == [item.objects for item in without]


def test_observation_without_agent_is_transformed_for_each_agent():
    def make_observations(agent, *vectors):
        return [Observation(agent, "s", 0, features=[{"object": np.array(v)}]) for v in vectors]

    parameters = fit_features(
        "paper", make_observations("a", [0, 0], [2, 0]) + make_observations("b", [0, 0], [0, 2])
    )
    transformed = transform_features(parameters, make_observations("", [4, 3]))
    first_components = {item.agent: abs(item.objects[0].values[0]) for item in transformed}
    assert first_components == pytest.approx({"a": 3, "b": 2})


@pytest.fixture(scope="module")
def sample_directory(tmp_path_factory):
    """Two categories with 8 samples of image, sound and pressure each, and their table."""
    pytest.importorskip("kaldi_native_fbank")
    directory, rng = tmp_path_factory.mktemp("fitted") / "samples", np.random.default_rng(0)
    for category, (frequency, mean_pressure) in enumerate([(300, 1.0), (2000, 4.0)]):
        pattern = cv2.resize(rng.integers(0, 160, (12, 12, 3), np.uint8), (90, 90))
        (directory / str(category)).mkdir(parents=True)
        for sample_index in range(8):
            stem = directory / str(category) / str(sample_index)
            image = np.pad(pattern, [(10, 10), (10, 10), (0, 0)], constant_values=240)
            cv2.imwrite(f"{stem}.png", cv2.add(image, rng.integers(0, 4, image.shape, np.uint8)))
            wavfile.write(f"{stem}.wav", 16_000, generate_tone(frequency, seed=sample_index))
            pressures = rng.normal(mean_pressure, 0.3, (60, 2))
            np.savetxt(
                f"{stem}.csv", pressures, delimiter=",", header="pressure_0,pressure_1", comments=""
            )
    extract(directory, "histograms").save(directory.with_suffix(".csv"))
    return directory


@pytest.mark.parametrize(
    ("modality", "bin_count"), [("vision", 500), ("sound", 50), ("haptic", 15)]
)
def test_histograms_are_similar_within_a_category(sample_directory, modality, bin_count):
    frame = pd.read_csv(sample_directory.with_suffix(".csv"))
    counts = frame.filter(regex=f"^{modality}_").to_numpy()
    assert counts.shape == (16, bin_count)
    assert frame["label_object"].tolist() == [0] * 8 + [1] * 8
    similarities = counts @ counts.T * (1 - np.eye(16))
    assert similarities[:8, :8].sum() > 10 * similarities[:8, 8:].sum() >= 0


def test_like_reuses_fitted_parameters_of_a_run(mhng, sample_directory, tmp_path):
    table, new_table = sample_directory.with_suffix(".csv"), tmp_path / "new.csv"
    first_run, run, options = tmp_path / "first", tmp_path / "run", ["--rounds", 20, "--no-report"]
    mhng("play", table, "--out", first_run, *options)
    mhng("play", table, "--resume", first_run, "--out", run, *options)
    mhng("extract", sample_directory / "1", "--like", run, "--out", new_table)
    counts = [pd.read_csv(path).filter(regex=r"_\d+$").to_numpy() for path in (table, new_table)]
    assert np.array_equal(counts[0][8:], counts[1])
    sentences = pd.read_csv(StringIO(mhng("describe", run, new_table).stdout))["sentence"]
    assert sentences.tolist() == pd.read_csv(run / "words.csv")["sentence"][16:].tolist()

    extract(sample_directory / "1", "histograms").save(new_table)
    for result in (
        mhng("describe", run, new_table, status=2),
        mhng("play", new_table, "--resume", run, "--out", tmp_path / "mixed", status=2),
    ):
        assert "--like" in result.output


def test_corrupt_parameters_are_named_and_stale_ones_are_deleted(sample_directory, tmp_path):
    table = tmp_path / "table.csv"
    get_fitted_parameters_path(table).write_bytes(
        get_fitted_parameters_path(sample_directory.with_suffix(".csv")).read_bytes()[:999]
    )
    with pytest.raises(InputError, match=r"table\.fits\.npz is damaged"):
        extract(sample_directory, like=table)
    extract(sample_directory / "0/0.png").save(table)
    with pytest.raises(InputError, match="give --features in place of --like"):
        extract(sample_directory, like=table)


def test_mfccs_are_independent_of_rate_depth_and_channels(tmp_path):
    pytest.importorskip("kaldi_native_fbank")
    from scipy.signal import resample_poly

    wavfile.write(tmp_path / "a.wav", 16_000, generate_tone(440).astype(np.float32))
    stereo = np.column_stack([resample_poly(generate_tone(440), 3, 1) * 2**15] * 2).astype(np.int16)
    wavfile.write(tmp_path / "b.wav", 48_000, stereo)
    first, second = (read_sound(tmp_path / name).mean(axis=0) for name in ("a.wav", "b.wav"))
    assert second == pytest.approx(first, abs=3)


def test_pressures_from_spreadsheet_export(tmp_path):
    path = tmp_path / "touch.csv"
    path.write_text("\ufeffGrip 3\r\nTime;Pressure_1;Pressure_0\r\n0;2,5;1\r\n;;\r\n1;4;3\r\n")
    assert read_pressures(path).tolist() == [[1, 2.5], [3, 4]]
    path.write_text("pressure_0,pressure_1\n1,2\n3,\n")
    with pytest.raises(InputError, match="line 3: a pressure is missing"):
        read_pressures(path)
