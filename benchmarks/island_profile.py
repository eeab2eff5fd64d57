"""Where the time of a tick goes."""

import time
from collections import Counter

from benchmarks.report import table
from cellsim import Island
from cellsim.island.engine._kernels.tick import Ticker
from cellsim.island.engine.model import Stage
from cellsim.island.engine.state import no_events

WARM_TICKS = 10
STEPS = {
    "Growing and eating": Stage.GROW | Stage.EAT,
    "Breeding": Stage.BREED | Stage.BIRTH,
    "Ageing and clearing away the dead": Stage.AGE,
    "Choosing walks and leaving": Stage.MOVE,
}


def profile_table(island: Island, ticks: int = 40) -> str:
    """Tick the island with each step as a pass of its own, and return each one's share."""
    state, seconds = island._state, Counter[str]()
    ticker = Ticker(state.model, 2)
    last = time.perf_counter()

    def lap(name: str) -> None:
        nonlocal last
        now = time.perf_counter()
        seconds[name] += now - last
        last = now

    for tick in range(-WARM_TICKS, ticks):
        if tick == 0:
            seconds.clear()
        ticker.begin(state.herds, state.masses, state.tick_key(), state.next_id, 1, None)
        lap("Reserving memory, and counting")
        for name, stages in STEPS.items():
            ticker.start_pass(stages)
            ticker.advance(0)
            lap(name)
        ticker.plan_admissions()
        ticker.admit(0)
        lap("Admitting the walkers")
        ticker.finish(events := no_events(state.model))
        state.close_tick(events)
    rows = [[name, f"{part / seconds.total():.0%}"] for name, part in seconds.most_common()]
    note = "To time the steps, each is run as a pass of its own; a real tick does four in one."
    return f"{note}\n\n{table(['Step', 'Share of a tick'], rows)}"
