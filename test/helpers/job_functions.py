"""Job functions for the runner's tests, in a module that a worker process can import."""

import os
import signal
from pathlib import Path


def compute_power(base, exponent):
    if exponent == "exit":
        os._exit(1)
    return {"power": base**exponent, "pid": os.getpid()}


def open_file(path, mode):
    with Path(path).open(mode):
        return {"pid": os.getpid()}


def kill_parent(parent_pid, index):
    """Kill the process that owns the pool, in job 0."""
    if index == 0 and os.getppid() == parent_pid:
        os.kill(parent_pid, signal.SIGKILL)
    return {}
