"""A candidate for an object, and the measurements by which it is judged."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.images import SQUARE_KERNEL, Pixels
from mhng_ros.perception.segmentation.background import BRIGHT, COLORED, SHADE, TABLE, Surface

SMALLEST = 0.0006  # Of the picture's area.
_MARGIN = 5
_GLARE = 0.3  # In tone.
_OPENING = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


class Blob:
    """The inside of an outline. Its masks cover `window`, a part of the picture around it."""

    def __init__(self, outline: Pixels, surface: Surface) -> None:
        self.outline = outline
        left, top, width, height = cv2.boundingRect(outline)
        self.corner = (max(left - _MARGIN, 0), max(top - _MARGIN, 0))
        self.window = np.s_[
            self.corner[1] : top + height + _MARGIN, self.corner[0] : left + width + _MARGIN
        ]
        self._kinds = surface.kinds
        self.near = Surface(*(layer[self.window] for layer in surface))
        self.mask = np.zeros_like(self.near.kinds)
        cv2.drawContours(self.mask, [outline - self.corner], -1, (1,), cv2.FILLED)
        self.inside = self.mask.view(bool)
        self.area = cv2.countNonZero(self.mask)
        self.size = self.area / surface.kinds.size

    @cached_property
    def shares(self) -> Floats:
        """How much of the blob is of each of the surface's kinds."""
        counts = cv2.calcHist([self.near.kinds], [0], self.mask, [COLORED + 1], [0, COLORED + 1])
        return counts.ravel().astype(float) / self.area

    @property
    def is_colored(self) -> bool:
        return bool(self.shares[COLORED] > 0.3)

    @cached_property
    def dent(self) -> float:
        """The depth of the deepest concavity, as a share of the blob's size."""
        hull = cv2.fillConvexPoly(
            np.zeros_like(self.mask), cv2.convexHull(self.outline) - self.corner, (1,)
        )
        framed = cv2.copyMakeBorder(hull, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
        depth = cv2.distanceTransform(framed, cv2.DIST_L2, 3)
        x, y = (self.outline[:, 0] - self.corner + 1).T
        return max(float(depth[y, x].max()) - 2, 0) / self.area**0.5

    @cached_property
    def sides(self) -> list[float]:
        """The short and long sides of the tightest rectangle."""
        return sorted(side + 1 for side in cv2.minAreaRect(self.outline)[1])

    @cached_property
    def cut(self) -> int:
        """How many pixels of the outline lie on the picture's edge."""
        return int(self._on_edge.sum())

    @property
    def has_cut_neighbor(self) -> bool:
        """Whether more color lies on the picture's edge close by, as a robot's covers do."""
        edge = np.zeros_like(self._kinds)
        edge[[0, -1]] = edge[:, [0, -1]] = 1
        edge[self.window] &= 1 - cv2.dilate(self.mask, SQUARE_KERNEL, iterations=3)
        rows, columns = (slice(max(s.start - 20, 0), s.stop + 20) for s in self.window)
        return bool(np.sum(edge[rows, columns] & (self._kinds[rows, columns] == COLORED)) > 3)

    @cached_property
    def on_table(self) -> float:
        return cv2.mean(self.near.extent, self.mask)[0]

    @cached_property
    def ring(self) -> Pixels:
        """A line around the blob, clear of its blurred edge."""
        grown = cv2.dilate(self.mask, SQUARE_KERNEL, iterations=3)
        return cv2.dilate(grown, SQUARE_KERNEL) > grown

    @cached_property
    def around(self) -> Floats:
        """How much of the ring, where it is over the table, is of each kind. Glare is table."""
        where = self.ring & (self.near.extent > 0) if self.on_table else self.ring
        kinds = self.near.kinds[where]
        kinds[(kinds == BRIGHT) & (self.near.tone[where] < _GLARE)] = TABLE
        return np.bincount(kinds, minlength=COLORED + 1) / max(len(kinds), 1)

    @cached_property
    def one_hue(self) -> bool:
        colored: Pixels = self.mask & (self.near.kinds == COLORED)
        strength = cv2.mean(cv2.magnitude(*cv2.split(self.near.tint)), colored)[0]
        return bool(np.hypot(*cv2.mean(self.near.tint, colored)[:2]) >= 0.85 * strength)

    @property
    def freedom(self) -> float:
        """How much of the ring is table, lit or shaded."""
        return float(self.around[TABLE] + self.around[SHADE])

    @cached_property
    def edges(self) -> Floats:
        """The sharpest contrast near each pixel of the outline that the picture does not cut."""
        x, y = (self.outline[~self._on_edge, 0] - self.corner).T
        sharpest = cv2.dilate(self._change, SQUARE_KERNEL)[y, x]
        return np.linalg.norm(sharpest, axis=1) if len(x) else np.zeros(1)

    @property
    def grain(self) -> float:
        """The contrast that the surroundings have by themselves."""
        return float(self._ring_contrasts[0])

    @property
    def roughness(self) -> float:
        """Their sharpest contrast, as where another edge runs up to the blob."""
        return float(self._ring_contrasts[1])

    @cached_property
    def _ring_contrasts(self) -> Floats:
        ring = self._change.reshape(-1, 3).compress(self.ring.ravel(), axis=0)
        return quantiles(np.linalg.norm(ring, axis=1), [0.5, 0.97])

    @cached_property
    def _change(self) -> Pixels:
        look = cv2.merge([self.near.tone, 3 * self.near.tint])
        return cv2.morphologyEx(look, cv2.MORPH_GRADIENT, SQUARE_KERNEL)

    @cached_property
    def tones(self) -> Floats:
        """A dark, the median and a bright tone, leaving out the blurred edge."""
        core = self.near.tone[cv2.erode(self.mask, SQUARE_KERNEL, iterations=2).view(bool)]
        return quantiles(core, [0.1, 0.5, 0.9])

    @cached_property
    def _on_edge(self) -> Pixels:
        points = self.outline[:, 0]
        return ((points == 0) | (points == np.subtract(self._kinds.shape[::-1], 1))).any(axis=1)


def find_blobs(mask: Pixels, surface: Surface, corner: tuple[int, int] = (0, 0)) -> list[Blob]:
    """The big enough parts of a mask that starts at `corner`, without whiskers and holes."""
    opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _OPENING)
    outlines, tree = cv2.findContours(opened, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE, offset=corner)
    return [
        Blob(outline, surface)
        for i, outline in enumerate(outlines)
        if tree[0, i, 3] < 0 and cv2.contourArea(outline) >= SMALLEST * surface.kinds.size
    ]


def quantiles(values: NDArray[Any], shares: list[float]) -> Floats:
    """Many times quicker than NumPy's on a few values, and zeros for none."""
    ranks = (np.array(shares) * len(values)).astype(int)
    return np.sort(values)[ranks] if len(values) else np.zeros(len(shares))
