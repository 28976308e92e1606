import csv
import errno
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mhng_ros.data import csv_files
from mhng_ros.data.atomic_io import make_safe_filename, write_text
from mhng_ros.data.csv_files import write_csv


def test_every_cell_type_is_written_in_its_column(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_files, "_CHUNK_CELLS", 12)
    frame = pd.DataFrame(
        {
            "share": [0.5, np.nan, 1.0],
            "text": ['a, "b"\nc', None, "NaN],["],
            "count": pd.array([1, None, -3], dtype="Int64"),
            "held": [True, False, True],
            "x": [0.1 + 0.2, np.nan, -2.0],
            "y": [np.nan, np.nan, 5e-324],
        }
    )
    write_csv(frame, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            list(frame),
            ["0.5", 'a, "b"\nc', "1", "True", "0.30000000000000004", ""],
            ["", "", "", "False", "", ""],
            ["1.0", "NaN],[", "-3", "True", "-2.0", "5e-324"],
        ]


def test_a_write_that_runs_out_of_space_keeps_the_existing_file(tmp_path):
    path = tmp_path / "world.csv"
    path.write_text("earlier")
    # A limit on the size of files makes the system refuse the write halfway, as a full disk does.
    command = f"ulimit -f 4; exec '{sys.executable}' -B -m mhng_ros.cli synth --overwrite --out $0"
    result = subprocess.run(["sh", "-c", command, path], capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr == f"Error: [Errno {errno.EFBIG}] File too large: '{path}'\n"
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_link_or_a_pipe_is_not_replaced(tmp_path):
    link, pipe = tmp_path / "link", tmp_path / "pipe"
    link.symlink_to(tmp_path / "target")
    write_text(link, "through the link")
    assert (tmp_path / "target").read_text() == "through the link"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text(pipe, "through the pipe")
        assert reader.read() == "through the pipe"


@pytest.mark.parametrize(
    "names", [("a", "A"), ("../a", "..\\a"), ("赤", "青"), ("x" * 300, "x" * 301)]
)
def test_file_names_are_portable_and_distinct_even_where_case_is_ignored(names):
    first, second = map(make_safe_filename, names)
    assert first.lower() != second.lower()
    assert all(name.replace("-", "_").isidentifier() and len(name) < 64 for name in (first, second))
