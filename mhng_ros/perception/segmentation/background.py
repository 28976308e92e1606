"""Learns the table's look from one picture, and says how each pixel differs from it.

The table is the surface that fills most of the middle of the picture. Its lighting is a smooth
function of the place. Its palette is every color that occurs all over it, which takes in grain,
checks and noise, whereas an object's colors occur in one place.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.images import Pixels

TABLE, SHADE, BLACK, BRIGHT, COLORED = range(5)

_THUMBNAIL = (40, 30)
_CELLS = (8, 6)
_WIDESPREAD = 0.4  # The share of the table's cells in which a color of its palette occurs.
_TONE_STEP, _TONE_BINS = 0.05, 96  # Of the logarithm of the brightness.
_TINT_STEP, _TINT_BINS = 0.025, 33
_TONE_MARGIN, _TINT_MARGIN = 2, 2  # In bins.
_DEEPEST_SHADE = 0.3  # Of the table's brightness.
_DARK = 25.0  # Added to brightnesses, so that noise in the dark counts for little.
_OPPONENTS = np.array([[1, 1, 1], [0, -1, 1], [-2, 1, 1]]) / np.array([[3], [2], [12**0.5]])


class Surface(NamedTuple):
    """Maps with the picture's (rows, columns)."""

    kinds: Pixels  # TABLE, or how the pixel differs. SHADE is a shadow or a grey object.
    tone: Floats  # The logarithm of the brightness, less the table's at that place.
    tint: Floats  # (rows, columns, 2): the color at right angles to the table's.
    extent: Pixels  # 1 within the table's outline.


def read_surface(image: Pixels) -> Surface:
    smooth = cv2.GaussianBlur(image, (3, 3), 0).astype(np.float32)
    light, *chroma = cv2.split(cv2.transform(smooth, _OPPONENTS))
    thumbnail: NDArray[Any] = cv2.resize(smooth, _THUMBNAIL, interpolation=cv2.INTER_AREA)
    table, on_table = _lighting(thumbnail.reshape(-1, 3) @ _OPPONENTS.T)
    expected = [cv2.resize(layer, image.shape[1::-1]) for layer in table]
    tone = cv2.log((light + 4) / (expected[0] + 4))
    scale = 1 / (light + _DARK)
    tint = [(chroma[i] - light * expected[i + 1]) * scale for i in range(2)]

    bins = _bin(tone, _TONE_STEP, _TONE_BINS)
    for layer in tint:
        bins = bins * _TINT_BINS + _bin(layer, _TINT_STEP, _TINT_BINS)
    kinds = _kinds_by_bin(_palette(bins, on_table)).ravel().take(bins)
    return Surface(kinds, tone, cv2.merge(tint), _outline(kinds == TABLE))


def _lighting(thumbnail: Floats) -> tuple[Floats, Pixels]:
    """The table's brightness and two relative chromas on the thumbnail's grid, and where it is."""
    values = np.column_stack(
        [np.log(thumbnail[:, 0] + 4), thumbnail[:, 1:] / (thumbnail[:, :1] + 4)]
    )
    terms, centrality = _polynomial_terms()
    tolerance = np.array([0.15, 0.05, 0.05])
    candidates = values[::7] / tolerance * [0.5**0.5, 1, 1]
    lengths = (candidates**2).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * candidates @ candidates.T
    # Heavy tails, so that a table with grain or uneven light outweighs a plain floor.
    fitted = values[::7][np.argmax(1 / (1 + distances) ** 0.5 @ centrality[::7])]
    # Grow from the commonest color. Stiffness keeps the fit from bending to the floor or an object.
    for stiffness in (10, 3, 1, 0.3, 0.1, 0.1):
        inliers = ((values - fitted) / tolerance) ** 2 @ np.ones(3) < 1
        if not inliers.any():
            break
        used = terms[inliers]
        ridge = np.diag([0] + [stiffness] * (terms.shape[1] - 1))
        fitted = terms @ np.linalg.solve(used.T @ used + ridge, used.T @ values[inliers])
    layers = np.broadcast_to(fitted, values.shape).T.astype(np.float32)
    layers[0] = np.maximum(np.exp(layers[0]) - 4, 0)
    return layers.reshape(3, *_THUMBNAIL[::-1]), _outline(inliers.reshape(_THUMBNAIL[::-1]), 1)


@lru_cache(maxsize=1)
def _polynomial_terms() -> tuple[Floats, Floats]:
    """A cubic's terms at each place of the thumbnail, and how central the place is."""
    x, y = (grid.ravel() for grid in np.meshgrid(*(np.linspace(-1, 1, n) for n in _THUMBNAIL)))
    terms = np.column_stack([x**i * y**j for i in range(4) for j in range(4 - i)])
    return terms, np.exp(-(x**2 + y**2))


def _bin(values: Floats, step: float, count: int) -> Pixels:
    return np.clip(values / step + (count // 2 + 0.5), 0, count - 1).astype(np.int32)


def _palette(bins: Pixels, on_table: Pixels) -> Pixels:
    """(tones, tints, tints): 1 for the colors that occur in many cells of the table."""
    columns, rows = _CELLS
    samples: Pixels = cv2.resize(bins, (columns * 16, rows * 16), interpolation=cv2.INTER_NEAREST)
    by_cell = samples.reshape(rows, 16, columns, 16).swapaxes(1, 2).reshape(rows * columns, -1)
    cover = cv2.resize(on_table * 255, _CELLS, interpolation=cv2.INTER_AREA).ravel()
    covered = cover > 190
    by_cell = np.sort(by_cell[covered] if covered.mean() > 0.2 else by_cell, axis=1)
    distinct = by_cell[np.diff(by_cell, axis=1, prepend=-1) > 0]
    cells = np.bincount(distinct, minlength=_TONE_BINS * _TINT_BINS**2)
    palette = (cells >= _WIDESPREAD * len(by_cell)).reshape(_TONE_BINS, _TINT_BINS, _TINT_BINS)
    palette[_TONE_BINS // 2, _TINT_BINS // 2, _TINT_BINS // 2] = True
    return palette.astype(np.uint8)


def _kinds_by_bin(palette: Pixels) -> Pixels:
    reach = np.ones((2 * _TINT_MARGIN + 1,) * 2, np.uint8)
    near = np.zeros_like(palette)
    tones = np.flatnonzero(palette.any(axis=(1, 2)))
    for tone in tones:
        near[max(tone - _TONE_MARGIN, 0) : tone + _TONE_MARGIN + 1] |= cv2.dilate(
            palette[tone], reach
        )
    by_tone = np.full(_TONE_BINS, BRIGHT, np.uint8)
    by_tone[: tones.max()] = SHADE
    by_tone[: _TONE_BINS // 2 + round(np.log(_DEEPEST_SHADE) / _TONE_STEP)] = BLACK
    kinds = np.where(near.any(axis=0), by_tone[:, None, None], np.uint8(COLORED))
    return kinds * (1 - near)


def _outline(table: Pixels, neck: int = 5) -> Pixels:
    """The convex hull of the table's big patches. Narrow necks lead to the floor."""
    solid = cv2.erode(table.astype(np.uint8), np.ones((neck, neck), np.uint8))
    patches = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not patches:
        return np.ones_like(solid)
    areas = [cv2.contourArea(patch) for patch in patches]
    big = [patch for patch, area in zip(patches, areas, strict=True) if area >= max(areas) / 4]
    hull = cv2.fillConvexPoly(np.zeros_like(solid), cv2.convexHull(np.vstack(big)), (1,))
    return cv2.dilate(hull, np.ones((neck, neck), np.uint8))
