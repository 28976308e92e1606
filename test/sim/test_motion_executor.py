"""Motions and their classification, in Gazebo."""

import numpy as np
import pytest

from mhng_ros.names import ROBOTS
from mhng_ros.sim.action_classifier import ExecutedAction
from mhng_ros.sim.scenes import sample_scenes

pytestmark = pytest.mark.sim


def test_demonstrations_execute_the_action_of_their_scene(simulation):
    executor, demonstrations, events = simulation.motion_executor, [], []
    for scene in sample_scenes(12, 8, seed=7):
        executor.spawn_objects(scene.objects)
        demonstrations += executor.perform_scene(
            scene,
            ROBOTS,
            on_look=lambda robot, _: events.append(("look", robot)),
            on_acted=lambda robot, _: events.append(("acted", robot)),
        )
    successes = [executed == ExecutedAction(scene.action, 0) for scene, executed in demonstrations]
    assert len(successes) == 40
    assert np.mean(successes) >= 0.95
    assert events == [(kind, robot) for kind in ("look", "acted") for robot in ROBOTS] * 20


def test_a_wrong_object_and_a_miss_are_classified(simulation):
    executor = simulation.motion_executor
    scene = next(scene for scene in sample_scenes(seed=7) if len(scene.objects) == 2)
    executor.spawn_objects(scene.objects)
    grasp = executor.planners["robot_a"].get_motion("grasp")
    with executor.execute_motion("robot_a", scene.objects[1].center, grasp) as result:
        assert result.executed_action == ExecutedAction("grasp", 1)
    target_in_air = scene.attended_object.center + np.array([0, 0, 0.25])
    with executor.execute_motion("robot_a", target_in_air, grasp) as result:
        assert result.executed_action is None


def test_a_frame_shows_the_objects_that_were_just_spawned(simulation):
    scene_objects = sample_scenes(1, 0)[0].objects
    for objects in (scene_objects, (), scene_objects, ()):
        simulation.motion_executor.spawn_objects(objects)
        table_pixels = simulation.capture_frame("robot_b").image[20:190, 70:]
        assert (np.ptp(table_pixels, axis=2).max() > 50) == bool(objects)
