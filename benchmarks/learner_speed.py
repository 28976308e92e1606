"""Times a round of each learner against the naive reference, and how a game's cost grows."""

import sys
import time
import tracemalloc
from importlib.resources import files
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

import mhng_ros as mhng
from mhng_ros.data.table import Table

sys.path.append(str(Path(__file__).parents[1] / "test/helpers"))
from naive import NaiveAgent

RECORDING = files("mhng_ros.examples") / "two-icubs.csv"
ROUNDS = 100


def time_game(table: Table, repeats: int, **settings: object) -> float:
    """Return the median seconds over seeds, including the search for the first categories."""
    times = []
    for seed in range(repeats):
        start = time.perf_counter()
        mhng.play(table, mhng.load_settings(seed=seed, **settings))
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def time_naive_round(table: Table, model: str, rounds: int = 3) -> float:
    run = mhng.play(table, mhng.load_settings(preset="paper", model=model, rounds=1))
    agents = [
        NaiveAgent.from_agent(agent, np.random.default_rng(0)) for agent in run.agents.values()
    ]
    start = time.perf_counter()
    for _ in range(rounds):
        for speaker, listener in zip(agents, agents[::-1], strict=True):
            if speaker is not listener:
                listener.listen(speaker.speak())
            listener.learn()
    return (time.perf_counter() - start) / rounds


def compare_learners(table: Table) -> None:
    print("| Mean of 100 rounds | Naive | `paper` | Default |\n|---|---|---|---|")
    has_tutor = all(any(view.sentences) for view in table.views.values())
    for model in ("csl", "inter-csl")[not has_tutor :]:
        naive = time_naive_round(table, model)
        round_times = [
            time_game(table, 5, preset=preset, model=model, rounds=ROUNDS) / ROUNDS
            for preset in ("paper", "default")
        ]
        cells = [f"{1000 * seconds:.2f} ms ({naive / seconds:.0f}x)" for seconds in round_times]
        print(f"| `{model}` | {1000 * naive:.0f} ms |", *(f"{cell} |" for cell in cells))


def measure_scaling(name: str, worlds: dict[int, dict[str, object]]) -> None:
    """Print the CPU time until the lexicon has settled, and the peak allocation of its start."""
    print(f"\n| {name} | Rounds | CPU s to the final lexicon | Peak MB | Word ARI |")
    print("|---|---|---|---|---|")
    for value, options in worlds.items():
        table = mhng.read_table(mhng.synthesize(seed=11, **options))
        start_time = time.process_time()
        run = mhng.play(table)
        seconds = time.process_time() - start_time
        # The words are most numerous in the first epoch, which is four rounds.
        tracemalloc.start()
        mhng.play(table, mhng.load_settings(rounds=5))
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        word_ari = mhng.score_run(run)["word_ari"]
        print(
            f"| {value:,} | {len(run.history)} | {seconds:.2f} | {peak:.0f} | {word_ari:.2f} |",
            flush=True,
        )


@click.command()
@click.argument("table", required=False)
@click.option("--growth/--no-growth", default=True, help="Also time worlds of increasing size.")
def main(table: str | None, growth: bool) -> None:
    """Print Markdown tables for TABLE, or for the recording. Run it on an idle machine."""
    threadpool_limits(1)
    compare_learners(mhng.read_table(table or RECORDING))
    print(f"\nThe recording settles in {time_game(mhng.read_table(RECORDING), 10):.3f} s.")
    if growth:
        measure_scaling("Agents", {count: {"agents": count} for count in (2, 8, 32)})
        overlapping = {
            count: {"scenes": count, "separation": 3} for count in (1000, 10_000, 100_000)
        }
        measure_scaling("Scenes", overlapping)


if __name__ == "__main__":
    main()
