"""Renders the simulator's images in docs/images/. Run it in the environment of `make sim`."""

import threading
from pathlib import Path

import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from mhng_ros.game.play import play
from mhng_ros.names import ROBOTS
from mhng_ros.perception.detection import annotate_image
from mhng_ros.settings import load_settings
from mhng_ros.sim.command_interpreter import CommandInterpreter
from mhng_ros.sim.command_trials import execute_intent, format_result, plan_trials
from mhng_ros.sim.environments import ROOMS
from mhng_ros.sim.local_trial_backend import LocalTrialBackend
from mhng_ros.sim.replay_index import EXAMPLE_BAG_PATH
from mhng_ros.sim.scenes import sample_scenes
from mhng_ros.sim.simulation import Simulation, open_simulation
from mhng_ros.sim.world import OVERVIEW_CAMERA

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "docs" / "images"
ANIMATION_SIZE = (560, 350)
FRAME_PERIOD = 0.08  # Seconds of simulated time.
SCENE = next(
    scene
    for scene in sample_scenes(100, 0)
    if scene.action == "grasp"
    and len({scene_object.shape for scene_object in scene.objects}) == 3
    and len({scene_object.color for scene_object in scene.objects}) == 3
)


def convert_to_pil(bgr: np.ndarray) -> Image.Image:
    return Image.fromarray(bgr[..., ::-1])


def add_caption(image: Image.Image, text: str) -> Image.Image:
    """Return a copy of `image` with `text` on a white band at the top."""
    image, font = image.copy(), ImageFont.truetype(findfont("DejaVu Sans"), 15)
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, image.width, 8 + 19 * len(text.splitlines())), "white")
    draw.multiline_text((8, 4), text, "black", font)
    return image


def capture_annotated_image(simulation: Simulation, robot: str) -> Image.Image:
    image = simulation.capture_frame(robot).image
    return convert_to_pil(annotate_image(image, simulation.detect_objects(robot)))


def render_overview() -> None:
    canvas = Image.new("RGB", (1088, 480))
    with open_simulation() as simulation:
        simulation.motion_executor.spawn_objects(SCENE.objects)
        for row, robot in enumerate(ROBOTS):
            image = capture_annotated_image(simulation, robot)
            canvas.paste(add_caption(image, f"{robot}'s left eye"), (768, 240 * row))
        with simulation.motion_executor.demonstrate_action("robot_a", SCENE):
            overview = convert_to_pil(simulation.capture_frame(OVERVIEW_CAMERA).image)
    canvas.paste(overview.resize((768, 480)))
    canvas.save(OUTPUT_DIRECTORY / "two-icubs.png", optimize=True)


def render_rooms() -> None:
    canvas = Image.new("RGB", (3 * 320, 2 * 240))
    for index, room in enumerate(name for name in ROOMS if name != "plain"):
        with open_simulation(room) as simulation:
            if ROOMS[room].has_board:
                image = convert_to_pil(simulation.capture_frame("robot_b").image)
            else:
                simulation.motion_executor.spawn_objects(SCENE.objects)
                image = capture_annotated_image(simulation, "robot_b")
        canvas.paste(add_caption(image, room), (index % 3 * 320, index // 3 * 240))
    canvas.save(OUTPUT_DIRECTORY / "rooms.jpg", quality=88)


def capture_frames(
    simulation: Simulation, frames: dict[int, Image.Image], stop_event: threading.Event
) -> None:
    """Store one overview frame for each FRAME_PERIOD in `frames`, until `stop_event` is set."""
    while not stop_event.is_set():
        frame = simulation.capture_frame(OVERVIEW_CAMERA)
        period_index = int(frame.stamp / 1e9 / FRAME_PERIOD)
        frames[period_index] = convert_to_pil(frame.image).resize(ANIMATION_SIZE)


def render_command_animation() -> None:
    run = play(str(EXAMPLE_BAG_PATH.with_suffix(".csv")), load_settings())
    interpreters = {name: CommandInterpreter(agent) for name, agent in run.agents.items()}
    spec_by_action = {spec.scene.action: spec for spec in plan_trials(run, 12, seed=0)[::-1]}
    images, durations_ms = [], []
    with open_simulation(real_time=True) as simulation:
        backend, executor = LocalTrialBackend(simulation, interpreters), simulation.motion_executor
        for spec in spec_by_action.values():
            executor.spawn_objects(spec.scene.objects)
            intent = backend.request_intent(spec)
            frames: dict[int, Image.Image] = {}
            stop_event = threading.Event()
            thread = threading.Thread(target=capture_frames, args=(simulation, frames, stop_event))
            thread.start()
            executed_action = execute_intent(executor, spec.listener, intent)
            stop_event.set()
            thread.join()
            result = format_result(intent.outcome, executed_action, spec.scene)
            caption = f"{spec.speaker} says “{intent.command}”\n{spec.listener} {result}"
            images += [add_caption(frame, caption) for frame in frames.values()]
            durations_ms += [1400, *(np.diff(list(frames)) * 1.5 * 1000 * FRAME_PERIOD).tolist()]
    # With a shared palette, the GIF stores only the pixels that change.
    palette_sample = Image.fromarray(np.vstack(images[::8]))
    palette = palette_sample.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=20)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    path = OUTPUT_DIRECTORY / "commands.gif"
    first.save(path, save_all=True, append_images=rest, duration=durations_ms, loop=0)


if __name__ == "__main__":
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    render_overview()
    render_rooms()
    render_command_animation()
