"""Times each command and public function that needs no ROS, on a small and a large input.

The nodes and Gazebo are timed by nodes.py and simulator.py, and single frames by perception.py.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import click

import mhng_ros as mhng
from mhng_ros.game.checkpoint import load_agent, save_agent

WORLD = {
    "categories": [3, 4, 2, 4],
    "dimensions": 6,
    "objects": 2,
    "posture_columns": 12,
    "seed": 7,
}

RECORDING = str(files("mhng_ros.examples") / "two-icubs.mcap")
SMALL_SCENE_COUNT = 30


class Timing(NamedTuple):
    name: str
    seconds: float
    peak_megabytes: float = 0


def get_world_parameters(scene_count: int) -> dict[str, object]:
    return WORLD | {"scenes": scene_count, "test_scenes": max(scene_count // 100, 10)}


def time_command(name: str, arguments: str, directory: Path, stdin_text: str = "") -> Timing:
    """Run `mhng name arguments` as a new process, so that start-up and reading count."""
    command = [sys.executable, "-m", "mhng_ros.cli", *shlex.split(f"{name} {arguments}")]
    stdin_path, log_path = directory / "stdin", directory / "log"
    stdin_path.write_text(stdin_text)
    with stdin_path.open() as stdin, log_path.open("w") as log:
        start_time = time.perf_counter()
        process = subprocess.Popen(command, cwd=directory, stdin=stdin, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise click.ClickException(f"mhng {name} failed: {log_path.read_text()[-2000:]}")
    return Timing(f"`mhng {name}`", time.perf_counter() - start_time, usage.ru_maxrss / 1024)


def time_table_commands(scene_count: int, directory: Path) -> Iterator[Timing]:
    flags = " ".join(
        f"--{name.replace('_', '-')} {str(value).strip('[]').replace(' ', '')}"
        for name, value in get_world_parameters(scene_count).items()
    )
    yield time_command("synth", f"--out world.csv {flags}", directory)
    yield time_command("play --no-report", "world.csv --out no-report", directory)
    yield time_command("play --rounds 100", "world.csv --out run", directory)
    yield time_command("describe", "run world.csv", directory)
    with (directory / "run/words.csv").open() as words:
        sentence = [next(words), next(words)][1].rsplit(",", 1)[1]
    yield time_command("imagine", f"run {sentence}", directory)
    yield time_command("teach --no-report", "run --out taught", directory, stdin_text="this\n")
    yield time_command("report", "run", directory)
    (directory / "grid.yaml").write_text("table: world.csv\nseeds: 2")
    yield time_command("sweep", "grid.yaml --out sweep", directory)


def time_functions(scene_count: int, directory: Path) -> list[Timing]:
    """Omit `sweep`, `reproduce` and `extract`: they cost as much as their commands."""
    timings = []

    def time_call(name: str, function: Callable, *arguments: object, **options: object):
        start_time = time.perf_counter()
        result = function(*arguments, **options)
        timings.append(Timing(name, time.perf_counter() - start_time))
        return result

    table_path, checkpoint_path = directory / "rows.csv", directory / "agent.npz"
    run_directory = directory / "api"
    rows = time_call("`synthesize`", mhng.synthesize, **get_world_parameters(scene_count))
    time_call("`write_table`", mhng.write_table, rows, table_path)
    time_call("`read_table`, a data frame", mhng.read_table, rows)
    table = time_call("`read_table`, a file", mhng.read_table, table_path)
    run = time_call("`play`", mhng.play, table, time_call("`load_settings`", mhng.load_settings))
    time_call("`score_run`", mhng.score_run, run)
    descriptions = time_call("`describe`", mhng.describe, run, table)
    time_call("`imagine`", mhng.imagine, run, descriptions["sentence"][0])
    time_call("`resume`, with a new agent", mhng.resume, run, agents=3)
    time_call("`teach`", mhng.teach, run, "robot_a", {"0": "this"})
    time_call("saving a checkpoint", save_agent, run.agents["robot_a"], checkpoint_path)
    time_call("loading a checkpoint", load_agent, checkpoint_path)
    time_call("`write_run`, no report", mhng.write_run, run, run_directory, False, overwrite=True)
    time_call("`load_run`", mhng.load_run, run_directory)
    time_call("`write_report`", mhng.write_report, run_directory)
    return timings


def time_other_commands(directory: Path, papers: bool) -> Iterator[Timing]:
    """Time the commands whose input is not a table."""
    yield time_command("--help", "", directory)
    yield time_command("calibrate --board board.png", "", directory)
    yield time_command("calibrate board.png", "--fov 60 --out camera.yaml", directory)
    yield time_command("extract board.png", "--out image.csv", directory)
    timing = time_command("extract", f"{shlex.quote(RECORDING)} --out bag.csv", directory)
    yield timing._replace(name="`mhng extract two-icubs.mcap`")
    for paper in ("csl", "mdm") * papers:
        yield time_command(f"reproduce {paper}", f"--out {paper}", directory)


def print_row(*cells: object) -> None:
    print("|", *(f"{cell} |" for cell in cells))


@click.command()
@click.option("--scenes", default=100_000, show_default=True, help="The large input's size.")
@click.option("--papers/--no-papers", default=True, help="Time `mhng reproduce` too.")
def main(scenes: int, papers: bool) -> None:
    """Print seconds of wall-clock time as Markdown tables. Run it on an idle machine."""
    with tempfile.TemporaryDirectory() as root:
        small = SMALL_SCENE_COUNT, Path(tempfile.mkdtemp(dir=root))
        large = scenes, Path(tempfile.mkdtemp(dir=root))
        # Commands first: a child's peak memory starts from its parent's.
        other_timings = list(time_other_commands(small[1], papers))
        pairs = list(zip(time_table_commands(*small), time_table_commands(*large), strict=True))
        time_functions(*small)  # A warm-up, as the commands' timings already include the imports.
        pairs += zip(time_functions(*small), time_functions(*large), strict=True)

    print_row("Seconds for", f"{SMALL_SCENE_COUNT} scenes", f"{scenes:,} scenes", "Peak MB")
    print_row(*["---"] * 4)
    for (name, small_seconds, _), (_, large_seconds, peak) in pairs:
        print_row(name, f"{small_seconds:.3f}", f"{large_seconds:.3f}", round(peak) or "")
    print()
    print_row("Command", "Seconds", "Peak MB")
    print_row(*["---"] * 3)
    for name, seconds, peak in other_timings:
        print_row(name, f"{seconds:.2f}", round(peak))


if __name__ == "__main__":
    main()
