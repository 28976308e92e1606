"""The cost of the game's nodes. Run with .env/ros/bin/python.

\b
rounds        a round over DDS, and a round in one process
soak          memory and time per round over 100,000 rounds
observations  the coordinator's cost for each Observation message
arrivals      the cost per scene of learning online, from a table
demo          `mhng robots` on the recording, from process start
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import click
import numpy as np
import rclpy
from mhng_ros.msg import Observation, ObservedObject, Scenes, Status
from std_srvs.srv import Trigger

from mhng_ros.bringup.planning import build_node_graph
from mhng_ros.bringup.supervisor import Supervisor
from mhng_ros.data.columns import get_feature_columns
from mhng_ros.data.synthetic import synthesize
from mhng_ros.data.table import read_table, write_table
from mhng_ros.game.play import play
from mhng_ros.names import ROBOTS
from mhng_ros.ros import qos
from mhng_ros.settings import load_settings

EXAMPLE_TABLE = str(files("mhng_ros.examples") / "two-icubs.csv")
SCENE_BATCH_SIZE = 250
IDLE_DURATION = 4.0  # Seconds.


@contextmanager
def create_monitor():
    """Yield a node in a new namespace, and the list to which it appends each Status."""
    node = rclpy.create_node("monitor", namespace=f"/benchmark_{time.monotonic_ns()}")
    statuses = []
    node.create_subscription(Status, "status", statuses.append, qos.LATCHED)
    yield node, statuses
    node.destroy_node()


@contextmanager
def run_game(table, settings, **options):
    """Yield the supervisor, and an iterator of (seconds, round count) while the game plays."""
    with create_monitor() as (monitor, statuses), tempfile.TemporaryDirectory() as directory:
        resume_client = monitor.create_client(Trigger, "resume")

        def iterate_samples():
            while supervisor.poll() is None:
                rclpy.spin_once(monitor, timeout_sec=0.5)
                while statuses:
                    if (status := statuses.pop(0)).phase == Status.PAUSED:
                        resume_client.call_async(Trigger.Request())
                    elif status.phase == Status.PLAYING and status.rounds:
                        yield status.stamp.sec + status.stamp.nanosec / 1e9, status.rounds

        options |= {"table": str(table), "out": directory, "namespace": monitor.get_namespace()}
        # Paused, as a short game could end before DDS has discovered the monitor.
        options |= {"report": False, "paused": True}
        with Supervisor(build_node_graph(options, settings.model_dump())) as supervisor:
            yield supervisor, iterate_samples()


def compute_median_round_ms(samples):
    seconds, round_counts = np.diff(samples, axis=0).T
    return 1000 * np.median(seconds[round_counts > 0] / round_counts[round_counts > 0])


def measure_in_process_round_ms(table, settings):
    samples = []
    play(table, settings, lambda record: samples.append((time.perf_counter(), record.round)))
    return compute_median_round_ms(samples[:: max(len(samples) // 20, 1)])


def get_resident_megabytes(pid):
    page_count = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return page_count * os.sysconf("SC_PAGE_SIZE") / 1e6


def get_cpu_seconds(pid):
    """Return the user and system time of all threads of a running or unreaped process."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def write_synthetic_table(scene_count):
    with tempfile.TemporaryDirectory() as directory:
        write_table(synthesize(scenes=scene_count, seed=11), path := Path(directory, "world.csv"))
        yield path


def print_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print("", *(f"| {' | '.join(cells)} |" for cells in lines), sep="\n")


@click.group(help=__doc__)
def main():
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()


@main.command("rounds")
def measure_rounds():
    rows = []
    with write_synthetic_table(10_000) as large_table:
        for name, table, round_count, overrides in [
            ("30 scenes", EXAMPLE_TABLE, 2000, {}),
            ("30 scenes, paper", EXAMPLE_TABLE, 1000, {"preset": "paper"}),
            ("30 scenes, 4 agents", EXAMPLE_TABLE, 1000, {"agents": 4}),
            ("30 scenes, 8 agents", EXAMPLE_TABLE, 300, {"agents": 8}),
            ("10,000 scenes", large_table, 100, {}),
        ]:
            settings = load_settings(rounds=round_count, **overrides)
            in_process_ms = measure_in_process_round_ms(table, settings)
            with run_game(table, settings) as (_, samples):
                node_ms = compute_median_round_ms(list(samples))
            times = f"{in_process_ms:.2f}", f"{node_ms:.2f}", f"{node_ms - in_process_ms:+.2f}"
            rows.append([name, *times])
    print_table(["ms per round", "One process", "Nodes", "Difference"], rows)


