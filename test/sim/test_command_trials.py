from dataclasses import replace

import pytest
from learned import play_example_game

from mhng_ros.errors import InputError
from mhng_ros.sim.action_classifier import ExecutedAction
from mhng_ros.sim.command_interpreter import Intent
from mhng_ros.sim.command_trials import TrialResult, plan_trials, summarize_trials
from mhng_ros.sim.scenes import sample_scenes


@pytest.fixture
def spec():
    return plan_trials(play_example_game(), 1, seed=0)[0]


def test_trials_are_novel_and_alternate_the_roles():
    specs = plan_trials(play_example_game(), 20, seed=3)
    train_situations = {scene.situation for scene in sample_scenes(30, 0)}
    assert train_situations.isdisjoint(spec.scene.situation for spec in specs)
    roles = [(spec.speaker, spec.listener) for spec in specs]
    assert roles == [("robot_a", "robot_b"), ("robot_b", "robot_a")] * 10


def test_the_summary_counts_wrong_actions_and_separates_ambiguous_commands(spec):
    action = spec.scene.action
    executed_actions = [
        ExecutedAction(action, 0),
        ExecutedAction(action, 1),
        ExecutedAction("wave", 0),
        None,
    ]
    results = [TrialResult(spec, Intent("", "chosen"), executed) for executed in executed_actions]
    results.append(TrialResult(replace(spec, modalities=["action"]), Intent("", "ambiguous"), None))
    assert summarize_trials(results) == (
        "1 of 4 commands were obeyed (3 wrong). "
        "1 of 1 that fit two objects were reported as ambiguous."
    )


def test_any_action_is_right_if_the_command_names_none(spec):
    spec = replace(spec, modalities=["position"])
    verdicts = [
        TrialResult(spec, Intent("", "chosen"), ExecutedAction("wave", index)).verdict
        for index in (0, 1)
    ]
    assert verdicts == ["right", "wrong"]


def test_a_result_shows_the_command_its_meaning_and_the_response(spec):
    spec, target = replace(spec, modalities=["color", "object"]), spec.scene.attended_object
    prefix = f'robot_a says "aka uhi" ({target.color} {target.shape}). robot_b'
    result = TrialResult(spec, Intent("aka uhi", "chosen"), ExecutedAction("grasp", 0))
    assert str(result) == f"{prefix} grasps the {target}: right."
    assert str(replace(result, executed_action=None)) == f"{prefix} misses: wrong."
    result = TrialResult(spec, Intent("aka uhi", "absent"), None)
    assert str(result) == f"{prefix} sees no such object."


def test_an_unknown_modality_is_rejected():
    with pytest.raises(InputError, match="no words for `colour`"):
        plan_trials(play_example_game(), 1, 0, ["colour"])
