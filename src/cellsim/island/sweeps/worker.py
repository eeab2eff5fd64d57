"""What happens in a worker: one run, from packed settings to a history."""

import re
import warnings
from typing import NamedTuple

from cellsim.island.history import History
from cellsim.island.island import Compile, Island
from cellsim.island.sweeps.design import Job
from cellsim.island.sweeps.shipping import Hooks, Parcel
from cellsim.jobs import is_abandoned


class Common(NamedTuple):
    """What all the runs of a sweep share."""

    parcel: Parcel
    compile: Compile


def unpack(common: Common, job: Job) -> tuple[Island, Hooks]:
    config, hooks = common.parcel.opened()
    # The sweep has warned of the settings once, for all its runs.
    warnings.filterwarnings("ignore", category=UserWarning, module=re.escape(__name__))
    config = config.updated(job.values)
    return Island(config, seed=job.seed, threads=1, compile=common.compile), hooks


def run_island(common: Common, job: Job) -> History:
    island, hooks = unpack(common, job)
    until = hooks.pop("until", lambda _: False)
    return island.run(until=lambda island: is_abandoned() or until(island), **hooks)
