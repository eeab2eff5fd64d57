"""Hands runs to an executor, and yields each outcome as it comes."""

import itertools
import os
import secrets
import signal
import sys
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

from cellsim._support.signals import uninterrupted
from cellsim._support.values import shown
from cellsim.errors import ConfigError
from cellsim.island.history import History
from cellsim.island.sweeps import worker
from cellsim.island.sweeps.grid import Job
from cellsim.island.sweeps.worker import Fault, Order

Outcomes: TypeAlias = Generator[tuple[Job, History | Fault], None, None]
Pending: TypeAlias = Future[History | Fault]

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_DIED = Fault("a worker process died: it crashed, was killed, or ran out of memory", "")


def _is_dask_client(executor: object) -> bool:
    dask = sys.modules.get("distributed")
    return dask is not None and isinstance(executor, dask.Client)


def check_executor(executor: Any) -> None:
    if _is_dask_client(executor):
        if executor.asynchronous or executor.status != "running":
            raise ConfigError("executor must be a Dask Client that is open and not asynchronous")
    elif executor is not None and not isinstance(executor, Executor):
        raise ConfigError(
            "executor must be a concurrent.futures.Executor, such as loky.ProcessPoolExecutor(4), "
            f"or a dask.distributed.Client, not {shown(executor)}"
        )


class _Submitted:
    """The runs that an executor has been given, and that have not been collected."""

    def __init__(self, executor: Executor, order: Order) -> None:
        self._executor, self._order = executor, order
        self._done: SimpleQueue[Pending] = SimpleQueue()
        self.jobs: dict[Pending, Job] = {}

    def add(self, job: Job) -> None:
        future: Pending = Future()
        try:
            future = self._executor.submit(worker.run_island, self._order, job)
        except BrokenExecutor as error:
            future.set_exception(error)
        except RuntimeError as error:
            raise ConfigError(f"the executor takes no work ({error}); give an open one") from error
        self.jobs[future] = job
        future.add_done_callback(self._done.put)

    def any_done(self) -> bool:
        return not self._done.empty()

    def collect(self) -> tuple[Job, History | Fault]:
        future = None
        while future is None:
            # On Windows, Ctrl-C cannot break into a wait that has no timeout.
            with suppress(Empty):
                future = self._done.get(timeout=0.1)
        job = self.jobs.pop(future)
        try:
            return job, future.result()
        except BrokenExecutor:
            return job, _DIED
        except CancelledError:
            return job, Fault("the executor cancelled it, or lost touch with its cluster", "")
        except Exception as error:
            return job, Fault.of(error)


def _on_executor(given: Any, order: Order, jobs: Sequence[Job]) -> Outcomes:
    executor = given.get_executor(pure=False) if _is_dask_client(given) else given
    submitted = _Submitted(executor, order)
    try:
        for job in jobs:
            submitted.add(job)
            while submitted.any_done():
                yield submitted.collect()
        while submitted.jobs:
            yield submitted.collect()
    except BaseException:
        worker.ABANDONED.add(order.token)
        if executor is not given:
            # This cancels all of the sweep's tasks in one message, and leaves the client open.
            with suppress(Exception):
                executor.shutdown(wait=False)
        else:
            for future in submitted.jobs:
                future.cancel()
        raise


@contextmanager
def _children_ignore_ctrl_c() -> Iterator[None]:
    """A process inherits blocked signals, so one that is still starting prints no traceback."""
    with uninterrupted():
        if sys.platform == "win32":
            yield
            return
        # loky would start this with the first worker, and starting it unblocks signals.
        resource_tracker.ensure_running()
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _in_one_pool(
    order: Order, waiting: Iterator[Job], workers: int
) -> Generator[tuple[Job, History | Fault], None, list[Job]]:
    """Make runs until none waits or a worker dies. Return those that went down with the pool."""
    import loky

    limits = {name: os.environ.get(name, "1") for name in _THREAD_LIMITS}
    pool = loky.ProcessPoolExecutor(
        workers, initializer=worker.serve, initargs=(os.getpid(),), env=limits
    )
    submitted, lost = _Submitted(pool, order), []
    try:
        with _children_ignore_ctrl_c():
            # Two for each worker keep it busy, and leave few suspects if it dies.
            for job in itertools.islice(waiting, 2 * workers):
                submitted.add(job)
        while submitted.jobs:
            job, outcome = submitted.collect()
            if outcome is _DIED:
                lost.append(job)
                continue
            if not lost and (following := next(waiting, None)):
                submitted.add(following)
            yield job, outcome
    finally:
        with warnings.catch_warnings():
            # With neither psutil nor pgrep, loky warns that it can kill only the workers.
            warnings.filterwarnings("ignore", "Failed to kill subprocesses")
            pool.shutdown(kill_workers=bool(submitted.jobs))
    return lost


def _on_local_cores(order: Order, jobs: Sequence[Job]) -> Outcomes:
    import loky

    workers, waiting = min(loky.cpu_count(), len(jobs)), iter(jobs)
    while lost := (yield from _in_one_pool(order, waiting, workers)):
        # One death breaks the whole pool. Only a run that also dies alone has failed.
        for job in lost:
            if (yield from _in_one_pool(order, iter([job]), 1)):
                yield job, _DIED


def outcomes(executor: Any, packed: bytes, jobs: Sequence[Job]) -> Outcomes:
    """Yield each job with its history or its fault. Closing this calls off the rest."""
    order = Order(secrets.token_hex(8), worker.versions(), packed)
    if executor is not None:
        yield from _on_executor(executor, order, jobs)
    elif jobs:
        yield from _on_local_cores(order, jobs)
