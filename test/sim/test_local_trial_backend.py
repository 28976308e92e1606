"""Command trials in one process, in Gazebo."""

import pytest
from learned import find_word, play_example_game

from mhng_ros.game.resume import teach
from mhng_ros.sim.action_classifier import ExecutedAction
from mhng_ros.sim.command_interpreter import CommandInterpreter
from mhng_ros.sim.command_trials import execute_intent, plan_trials, run_trials
from mhng_ros.sim.scenes import sample_scenes

pytestmark = pytest.mark.sim


def make_backend(simulation, run):
    from mhng_ros.sim.local_trial_backend import LocalTrialBackend

    interpreters = {name: CommandInterpreter(agent) for name, agent in run.agents.items()}
    return LocalTrialBackend(simulation, interpreters)


def test_commands_about_novel_scenes_are_obeyed(simulation):
    run = play_example_game()
    results = run_trials(make_backend(simulation, run), plan_trials(run, 20, seed=3), print)
    verdicts = [result.verdict for result in results]
    assert verdicts[:8] == ["right"] * 8
    assert verdicts.count("right") >= 19


def test_a_color_identifies_the_object_unless_two_objects_have_it(simulation):
    run = play_example_game()
    specs = plan_trials(run, 10, seed=3, modalities=["color"])
    results = run_trials(make_backend(simulation, run), specs, print)
    assert {len(result.intent.command.split()) for result in results} == {1}
    verdicts = {(result.spec.is_ambiguous, result.verdict) for result in results}
    assert verdicts == {(False, "right"), (True, "ambiguous")}


def test_the_words_alone_determine_the_executed_action(simulation):
    run = play_example_game()
    backend, executor = make_backend(simulation, run), simulation.motion_executor
    scene = next(scene for scene in sample_scenes(seed=3) if len(scene.objects) >= 2)
    executor.spawn_objects(scene.objects)
    for index, action in ((0, "grasp"), (1, "touch"), (1, "reach")):
        region = scene.objects[index].region
        words = [find_word(run, "position", region), find_word(run, "action", action)]
        intent = backend.interpret_command("robot_b", words)
        assert execute_intent(executor, "robot_b", intent) == ExecutedAction(action, index)


def test_robot_b_obeys_words_that_were_taught_to_robot_a(simulation):
    scenes = sample_scenes()[:15]
    sentences = {scene.name: f"{scene.action} {scene.attended_object}" for scene in scenes}
    backend = make_backend(simulation, teach(play_example_game(), "robot_a", sentences))
    for spec in plan_trials(play_example_game(), 3, seed=4):
        simulation.motion_executor.spawn_objects(spec.scene.objects)
        intent = backend.interpret_command("robot_b", spec.english_words)
        executed_action = execute_intent(simulation.motion_executor, "robot_b", intent)
        assert (intent.outcome, executed_action) == ("chosen", ExecutedAction(spec.scene.action, 0))
