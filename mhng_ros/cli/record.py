"""mhng record: record scenes from Gazebo as an MCAP bag."""

from pathlib import Path

import click


@click.command(context_settings={"show_default": True})
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True)
@click.option("--overwrite", is_flag=True, help="Replace an earlier recording at --out.")
@click.option("--scenes", default=30, help="The number of training scenes.")
@click.option("--test-scenes", default=10, help="The number of scenes with novel combinations.")
@click.option("--seed", default=0, help="The random seed of the scenes.")
@click.option("--room", default="plain", help="The simulated table and lighting.")
@click.option("--gui", is_flag=True, help="Open Gazebo's window and run in real time.")
def command(
    out: Path, overwrite: bool, scenes: int, test_scenes: int, seed: int, room: str, gui: bool
) -> None:
    """Record two iCubs in Gazebo as they look at scenes and act on them.

    `mhng extract` converts the recording to a table, and `mhng robots --source replay` plays it.
    """
    from tqdm import tqdm

    from mhng_ros.sim.action_classifier import summarize_motions
    from mhng_ros.sim.environments import find_room
    from mhng_ros.sim.gazebo import require_simulator
    from mhng_ros.sim.recording_writer import open_recording
    from mhng_ros.sim.scenes import sample_scenes

    find_room(room)
    try:
        with open_recording(out, overwrite) as writer:
            sampled_scenes = sample_scenes(scenes, test_scenes, seed)
            require_simulator()
            from mhng_ros.sim.recording import record_scenes
            from mhng_ros.sim.simulation import open_simulation

            with (
                open_simulation(room, gui) as simulation,
                tqdm(sampled_scenes, unit="scene", disable=None, leave=False) as progress,
            ):
                demonstrations = record_scenes(simulation, progress, writer)
    except KeyboardInterrupt as interrupt:
        if message := str(interrupt):
            click.echo(message, err=True)
        raise
    click.echo(f"Wrote {writer.scene_count:,} scenes to {out}. {summarize_motions(demonstrations)}")
