import pytest

from mhng_ros import play, write_run


@pytest.fixture(scope="session")
def run(rows):
    return play(rows)


@pytest.fixture
def folder(run, tmp_path):
    write_run(run, tmp_path / "run", report=False)
    return tmp_path / "run"
