"""Renders the world and each scene's objects as SDF, from the templates in worlds/."""

import xml.etree.ElementTree as ET
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import cv2
import jinja2
import numpy as np

from mhng_ros.names import ROBOTS
from mhng_ros.perception.charuco import BOARD_SHAPE, SQUARE_SIZE, render_board
from mhng_ros.sim import icub, layout
from mhng_ros.sim.environments import find_room
from mhng_ros.sim.motion_planning import MotionPlanner
from mhng_ros.sim.scenes import SceneObject

WORLD_NAME = "table"
CONTACT_TOPIC = "/contacts"
OVERVIEW_CAMERA = "overview"
MAX_REAL_TIME_FACTOR = 8.0

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FunctionLoader(lambda name: (files("mhng_ros.worlds") / name).read_text()),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
# A Gazebo camera looks along x. The pose rotates it so that the eye link is its optical frame.
_EYE_CAMERA_TEMPLATE = """{% from "camera.sdf.jinja" import camera %}<gazebo reference="{{ link }}">
{{ camera("/%s/camera" % robot, frame, "0 0 0 0 -1.5707963 1.5707963", 320, 240, 0.8726646) }}
</gazebo>"""


def write_world(directory: Path, room: str = "plain", real_time: bool = False) -> Path:
    """Write the world and the files that it references to `directory`, and return its path.

    real_time: limit the real-time factor to 1, and not to MAX_REAL_TIME_FACTOR.
    """
    room_config = find_room(room)
    directory = directory.resolve()
    urdf_paths = {robot: directory / f"{robot}.urdf" for robot in ROBOTS}
    for robot, urdf_path in urdf_paths.items():
        _write_urdf(robot, urdf_path)
    table_texture = board_texture = None
    if room_config.render_texture:
        table_texture = directory / "table.png"
        bgr = room_config.render_texture()[..., ::-1]
        cv2.imwrite(str(table_texture), (255 * bgr.clip(0, 1)).astype(np.uint8))
    if room_config.has_board:
        board_texture = directory / "board.png"
        cv2.imwrite(str(board_texture), cv2.cvtColor(render_board(), cv2.COLOR_GRAY2BGR))
    sdf = _TEMPLATES.get_template("table.sdf.jinja").render(
        name=WORLD_NAME,
        real_time_factor=1.0 if real_time else MAX_REAL_TIME_FACTOR,
        room=room_config,
        table_bounds=layout.TABLE_BOUNDS,
        height=layout.TABLE_HEIGHT,
        table_texture=table_texture,
        board_texture=board_texture,
        board_size=[SQUARE_SIZE * count for count in BOARD_SHAPE[::-1]],
        overview_camera=OVERVIEW_CAMERA,
        placements=layout.ROBOT_PLACEMENTS,
        urdf_paths=urdf_paths,
        servos=icub.SERVOS,
        rest_postures={
            robot: MotionPlanner(placement).rest_posture
            for robot, placement in layout.ROBOT_PLACEMENTS.items()
        },
    )
    world_path = directory / "table.sdf"
    world_path.write_text(sdf, encoding="utf-8")
    return world_path


def render_objects_model(name: str, objects: Sequence[SceneObject]) -> str:
    """Return the SDF of a static model with one link for each object, named by its index."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return _TEMPLATES.get_template("objects.sdf.jinja").render(
        name=name,
        objects=objects,
        unit_circle=np.column_stack([np.cos(angles), np.sin(angles)]),
        contact_topic=CONTACT_TOPIC,
    )


def _write_urdf(robot: str, path: Path) -> None:
    camera = _TEMPLATES.from_string(_EYE_CAMERA_TEMPLATE).render(
        link=icub.EYE_FRAME, robot=robot, frame=f"{robot}/{icub.EYE_FRAME}"
    )
    urdf = ET.fromstring(icub.build_urdf())
    urdf.append(ET.fromstring(camera))
    path.write_text(ET.tostring(urdf, encoding="unicode"), encoding="utf-8")
