import pytest

from mhng_ros.timing import Deadline, DutyCycleLimiter, RetryTimer, wait_until


class ManualClock:
    now = 0.0

    def __call__(self):
        return self.now


def test_deadline_expires_after_its_timeout_and_can_be_reset():
    clock = ManualClock()
    deadline = Deadline(2.0, clock)
    clock.now = 1.5
    assert (deadline.elapsed, deadline.has_expired) == (1.5, False)
    clock.now = 2.0
    assert deadline.has_expired
    deadline.reset()
    assert (deadline.elapsed, deadline.has_expired) == (0.0, False)


def test_retry_interval_grows_to_its_maximum_and_restarts_on_reset():
    clock, retry_times = ManualClock(), []
    timer = RetryTimer(4, 10, clock)
    for clock.now in range(40):
        if timer.poll():
            retry_times.append(clock.now)
    assert retry_times == [4, 10, 19, 29, 39]
    timer.reset()
    clock.now += 4
    assert timer.poll()


def test_wait_until_resends_the_request_until_the_condition_holds():
    requests = []
    assert wait_until(lambda: len(requests) == 2, 60, lambda: None, lambda: requests.append(1))
    assert wait_until(lambda: True, 60, lambda: None, lambda: requests.append(1))
    assert len(requests) == 2


def test_wait_until_returns_false_on_timeout():
    assert not wait_until(lambda: False, 0.01, lambda: None)


@pytest.mark.parametrize(("duration", "interval"), [(0.01, 1), (1, 19), (100, 60)])
def test_task_interval_follows_its_duration_within_bounds(duration, interval):
    clock = ManualClock()
    limiter = DutyCycleLimiter(clock)
    assert limiter.is_due
    with limiter.measure_task():
        clock.now += duration
    clock.now += interval - 0.01
    assert not limiter.is_due
    clock.now += 0.02
    assert limiter.is_due
