"""A run keeps its table's thumbnails and fitted parameters through `teach` and `resume`."""

import numpy as np
import pytest

from mhng_ros import (
    InputError,
    load_run,
    load_settings,
    play,
    read_table,
    resume,
    synthesize,
    teach,
    write_run,
    write_table,
)
from mhng_ros.data.fitted_parameters import FittedParameters, write_fitted_parameters
from mhng_ros.data.thumbnails import get_thumbnails_path, write_thumbnails


def make_parameters(value):
    return FittedParameters("paper", {("", "color"): np.full(3, value)})


def write_table_with_thumbnails(frame, path, parameter_value=1.0):
    """Each thumbnail's content is its view's name and its scene id."""
    write_table(frame, path)
    table = read_table(frame)
    keys = [(view, scene) for view in table.views for scene in table.scenes]
    write_thumbnails(path, {key: "/".join(key).encode() for key in keys})
    write_fitted_parameters(path, make_parameters(parameter_value))
    return path


def write_and_load_table(run, output_directory, **options):
    write_run(run, output_directory, report=False, **options)
    return load_run(output_directory).table


@pytest.fixture
def frame():
    return synthesize(scenes=8, test_scenes=0)


@pytest.fixture
def first_run(frame, tmp_path):
    path = write_table_with_thumbnails(frame, tmp_path / "first.csv")
    return play(path, load_settings(rounds=2))


@pytest.fixture
def later_frame(frame):
    return frame.assign(scene="later-" + frame["scene"].astype(str))


@pytest.mark.parametrize("has_agent_column", [True, False])
def test_teach_keeps_them_for_every_agent(frame, tmp_path, has_agent_column):
    if not has_agent_column:
        frame = frame[frame["agent"] == "robot_a"].drop(columns="agent")
    path = write_table_with_thumbnails(frame, tmp_path / "table.csv")
    run = play(path, load_settings(rounds=2, agents=3))
    views = ["robot_a", "robot_b", "robot_a"] if has_agent_column else [""] * 3

    taught_run = teach(run, "robot_a", {run.table.scenes[0]: "red"})
    table = write_and_load_table(taught_run, tmp_path / "run")

    assert dict(table.thumbnails) == {
        (agent, scene): f"{view}/{scene}".encode()
        for agent, view in zip(run.agents, views, strict=True)
        for scene in table.scenes
    }
    assert table.fitted_parameters.arrays["", "color"].tolist() == [1, 1, 1]


def test_resume_merges_the_thumbnails_of_both_tables(first_run, later_frame, tmp_path):
    path = write_table_with_thumbnails(later_frame, tmp_path / "later.csv")
    table = write_and_load_table(resume(first_run, path), tmp_path / "run")

    assert len(table.thumbnails) == 32
    assert dict(table.thumbnails) == {**first_run.table.thumbnails, **read_table(path).thumbnails}
    assert table.fitted_parameters.arrays["", "color"].tolist() == [1, 1, 1]


def test_resume_rejects_different_fitted_parameters(first_run, later_frame, tmp_path):
    path = write_table_with_thumbnails(later_frame, tmp_path / "later.csv", parameter_value=2.0)
    with pytest.raises(InputError, match=r"later\.csv.*--like .*first\.csv"):
        resume(first_run, path)


def test_write_run_keywords_override_the_table(first_run, tmp_path):
    thumbnails = {("robot_a", first_run.table.scenes[0]): b"override"}
    table = write_and_load_table(
        first_run, tmp_path / "run", pictures=thumbnails, fits=make_parameters(2.0)
    )

    assert dict(table.thumbnails) == thumbnails
    assert table.fitted_parameters.arrays["", "color"].tolist() == [2, 2, 2]


def test_thumbnails_are_read_on_first_access(frame, tmp_path):
    path = write_table_with_thumbnails(frame, tmp_path / "table.csv")
    get_thumbnails_path(path).write_bytes(b"not a zip file")

    table = read_table(path)
    with pytest.raises(InputError, match="is damaged"):
        len(table.thumbnails)
