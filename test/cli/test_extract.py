"""`mhng extract` as a separate process."""

import os
import signal
import subprocess
import sys

import cv2
import pytest
from tabletop import TableObject, render_scene

COMMAND = [sys.executable, "-m", "mhng_ros.cli", "extract"]


@pytest.fixture
def image_path(tmp_path):
    path = tmp_path / "cup.png"
    cv2.imwrite(str(path), render_scene([TableObject("cup", "red", 0.0, 0.0)]).image)
    return path


@pytest.mark.parametrize(
    ("signal_number", "expected_status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_output_is_locked_until_the_process_ends(
    mhng, tmp_path, image_path, signal_number, expected_status
):
    os.mkfifo(pipe_path := tmp_path / "pipe.png")  # The first command blocks while reading it.
    table_path = tmp_path / "table.csv"
    with subprocess.Popen([*COMMAND, pipe_path, "--out", table_path]) as first, pipe_path.open("w"):
        try:
            result = mhng("extract", image_path, "--out", table_path, "--overwrite", status=2)
        finally:
            first.send_signal(signal_number)
        assert first.wait(timeout=60) == expected_status
    assert "is locked" in result.output
    assert not table_path.exists()
    mhng("extract", image_path, "--out", table_path)


@pytest.mark.deep
def test_pretrained_network_prints_nothing_after_the_summary(tmp_path, image_path):
    arguments = [image_path, "--features", "dinov2", "--out", tmp_path / "cup.csv"]
    result = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True)
    assert result.stderr.endswith("1 rows in 1 scenes.\n"), result.stderr
