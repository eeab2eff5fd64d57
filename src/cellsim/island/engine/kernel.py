"""Drives the kernel through a tick, leaving it only for the methods that a species overrides."""

from collections.abc import Callable
from functools import partial

from cellsim._support.backend import chosen_backend
from cellsim._support.signals import uninterrupted
from cellsim._support.threads import resolve_threads, run_tasks
from cellsim.island.config.classes import Method
from cellsim.island.engine._kernels.tick import Ticker
from cellsim.island.engine.calls import Caller
from cellsim.island.engine.model import Model, Stage
from cellsim.island.engine.state import State, no_events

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


def _share(work: Callable[[int], None], threads: int) -> None:
    run_tasks([partial(work, thread) for thread in range(threads)])


class KernelEngine:
    def __init__(self, model: Model, threads: int | None) -> None:
        self._model = model
        self._ticker = Ticker(model, chosen_backend())
        self._most_threads = resolve_threads(threads)
        self._chooses_threads = threads is None
        overridden = {_STAGE_OF[method] for kind in model.kinds for method in kind.overrides}
        self._passes = _passes(overridden)
        self.calls_python = bool(overridden)

    def tick(self, state: State) -> State:
        """Return the state after one more tick. If this raises, `state` is on a whole tick."""
        try:
            if self.calls_python:
                return self._tick_a_copy(state)
            with uninterrupted():
                return self._tick_in_place(state)
        finally:
            self._ticker.release()

    def _threads_for(self, state: State) -> int:
        locations = self._model.locations
        if not self._chooses_threads:
            return min(self._most_threads, locations)
        work = sum(n + locations * _ANIMALS_PER_BLOCK for n in state.populations() if n)
        return max(1, min(self._most_threads, locations, work // ANIMALS_PER_THREAD))

    def _tick_in_place(self, state: State) -> State:
        ticker, threads, events = self._ticker, self._threads_for(state), no_events(self._model)
        ticker.begin(state.herds, state.masses, state.tick_key(), state.next_id, threads, None)
        ticker.start_pass(self._passes[0][0])
        try:
            _share(ticker.advance, threads)
            ticker.plan_admissions()
            _share(ticker.admit, threads)
        finally:
            ticker.finish(events)
            state.close_tick(events)
        return state

    def _tick_a_copy(self, before: State) -> State:
        # An override may raise at any point, and the copy is then dropped.
        ticker, threads, events = self._ticker, self._threads_for(before), no_events(self._model)
        state = before.with_herds(ticker.copy_herds(before.herds))
        caller = Caller(self._model, state.tick + 1)
        key = state.tick_key()
        ticker.begin(state.herds, state.masses, key, state.next_id, threads, caller.call)
        for stages, calls_python in self._passes:
            ticker.start_pass(stages)
            if calls_python:
                counts = [herd.counts().copy() for herd in state.herds]
                caller.begin_step(counts, state.masses.copy())
            _share(ticker.advance, 1 if calls_python else threads)
            if stages == Stage.BREED:
                ticker.prepare(True)
        caller.close()
        ticker.plan_admissions()
        _share(ticker.admit, threads)
        ticker.finish(events)
        state.close_tick(events)
        return state
