"""Stop signals as requests that a main loop polls, and the parent-death signal.

A handler that raised could do so anywhere: Python discards an exception in a finalizer, and a lock
that was just acquired would stay held.
"""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def capture_stop_signals(timeout: float = 0.0) -> Iterator[list[int]]:
    """Yield a list that collects the STOP_SIGNALS. On exit they are ignored, to protect cleanup.

    timeout: seconds from the first signal until KeyboardInterrupt is raised in the block, and
    between repeats in case the exception is discarded. 0 disables the interrupt.
    """
    received_signals: list[int] = []

    def handle_signal(signal_number: int, _: object) -> None:
        if not received_signals:
            signal.setitimer(signal.ITIMER_REAL, timeout, timeout)
        received_signals.append(signal_number)

    signal.signal(signal.SIGALRM, signal.default_int_handler)
    # Includes SIGINT, which a shell's background jobs inherit as ignored.
    for signal_number in STOP_SIGNALS:
        signal.signal(signal_number, handle_signal)
    try:
        yield received_signals
    finally:
        for signal_number in (signal.SIGALRM, *STOP_SIGNALS):
            signal.signal(signal_number, signal.SIG_IGN)


def with_parent_death_signal(command: Sequence[str], death_signal: signal.Signals) -> list[str]:
    """Wrap `command` so that it gets `death_signal` when the thread that started it ends.

    The kernel sends it, so it also arrives after a SIGKILL of the parent.
    """
    return ["setpriv", "--pdeathsig", death_signal.name.removeprefix("SIG"), *command]
