"""What happens in a worker: one run, from packed settings to a history."""

import pickle

from cellsim.island.history import History
from cellsim.island.island import Island
from cellsim.island.sweeps.grid import Job
from cellsim.jobs import is_abandoned


def run_island(packed: bytes, job: Job) -> History:
    config, before_tick = pickle.loads(packed)
    island = Island(config.updated(job.values), seed=job.seed, threads=1)
    return island.run(before_tick=before_tick, until=lambda _: is_abandoned())
