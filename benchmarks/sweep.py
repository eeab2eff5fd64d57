"""How a sweep gains from a second worker."""

import os
from unittest import mock

from benchmarks.report import Figure, Section, number, race, table, timed
from cellsim import IslandConfig
from cellsim._support.threads import usable_cores
from cellsim.island import SweepResults, sweep

CONFIG = IslandConfig(width=20, height=10, ticks=150)
VARY = {"species.wolf.litter": [1, 2, 3, 4]}
REPLICATES = 10
TITLE = "Sweeps"


def _on_workers(workers: int) -> tuple[float, SweepResults]:
    with mock.patch.dict(os.environ, LOKY_MAX_CPU_COUNT=str(workers)):
        return timed(lambda: sweep(CONFIG, VARY, replicates=REPLICATES, seed=1))


def measure() -> list[Section]:
    if usable_cores() < 2:
        return [Section(TITLE, "Not measured: this machine has one core.")]
    best = race({"one": lambda: _on_workers(1), "two": lambda: _on_workers(2)}, rounds=3)
    method = (
        f"40 runs of {CONFIG.ticks} ticks, with all 15 species on an island of {CONFIG.width} by "
        f"{CONFIG.height}, on the default executor. The times include starting and ending the "
        "worker processes, and are the best of three. Every history is checked equal."
    )
    figure = Figure("40 runs, two workers against one", best["one"] / best["two"], at_least=1.7)
    times = table(["Workers", "Seconds"], [[name, number(best[name])] for name in best])
    return [Section(TITLE, method, [figure], times)]


if __name__ == "__main__":
    for section in measure():
        print(section.markdown())
