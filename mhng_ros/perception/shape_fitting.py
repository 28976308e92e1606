"""Fits a convex solid that rests on the table to a silhouette.

The solid is the Minkowski sum of a ball, a horizontal disc, a vertical segment and two orthogonal
horizontal segments. This family includes spheres, cylinders, boxes, capsules and rounded slabs.
Each tangent line of the silhouette defines a tangent plane of the solid, and the support function
of a Minkowski sum is linear in the sizes of its parts. One least-squares problem for each yaw
therefore gives the position and the sizes, independently of the viewpoint.
"""

from typing import NamedTuple

import cv2
import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.images import Pixels

_ANGLES = np.linspace(0, 2 * np.pi, 96, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_YAWS = np.linspace(0, np.pi / 2, 30, endpoint=False)
# A single view constrains depth against height only weakly, so a weak prior favors equal depth,
# width and height. The unknowns are x, y and the five sizes.
_PRIOR = np.vstack(
    [
        0.6 * np.array([0, 0, 0, 0, 0, 1, -1]),
        0.2 * np.array([0, 0, 0, 1, -1, 0.5, 0.5]),
        0.02 * np.eye(7)[2:],
    ]
)
# A part's mean half-extent over all directions, for a size of 1.
_MEAN_EXTENT = np.array([1, np.pi / 4, 1 / 2, 1 / 2, 1 / 2])


class Solid(NamedTuple):
    """A fitted solid.

    center: (3,) in the table frame.
    sizes: (5,) the radii of the ball and the disc, and the half-lengths of the three segments.
    relative_residual: the RMS distance to the tangent planes, divided by the mean radius.
    """

    center: Floats
    sizes: Floats
    relative_residual: float

    @property
    def width(self) -> float:
        ball, disc, _, half_length, half_width = self.sizes
        return float(2 * (ball + disc) + half_length + half_width)

    @property
    def shape_fractions(self) -> Floats:
        """(3,) the fractions of the extent due to the ball, the vertical and the other segments."""
        ball, _, vertical, half_length, half_width = extents = self.sizes * _MEAN_EXTENT
        return np.array([ball, vertical, half_length + half_width]) / extents.sum()


def fit_solid(mask: Pixels, corner: tuple[int, int], projection: Floats) -> Solid:
    """Fit a solid to `mask`, whose top left pixel is at `corner` (x, y). projection: (3, 4)."""
    planes = _compute_tangent_planes(mask, corner, projection)
    x, y, z, offset = planes.T
    # The center's height is the ball's radius plus the vertical segment's half-length.
    yaw_invariant_terms = np.column_stack([x, y, 1 + z, np.hypot(x, y), np.abs(z) + z])
    cos, sin = np.cos(_YAWS)[:, None], np.sin(_YAWS)[:, None]
    segment_terms = np.abs(np.stack([cos * x + sin * y, cos * y - sin * x], axis=-1))
    repeated_terms = np.broadcast_to(yaw_invariant_terms, (len(_YAWS), *yaw_invariant_terms.shape))
    design = np.concatenate([repeated_terms, segment_terms], axis=-1)
    gram = design.transpose(0, 2, 1) @ design + _PRIOR.T @ _PRIOR
    moment = -offset @ design
    solutions = _solve_nonnegative(gram, moment)
    yaw_index = np.argmax((solutions * moment).sum(axis=1))
    best, sizes = solutions[yaw_index], np.maximum(solutions[yaw_index, 2:], 1e-9)
    rms_residual = np.sqrt(np.mean((design[yaw_index] @ best + offset) ** 2))
    relative_residual = rms_residual / (sizes @ _MEAN_EXTENT)
    return Solid(np.append(best[:2], best[2] + best[4]), sizes, float(relative_residual))


def _compute_tangent_planes(mask: Pixels, corner: tuple[int, int], projection: Floats) -> Floats:
    """Return (plane_count, 4) unit outward normals and offsets, except at the image border."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    hull = cv2.convexHull(np.vstack(contours)).reshape(-1, 2)
    support = hull @ _DIRECTIONS.T
    # A mask touches the border of its crop only at the border of the image.
    is_on_border = ((hull == 0) | (hull == np.array(mask.shape[::-1]) - 1)).any(axis=1)
    is_visible = ~is_on_border[support.argmax(axis=0)]
    if is_visible.mean() < 0.25:
        is_visible[:] = True
    # The true edge lies about 0.15 pixels beyond the outermost pixel centers.
    distance = support.max(axis=0) + _DIRECTIONS @ corner + 0.15
    planes = np.column_stack([_DIRECTIONS, -distance])[is_visible] @ projection
    return planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True)


def _solve_nonnegative(gram: Floats, moment: Floats) -> Floats:
    """Return (yaw_count, 7) least-squares solutions, fixing negative sizes at 0 one at a time."""
    gram = gram + 1e-9 * np.eye(7)
    yaws = np.arange(len(gram))
    while True:
        solutions = np.linalg.solve(gram, moment[..., None])[..., 0]
        smallest_index = 2 + solutions[:, 2:].argmin(axis=1)
        is_negative = solutions[yaws, smallest_index] < -1e-7
        if not is_negative.any():
            return solutions
        gram[yaws[is_negative], smallest_index[is_negative], smallest_index[is_negative]] += 1e12