@main.command("soak")
@click.option("--rounds", "round_count", default=100_000)
def measure_soak(round_count):
    rows, window = [], []
    with run_game(EXAMPLE_TABLE, load_settings(rounds=round_count)) as (supervisor, samples):
        node_names = [path.split("/", 2)[2] for path in supervisor.processes]
        for sample in samples:
            window.append(sample)
            # Just before each tenth, so that the last row excludes writing the run directory.
            if sample[1] >= (len(rows) + 0.9) * round_count / 10 and len(window) > 1:
                sizes = [get_resident_megabytes(p.pid) for p in supervisor.processes.values()]
                cells = [f"{sample[1]:,}", f"{compute_median_round_ms(window):.2f}"]
                rows.append([*cells, *(f"{size:.1f}" for size in sizes)])
                window = []
    print_table(["Round", "ms per round", *(f"{name}, MB" for name in node_names)], rows)


def build_observation_messages():
    """Return each robot's messages for the scenes of the recording, with their thumbnails."""
    table = read_table(EXAMPLE_TABLE)
    columns, messages = get_feature_columns(table.dimensions), {robot: [] for robot in ROBOTS}
    for (scene_id, robot), rows in table.frame.groupby(["scene", "agent"], sort=False):
        objects = [
            ObservedObject(attended=bool(attended), values=values)
            for attended, values in zip(
                rows["attended"], rows[columns].values.tolist(), strict=True
            )
        ]
        picture = table.thumbnails[robot, scene_id]
        messages[robot].append(
            Observation(agent=robot, columns=columns, objects=objects, picture=picture)
        )
    return messages


@main.command("observations")
@click.option("--batches", "batch_count", default=8, help=f"Batches of {SCENE_BATCH_SIZE} scenes.")
def measure_observations(batch_count):
    """Report the CPU time of a real coordinator process, including DDS and saving the scenes."""
    messages = build_observation_messages()
    with create_monitor() as (monitor, statuses), tempfile.TemporaryDirectory() as directory:
        publishers = {
            robot: monitor.create_publisher(
                Observation, f"{robot}/observation", qos.LATCHED_FULL_HISTORY
            )
            for robot in ROBOTS
        }
        progress_publisher = monitor.create_publisher(Scenes, "scenes", qos.LATCHED)

        def publish_batch(batch_index):
            end = (batch_index + 1) * SCENE_BATCH_SIZE
            for index in range(end - SCENE_BATCH_SIZE, end):
                for robot, publisher in publishers.items():
                    message = messages[robot][index % len(messages[robot])]
                    message.scene, message.index = str(index), index
                    publisher.publish(message)
                progress_publisher.publish(Scenes(count=index + 1))
            while not (statuses and statuses[-1].scenes == end):
                rclpy.spin_once(monitor, timeout_sec=0.5)

        command = [sys.executable, "-m", "mhng_ros.nodes.coordinator", "--ros-args"]
        command += ["-r", f"__ns:={monitor.get_namespace()}", "-p", f"out:={directory}"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                publish_batch(0)
                time.sleep(IDLE_DURATION)  # The first save of the scenes must not count as idle.
                idle_start = get_cpu_seconds(process.pid)
                time.sleep(IDLE_DURATION)
                start_cpu, start_time = get_cpu_seconds(process.pid), time.monotonic()
                for batch_index in range(1, batch_count + 1):
                    publish_batch(batch_index)
                cpu_seconds = get_cpu_seconds(process.pid) - start_cpu
                idle_seconds = (
                    (start_cpu - idle_start) / IDLE_DURATION * (time.monotonic() - start_time)
                )
            finally:
                process.terminate()
    count = len(ROBOTS) * batch_count * SCENE_BATCH_SIZE
    costs = [f"{1000 * value / count:.2f}" for value in (cpu_seconds, cpu_seconds - idle_seconds)]
    print_table(["Observations", "CPU ms each", "Without idle timers"], [[f"{count:,}", *costs]])


@main.command("arrivals")
def measure_arrivals():
    rows = []
    for scene_count in (100, 1000, 10_000):
        with (
            write_synthetic_table(scene_count) as table,
            run_game(table, load_settings(), online=True) as (_, samples),
        ):
            seconds = np.ptp([sample_time for sample_time, _ in samples])
        rows.append([f"{scene_count:,}", f"{seconds:.1f}", f"{1000 * seconds / scene_count:.1f}"])
    print_table(["Scenes", "Total, s", "ms per scene"], rows)


@main.command("demo")
def measure_demo():
    durations = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as directory:
            command = [sys.executable, "-m", "mhng_ros.cli", "robots", "--out", directory]
            start_time = time.perf_counter()
            subprocess.run([*command, "--namespace", "benchmark"], check=True, capture_output=True)
            durations.append(time.perf_counter() - start_time)
    print(f"mhng robots on the recording: {np.median(durations):.1f} s (median of 3)")


if __name__ == "__main__":
    main()
