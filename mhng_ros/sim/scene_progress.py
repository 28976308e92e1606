"""Tracks which scenes every robot has observed."""

from collections import defaultdict
from collections.abc import Callable, Sequence


class SceneProgress:
    """The content of Scenes.msg. `on_change` is called after each change to it.

    count: every robot has responded to the scenes below this index.
    skipped: the indices below `count` that failed for some robot.
    complete: no more scenes follow.
    """

    def __init__(self, robots: Sequence[str], on_change: Callable[[], None] = lambda: None) -> None:
        self.count = 0
        self.skipped: list[int] = []
        self.complete = False
        self._robots, self._on_change = set(robots), on_change
        self._successes: dict[int, dict[str, bool]] = defaultdict(dict)  # By index, then robot.

    def has_observation(self, robot: str, index: int) -> bool:
        return index < self.count or robot in self._successes.get(index, {})

    def add_observation(self, robot: str, index: int, succeeded: bool) -> None:
        """Record the response of `robot` to scene `index`. Duplicates are ignored."""
        if self.complete or self.has_observation(robot, index):
            return
        self._successes[index][robot] = succeeded
        while self._successes.get(self.count, {}).keys() == self._robots:
            if not all(self._successes.pop(self.count).values()):
                self.skipped.append(self.count)
            self.count += 1
            self._on_change()

    def skip_scene(self, index: int) -> None:
        """Mark scene `index` as failed for the robots that have not responded to it."""
        for robot in self._robots:
            self.add_observation(robot, index, succeeded=False)

    def finish(self) -> None:
        self.complete = True
        self._on_change()
