import cv2
import numpy as np
import pytest
from tabletop import SHAPES, TableObject, render_scene

from mhng_ros.perception.detection import find_objects
from mhng_ros.perception.shape_fitting import fit_solid


def render_silhouette(corners, projection):
    pixels = np.column_stack([corners, np.ones(len(corners))]) @ projection.T
    hull = cv2.convexHull(np.rint(16 * pixels[:, :2] / pixels[:, 2:]).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros((240, 320), np.uint8), hull, 255, shift=4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "camera_position", [(-0.45, 0.0, 0.25), (-0.2, -0.25, 0.4), (-0.1, 0.0, 0.5)]
)
def test_center_and_width_are_independent_of_viewpoint(shape, camera_position):
    table_object = TableObject(shape, "red", 0.03, -0.05, 0.025, yaw=1.1)
    rendering = render_scene([table_object], camera_position=camera_position)
    (detection,) = find_objects(rendering.image, rendering.projection).objects
    assert detection.position == pytest.approx(table_object.center, abs=0.004)
    assert detection.width == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize(
    "half_extents", [(0.05, 0.02, 0.008), (0.015, 0.015, 0.05), (0.04, 0.04, 0.005)]
)
def test_center_of_flat_and_tall_boxes(half_extents):
    signs = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (0, 2)])
    projection = render_scene([]).projection
    solid = fit_solid(
        render_silhouette(signs * half_extents + (0.02, 0.03, 0), projection), (0, 0), projection
    )
    assert solid.center == pytest.approx([0.02, 0.03, half_extents[2]], abs=0.01)


def test_center_of_object_at_image_border():
    table_object = TableObject("ball", "red", -0.1, -0.2)
    rendering = render_scene([table_object])
    assert rendering.masks[0][:, -1].sum() > 20
    (detection,) = find_objects(rendering.image, rendering.projection).objects
    assert detection.position == pytest.approx(table_object.center, abs=0.005)
