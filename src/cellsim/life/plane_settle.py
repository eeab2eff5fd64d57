"""Finding the generation from which a plane's population repeats.

The first generations are all looked at. After them the search probes at doubling strides, halves
the last stride down, and looks at every generation again only near the answer.
"""

import heapq

from cellsim.life._kernels import survey
from cellsim.life.outcome import Outcome
from cellsim.life.plane_engine import Engine, Moment

LONGEST_PERIOD = 60

_PERIODS = range(1, LONGEST_PERIOD + 1)
# How many generations are looked at before probing starts, and how many cells they may add up to.
_OPENING, _OPENING_CELLS = 4096, 1 << 22
# A gap that costs less to go through than to probe.
_SHORT_GAP = 256


class _Census:
    """The populations from `start` on, stepping the engine as they are needed."""

    def __init__(self, engine: Engine, start: Moment, end: int, confirm: int) -> None:
        self.engine, self.confirm = engine, confirm
        self.start = engine.now = start
        self.span = end - self.start.generation
        self.populations = [survey.population(self.start.tree)]

    def at(self, offset: int) -> int | None:
        """Return a population, or None if it lies beyond the end and is not known to be 0."""
        populations = self.populations
        while len(populations) <= offset:
            if not populations[-1]:
                return 0
            if len(populations) > self.span:
                return None
            self.engine.advance(1)
            populations.append(survey.population(self.engine.now.tree))
        return populations[offset]

    def repeats(self, offset: int, period: int) -> bool:
        later = self.at(offset + period)
        return later is not None and later == self.at(offset)

    def is_settled(self) -> bool:
        """Return whether the population repeats from the very start."""
        return not self.populations[0] or any(
            all(self.repeats(offset, period) for offset in range(self.confirm))
            for period in _PERIODS
        )

    def first_cycle(self, latest: int) -> Outcome | None:
        """Return the earliest cycle that starts at most `latest` generations in."""
        candidates = [(0, period) for period in _PERIODS]
        while candidates[0][0] <= latest:
            first, period = candidates[0]
            if self.at(first) == 0:
                return Outcome("extinct", self.start.generation + first, 1)
            # From the far end, since one miss rules out every start before it.
            last = min(first + self.confirm, self.span + 1) - 1
            misses = (at for at in range(last, first - 1, -1) if not self.repeats(at, period))
            if (miss := next(misses, None)) is not None:
                heapq.heapreplace(candidates, (miss + 1, period))
            else:
                return Outcome("settled", self.start.generation + first, period)
        return None


def _go(engine: Engine, start: Moment, generation: int) -> Moment:
    engine.now = start
    engine.advance(generation - start.generation)
    return engine.now


def _close_in(engine: Engine, early: Moment, origin: int, end: int, confirm: int) -> Moment:
    """From a moment that is not settled, return a later one: near the answer, or near the end."""
    late = end - confirm - LONGEST_PERIOD  # the last with room to confirm any period
    overshot = False
    while (gap := late - early.generation) > _SHORT_GAP:
        stride = gap // 2 if overshot else min(gap, max(early.generation - origin, _SHORT_GAP))
        probe = _go(engine, early, early.generation + stride)
        if _Census(engine, probe, end, confirm).is_settled():
            late, overshot = probe.generation, True
        else:
            early = probe
    return early


def settle(engine: Engine, limit: int, confirm: int) -> Outcome:
    early = engine.now
    origin, end = early.generation, early.generation + limit
    opening = min(_OPENING, _OPENING_CELLS // (survey.population(early.tree) or 1), limit)
    outcome = _Census(engine, early, end, confirm).first_cycle(opening)
    if not outcome and opening < limit:
        early = _close_in(engine, _go(engine, early, origin + opening), origin, end, confirm)
        outcome = _Census(engine, early, end, confirm).first_cycle(end - early.generation)
    outcome = outcome or Outcome("running", end, None)
    _go(engine, early, outcome.generation)
    return outcome
