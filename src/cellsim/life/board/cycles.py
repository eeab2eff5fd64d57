"""Finding the exact cycle that a board falls into."""

from dataclasses import dataclass

from cellsim.life.board.engine import Engine
from cellsim.life.outcome import Outcome

FIRST_WINDOW = 32
# Generations whose digests a `Watch` keeps. It sees a longer cycle late.
REMEMBERED = 4096


@dataclass(frozen=True)
class Search:
    """`engine` is `elapsed` generations on: at the cycle's start, or the limit if there is none."""

    engine: Engine
    elapsed: int
    period: int | None = None

    @property
    def kind(self) -> str:
        if self.period is None:
            return "running"
        if self.period > 1:
            return "cycle"
        return "still" if self.engine.population() else "extinct"


def find_cycle(start: Engine, limit: int) -> Search:
    """Find the first state to come again within `limit` generations. `start` does not change.

    This is Brent's method: each generation is compared with a marked one, and the mark moves on
    after windows that double. It needs three copies of the board, however long the search.
    """
    runner, mark, earlier = start.copy(), start.copy(), start.copy()
    marked = marked_earlier = window_earlier = 0
    window = FIRST_WINDOW
    while True:
        # A state that repeats within the limit does so from the limit itself, too.
        window = min(window, limit - marked) if marked < limit else limit
        period = _run_until_equal(runner, mark, window, together=False)
        if period:
            break
        if marked == limit:
            return Search(mark, limit)
        earlier, mark, marked_earlier, window_earlier = mark, earlier, marked, window
        mark.copy_from(runner)
        marked, window = marked + window, 2 * window

    if period > window_earlier:
        # The last window was too short for this period, so it proves nothing.
        earlier.copy_from(start)
        marked_earlier = 0
    runner.copy_from(earlier)
    runner.run(period)
    elapsed = marked_earlier
    if not earlier.equals(runner):
        elapsed += _run_until_equal(earlier, runner, marked - marked_earlier, together=True)
    if elapsed + period <= limit:
        return Search(earlier, elapsed, period)
    earlier.run(limit - elapsed)
    return Search(earlier, limit)


def _run_until_equal(engine: Engine, other: Engine, limit: int, *, together: bool) -> int:
    """Return the generations until the two are equal, or 0 if that takes more than `limit`."""
    before = engine.generations
    for stride in engine.strides(limit):
        if engine.advance_until_equal(other, stride, together):
            return engine.generations - before
    return 0


class Watch:
    """Looks for a cycle in generations that are shown to it one by one, in bounded memory."""

    def __init__(self, engine: Engine, generation: int) -> None:
        self._start = generation
        self._first = engine.copy()
        self._found: Outcome | None = None
        self._milestone = engine.digest()
        self._recent = {self._milestone: None}

    def see(self, engine: Engine, generation: int) -> Outcome:
        if self._found:
            return self._found
        digest, elapsed = engine.digest(), generation - self._start
        if digest in self._recent or digest == self._milestone:
            # Equal digests are only a hint.
            search = find_cycle(self._first, elapsed)
            if search.period:
                self._found = Outcome(search.kind, self._start + search.elapsed, search.period)
        self._recent[digest] = None
        if len(self._recent) > REMEMBERED:
            del self._recent[next(iter(self._recent))]
        if elapsed.bit_count() == 1:
            self._milestone = digest
        return self._found or Outcome("running", generation, None)
