"""The values of `room`: table surfaces and lighting. All but `plain` stress perception."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats

_TEXTURE_SIZE = 1024  # Pixels along each side.
_WHITE = (1.0, 1.0, 1.0)


@dataclass(frozen=True)
class Room:
    """The appearance of the table, and the lights.

    render_texture: returns the table's texture as (rows, columns, RGB) in [0, 1].
    has_board: whether a ChArUco board lies on the table.
    """

    table_color: tuple[float, float, float] = (0.62, 0.62, 0.62)
    render_texture: Callable[[], Floats] | None = None
    ambient_intensity: float = 0.55
    sun_intensity: float = 0.6
    sun_direction: tuple[float, float, float] = (0.35, 0.2, -0.9)
    has_shadows: bool = False
    has_lamp: bool = False
    has_board: bool = False


def _render_wood() -> Floats:
    rng, size = np.random.default_rng(0), (_TEXTURE_SIZE, _TEXTURE_SIZE)
    noise = sum(
        weight * cv2.resize(rng.standard_normal(shape), size, interpolation=cv2.INTER_CUBIC)
        for shape, weight in (((6, 40), 0.07), ((12, 300), 0.06), ((512, 512), 0.03))
    )
    return np.multiply.outer(1 + noise, [0.72, 0.52, 0.32])


def _render_checks() -> Floats:
    stripes = np.arange(_TEXTURE_SIZE) // 12 % 2
    stripe_counts = np.add.outer(stripes, stripes)
    return np.array([0.85, 0.85, 0.8]) - np.multiply.outer(stripe_counts, [0.1, 0.08, 0.03])


ROOMS = {
    "plain": Room(),
    "wood": Room(table_color=_WHITE, render_texture=_render_wood, has_shadows=True),
    "checks": Room(table_color=_WHITE, render_texture=_render_checks, has_shadows=True),
    "teal": Room(table_color=(0.15, 0.5, 0.5), has_shadows=True),
    "evening": Room(
        ambient_intensity=0.4, sun_intensity=0.9, sun_direction=(0.2, -0.8, -0.55), has_shadows=True
    ),
    "lamp": Room(ambient_intensity=0.3, sun_intensity=0.15, has_lamp=True),
    "board": Room(has_board=True),
}


def find_room(name: str) -> Room:
    if name not in ROOMS:
        raise InputError(f"There is no room named {name!r}. Choose from: {', '.join(ROOMS)}.")
    return ROOMS[name]
