"""Measures object detection against the simulator's ground truth."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mhng_ros.data.observation import find_nearest_index
from mhng_ros.names import ROBOTS
from mhng_ros.sim.scenes import Scene
from mhng_ros.sim.simulation import Simulation

_GREY_LEVELS = {"white": 0.97, "grey": 0.35, "black": 0.04}


class DetectionStatistics(NamedTuple):
    """Counts over both robots' frames, and each true positive's position error in metres."""

    object_count: int
    false_positives: int
    position_errors: list[float]

    @property
    def true_positives(self) -> int:
        return len(self.position_errors)


def measure_detections(simulation: Simulation, scenes: Iterable[Scene]) -> DetectionStatistics:
    """Detect each scene's objects from both robots. A duplicate detection is a false positive."""
    object_count, detection_count, errors = 0, 0, []
    for scene in scenes:
        simulation.motion_executor.spawn_objects(scene.objects)
        for robot in ROBOTS:
            detections = simulation.detect_objects(robot).objects
            positions = [detection.position[:2] for detection in detections]
            object_count += len(scene.objects)
            detection_count += len(detections)
            for scene_object in scene.objects:
                if (index := find_nearest_index(positions, scene_object.center)) is not None:
                    errors.append(float(np.linalg.norm(positions[index] - scene_object.center[:2])))
    return DetectionStatistics(object_count, detection_count - len(errors), errors)


def recolor_grey(scene: Scene) -> Scene:
    """Return `scene` with white, grey and black objects, which have no saturation to detect."""
    colors = np.roll(list(_GREY_LEVELS), scene.index).tolist()
    objects = [
        replace(scene_object, color=color, rgb=(_GREY_LEVELS[color],) * 3)
        for scene_object, color in zip(scene.objects, colors, strict=False)
    ]
    return replace(scene, objects=tuple(objects))
