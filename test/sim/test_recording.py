import pandas as pd
import pytest

from mhng_ros.errors import InputError
from mhng_ros.perception.offline.extraction import extract
from mhng_ros.sim.recording_writer import open_recording
from mhng_ros.sim.replay_index import EXAMPLE_BAG_PATH
from mhng_ros.sim.scenes import sample_scenes

pytestmark = pytest.mark.sim


def test_the_scenes_before_a_gazebo_crash_match_the_packaged_recording(simulation, tmp_path):
    from mhng_ros.sim.recording import record_scenes

    def iter_scenes():
        scenes = sample_scenes()
        yield from scenes[:3]
        simulation.server.process.kill()
        yield from scenes[3:]

    partial_path = tmp_path / "scenes-first-3.mcap"
    with (
        pytest.raises(InputError, match=rf"(?s)Gazebo \(gz sim\) ended.*are in {partial_path}"),
        open_recording(tmp_path / "scenes.mcap") as writer,
    ):
        record_scenes(simulation, iter_scenes(), writer)
    assert list(tmp_path.iterdir()) == [partial_path]

    # The joint angles of fingers that press on an object are not reproducible.
    actual, expected = (
        extract(path).frame.filter(regex=r"^(?!action_([3-9]|\d\d))")
        for path in (partial_path, EXAMPLE_BAG_PATH)
    )
    pd.testing.assert_frame_equal(actual, expected[expected.scene.astype(int) < 3], atol=0.1)
