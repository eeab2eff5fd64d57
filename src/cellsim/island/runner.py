"""One run: its hooks, its history, and when it ends. `Island.run` and the clock both use it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeAlias

from cellsim._support.checks import whole_number
from cellsim._support.values import shown
from cellsim.errors import ConfigError
from cellsim.island.engine.state import State
from cellsim.island.history import Recorder, Stats

if TYPE_CHECKING:
    from cellsim.island.island import Island

Until: TypeAlias = "Callable[[Island], object]"
BeforeTick: TypeAlias = "Callable[[Island], Mapping[str, float] | int | None]"
OnTick: TypeAlias = Callable[[Stats], object]


def stop_holds(state: State) -> bool:
    """Return whether the config's stop condition holds. Only species that were alive count."""
    stop = state.model.config.stop
    if stop == "never":
        return False
    watched = {"predators-extinct": (True,), "herbivores-extinct": (False,)}.get(stop)
    gone = [
        herd.population == 0
        for kind, herd, lived in zip(state.model.kinds, state.herds, state.ever_alive, strict=True)
        if lived and (watched is None or kind.is_predator in watched)
    ]
    return any(gone) and (stop == "any-extinct" or all(gone))


class Runner:
    def __init__(
        self,
        island: Island,
        ticks: int | None,
        until: Until | None,
        before_tick: BeforeTick | None,
        on_tick: OnTick | None,
    ) -> None:
        for name, hook in (("until", until), ("before_tick", before_tick), ("on_tick", on_tick)):
            if hook is not None and not callable(hook):
                raise ConfigError(f"{name} must be a function, not {shown(hook)}")
        self.island, self._until = island, until
        self._before_tick, self._on_tick = before_tick, on_tick
        self._left = island.config.ticks if ticks is None else whole_number("ticks", ticks)
        self._has_ticked = False
        self.recorder = Recorder(list(island.config.species), list(island.config.plants))
        with island._guard.lock():
            # The first row shows the island as it stands, so it owns the edits made before it.
            state = island._state
            state.events, state.pending = state.events + state.pending, state.pending * 0
            self.recorder.append(*island._figures())

    def reason_to_stop(self) -> str | None:
        # A hook gets one chance to restock an island on which the condition already holds.
        if self._has_ticked or self._before_tick is None:
            with self.island._guard.lock():
                if stop_holds(self.island._state):
                    return self.island.config.stop
        if self._until is not None and self._until(self.island):
            return "until"
        return None if self._left else "ticks"

    def tick(self, *, report: bool = False) -> Stats | None:
        """Make one tick, with its hooks. Return its statistics, if they were wanted."""
        island = self.island
        if self._before_tick is not None:
            self.recorder.measure(self._before_tick(island))
        self.recorder.make_room()
        with island._guard.lock():
            island._advance()
            figures = island._figures()
            self.recorder.append(*figures)
        self._left -= 1
        self._has_ticked = True
        stats = island._stats(*figures) if report or self._on_tick is not None else None
        if self._on_tick is not None and stats is not None:
            self._on_tick(stats)
        return stats
