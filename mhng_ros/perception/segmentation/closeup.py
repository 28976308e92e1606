"""Photographs in which one object fills the frame, so that there is no table to learn."""

import cv2
import numpy as np

from mhng_ros.perception.images import SQUARE_KERNEL, Pixels, downscale_image
from mhng_ros.perception.segmentation.pipeline import WORKING_PIXELS, segment_image
from mhng_ros.perception.segmentation.refinement import Silhouette, sharpened

_SAME_COLOR = 24  # Of 255, in every channel.


def segment_photograph(image: Pixels) -> list[Silhouette]:
    """The objects on a table, or the one object that spans a plain backdrop."""
    small = downscale_image(image, WORKING_PIXELS)
    subject = _subject(small)
    found = segment_image(image)
    if subject is None or (found and _is_table(subject, small)):
        return found
    return [sharpened((0, 0), subject, small, image)]


def _subject(image: Pixels) -> Pixels | None:
    """The mask of a big thing that stands alone against the color of the picture's corners."""
    corners = image[[0, 0, -1, -1], [0, -1, 0, -1]]
    backdrop = np.median(corners, axis=0)
    if (np.abs(corners - backdrop).max(axis=1) > _SAME_COLOR).sum() > 1:
        return None
    apart = cv2.medianBlur((np.abs(image - backdrop).max(axis=2) > _SAME_COLOR).view(np.uint8), 3)
    outlines = cv2.findContours(apart, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    mask = cv2.drawContours(np.zeros_like(apart), [outline], -1, (1,), cv2.FILLED)
    span = np.divide(cv2.boundingRect(outline)[2:], mask.shape[::-1]).max()
    rim = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    alone = apart[mask == 0].sum() < 0.02 * mask.sum()
    filled = apart[mask > 0].mean() > 0.7
    return (
        mask
        if span > 0.6 and rim.mean() < 0.4 and alone and filled and _is_crisp(mask, image)
        else None
    )


def _is_crisp(mask: Pixels, image: Pixels) -> bool:
    """A pool of light fades away, whereas an object has an edge."""
    edge = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, SQUARE_KERNEL) > 0
    contrast = cv2.morphologyEx(cv2.blur(image, (3, 3)), cv2.MORPH_GRADIENT, SQUARE_KERNEL)
    return bool(edge.any() and np.percentile(contrast[edge].max(axis=1), 25) > _SAME_COLOR / 2)


def _is_table(mask: Pixels, image: Pixels) -> bool:
    """A table seen whole, on a plain floor, is flat in color or has straight sides."""
    hull = cv2.convexHull(cv2.findNonZero(mask))
    sides = cv2.approxPolyDP(hull, 0.005 * cv2.arcLength(hull, closed=True), closed=True)
    pixels = image[mask > 0]
    flat = np.abs(pixels - np.median(pixels, axis=0)).max(axis=1) < _SAME_COLOR / 2
    return bool(mask.mean() > 0.35 and (len(sides) <= 6 or flat.mean() > 0.75))
