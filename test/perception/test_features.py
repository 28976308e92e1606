import cv2
import numpy as np
import pytest
from sklearn.metrics import silhouette_score
from tabletop import COLORS, render_scene, sample_objects

from mhng_ros.errors import InputError
from mhng_ros.perception.detection import find_objects
from mhng_ros.perception.features import color_features, compute_shape_features, load_extractor


@pytest.mark.parametrize(("calibrated", "min_score"), [(True, 0.85), (False, 0.7)])
def test_shape_features_cluster_by_shape_from_any_viewpoint(calibrated, min_score):
    rng, features, shapes = np.random.default_rng(0), [], []
    for seed in range(30):
        objects = sample_objects(rng, count=1)
        rendering = render_scene(
            objects, seed, camera_position=rng.uniform((-0.4, -0.15, 0.35), (-0.2, 0.15, 0.45))
        )
        detections = find_objects(rendering.image, rendering.projection if calibrated else None)
        features.append(compute_shape_features(detections.objects[0], detections.projection))
        shapes.append(objects[0].shape)
    assert silhouette_score(features, shapes) > min_score


@pytest.mark.parametrize("name", ["red", "green", "blue", "yellow"])
def test_color_features_are_invariant_to_brightness_and_saturation(name):
    rgb = np.array(COLORS[name])
    assert color_features(0.4 * rgb) == pytest.approx(color_features(rgb))
    assert color_features(0.7 * rgb + 0.3) == pytest.approx(color_features(rgb))


def test_colors_are_separated_and_gray_is_insensitive_to_tint():
    points = np.array([color_features(np.array(rgb)) for rgb in COLORS.values()])
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert distances[np.triu_indices(len(points), 1)].min() > 0.5
    assert color_features(np.array([0.04, 0.05, 0.06])) == pytest.approx([0, 0, -0.9])


def test_fitted_features_are_rejected_for_nodes():
    with pytest.raises(InputError, match="default or dinov2"):
        load_extractor("paper")


def test_triangle_and_star_differ_from_ball():
    def compute_polygon_features(radii):
        angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
        corners = 120 + np.column_stack([np.cos(angles), np.sin(angles)]) * np.c_[radii]
        image = np.full((240, 320, 3), 190, np.uint8)
        detections = find_objects(cv2.fillPoly(image, [corners.astype(int)], (40, 40, 200)))
        return compute_shape_features(detections.objects[0], detections.projection)

    shapes = [compute_polygon_features(radii) for radii in ([40] * 60, [40] * 3, [45, 18] * 5)]
    assert np.array(shapes) == pytest.approx(np.array([[1, 0, 0], [-1, 0, 0], [0, -1, 0]]), abs=0.1)
