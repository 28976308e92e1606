"""The objects in one frame, with their positions, sizes and colors."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from mhng_ros.model.arrays import Floats
from mhng_ros.perception.camera import compute_default_projection
from mhng_ros.perception.images import Pixels
from mhng_ros.perception.segmentation.pipeline import segment_image
from mhng_ros.perception.segmentation.refinement import Silhouette
from mhng_ros.perception.shape_fitting import fit_solid

_MIN_WIDTH = 1e-4  # Metres.


@dataclass(frozen=True)
class Detection:
    """One object. DetectedObject.msg documents the fields."""

    corner: tuple[int, int]  # The top left pixel (x, y) of the crop.
    pixels: Pixels  # (height, width, 4): blue, green, red, mask.
    position: Floats  # (3,)
    width: float
    color: Floats  # (3,)

    @property
    def mask(self) -> Pixels:
        return np.ascontiguousarray(self.pixels[..., 3])

    @property
    def image(self) -> Pixels:
        return np.ascontiguousarray(self.pixels[..., :3])


@dataclass(frozen=True)
class FrameDetections:
    """A frame's objects, in order of decreasing area.

    projection: (3, 4). It is compute_default_projection's if `calibrated` is false.
    has_color: false if the image transport converted a color camera's image to gray.
    """

    objects: list[Detection]
    projection: Floats
    calibrated: bool
    has_color: bool = True

    def keep_largest(self) -> "FrameDetections":
        """Return a copy with only the largest object."""
        return replace(self, objects=self.objects[:1])


def find_objects(image: Pixels, projection: Floats | None = None) -> FrameDetections:
    """Segment an undistorted BGR image. With `projection`, positions are in the table frame."""
    return build_detections(segment_image(image), image, projection)


def build_full_image_detections(image: Pixels) -> FrameDetections:
    """Return the entire image as one object, for an image in which none was detected."""
    mask = np.full(image.shape[:2], 255, np.uint8)
    return build_detections([Silhouette((0, 0), mask)], image, None)


def build_detections(
    silhouettes: list[Silhouette], image: Pixels, projection: Floats | None
) -> FrameDetections:
    """Measure each of the `silhouettes` of `image`. `projection` is None without calibration."""
    objects = [_build_detection(silhouette, image, projection) for silhouette in silhouettes]
    if projection is None:
        default_projection = compute_default_projection(*image.shape[1::-1])
        return FrameDetections(objects, default_projection, calibrated=False)
    # A silhouette above the horizon fits a solid that is behind the camera, or has zero size.
    valid_objects = [
        detection
        for detection in objects
        if projection[2] @ [*detection.position, 1] > 0 and detection.width > _MIN_WIDTH
    ]
    return FrameDetections(valid_objects, projection, calibrated=True)


def annotate_image(image: Pixels, detections: FrameDetections) -> Pixels:
    """Return a copy of `image` with each object's contour and position drawn on it."""
    annotated = image.copy()
    font_scale = max(0.35, image.shape[1] / 1400)
    unit = " m" if detections.calibrated else ""
    for detection in detections.objects:
        contours = cv2.findContours(
            detection.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=detection.corner
        )[0]
        label = "{:z.2f}, {:z.2f}".format(*detection.position) + unit
        origin = (detection.corner[0], max(detection.corner[1] - 2, 10))
        for color, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
            cv2.drawContours(annotated, contours, -1, color, thickness)
            cv2.putText(
                annotated, label, origin, cv2.FONT_HERSHEY_SIMPLEX, font_scale, color, thickness
            )
    return annotated


def compute_object_color(crop: Pixels, mask: Pixels) -> Floats:
    """Return the mean RGB, in [0, 1], of the masked pixels.

    Only the 50th to 90th percentile of brightness counts, which excludes shadow and highlights.
    """
    stride = 1 + min(mask.shape) // 48
    pixels = crop[::stride, ::stride][mask[::stride, ::stride] > 0]
    if not len(pixels):
        pixels = crop[mask > 0]
    order = np.argsort(pixels.max(axis=1), kind="stable")
    return pixels[order[len(order) // 2 : 1 + len(order) * 9 // 10]].mean(axis=0)[::-1] / 255


def _build_detection(silhouette: Silhouette, image: Pixels, projection: Floats | None) -> Detection:
    (left, top), mask = silhouette
    crop = image[top : top + mask.shape[0], left : left + mask.shape[1]]
    if projection is None:
        moments = cv2.moments(mask, binaryImage=True)
        centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + (left, top) + 0.5
        position, width = np.append(centroid / image.shape[1::-1], 0.0), 0.0
    else:
        solid = fit_solid(mask, (left, top), projection)
        position, width = solid.center, solid.width
    color = compute_object_color(crop, mask)
    return Detection((left, top), np.dstack([crop, mask]), position, width, color)
