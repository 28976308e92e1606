"""The job runner, with real worker processes and a Dask scheduler on the loopback address."""

import os
import signal
import socket
import subprocess
import sys

import pytest
from job_functions import compute_power, open_file

from mhng_ros.errors import InputError
from mhng_ros.experiments import runner
from mhng_ros.experiments.journal import JOURNAL_FILENAME, read_journal
from mhng_ros.experiments.runner import Job, run_jobs


def make_jobs(*exponents, base=2):
    return [Job("power", compute_power, base, str(base), {"exponent": e}) for e in exponents]


def get_powers(results):
    return [result.values.get("power") for result in results]


def test_jobs_run_concurrently_and_results_are_in_order(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    # Opening a FIFO blocks until its other end is open, so these two need two processes.
    blocking = [Job("open", open_file, str(pipe), "", {"mode": mode}) for mode in "rw"]
    results = run_jobs([*blocking, *make_jobs(*range(6))], tmp_path, workers=2)
    assert get_powers(results[2:]) == [1, 2, 4, 8, 16, 32]
    assert len({result.values["pid"] for result in results} - {os.getpid()}) == 2


def test_a_job_that_raises_or_kills_its_worker_fails_alone(tmp_path):
    results = run_jobs(make_jobs(1, "text", "exit", 2, 3), tmp_path, workers=2)
    assert get_powers(results) == [2, None, None, 4, 8]
    assert "TypeError" in results[1].error
    assert "worker process was lost" in results[2].error
    assert len(read_journal(tmp_path)) == 3


def test_only_unfinished_jobs_run_again(tmp_path):
    first = run_jobs(make_jobs(1, 2), tmp_path, workers=1)
    journal = tmp_path / JOURNAL_FILENAME
    journal.write_bytes(journal.read_bytes()[:-9])
    second = run_jobs(make_jobs(1, 2, 3), tmp_path, workers=1)
    assert second[0] == first[0]
    assert second[1].values["pid"] != first[1].values["pid"]
    assert get_powers(second) == [2, 4, 8]
    assert run_jobs(make_jobs(1, 2, 3), tmp_path) == second


def test_a_job_on_other_data_runs_again(tmp_path):
    run_jobs(make_jobs(2), tmp_path)
    assert get_powers(run_jobs(make_jobs(2, base=3), tmp_path)) == [9]


SCRIPT_WITHOUT_MAIN_GUARD = """
import os, pathlib
from job_functions import kill_parent
from mhng_ros.experiments.runner import Job, run_jobs
print("started", flush=True)
jobs = [Job("kill", kill_parent, os.getpid(), "", {"index": index}) for index in range(2)]
run_jobs(jobs, pathlib.Path(), workers=2)
"""


def test_workers_do_not_rerun_the_script_and_exit_after_it_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT_WITHOUT_MAIN_GUARD)
    # This returns only when every worker has closed its copy of the pipes.
    process = subprocess.run(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        timeout=120,
    )
    assert (process.returncode, process.stdout) == (-signal.SIGKILL, b"started\n")


def test_jobs_run_on_a_dask_cluster(scheduler, tmp_path):
    results = run_jobs(make_jobs(1, "text", 3), tmp_path, scheduler=scheduler)
    assert get_powers(results) == [2, None, 8]
    assert results[0].values["pid"] != os.getpid()
    assert len(read_journal(tmp_path)) == 2


def test_an_unreachable_scheduler_is_named_in_the_error(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(runner, "CONNECT_TIMEOUT", 0.5)
    with socket.socket() as reserved:  # Bound but not listening, so no other process has the port.
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            run_jobs(make_jobs(1), tmp_path, scheduler=address)
