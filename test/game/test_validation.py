import subprocess
import sys
import tracemalloc

import pytest

from mhng_ros import limits, load_settings, play, read_table, synthesize, write_table
from mhng_ros.game.validation import check_memory, estimate_gibbs_bytes


@pytest.mark.parametrize(
    ("world", "values"),
    [
        ({}, {"vocabulary": 2000, "categories": 100}),
        ({}, {"vocabulary": 2000, "categories": 100, "model": "h2h", "agents": 6}),
        ({"dimensions": 100}, {"categories": 50}),
        ({"scenes": 500}, {"vocabulary": 2000}),
    ],
)
def test_the_memory_estimate_is_within_a_factor_of_two(world, values):
    table = read_table(synthesize(**world))
    settings = load_settings(preset="paper", rounds=1, **values)
    tracemalloc.start()
    try:
        play(table, settings)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak / 2 < estimate_gibbs_bytes(table, settings) < peak * 2


def test_the_default_learner_passes_at_the_largest_settings(monkeypatch):
    monkeypatch.setattr(limits, "get_memory_limit", lambda: 1_500_000_000)
    settings = load_settings(vocabulary=limits.MAX_WORDS, categories=limits.MAX_CATEGORIES)
    assert check_memory(read_table(synthesize()), settings) is None


def test_settings_that_exceed_the_address_space_limit_are_refused_before_playing(tmp_path):
    write_table(synthesize(), tmp_path / "world.csv")
    command = (
        'ulimit -v 1500000; OPENBLAS_NUM_THREADS=1 exec "$0" -m mhng_ros.cli play "$1/world.csv" '
        '--out "$1/run" --preset paper --vocabulary 10000 --categories 1000'
    )
    arguments = ["sh", "-c", command, sys.executable, tmp_path]
    result = subprocess.run(arguments, capture_output=True, text=True)
    assert result.returncode == 2
    assert "`vocabulary` 10,000, `categories` 1,000" in result.stderr
    assert "the memory limit is 1.5 GB" in result.stderr
