"""Interpretation on the frames of the packaged recording, without Gazebo."""

import cv2
import numpy as np
import pytest
from learned import find_word, play_example_game
from scipy.spatial.transform import Rotation

from mhng_ros.data.observation import Observation
from mhng_ros.errors import InputError
from mhng_ros.perception.buffers import point_to_array
from mhng_ros.perception.camera import compute_projection
from mhng_ros.perception.detection import find_objects
from mhng_ros.sim.command_interpreter import CommandInterpreter, Intent
from mhng_ros.sim.replay_index import EXAMPLE_BAG_PATH, read_recorded_scenes
from mhng_ros.sim.scenes import HUES, sample_scenes


@pytest.fixture(scope="module")
def interpreter():
    return CommandInterpreter(play_example_game().agents["robot_a"])


@pytest.fixture(scope="module")
def scene():
    """Three objects, of which exactly two have the same color."""
    return next(
        scene
        for scene in sample_scenes()
        if len(scene.objects) == 3 and len({item.color for item in scene.objects}) == 2
    )


@pytest.fixture(scope="module")
def detections(scene):
    messages = read_recorded_scenes(EXAMPLE_BAG_PATH)[scene.index].messages
    transform = next(
        stamped.transform
        for topic, message in messages
        if topic == "/tf"
        for stamped in message.transforms
        if stamped.child_frame_id == "robot_a/l_eye"
    )
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat([getattr(transform.rotation, x) for x in "xyzw"]).as_matrix()
    pose[:3, 3] = point_to_array(transform.translation)
    camera_matrix = dict(messages)["robot_a/camera/camera_info"].k.reshape(3, 3)
    image = cv2.imdecode(dict(messages)["robot_a/camera/image_raw"].data, cv2.IMREAD_COLOR)
    return find_objects(image, compute_projection(camera_matrix, pose))


@pytest.mark.parametrize("action", ["reach", "touch", "grasp"])
def test_the_words_determine_the_target_and_the_motion(interpreter, scene, detections, action):
    run = play_example_game()
    for target in scene.objects:
        words = [find_word(run, "position", target.region), find_word(run, "action", action)]
        intent = interpreter.interpret_command(words, detections)
        assert (intent.command, intent.outcome) == (" ".join(words), "chosen")
        assert intent.target == pytest.approx(target.center, abs=0.01)
        assert (intent.motion.opening < 0.8) == (action == "grasp")
        assert (intent.motion.offset[2] > 0.08) == (action == "reach")


def test_the_outcome_depends_on_the_number_of_matching_objects(interpreter, scene, detections):
    colors = [scene_object.color for scene_object in scene.objects]
    for color in HUES:
        words = [find_word(play_example_game(), "color", color)]
        expected = ("absent", "chosen", "ambiguous")[colors.count(color)]
        assert interpreter.interpret_command(words, detections).outcome == expected


@pytest.mark.parametrize("command", ["dance", ""])
def test_a_command_outside_the_language_is_unknown(interpreter, detections, command):
    assert interpreter.interpret_command(command.split(), detections) == Intent(command, "unknown")


def test_without_detections_the_object_is_absent(interpreter):
    assert interpreter.interpret_command(["any"], None) == Intent("any", "absent")


def test_a_description_has_one_word_for_each_selected_modality(interpreter, scene):
    run = play_example_game()
    observations = run.table.get_view("robot_a").observations
    row = observations.attended[scene.index]
    features = {modality: values[row] for modality, values in observations.features.items()}
    observation = Observation("robot_a", scene.name, scene.index, features=[features])
    expected = {name: find_word(run, name, label) for name, label in scene.labels.items()}
    assert sorted(interpreter.describe_observation(observation)) == sorted(expected.values())
    assert interpreter.describe_observation(observation, ["color"]) == [expected["color"]]
    assert interpreter.describe_observation(Observation("robot_a", "0", 0, problem="dark")) == []


def test_an_agent_without_the_action_modality_is_rejected():
    run = play_example_game(modalities=("color", "object"), rounds=2)
    with pytest.raises(InputError, match="no words for an iCub's 29 action features"):
        CommandInterpreter(run.agents["robot_a"])
