"""Drives the kernel through a tick, leaving it only for the methods that a species overrides."""

import os
from functools import partial

from cellsim._threads import resolve_threads, run_tasks, uninterrupted
from cellsim.island._kernels.tick import Ticker
from cellsim.island.calls import Caller
from cellsim.island.classes import Method
from cellsim.island.model import Model, Stage
from cellsim.island.state import State, no_events

_STAGE_OF = {
    Method.eat: Stage.EAT,
    Method.reproduce: Stage.BREED,
    Method.live: Stage.AGE,
    Method.choose_direction: Stage.MOVE,
    Method.choose_distance: Stage.MOVE,
}
# Waking a thread costs about as much as ticking this many animals.
ANIMALS_PER_THREAD = 60_000
_ANIMALS_PER_BLOCK = 12
# How far CELLSIM_BACKEND lets the kernel go in its choice of instructions.
_LEVELS = {"portable": 0, "sse2": 0, "avx2": 1}


def _passes(overridden: set[Stage]) -> list[tuple[int, bool]]:
    """Return the stages of each pass over the island, and whether the pass calls Python.

    Stages that stay in the kernel share a pass, so that a location is fetched from memory once.
    """
    passes: list[tuple[int, bool]] = []
    for stage in Stage:
        if stage in overridden or not passes or passes[-1][1]:
            passes.append((int(stage), stage in overridden))
        else:
            passes[-1] = (passes[-1][0] | int(stage), False)
    return passes


class KernelEngine:
    def __init__(self, model: Model, threads: int | None) -> None:
        self._model = model
        self._ticker = Ticker(model, _LEVELS.get(os.environ.get("CELLSIM_BACKEND", "").lower(), 2))
        self._most_threads = resolve_threads(threads)
        self._chooses_threads = threads is None
        overridden = {_STAGE_OF[method] for kind in model.kinds for method in kind.overrides}
        self._passes = _passes(overridden)
        self._calls_python = bool(overridden)

    def tick(self, state: State) -> State:
        """Return the state after one more tick. If this raises, `state` is on a whole tick."""
        if self._calls_python:
            # An override may raise at any point, so the work is done on a copy.
            return self._run(state.with_herds(self._ticker.copy_herds(state.herds)))
        with uninterrupted():
            return self._run(state)

    def _threads_for(self, state: State) -> int:
        locations = self._model.locations
        if not self._chooses_threads:
            return min(self._most_threads, locations)
        work = sum(n + locations * _ANIMALS_PER_BLOCK for n in state.populations() if n)
        return max(1, min(self._most_threads, locations, work // ANIMALS_PER_THREAD))

    def _run(self, state: State) -> State:
        ticker, threads = self._ticker, self._threads_for(state)
        caller = Caller(self._model, state.tick + 1) if self._calls_python else None
        events = no_events(self._model)
        try:
            call = caller.call if caller else None
            ticker.begin(state.herds, state.masses, state.tick_key(), state.next_id, threads, call)
            for stages, calls_python in self._passes:
                ticker.rewind()
                if caller and calls_python:
                    counts = [herd.counts().copy() for herd in state.herds]
                    caller.begin_step(counts, state.masses.copy())
                    ticker.advance(0, stages)
                    if stages == Stage.BREED:
                        ticker.prepare(True)
                else:
                    run_tasks([partial(ticker.advance, n, stages) for n in range(threads)])
            ticker.plan_admissions()
            run_tasks([ticker.admit] * threads)
            ticker.finish(events)
        finally:
            ticker.release()
            if caller:
                caller.close()
        state.close_tick(events)
        return state
