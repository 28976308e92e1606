"""Helpers for the tests of distributed games."""

import os
import sys
import time
from importlib.resources import files
from pathlib import Path

import pandas as pd

from mhng_ros.analysis.run_directory import write_run
from mhng_ros.data.table import read_table
from mhng_ros.game.play import play
from mhng_ros.settings import load_settings

EXAMPLE_TABLE = str(files("mhng_ros.examples") / "two-icubs.csv")
ROBOTS_COMMAND = [sys.executable, "-m", "mhng_ros.cli", "robots"]


def assert_same_as_in_one_process(run_directory, expected_table=None):
    """Compare with `play` on the run's table. The history reveals a turn that was taken twice."""
    run_directory = Path(run_directory)
    table = read_table(run_directory / "observations.csv")
    if expected_table:
        # The last digits of a table that was extracted on another processor may differ.
        expected_frame = read_table(expected_table).frame
        pd.testing.assert_frame_equal(table.frame, expected_frame, rtol=0, atol=1e-5)
    reference = run_directory.with_name(f"{run_directory.name}-in-one-process")
    write_run(play(table, load_settings(run_directory / "config.yaml")), reference, report=False)
    for name in ("history.csv", "words.csv", "predictions.csv"):
        assert (run_directory / name).read_text() == (reference / name).read_text(), name


def wait_until(condition, timeout=120):
    """Return the first true value of `condition`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"The condition did not hold within {timeout} s."
        time.sleep(0.02)
    return value


def find_node_processes(namespace):
    """Return the running nodes under a ROS namespace, as {node name: process id}."""
    process_ids = {}
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            arguments = os.fsdecode((entry / "cmdline").read_bytes()).split("\0")
        except OSError:
            continue
        namespaces = [a.removeprefix("__ns:=") for a in arguments if a.startswith("__ns:=")]
        if namespaces and f"{namespaces[0]}/".startswith(f"{namespace}/") and "-m" in arguments:
            module = arguments[arguments.index("-m") + 1]
            process_ids[f"{namespaces[0]}/{module.rpartition('.')[2]}"] = int(entry.name)
    return process_ids
