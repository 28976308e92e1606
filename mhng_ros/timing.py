"""Deadlines, retries and rate limits. All durations are in seconds of a monotonic clock."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Clock = Callable[[], float]

BACKOFF_FACTOR = 1.5
MAX_DUTY_CYCLE = 0.05
MIN_TASK_INTERVAL, MAX_TASK_INTERVAL = 1.0, 60.0


class Deadline:
    """Expires `timeout` after its construction or the last `reset`."""

    def __init__(self, timeout: float, clock: Clock = time.monotonic) -> None:
        self.timeout, self._clock = timeout, clock
        self.reset()

    def reset(self) -> None:
        self._start_time = self._clock()

    @property
    def elapsed(self) -> float:
        return self._clock() - self._start_time

    @property
    def has_expired(self) -> bool:
        return self.elapsed >= self.timeout


class RetryTimer:
    """Schedules retries with exponential backoff, from `initial_interval` to `max_interval`."""

    def __init__(
        self,
        initial_interval: float = 0.2,
        max_interval: float = 2.0,
        clock: Clock = time.monotonic,
    ) -> None:
        self._initial_interval, self._max_interval = initial_interval, max_interval
        self._deadline = Deadline(initial_interval, clock)

    def reset(self) -> None:
        """Restart the backoff. Call it when a new request is sent."""
        self._deadline.timeout = self._initial_interval
        self._deadline.reset()

    def poll(self) -> bool:
        """Return whether a retry is due, and if so schedule the next one."""
        if not self._deadline.has_expired:
            return False
        self._deadline.timeout = min(BACKOFF_FACTOR * self._deadline.timeout, self._max_interval)
        self._deadline.reset()
        return True


def wait_until(
    condition: Callable[[], object],
    timeout: float,
    spin_once: Callable[[], object],
    send_request: Callable[[], object] = lambda: None,
    retry_timer: RetryTimer | None = None,
) -> bool:
    """Call `spin_once` until `condition` holds. Return False if `timeout` expires first.

    send_request: called at once unless `condition` already holds, then whenever
    `retry_timer` is due.
    """
    if condition():
        return True
    deadline, retry_timer = Deadline(timeout), retry_timer or RetryTimer()
    retry_timer.reset()
    send_request()
    while not condition():
        if deadline.has_expired:
            return False
        if retry_timer.poll():
            send_request()
        spin_once()
    return True


class DutyCycleLimiter:
    """Limits a periodic task to MAX_DUTY_CYCLE of the elapsed time. The first run is due now."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        self._deadline = Deadline(0.0, clock)

    @property
    def is_due(self) -> bool:
        return self._deadline.has_expired

    def start_task(self) -> None:
        self._deadline.reset()

    def end_task(self) -> None:
        """Schedule the next run from the time since `start_task`."""
        interval = self._deadline.elapsed * (1 / MAX_DUTY_CYCLE - 1)
        self._deadline.timeout = min(max(interval, MIN_TASK_INTERVAL), MAX_TASK_INTERVAL)
        self._deadline.reset()

    @contextmanager
    def measure_task(self) -> Iterator[None]:
        """Run the block between `start_task` and `end_task`."""
        self.start_task()
        yield
        self.end_task()
