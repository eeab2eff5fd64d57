"""What happens in a worker: one run, from packed settings to a history."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from typing import NamedTuple

from cellsim import __version__
from cellsim.island.history import History
from cellsim.island.island import Island
from cellsim.island.sweeps.grid import Job

# The sweeps of this process that were interrupted. Their runs on its threads end at the next tick.
ABANDONED: set[str] = set()


class Order(NamedTuple):
    """What all the runs of a sweep share."""

    token: str
    versions: str
    packed: bytes


class Fault(NamedTuple):
    """An exception as text, since not every exception survives the way back."""

    error: str
    traceback: str

    @classmethod
    def of(cls, error: BaseException) -> "Fault":
        summary = f"{type(error).__name__}: {error}".strip().removesuffix(":")
        return cls(summary, "".join(traceback.format_exception(error)))


def versions() -> str:
    return f"cellsim {__version__} on Python {sys.version_info.major}.{sys.version_info.minor}"


def run_island(order: Order, job: Job) -> History | Fault:
    if order.versions != versions():
        return Fault(f"the worker has {versions()}; give it {order.versions}", "")
    try:
        config, before_tick = pickle.loads(order.packed)
        island = Island(config.updated(job.values), seed=job.seed, threads=1)
        return island.run(before_tick=before_tick, until=lambda _: order.token in ABANDONED)
    except (Exception, SystemExit) as error:
        return Fault.of(error)


def serve(parent: int) -> None:
    """Prepare a local worker. Ctrl-C is its parent's to handle, and it ends if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=follow_parent, daemon=True).start()
