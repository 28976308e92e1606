"""An object's exact outline in the full picture."""

from typing import NamedTuple

import cv2
import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.images import SQUARE_KERNEL, Pixels

_CLEAR_CONTRAST = 15**2  # The squared distance between two colors, of 255 a channel.


class Silhouette(NamedTuple):
    """A mask of 0 and 255 that starts at the pixel (x, y), with a margin where there is room."""

    corner: tuple[int, int]
    mask: Pixels


def sharpened(corner: tuple[int, int], rough: Pixels, small: Pixels, image: Pixels) -> Silhouette:
    """Redraw a mask of 0 and 1 from the shrunk picture, halfway between the colors on its sides.

    Smoothing and thresholds fatten a mask and round its corners, which would make boxes look round.
    """
    scale = np.divide(image.shape[1::-1], small.shape[1::-1])
    end = np.add(corner, rough.shape[::-1])
    (left, top), (right, bottom) = np.rint(np.array([corner, end]) * scale).astype(int).tolist()
    size = (right - left, bottom - top)
    colors = small[corner[1] : end[1], corner[0] : end[0]].astype(np.float32)
    core, halo = cv2.erode(rough, SQUARE_KERNEL, iterations=2), cv2.dilate(rough, SQUARE_KERNEL)
    inner, outer = _nearby_color(colors, core), _nearby_color(colors, 1 - halo)
    axis, middle = inner - outer, (inner + outer) / 2
    unsure = (halo > core) & (_dot(axis, axis) > _CLEAR_CONTRAST)

    def enlarge(layer: Pixels) -> Pixels:
        return cv2.resize(layer, size)

    nearer_inside = _dot(image[top:bottom, left:right] - enlarge(middle), enlarge(axis)) > 0
    as_found = enlarge(rough * 255) > 127
    mask = np.where(enlarge(unsure * np.uint8(255)) > 127, nearer_inside, as_found).view(np.uint8)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return Silhouette((left, top), as_found * np.uint8(255))
    largest = max(outlines, key=cv2.contourArea)
    return Silhouette((left, top), cv2.drawContours(mask * 0, [largest], -1, (255,), cv2.FILLED))


def _nearby_color(colors: Floats, where: Pixels) -> Floats:
    """At each pixel, the mean color of the marked pixels around it."""
    weights = cv2.merge([where.astype(np.float32)] * 3)
    return cv2.blur(colors * weights, (9, 9)) / np.maximum(cv2.blur(weights, (9, 9)), 1e-3)


def _dot(first: Floats, second: Floats) -> Pixels:
    return cv2.transform(first * second, np.ones((1, 3)))
