"""Finds the objects on a table in one picture, with no model of them and no empty view to compare.

Each patch that differs from the table is read in several ways: whole, without what may be its
shadow, and one hue at a time. Readings that look like a limb, the floor or a shadow are dropped,
and of the rest the most convex ones that do not overlap are kept.
"""

from collections.abc import Iterator
from heapq import heappop, heappush

import cv2
import numpy as np

from mhng_ros.perception.images import SQUARE_KERNEL, Pixels, downscale_image
from mhng_ros.perception.segmentation.background import (
    BLACK,
    BRIGHT,
    COLORED,
    SHADE,
    TABLE,
    Surface,
    read_surface,
)
from mhng_ros.perception.segmentation.blobs import SMALLEST, Blob, find_blobs, quantiles
from mhng_ros.perception.segmentation.refinement import Silhouette, sharpened
from mhng_ros.perception.segmentation.texture import gaps_in_pattern

WORKING_PIXELS = 320 * 240
_CONVEX = 0.1  # The deepest dent of a blob that counts as convex.
_FAINTEST_EDGE = 0.018  # In tone.
_BLACK_TONE = -1.0


def segment_image(image: Pixels) -> list[Silhouette]:
    """The objects in a BGR picture, largest first."""
    small = downscale_image(image, WORKING_PIXELS)
    surface = read_surface(small)
    kept = [gap for gap in gaps_in_pattern(surface) if gap.dent < _CONVEX]
    taken = np.zeros_like(surface.kinds)
    for gap in kept:
        taken[gap.window] |= gap.mask
    for patch in _patches(surface):
        kept += _objects_in(patch, surface, taken)
    found = [sharpened(blob.corner, blob.mask, small, image) for blob in kept]
    return sorted(found, key=lambda silhouette: -np.count_nonzero(silhouette.mask))


def _objects_in(patch: Blob, surface: Surface, taken: Pixels) -> list[Blob]:
    """The best readings that do not overlap, each marked in `taken`.

    Most overlap a better one, so a reading is judged only when its promise comes to the front.
    """
    masks = {(mask := each & patch.inside).tobytes(): mask for each in _readings(patch)}
    blobs = [blob for mask in masks.values() for blob in find_blobs(mask, surface, patch.corner)]
    queue = sorted((-_promise(blob), i, False) for i, blob in enumerate(blobs))
    kept: list[Blob] = []
    while queue:
        _, i, judged = heappop(queue)
        blob = blobs[i]
        if not _is_apart(blob, taken, has_neighbor=bool(kept)):
            continue
        if judged:
            taken[blob.window] |= blob.mask
            kept.append(blob)
        elif _is_object(blob, patch):
            heappush(queue, (_flaws(blob) - _promise(blob), i, True))
    return kept


