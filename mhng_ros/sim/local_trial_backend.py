"""The TrialBackend of `mhng obey`: both robots perceive and interpret in this process."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from mhng_ros.data.observation import find_nearest_index
from mhng_ros.sim import icub
from mhng_ros.sim.command_interpreter import CommandInterpreter, Intent
from mhng_ros.sim.command_trials import TrialSpec
from mhng_ros.sim.simulation import Simulation


class LocalTrialBackend:
    """user_commands: the lines that `iter_user_intents` gives to the listener."""

    def __init__(
        self,
        simulation: Simulation,
        interpreters: Mapping[str, CommandInterpreter],
        user_commands: Iterable[str] = (),
    ) -> None:
        self.motion_executor = simulation.motion_executor
        self._simulation, self._interpreters = simulation, interpreters
        self._user_commands = user_commands

    def request_intent(self, spec: TrialSpec) -> Intent:
        return self.interpret_command(spec.listener, self.generate_command(spec))

    def iter_user_intents(self, spec: TrialSpec) -> Iterator[tuple[str, Intent]]:
        for line in self._user_commands:
            if words := line.split():
                yield spec.listener, self.interpret_command(spec.listener, words)

    def generate_command(self, spec: TrialSpec) -> list[str]:
        """Return the speaker's words after its demonstration, or none if it misses the object."""
        speaker, interpreter = spec.speaker, self._interpreters[spec.speaker]
        detections = self._simulation.detect_objects(speaker)
        positions = [detection.position for detection in detections.objects]
        if (index := find_nearest_index(positions, spec.scene.attended_object.center)) is None:
            return []
        with self.motion_executor.demonstrate_action(speaker, spec.scene) as result:
            hand_position = self._simulation.get_pose(speaker, icub.HAND_FRAME)[:3, 3]
        observation = interpreter.build_observation(
            detections, index, hand_position, result.joint_sample.posture
        )
        return interpreter.describe_observation(observation, spec.modalities)

    def interpret_command(self, robot: str, words: Sequence[str]) -> Intent:
        """Return the intent of `robot` for `words`, from a new camera frame."""
        detections = self._simulation.detect_objects(robot)
        return self._interpreters[robot].interpret_command(words, detections)
