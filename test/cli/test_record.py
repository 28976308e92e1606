import os
import signal
import subprocess
import sys
import termios

import pytest

from mhng_ros.perception.offline.extraction import extract
from mhng_ros.sim.recording_writer import open_recording
from mhng_ros.sim.replay_index import read_recorded_scenes


@pytest.mark.sim
def test_record_writes_only_the_bag(mhng, tmp_path):
    bag_path = tmp_path / "new directory" / "two.mcap"
    result = mhng("record", "--out", bag_path, "--scenes", 1, "--test-scenes", 1)
    assert result.output == f"Wrote 2 scenes to {bag_path}. 4 of 4 motions succeeded.\n"
    assert list(bag_path.parent.iterdir()) == [bag_path]
    assert set(extract(bag_path).frame["split"]) == {"train", "test"}


@pytest.mark.sim
def test_ctrl_c_saves_the_finished_scenes_and_exits_with_130(tmp_path):
    # The progress bar is drawn only on a terminal.
    controller, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [sys.executable, "-m", "mhng_ros.cli", "record", "--out", tmp_path / "scenes.mcap"]
    with subprocess.Popen(command, stderr=terminal, start_new_session=True) as process:
        os.close(terminal)
        output = b""
        while b" 1/40" not in output:
            output += os.read(controller, 4096)
        os.killpg(process.pid, signal.SIGINT)
    output = os.read(controller, 65536).decode()
    os.close(controller)
    (partial_path,) = tmp_path.iterdir()
    assert process.returncode == 130
    assert f"The recorded scenes are in {partial_path}." in output
    assert partial_path.name == f"scenes-first-{len(read_recorded_scenes(partial_path))}.mcap"


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_a_second_record_to_the_same_output_exits_with_2(mhng, tmp_path, flags):
    bag_path = tmp_path / "scenes.mcap"
    with pytest.raises(KeyboardInterrupt), open_recording(bag_path):
        assert "is locked" in mhng("record", "--out", bag_path, *flags, status=2).output
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "old.mcap"], "already exists"),
        (["--out", "old.mcap", "--overwrite"], "old.mcap was not written by `mhng record`"),
        (["--out", "new.bag"], "End it in .mcap"),
        (["--out", "new.mcap", "--scenes", "0"], "at least 1 training scene"),
        (["--out", "old.mcap", "--overwrite", "--room", "oak"], "no room named 'oak'"),
    ],
)
def test_invalid_arguments_change_no_file(mhng, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.mcap").write_text("user data")
    assert message in mhng("record", *arguments, status=2).output
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.mcap": "user data"}