def _patches(surface: Surface) -> list[Blob]:
    """What differs from the table, joined by faces that have the table's tone but an outline."""
    differs = (surface.kinds != TABLE).view(np.uint8)
    change = cv2.morphologyEx(surface.tone, cv2.MORPH_GRADIENT, SQUARE_KERNEL)
    grain = quantiles(change[::5, ::5][differs[::5, ::5] == 0], [0.8])[0]
    outlined = differs | (change > _FAINTEST_EDGE + 2.5 * grain)
    outlined = cv2.morphologyEx(outlined, cv2.MORPH_CLOSE, SQUARE_KERNEL, iterations=2)
    outlines, tree = cv2.findContours(outlined, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    faces = [
        hole
        for i, hole in enumerate(outlines)
        if tree[0, i, 3] >= 0 and cv2.contourArea(hole) < 0.03 * differs.size
    ]
    cv2.drawContours(outlined, faces, -1, (1,), cv2.FILLED)
    return find_blobs(differs | cv2.erode(outlined, SQUARE_KERNEL), surface)


def _readings(patch: Blob) -> Iterator[Pixels]:
    kinds, tone, tint, _ = patch.near
    colored = kinds == COLORED
    yield patch.inside
    if patch.shares[COLORED] < 0.5:
        yield cv2.morphologyEx(
            (kinds != TABLE).view(np.uint8), cv2.MORPH_CLOSE, SQUARE_KERNEL, iterations=3
        )
    if patch.shares[COLORED] > 0.02:
        yield colored
        hue = np.arctan2(*cv2.split(tint)[::-1])
        hues = _peaks(hue[colored & patch.inside], -np.pi, np.pi, 24)
        if len(hues) > 1:
            closeness = np.cos(hue - np.array(hues, np.float32)[:, None, None])
            yield from colored & (closeness == closeness.max(axis=0))
    if patch.shares[BRIGHT] + patch.shares[BLACK] > 0.02:
        yield kinds > SHADE
        yield kinds == BRIGHT
        yield kinds == BLACK
    shade = (kinds == SHADE) | (kinds == BLACK)
    for level in _peaks(tone[shade & patch.inside], -2.4, 0, 48)[:2]:
        yield ~(shade & (np.abs(tone - level) < 0.07))
        yield ~(shade & (tone > level - 0.07))


def _peaks(values: Pixels, low: float, high: float, bins: int) -> list[float]:
    """The commonest values, commonest first."""
    if len(values) < 40:
        return []
    step = (high - low) / bins
    counts = np.bincount(np.clip((values - low) / step, 0, bins - 1).astype(int), minlength=bins)
    padded = np.concatenate([counts[-1:], counts, counts[:1]])
    peaks = np.flatnonzero((counts > padded[:-2]) & (counts >= padded[2:]) & (counts > 30))
    return [low + (peak + 0.5) * step for peak in peaks[np.argsort(-counts[peaks])][:4]]


def _is_object(blob: Blob, patch: Blob) -> bool:
    if patch.cut and _is_color_in_other_light(blob):
        return _stands_out(blob)
    if blob.on_table < 0.3 and not _is_in_wide_shadow(blob):
        return False
    if blob.shares[TABLE] > 0.7 and blob.size > 0.05:
        return False  # The table itself, ringed by the floor.
    return not _is_limb(blob, patch) and blob.freedom > 0.35 and _stands_out(blob)


def _is_color_in_other_light(blob: Blob) -> bool:
    """Where a shadow or a sunbeam crosses the table, the ground keeps its hue and has no edge."""
    if blob.cut or blob.shares[COLORED] < 0.9 or blob.dent > _CONVEX:
        return False
    ground = blob.near.kinds[blob.ring]
    return bool(np.mean((ground == COLORED) | (ground == BLACK)) < 0.02 and blob.roughness < 0.15)


def _is_in_wide_shadow(blob: Blob) -> bool:
    """A shadow over one side of the table looks like the floor, but for what stands in it."""
    if blob.cut or _may_be_shadow(blob) or blob.around[SHADE] < 0.95:
        return False
    darkest, lightest = quantiles(blob.near.tone[blob.ring], [0.05, 0.95])
    return bool(lightest - darkest < 0.25)


def _is_limb(blob: Blob, patch: Blob) -> bool:
    """A limb comes in from outside the picture, and is long, has fingers or has several links."""
    if not patch.cut:
        return False
    if blob.dent > _CONVEX or (blob.cut and not _stands_alone_at_edge(blob)):
        return True
    is_pale = not blob.is_colored and (_may_be_shadow(blob) or abs(blob.tones).max() < 0.3)
    return bool(blob.area < 0.8 * patch.area and (is_pale or blob.freedom < 0.7))


def _stands_alone_at_edge(blob: Blob) -> bool:
    """Most of what the picture's edge cuts is an arm or a wedge of the floor, and not an object."""
    short, long = blob.sides
    reaches_in = long > 1.8 * short and blob.cut < 0.6 * long
    is_sliver = long > (8 if blob.on_table > 0.75 else 4) * short
    if reaches_in or is_sliver or blob.area < 0.6 * short * long:
        return False
    if blob.is_colored:
        is_clear = blob.size > 3 * SMALLEST
    else:  # Fingertips are small and grey.
        is_sharp = float(np.median(blob.edges)) > 0.25
        is_clear = blob.size > 12 * SMALLEST and long < 4 * short and is_sharp
    surrounded = blob.freedom > 0.85 and blob.near.extent[blob.ring].mean() > 0.9
    return bool(is_clear and surrounded and not blob.has_cut_neighbor)


def _stands_out(blob: Blob) -> bool:
    """Color is evidence enough. A blob without it may be a shadow, a glare or the table's grain."""
    faint, typical, strong = quantiles(blob.edges, [0.25, 0.5, 0.75])
    if blob.size < 2.5 * SMALLEST and (typical < 0.4 or blob.freedom < 0.9):
        return False
    if blob.is_colored:
        return bool(typical > 0.15)
    if faint < _FAINTEST_EDGE or strong < 0.1 + blob.grain or blob.around[COLORED] > 0.3:
        return False
    if blob.size < 8 * SMALLEST and blob.dent > _CONVEX / 2:
        return False
    short, long = blob.sides
    is_ragged = blob.dent > 1.5 * _CONVEX or long > 3 * short or blob.grain > 0.5 * typical
    if is_ragged and (_may_be_shadow(blob) or faint < 0.25):
        return False
    # A shadow's edge is soft: it takes several pixels to reach the shadow's depth.
    return bool(typical > (0.6 if _may_be_shadow(blob) else 0.3) * min(abs(blob.tones[1]), 1.5))


def _may_be_shadow(blob: Blob) -> bool:
    return bool(blob.shares[SHADE] + blob.shares[TABLE] > 0.9)


def _promise(blob: Blob) -> float:
    """Large and colored is good."""
    return 0.15 * np.log(blob.area) + 0.3 * min(blob.shares[COLORED], 0.3)


def _flaws(blob: Blob) -> float:
    flaws = blob.dent
    if blob.shares[COLORED] > 0.15:
        # What is merely dark beside color is its shadow, and a notch between hues parts two things.
        flaws += 0.5 * (blob.shares[SHADE] + blob.shares[TABLE])
        if blob.shares[BLACK] and blob.tones[2] >= _BLACK_TONE:
            flaws += 0.25 * blob.shares[BLACK]
        if blob.dent and not blob.one_hue:
            flaws += 5 * blob.dent
    return flaws


def _is_apart(blob: Blob, taken: Pixels, has_neighbor: bool) -> bool:
    """Whether the blob is more than a part of, or the shadow of, an object already kept."""
    near = taken[blob.window]
    if not (has_neighbor or near.any()):
        return True
    if cv2.mean(near, blob.mask)[0] > 0.1:
        return False
    if blob.shares[COLORED] > 0.5:
        return True
    return not (
        near[blob.ring].any()
        or (has_neighbor and _may_be_shadow(blob) and blob.around[SHADE] > 0.05)
    )
