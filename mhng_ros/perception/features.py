"""Feature extractors that need no fitting. To add one, register it in `EXTRACTORS`."""

from collections.abc import Callable

import cv2
import numpy as np

from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats
from mhng_ros.perception.detection import Detection
from mhng_ros.perception.embeddings import load_dinov2
from mhng_ros.perception.shape_fitting import fit_solid

# (detection, (3, 4) camera projection) -> {modality: feature vector}
Extractor = Callable[[Detection, Floats], dict[str, Floats]]

# The relative residual is 0.06 for a box under a wrong projection, and 0.17 for a triangle.
_TAPER_RESIDUAL_RANGE = (0.09, 0.14)
_CONCAVITY_RANGE = (0.25, 0.35)  # The fraction of the convex hull outside the contour.
_MAX_GRAY_SATURATION, _MIN_COLOR_SATURATION = 0.12, 0.4
_MIN_BRIGHTNESS = 0.2  # Below this, noise dominates the hue.


def compute_shape_features(detection: Detection, projection: Floats) -> Floats:
    """Return the (3,) shape fractions of the fitted solid: ball, vertical and horizontal edges.

    A cone or a star fits no such solid, and would be fitted as a ball. The first value therefore
    goes to -1 for a tapered contour, and the second for a concave one.
    """
    solid = fit_solid(detection.mask, detection.corner, projection)
    contour = max(
        cv2.findContours(detection.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len
    )
    concavity = 1 - (cv2.contourArea(contour) + 1) / (cv2.contourArea(cv2.convexHull(contour)) + 1)
    taper = np.interp(solid.relative_residual, _TAPER_RESIDUAL_RANGE, [0, 1])
    irregularity = np.array([taper, np.interp(concavity, _CONCAVITY_RANGE, [0, 1])])
    return (1 - irregularity.max()) * solid.shape_fractions - np.append(irregularity, 0)


def color_features(rgb: Floats) -> Floats:
    """Map `rgb`, in [0, 1], to (3,): the hue circle if saturated, the lightness axis if gray.

    A color is nearly invariant to brightness and saturation, while black, gray and white differ.
    """
    red, green, blue = rgb
    hue = np.array([red - (green + blue) / 2, (green - blue) * 3**0.5 / 2])
    saturation = np.ptp(rgb) / rgb.max(initial=_MIN_BRIGHTNESS)
    color_weight = np.interp(saturation, [_MAX_GRAY_SATURATION, _MIN_COLOR_SATURATION], [0, 1])
    direction = hue / max(float(np.linalg.norm(hue)), 1e-9)
    return np.append(color_weight * direction, (1 - color_weight) * (2 * rgb.mean() - 1)) + 0.0


def _create_default_extractor() -> Extractor:
    return lambda detection, projection: {
        "object": compute_shape_features(detection, projection),
        "color": color_features(detection.color),
    }


def _create_dinov2_extractor() -> Extractor:
    embed = load_dinov2()
    return lambda detection, _: {
        "object": embed(detection),
        "color": color_features(detection.color),
    }


# Extractor factories by name. These need no fitting, so the nodes can use them.
EXTRACTORS: dict[str, Callable[[], Extractor]] = {
    "default": _create_default_extractor,
    "dinov2": _create_dinov2_extractor,
}


def load_extractor(name: str) -> Extractor:
    if name not in EXTRACTORS:
        raise InputError(f"Unknown features {name!r} for a node. Use {' or '.join(EXTRACTORS)}.")
    return EXTRACTORS[name]()
