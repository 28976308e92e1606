"""A game played on the packaged example table, and lookups in its lexicon."""

from functools import cache
from importlib.resources import files

from mhng_ros.data.table import read_table
from mhng_ros.game.play import play
from mhng_ros.settings import load_settings


@cache
def play_example_game(**settings):
    table = read_table(str(files("mhng_ros.examples") / "two-icubs.csv"))
    return play(table, load_settings(**settings))


def find_word(run, modality, label, robot="robot_a"):
    """Return the word of `robot` for the first training scene that has `label` in `modality`."""
    agent, labels = run.agents[robot], list(run.table.get_view(robot).labels[modality])
    return agent.get_beliefs().words[labels.index(label), agent.slots.index(modality)]
