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
    """The populations from the engine's present generation on, stepping it as they are needed."""

    def __init__(self, engine: Engine, end: int, confirm: int) -> None:
        self.engine, self.confirm = engine, confirm
        self.start = engine.now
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


def settle(engine: Engine, limit: int, confirm: int) -> Outcome:
    origin = engine.now.generation
    end = origin + limit
    # The last generation at which a probe has room to confirm any period.
    last_probe = end - confirm - LONGEST_PERIOD

    def go(start: Moment, generation: int) -> Moment:
        engine.now = start
        engine.advance(generation - start.generation)
        return engine.now

    early = engine.now
    opening = min(_OPENING, _OPENING_CELLS // (survey.population(early.tree) or 1))
    outcome = None
    if origin + opening < last_probe:
        outcome = _Census(engine, end, confirm).first_cycle(opening)
    if not outcome:
        # `early` is never settled, and `late`, once there is one, always is.
        if origin + opening < last_probe:
            early = go(early, origin + opening)
        late: int | None = None
        while (last_probe if late is None else late) - early.generation > _SHORT_GAP:
            if late is None:
                stride = max(early.generation - origin, _SHORT_GAP)
                probe = go(early, min(early.generation + stride, last_probe))
            else:
                probe = go(early, (early.generation + late) // 2)
            if _Census(engine, end, confirm).is_settled():
                late = probe.generation
            else:
                early = probe
        engine.now = early
        outcome = _Census(engine, end, confirm).first_cycle(end - early.generation)
    outcome = outcome or Outcome("running", end, None)
    go(early, outcome.generation)
    return outcome
