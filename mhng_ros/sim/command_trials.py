"""Command trials: in a novel scene, one robot gives a command and the other executes it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from mhng_ros.errors import InputError
from mhng_ros.game.play import Run
from mhng_ros.names import ROBOTS
from mhng_ros.sim.action_classifier import ExecutedAction
from mhng_ros.sim.command_interpreter import Intent
from mhng_ros.sim.scenes import Scene, Situation, sample_novel_scenes

if TYPE_CHECKING:  # It imports Pinocchio, which planning and scoring do not need.
    from mhng_ros.sim.motion_executor import MotionExecutor

_ENGLISH_WORD_ORDER = ("action", "position", "color", "object")
_VERBS = {"reach": "reaches for", "touch": "touches", "grasp": "grasps"}
_OUTCOME_DESCRIPTIONS = {
    "chosen": "misses",
    "ambiguous": "sees more than one such object",
    "absent": "sees no such object",
    "unknown": "does not understand",
}


@dataclass(frozen=True)
class TrialSpec:
    """A trial's scene, its two roles, and the modalities that the command names."""

    scene: Scene
    speaker: str
    listener: str
    modalities: Collection[str]

    @property
    def english_words(self) -> list[str]:
        """The command in ground-truth labels, such as grasp near red ball."""
        return [self.scene.labels[name] for name in _ENGLISH_WORD_ORDER if name in self.modalities]

    @property
    def is_ambiguous(self) -> bool:
        """Whether a distractor has the attended object's labels in all of `modalities`."""
        attended_labels, *distractor_labels = (
            [label for name, label in scene_object.labels.items() if name in self.modalities]
            for scene_object in self.scene.objects
        )
        return attended_labels in distractor_labels


@dataclass(frozen=True)
class TrialResult:
    """The listener's intent in a trial, and the action that it executed."""

    spec: TrialSpec
    intent: Intent
    executed_action: ExecutedAction | None

    @property
    def verdict(self) -> str:
        """`right`, `wrong`, or the intent's outcome if the listener chose no object."""
        if self.intent.outcome != "chosen":
            return self.intent.outcome
        if self.executed_action is None or self.executed_action.object_index != 0:
            return "wrong"
        is_action_named = "action" in self.spec.modalities
        is_wrong_action = is_action_named and self.executed_action.action != self.spec.scene.action
        return "wrong" if is_wrong_action else "right"

    def __str__(self) -> str:
        spec, intent = self.spec, self.intent
        command = f'{spec.speaker} says "{intent.command}" ({" ".join(spec.english_words)})'
        result = format_result(intent.outcome, self.executed_action, spec.scene)
        verdict = f": {self.verdict}" if intent.outcome == "chosen" else ""
        return f"{command}. {spec.listener} {result}{verdict}."


class TrialBackend(Protocol):
    """The robots' perception and language: in this process, or in other ROS nodes.

    The scene's objects have been spawned when a method is called.
    """

    motion_executor: "MotionExecutor"

    def request_intent(self, spec: TrialSpec) -> Intent:
        """Have the speaker demonstrate and describe the scene. Return the listener's intent."""

    def iter_user_intents(self, spec: TrialSpec) -> Iterator[tuple[str, Intent]]:
        """Yield the addressed robot and its intent for each of a user's commands."""


def plan_trials(
    run: Run, trial_count: int, seed: int, modalities: Collection[str] = ()
) -> list[TrialSpec]:
    """Return trials on situations that are not in the training scenes of `run`. Roles alternate.

    modalities: the commands name only these. Empty: all that the agents have words for.
    """
    if not set(ROBOTS) <= run.agents.keys():
        raise InputError(
            f"The simulated robots are {' and '.join(ROBOTS)}, but this run's agents are "
            f"{', '.join(run.agents)}. Play on a table from the simulator."
        )
    slots = [name for name in Situation._fields if name in run.agents[ROBOTS[0]].slots]
    if unknown := [name for name in modalities if name not in slots]:
        raise InputError(f"There are no words for `{unknown[0]}`. Choose from {', '.join(slots)}.")
    named_slots = [name for name in slots if name in (modalities or slots)]
    labels = run.table.get_view(ROBOTS[0]).labels
    columns = [labels[name][~run.table.is_test] for name in Situation._fields if name in labels]
    training_situations = set(zip(*columns, strict=True))
    return [
        TrialSpec(scene, ROBOTS[scene.index % 2], ROBOTS[1 - scene.index % 2], named_slots)
        for scene in sample_novel_scenes(training_situations, trial_count, seed)
    ]


def run_trials(
    backend: TrialBackend, specs: Sequence[TrialSpec], log: Callable[[str], object]
) -> list[TrialResult]:
    """Run each trial. `log` gets one line for each, and then the summary."""
    results = []
    for spec in specs:
        backend.motion_executor.spawn_objects(spec.scene.objects)
        intent = backend.request_intent(spec)
        executed_action = execute_intent(backend.motion_executor, spec.listener, intent)
        results.append(TrialResult(spec, intent, executed_action))
        log(str(results[-1]))
    log(summarize_trials(results))
    return results


def run_user_commands(backend: TrialBackend, spec: TrialSpec, log: Callable[[str], object]) -> None:
    """Spawn the scene of `spec`, and execute a user's commands until the input ends."""
    backend.motion_executor.spawn_objects(spec.scene.objects)
    log(f"On the table: {spec.scene}.")
    for robot, intent in backend.iter_user_intents(spec):
        executed_action = execute_intent(backend.motion_executor, robot, intent)
        log(f"{robot} {format_result(intent.outcome, executed_action, spec.scene)}.")


def execute_intent(executor: "MotionExecutor", robot: str, intent: Intent) -> ExecutedAction | None:
    """Execute the motion of `intent`, if it has one, and return its classification."""
    if intent.target is None or intent.motion is None:
        return None
    with executor.execute_motion(robot, intent.target, intent.motion) as result:
        return result.executed_action


def format_result(outcome: str, executed_action: ExecutedAction | None, scene: Scene) -> str:
    """Format a listener's response as an English verb phrase."""
    if executed_action is None:
        return _OUTCOME_DESCRIPTIONS[outcome]
    return f"{_VERBS[executed_action.action]} the {scene.objects[executed_action.object_index]}"


def summarize_trials(results: Sequence[TrialResult]) -> str:
    """Format the verdict counts. Trials with an ambiguous command are counted separately."""
    counts = Counter(result.verdict for result in results if not result.spec.is_ambiguous)
    summary = f"{counts['right']:,} of {counts.total():,} commands were obeyed"
    if failures := [f"{count:,} {name}" for name, count in counts.items() if name != "right"]:
        summary += f" ({', '.join(failures)})"
    if verdicts := [result.verdict for result in results if result.spec.is_ambiguous]:
        summary += (
            f". {verdicts.count('ambiguous'):,} of {len(verdicts):,} that fit two objects were "
            "reported as ambiguous"
        )
    return f"{summary}."
