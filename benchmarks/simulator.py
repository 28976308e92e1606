"""Measures the Gazebo world: detection in each room, motions, speed, and taught commands."""

import statistics
import time
from dataclasses import replace

import click
from detection_survey import measure_detections, recolor_grey

from mhng_ros import load_settings, play, teach
from mhng_ros.names import ROBOTS
from mhng_ros.sim.action_classifier import summarize_motions
from mhng_ros.sim.command_interpreter import CommandInterpreter
from mhng_ros.sim.command_trials import TrialSpec, plan_trials, run_trials
from mhng_ros.sim.environments import ROOMS
from mhng_ros.sim.local_trial_backend import LocalTrialBackend
from mhng_ros.sim.replay_index import EXAMPLE_BAG_PATH
from mhng_ros.sim.scenes import sample_novel_scenes, sample_scenes
from mhng_ros.sim.simulation import open_simulation


class TutorBackend(LocalTrialBackend):
    """The speaker is a simulated tutor who says the ground-truth labels."""

    def generate_command(self, spec: TrialSpec) -> list[str]:
        return spec.english_words


@click.group()
def main() -> None:
    """Run one benchmark in the environment of `make sim`."""


@main.command("rooms")
@click.option("--scenes", "scene_count", default=50)
@click.option("--seed", default=1)
def measure_rooms(scene_count: int, seed: int) -> None:
    """True and false positives of both robots in each room, and their position errors."""
    scenes = sample_scenes(scene_count, 0, seed)
    print("| Room | Objects | Detected | False positives | Mean error | Max error |")
    print("|---" * 6 + "|")
    for room in (name for name, config in ROOMS.items() if not config.has_board):
        with open_simulation(room) as simulation:
            for name, variant in (("colored", scenes), ("grey", map(recolor_grey, scenes))):
                result = measure_detections(simulation, variant)
                errors_mm = [1000 * error for error in result.position_errors]
                print(
                    f"| `{room}` | {name} | {result.true_positives} of {result.object_count} "
                    f"| {result.false_positives} | {statistics.mean(errors_mm):.1f} mm "
                    f"| {max(errors_mm):.1f} mm |"
                )


@main.command("scenes")
@click.option("--scenes", "scene_count", default=100)
@click.option("--seed", default=1)
def measure_scenes(scene_count: int, seed: int) -> None:
    """Scenes of three objects: both robots detect them, and each acts in turn."""
    demonstrations, durations = [], []
    start_time = time.perf_counter()
    with open_simulation() as simulation:
        executor = simulation.motion_executor
        for robot in ROBOTS:
            simulation.detect_objects(robot)
        print(f"Startup, to the first frames: {time.perf_counter() - start_time:.1f} s")
        start_stamp = executor.get_joint_sample(ROBOTS[0]).stamp
        for scene in sample_novel_scenes((), scene_count, seed):
            start_time = time.perf_counter()
            executor.spawn_objects(scene.objects)
            demonstrations += executor.perform_scene(
                scene, ROBOTS, lambda robot, _: simulation.detect_objects(robot), lambda *_: None
            )
            durations.append(time.perf_counter() - start_time)
        simulated_seconds = (executor.get_joint_sample(ROBOTS[0]).stamp - start_stamp) / 1e9
    print(f"One scene: median {statistics.median(durations):.2f} s, max {max(durations):.2f} s")
    print(f"Real-time factor: {simulated_seconds / sum(durations):.1f}")
    print(summarize_motions(demonstrations))


@main.command("taught")
@click.option("--commands", "trial_count", default=100)
@click.option("--seed", default=1)
def measure_taught_commands(trial_count: int, seed: int) -> None:
    """robot_a is taught 15 sentences such as "grasp red ball". robot_b gets such commands."""
    scenes = sample_scenes()[:15]
    template = TrialSpec(scenes[0], "The tutor", "robot_b", ("action", "color", "object"))
    sentences = {
        scene.name: " ".join(replace(template, scene=scene).english_words) for scene in scenes
    }
    run = play(str(EXAMPLE_BAG_PATH.with_suffix(".csv")), load_settings(seed=seed))
    run = teach(run, "robot_a", sentences)
    specs = [replace(template, scene=spec.scene) for spec in plan_trials(run, trial_count, seed)]
    with open_simulation() as simulation:
        backend = TutorBackend(simulation, {"robot_b": CommandInterpreter(run.agents["robot_b"])})
        run_trials(backend, specs, click.echo)


if __name__ == "__main__":
    main()
