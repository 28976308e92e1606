"""`mhng robots --source camera`, with the camera drivers in a separate process."""

import subprocess
import sys
import uuid

import lab_cameras
import numpy as np
import pytest
from ros_games import ROBOTS_COMMAND

from mhng_ros.data.table import read_table

pytestmark = pytest.mark.ros


@pytest.mark.parametrize("mode", ["topics only", "tf"])
def test_game_runs_from_two_image_topics(tmp_path, mode):
    namespace = f"/test_{uuid.uuid4().hex}"
    flags = f"--source camera --namespace {namespace} --scenes 3 --test-scenes 1 --no-report"
    topics = (
        f"--camera-a {namespace}/left/image_raw --camera-b {namespace}/right/image_raw/compressed"
    )
    command = [*ROBOTS_COMMAND, *flags.split(), *topics.split(), "--out", tmp_path]
    with (
        subprocess.Popen([sys.executable, lab_cameras.__file__, namespace, mode]) as drivers,
        subprocess.Popen(command) as game,
    ):
        try:
            assert game.wait(timeout=400) == 0
        finally:
            game.terminate()
            drivers.terminate()

    table = read_table(tmp_path / "observations.csv")
    assert list(table.dimensions) == ["position", "object", "color"]
    assert table.is_test.tolist() == [False, False, False, True]
    for scene, rows in table.frame.groupby("scene"):
        objects = lab_cameras.make_scene_layout(int(scene), mode == "tf")
        assert len(rows) == 2 * len(objects)
        attended = rows.query("attended == 1")
        assert np.ptp(attended.filter(like="color_").to_numpy(), axis=0).max() < 0.1
        if mode == "tf":
            positions = attended.filter(like="position_").to_numpy()
            assert (
                min(np.abs(positions - table_object.center[:2]).max() for table_object in objects)
                < 0.01
            )
