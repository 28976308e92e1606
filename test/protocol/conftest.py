import pytest
from in_memory_game import InMemoryGame

from mhng_ros.data.synthetic import synthesize
from mhng_ros.data.table import read_table
from mhng_ros.settings import load_settings


@pytest.fixture(scope="session")
def table():
    """16 training scenes and 3 test scenes, in two modalities."""
    return read_table(synthesize(scenes=16, test_scenes=3, categories=(3, 3), objects=2, seed=1))


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def start_game(output_directory):
    """Starts an InMemoryGame. The paper's sampler never converges, so any wrong turn shows."""
    games = []

    def start(table=None, settings=None, directory=output_directory, **options):
        settings = load_settings(**{"preset": "paper", "rounds": 4, **(settings or {})})
        games.append(InMemoryGame(directory, settings, table, **options))
        return games[-1]

    yield start
    for game in games:
        game.coordinator.output_lock.close()
