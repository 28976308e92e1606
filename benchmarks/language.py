"""Measures the default learner on synthetic worlds, in populations, over time and with a person."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files

import click
import numpy as np
import pandas as pd

import mhng_ros as mhng
from mhng_ros.data.table import Table
from mhng_ros.game.play import Run

Figures = dict[str, float]


def get_lexicon_scores(run: Run) -> Figures:
    scores = mhng.score_run(run)
    return {name: scores[name] for name in ("agreement", "word_ari", "rounds")}


def measure_random_world(seed: int) -> Figures:
    """2 to 8 modalities of 2 to 30 categories, with every distortion that `synthesize` offers."""
    rng = np.random.default_rng(seed)
    categories = rng.integers(2, rng.choice([5, 31]), size=rng.integers(2, 9)).tolist()
    world = mhng.synthesize(
        seed=seed,
        categories=categories,
        scenes=max(30, max(categories) * int(rng.choice([7, 12, 100]))),
        dimensions=int(rng.integers(2, 13)),
        separation=8,
        imbalance=5,
        scales=[1000, 0.001, 1],
        constant_columns=2,
        duplicate_columns=2,
        posture_columns=12,
    )
    vocabulary = sum(categories) * int(rng.integers(1, 6))
    return get_lexicon_scores(
        mhng.play(world, mhng.load_settings(seed=seed, vocabulary=vocabulary))
    )


def measure_missing_modality(seed: int) -> Figures:
    blind_agent = ("robot_a", "robot_b")[seed % 2]
    world = mhng.synthesize(
        design="histograms", overlap=1, lacks={blind_agent: ["sound"]}, seed=seed
    )
    figures = {}
    for name, rule in (("talking", "mh"), ("mute", "never")):
        settings = mhng.load_settings(model="inter-mdm", acceptance=rule, seed=seed)
        result = mhng.score_run(mhng.play(world, settings))["by_agent"][blind_agent]
        figures[f"word_ari {name}"] = result["word_ari"]
    return figures


def measure_population(agents: int, topology: str, seed: int) -> Figures:
    world = mhng.synthesize(agents=agents, seed=seed)
    return get_lexicon_scores(mhng.play(world, mhng.load_settings(topology=topology, seed=seed)))


def compute_retention(before: Run, after: Run) -> float:
    """Return the fraction of the old agents' words for the old scenes that is unchanged."""
    pairs = [
        (a.get_beliefs().words, after.agents[n].get_beliefs().words)
        for n, a in before.agents.items()
    ]
    return float(np.mean([old == new[: len(old)] for old, new in pairs]))


def measure_late_color(table: Table, seed: int) -> Figures:
    """The game has seen no object of one color, and then gets ten scenes about it."""
    frame = table.frame.assign(split="train")
    colors = table.get_view("robot_a").labels["color"]
    late = np.unique(colors)[seed % len(set(colors))]
    scenes = np.random.default_rng(seed).permutation(np.array(table.scenes)[colors == late])
    early = frame[~frame["scene"].isin(scenes) & (frame["label_color"] != late)]
    before = mhng.play(early, mhng.load_settings(seed=seed))
    after = mhng.resume(before, frame[frame["scene"].isin(scenes[:10])])
    old_words = {word for a in before.agents.values() for word in a.get_beliefs().words.flat}
    late_words = [
        a.get_beliefs().words[-len(scenes[:10]) :, a.slots.index("color")]
        for a in after.agents.values()
    ]
    words = set(np.ravel(late_words))
    return {
        "one new word": len(words) == 1 and not words & old_words,
        "kept": compute_retention(before, after),
    }


def measure_newcomer(seed: int) -> Figures:
    world = mhng.synthesize(agents=9, seed=seed)
    before = mhng.play(world[world["agent"] != "robot_i"], mhng.load_settings(seed=seed))
    after = mhng.resume(before, world)
    result, reference = (after.agents[name].get_beliefs().words for name in ("robot_i", "robot_a"))
    return {"its agreement": np.mean(result == reference), "kept": compute_retention(before, after)}


def measure_teaching(table: Table, seed: int) -> Figures:
    """Robot A gets the labels of 15 random scenes as sentences. Robot B gets the test scenes'."""
    labels = table.views["robot_a"].labels
    sentences = np.transpose([labels[name] for name in ("action", "color", "object")])
    taught = np.random.default_rng(seed).permutation(np.flatnonzero(~table.is_test))[:15]
    tutor_sentences = {table.scenes[scene]: " ".join(sentences[scene]) for scene in taught}
    run = mhng.teach(mhng.play(table, mhng.load_settings(seed=seed)), "robot_a", tutor_sentences)

    listener, commands = run.agents["robot_b"], sentences[table.is_test]
    novel = table.views["robot_b"].observations.select(table.is_test)
    rows = np.array([choice.row for choice in listener.choose(commands.tolist(), novel)])
    actions = listener.describe(novel).words[:, listener.slots.index("action")]
    return {"object and action": np.mean((rows == novel.attended) & (actions == commands[:, 0]))}


@click.command()
@click.argument("recording", default=str(files("mhng_ros.examples") / "two-icubs.csv"))
@click.option("--seeds", default=10, show_default=True)
def main(recording: str, seeds: int) -> None:
    """Print each figure's mean over the seeds, and its lowest value in brackets."""
    table = mhng.read_table(recording)
    experiments: dict[str, Callable[[int], Figures]] = {
        "Random worlds": measure_random_world,
        "Lacking a modality": measure_missing_modality,
        **{
            f"{agents} agents, {topology}": partial(measure_population, agents, topology)
            for agents in (8, 32)
            for topology in ("complete", "ring", "star")
        },
        "A late color": partial(measure_late_color, table),
        "A newcomer": measure_newcomer,
        "A person's words": partial(measure_teaching, table),
    }
    for name, experiment in experiments.items():
        results = pd.DataFrame(map(experiment, range(seeds)), dtype=float)
        figures = [
            f"{column} {results[column].mean():.2f} ({results[column].min():.2f})"
            for column in results
        ]
        print(f"{name}: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
