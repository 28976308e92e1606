"""Executes scenes and motions, on robots connected through ROS or directly through Gazebo."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple, Protocol

from mhng_ros import timing
from mhng_ros.errors import InputError
from mhng_ros.model.arrays import Floats
from mhng_ros.sim import icub
from mhng_ros.sim.action_classifier import Demonstration, ExecutedAction, classify_action
from mhng_ros.sim.gazebo import STARTUP_TIMEOUT, TIMEOUT
from mhng_ros.sim.layout import ROBOT_PLACEMENTS
from mhng_ros.sim.motion_planning import MotionPlanner
from mhng_ros.sim.motion_types import JointSample, Motion, Trajectory
from mhng_ros.sim.object_spawner import ObjectSpawner
from mhng_ros.sim.scenes import Scene, SceneObject

POLL_PERIOD = 0.004  # Seconds.

_NS_PER_SECOND = 10**9
# A robot is stationary if no joint moves by _STATIONARY_ANGLE radians in _STATIONARY_WINDOW_NS.
_STATIONARY_ANGLE, _STATIONARY_WINDOW_NS = 0.004, _NS_PER_SECOND // 10
# A hand that presses on an object may oscillate indefinitely.
_MAX_SETTLING_TIME_NS = _NS_PER_SECOND
# Seconds. A resent trajectory restarts the motion, so a slow world needs long intervals.
_MIN_RETRY_INTERVAL, _MAX_RETRY_INTERVAL = 1.0, 8.0


class Robot(Protocol):
    """The joint state input and the trajectory output of one robot."""

    joints_topic: str

    @property
    def latest_sample(self) -> JointSample | None: ...

    def send_trajectory(self, trajectory: Trajectory) -> None: ...


class MotionResult(NamedTuple):
    """The joint sample at the end of a motion, and the action that it is classified as."""

    joint_sample: JointSample
    executed_action: ExecutedAction | None


class MotionExecutor:
    """Blocking operations on the world. `spin_once` is called repeatedly while one waits."""

    def __init__(
        self, spawner: ObjectSpawner, robots: Mapping[str, Robot], spin_once: Callable[[], None]
    ) -> None:
        self.planners = {name: MotionPlanner(ROBOT_PLACEMENTS[name]) for name in robots}
        self._spawner, self._robots, self._spin_once = spawner, robots, spin_once
        self._objects: Sequence[SceneObject] = ()

    def wait_until(
        self,
        condition: Callable[[], object],
        description: str,
        timeout: float = TIMEOUT,
        send_request: Callable[[], None] = lambda: None,
        sender: str = "Gazebo",
        hint: str = "",
    ) -> None:
        """Wait for `condition`, or raise an InputError that names `description` and `sender`.

        send_request: retried with backoff, because a message sent before discovery is lost.
        hint: appended to the error message.
        """
        retry_timer = timing.RetryTimer(_MIN_RETRY_INTERVAL, _MAX_RETRY_INTERVAL)
        if not timing.wait_until(
            condition, timeout, self._spin_once, send_request, retry_timer=retry_timer
        ):
            raise InputError(f"No {description} after {timeout:.0f} s. Is {sender} running?{hint}")

    def wait_until_ready(self) -> None:
        """Wait until Gazebo publishes joint states and every robot is stationary."""
        for robot in self._robots:
            first_stamp = self._wait_for_sample(robot, timeout=STARTUP_TIMEOUT).stamp
            self._wait_until_stationary(robot, first_stamp + _NS_PER_SECOND // 2)

    def spawn_objects(self, objects: Sequence[SceneObject]) -> None:
        """Replace the objects on the table."""
        self._spawner.remove_objects()
        self.wait_until(lambda: not self._spawner.has_objects(), "empty table")
        self._spawner.spawn_objects(objects)
        self.wait_until(self._spawner.has_objects, "objects on the table")
        self._objects = objects

    def get_joint_sample(self, robot: str) -> JointSample:
        """Return the latest joint sample of `robot`."""
        return self._wait_for_sample(robot)

    def perform_scene(
        self,
        scene: Scene,
        robots: Sequence[str],
        on_look: Callable[[str, Scene], object],
        on_acted: Callable[[str, Scene], object],
    ) -> list[Demonstration]:
        """Have all `robots` look at the spawned `scene`, then demonstrate its action in turn.

        on_look: called for each robot while all are at rest.
        on_acted: called for each robot while it holds the end posture of its motion.
        """
        for robot in robots:
            on_look(robot, scene)
        demonstrations = []
        for robot in robots:
            with self.demonstrate_action(robot, scene) as result:
                on_acted(robot, scene)
            demonstrations.append((scene, result.executed_action))
        return demonstrations

    def demonstrate_action(self, robot: str, scene: Scene) -> AbstractContextManager[MotionResult]:
        """Return `execute_motion` for the action of `scene` on its attended object."""
        motion = self.planners[robot].get_motion(scene.action)
        return self.execute_motion(robot, scene.attended_object.center, motion)

    @contextmanager
    def execute_motion(self, robot: str, target: Floats, motion: Motion) -> Iterator[MotionResult]:
        """Execute `motion` at `target` (3,), hold its end posture for the block, then retract."""
        planner = self.planners[robot]
        approach, retraction = planner.plan_trajectories(target, motion)
        sample = self._execute_trajectory(robot, approach)
        contacts = self._spawner.get_contacts(robot, sample.stamp - _STATIONARY_WINDOW_NS)
        fingertip_pose = planner.kinematics.compute_pose(sample.posture, icub.FINGERTIP_FRAME)
        yield MotionResult(sample, classify_action(self._objects, contacts, fingertip_pose[:3, 3]))
        self._execute_trajectory(robot, retraction)

    def _execute_trajectory(self, robot: str, trajectory: Trajectory) -> JointSample:
        start_sample = self.get_joint_sample(robot)

        def has_moved() -> bool:
            change = _compute_max_angle_change(start_sample, self.get_joint_sample(robot))
            return change > 10 * _STATIONARY_ANGLE

        self.wait_until(
            has_moved,
            f"movement on {self._robots[robot].joints_topic}",
            send_request=lambda: self._robots[robot].send_trajectory(trajectory),
        )
        duration_ns = int(trajectory.times[-1] * _NS_PER_SECOND)
        return self._wait_until_stationary(robot, self.get_joint_sample(robot).stamp + duration_ns)

    def _wait_until_stationary(self, robot: str, min_stamp: int) -> JointSample:
        """Return the first sample from `min_stamp` on at which `robot` is stationary."""
        sample = self._wait_for_sample(robot, min_stamp - _STATIONARY_WINDOW_NS)
        while True:
            previous = sample
            sample = self._wait_for_sample(robot, previous.stamp + _STATIONARY_WINDOW_NS)
            is_stationary = _compute_max_angle_change(previous, sample) < _STATIONARY_ANGLE
            if is_stationary or sample.stamp > min_stamp + _MAX_SETTLING_TIME_NS:
                return sample

    def _wait_for_sample(
        self, robot: str, min_stamp: int = 0, timeout: float = TIMEOUT
    ) -> JointSample:
        """Return a sample from `min_stamp` on. Each new sample restarts `timeout`."""
        source = self._robots[robot]
        while (sample := source.latest_sample) is None or sample.stamp < min_stamp:
            description = f"new message on {source.joints_topic}"
            self.wait_until(lambda: source.latest_sample != sample, description, timeout)
        return sample


def _compute_max_angle_change(first: JointSample, second: JointSample) -> float:
    return max(abs(first.posture[joint] - second.posture[joint]) for joint in icub.JOINTS)
