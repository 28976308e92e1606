"""Objects that have a patterned table's own colors, and show only as gaps in its pattern."""

import cv2
import numpy as np

from mhng_ros.perception.images import SQUARE_KERNEL
from mhng_ros.perception.segmentation.background import TABLE, Surface
from mhng_ros.perception.segmentation.blobs import Blob, find_blobs, quantiles

_FAINTEST_PATTERN = 0.01  # In tint, from pixel to pixel.
_CALM = 0.2  # Of the pattern's own change.
_MOST_CALM = 0.15  # Of the table. With more, the gaps are part of the pattern.
_SMALLEST_GAP = np.ones((11, 11), np.uint8)


def gaps_in_pattern(surface: Surface) -> list[Blob]:
    """Where the tint stops varying. A shadow changes only the tone, so it makes no gap."""
    by_axis = cv2.morphologyEx(surface.tint, cv2.MORPH_GRADIENT, SQUARE_KERNEL)
    change = by_axis[..., 0] + by_axis[..., 1]
    usual = quantiles(change[::5, ::5][surface.kinds[::5, ::5] == TABLE], [0.7])[0]
    if usual < _FAINTEST_PATTERN:
        return []
    calm = (change < _CALM * usual) & surface.extent
    cores = cv2.morphologyEx(calm, cv2.MORPH_OPEN, _SMALLEST_GAP)
    if not 0 < cv2.mean(cores, surface.extent)[0] < _MOST_CALM:
        return []
    gaps = calm & cv2.dilate(cores, SQUARE_KERNEL, iterations=3)
    return [
        gap
        for gap in find_blobs(cv2.dilate(gaps, SQUARE_KERNEL), surface)
        if _is_whole_object(gap) and change[gap.window][gap.ring].mean() > usual / 2
    ]


def _is_whole_object(gap: Blob) -> bool:
    """Not one of the pattern's own cells, nor one face of something that stands out anyway."""
    return not (gap.cut or gap.is_colored) and gap.shares[TABLE] < 0.9 and gap.freedom > 0.9
