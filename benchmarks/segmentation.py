"""Recall, false positives and position error of segmentation, by condition.

The images are ray-cast by test/helpers/tabletop.py. The tests use seeds below 1000.
"""

import sys
from pathlib import Path

import numpy as np

from mhng_ros.perception.detection import build_detections
from mhng_ros.perception.segmentation.pipeline import segment_image

sys.path.append(str(Path(__file__).parents[1] / "test/helpers"))
from tabletop import CONDITIONS, GREYS, HUES, count_matches, render_scene, sample_objects

SEEDS = range(5000, 5030)


def measure_condition(colors: tuple[str, ...], options: dict) -> tuple[float, int, float]:
    """Return the recall, the false positive count and the median position error in mm."""
    true_positives = false_positives = total = 0
    errors = []
    for seed in SEEDS:
        objects = sample_objects(np.random.default_rng(seed), colors)
        rendering = render_scene(objects, seed, **options)
        silhouettes = segment_image(rendering.image)
        match_count, extra_count = count_matches(silhouettes, rendering.masks)
        true_positives, false_positives, total = (
            true_positives + match_count,
            false_positives + extra_count,
            total + len(objects),
        )
        for detection in build_detections(
            silhouettes, rendering.image, rendering.projection
        ).objects:
            errors.append(
                min(np.linalg.norm((detection.position - item.center)[:2]) for item in objects)
            )
    return true_positives / total, false_positives, 1000 * np.median(errors)


if __name__ == "__main__":
    print("| Condition | Colored: found | false | error | Greys: found | false | error |")
    print("|---|---|---|---|---|---|---|")
    for name, options in CONDITIONS.items():
        cells = [
            "{:.0%} | {} | {:.1f} mm".format(*measure_condition(c, options)) for c in (HUES, GREYS)
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
