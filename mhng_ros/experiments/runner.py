"""Run independent jobs in a process pool or on a Dask cluster, and resume from a journal."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, as_completed
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from joblib import cpu_count
from joblib.externals.loky.backend import get_context
from pebble import ProcessPool
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from mhng_ros import __version__
from mhng_ros.errors import InputError
from mhng_ros.experiments.journal import JobResult, append_result, open_journal, read_journal

CONNECT_TIMEOUT = 10  # Seconds.
LEGACY_VERSION = "0.1.0"

_log = logging.getLogger(__name__)

JobFunction = Callable[..., dict[str, Any]]


@dataclass(frozen=True)
class Job:
    """The call `function(data, *arguments.values())`, which returns a JSON-serializable dict.

    `name`, `digest` and `arguments`, with its keys, are hashed into the stored journal key.

    function: must be importable in a worker process.
    data: may be large. It is sent to a cluster once for all jobs with the same `digest`.
    digest: a string that changes whenever `data` does.
    legacy_arguments: `arguments` as LEGACY_VERSION stored them, if they differ.
    """

    name: str
    function: JobFunction
    data: Any
    digest: str
    arguments: dict[str, Any]
    legacy_arguments: dict[str, Any] | None = None

    @cached_property
    def key(self) -> str:
        return self._compute_key(__version__, self.arguments)

    @cached_property
    def legacy_key(self) -> str:
        return self._compute_key(LEGACY_VERSION, self.legacy_arguments or self.arguments)

    def _compute_key(self, version: str, arguments: dict[str, Any]) -> str:
        identity = json.dumps([version, self.name, self.digest, arguments], sort_keys=True)
        return hashlib.sha256(identity.encode()).hexdigest()[:20]


CompletedJobs = Generator[tuple[Job, JobResult], None, None]


def run_jobs(
    jobs: Sequence[Job],
    output_directory: Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> list[JobResult]:
    """Return the result of each job, in order. A job that is in the journal is not run again.

    output_directory: the directory of the journal. The caller holds its lock.
    workers: the number of local processes. By default, one per core.
    scheduler: the address of a Dask scheduler to use instead.
    """
    stored = read_journal(output_directory)
    results = {job.key: stored[job.legacy_key] for job in jobs if job.legacy_key in stored} | stored
    pending = list({job.key: job for job in jobs if job.key not in results}.values())
    if scheduler and pending:
        completed = _run_on_cluster(pending, scheduler)
    else:
        completed = _run_in_process_pool(pending, workers or cpu_count())
    bar = tqdm(total=len(jobs), initial=len(jobs) - len(pending), unit="run", disable=not progress)
    with bar, closing(completed), open_journal(output_directory) as journal:
        for job, result in completed:
            results[job.key] = result
            if not result.error:
                append_result(journal, job.key, result)
            bar.update()
    return [results[job.key] for job in jobs]


def _execute_job(function: JobFunction, data: Any, arguments: dict[str, Any]) -> JobResult:
    start_time = time.perf_counter()
    try:
        # The last digits of a matrix product depend on the thread count.
        with threadpool_limits(1):
            values = function(data, *arguments.values())
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else repr(error)
        return JobResult({}, time.perf_counter() - start_time, message)
    # The JSON round trip makes a new result equal to one that is read from the journal.
    return JobResult(json.loads(json.dumps(values)), time.perf_counter() - start_time)


def _get_result(future: Future[JobResult]) -> JobResult:
    try:
        return future.result()
    except Exception as error:
        message = f"The worker process was lost ({error!r}). It may have run out of memory."
        return JobResult({}, 0.0, message)


def _run_in_process_pool(jobs: list[Job], worker_count: int) -> CompletedJobs:
    """Run `jobs` in a pebble pool, in which a worker that dies fails only its own job."""
    # Unlike spawn, loky does not import __main__ again, so a script needs no main guard. Unlike
    # fork, it does not pass the output lock to the workers.
    pool = ProcessPool(min(worker_count, len(jobs)), context=get_context("loky"))
    try:
        job_by_future: dict[Future[JobResult], Job] = {
            pool.schedule(_execute_job, (job.function, job.data, job.arguments)): job
            for job in jobs
        }
        for future in as_completed(job_by_future):
            yield job_by_future[future], _get_result(future)
    finally:
        pool.stop()
        pool.join()


def _run_on_cluster(jobs: list[Job], address: str) -> CompletedJobs:
    try:
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'mhng_ros[dask]'.") from error
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}: {error}. Start one with `dask scheduler`."
        ) from error
    with client:
        if not client.nthreads():
            _log.warning("%s has no workers yet. Start some with `dask worker`.", address)
        # Unlike scattered data, the result of a task is recomputed if its worker is lost.
        data_futures = {
            digest: client.submit(_identity, data, pure=False)
            for digest, data in {job.digest: job.data for job in jobs}.items()
        }
        job_by_future = {
            client.submit(
                _execute_job, job.function, data_futures[job.digest], job.arguments, pure=False
            ): job
            for job in jobs
        }
        for future in distributed.as_completed(job_by_future, loop=client.loop):
            yield job_by_future[future], _get_result(future)


def _identity(data: Any) -> Any:
    return data
