"""All that changes on an island, and the changes that are made between ticks."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellsim._support.checks import brief
from cellsim._support.memory import require_memory
from cellsim.errors import ConfigError, LimitError
from cellsim.island.engine._kernels.herd import Herd
from cellsim.island.engine._kernels.stream import Stream
from cellsim.island.engine.model import Draws, Event, Kind, Model
from cellsim.island.engine.site import Body
from cellsim.island.traits import MILLIGRAMS

Integers = NDArray[np.int64]


def key_of(seed: int) -> int:
    """Return the 64-bit key of a seed of any size."""
    digits = seed.to_bytes(seed.bit_length() // 8 + 1, "little")
    return int.from_bytes(hashlib.sha256(digits).digest()[:8], "little")


def empty_herds(model: Model) -> list[Herd]:
    return [Herd(model.locations, kind.columns, kind.most_slots) for kind in model.kinds]


def no_events(model: Model) -> Integers:
    return np.zeros((len(Event), len(model.kinds)), np.int64)


@dataclass
class State:
    """An island between two ticks."""

    model: Model
    key: int
    herds: list[Herd]
    # Milligrams, as (locations, plants).
    masses: Integers
    # What happened in the last tick, and what has been added or removed since: (events, species).
    events: Integers
    pending: Integers
    ever_alive: list[bool]
    tick: int = 0
    next_id: int = 0
    # Each edit between two ticks has a random stream of its own.
    edits: int = 0

    @classmethod
    def at_start(cls, model: Model, seed: int) -> State:
        numbers = [model.config._settings.starting_number(kind.name) for kind in model.kinds]
        model.require_room(numbers)
        masses = np.empty((model.locations, len(model.plants)), np.int64)
        masses[:] = [plant.most for plant in model.plants]
        events, alive = no_events(model), [False] * len(model.kinds)
        state = cls(model, key_of(seed), empty_herds(model), masses, events, events.copy(), alive)
        for kind, count in zip(model.kinds, numbers, strict=True):
            if count:
                stream = state._edit_stream(kind)
                counts = stream.scatter(count, state._free(kind, 0, model.locations))
                ages = stream.many_below(kind.traits.lifespan, count).astype(np.uint32)
                stomachs = kind.meal - stream.many_below(kind.meal // 2 + 1, count)
                state._insert(kind, 0, counts, ages, stomachs)
        state.edits += 1
        return state

    def with_herds(self, herds: list[Herd]) -> State:
        """Return a copy that shares nothing, with these herds in place of its own."""
        return replace(
            self,
            herds=herds,
            masses=self.masses.copy(),
            events=self.events.copy(),
            pending=self.pending.copy(),
            ever_alive=self.ever_alive.copy(),
        )

    def populations(self) -> list[int]:
        return [herd.population for herd in self.herds]

    def tick_key(self) -> int:
        """Return the key of the coming tick, under which all its streams lie."""
        return Stream(self.key, self.tick + 1).bits()

    def require_ids(self, count: int) -> None:
        if self.next_id + count >= 2**63:
            raise LimitError("the island has run out of 64-bit ids; lower the species' capacities")

    def close_tick(self, events: Integers) -> None:
        self.events = events + self.pending
        self.pending.fill(0)
        self.next_id += self.model.locations * self.model.ids_per_location
        self.tick += 1
        self.edits = 0

    def _edit_stream(self, kind: Kind) -> Stream:
        return Stream(self.tick_key(), Draws.EDITING, kind.index, self.edits)

    def _free(self, kind: Kind, first: int, end: int) -> Integers:
        counts = self.herds[kind.index].counts()[first:end].astype(np.int64)
        passable = np.array(kind.passable)[self.model.terrain[first:end]]
        return np.where(passable, kind.traits.capacity - counts, 0)

    def _insert(
        self, kind: Kind, first: int, counts: Integers, ages: NDArray[np.uint32], stomachs: Any
    ) -> None:
        self.require_ids(len(ages))
        words = np.empty((kind.columns, len(ages)), np.int64)
        words[0] = np.arange(self.next_id, self.next_id + len(ages))
        for column in range(1, kind.columns):
            words[column] = kind.newborn[column]
        if kind.meal:
            words[-1] = stomachs
        self.herds[kind.index].insert(first, counts, ages, words)
        self.next_id += len(ages)
        self.ever_alive[kind.index] = True

    def add(self, kind: Kind, places: range, count: int, age: int, stomach: int) -> None:
        free = self._free(kind, places.start, places.stop)
        if count > (room := int(free.sum())):
            raise ConfigError(self._no_room(kind, places, count, room))
        if count == 0:
            return
        require_memory(3 * count * (4 + 8 * kind.columns), f"adding {count:,} animals", "add fewer")
        counts = self._edit_stream(kind).scatter(count, free)
        self._insert(kind, places.start, counts, np.full(count, age, np.uint32), stomach)
        self.pending[Event.added, kind.index] += count
        self.edits += 1

    def _no_room(self, kind: Kind, places: range, count: int, room: int) -> str:
        model, where = self.model, "the island"
        if len(places) == 1:
            where = f"location {divmod(places.start, model.width)}"
            if not kind.passable[ground := model.terrain[places.start]]:
                return (
                    f"{where} is {model.terrain_names[ground]}, where the {kind.name} cannot "
                    "stand; choose another location"
                )
        return (
            f"{where} has room for {room} more of the {kind.name}, not {brief(count)}; "
            f"add fewer, or raise species.{kind.name}.capacity"
        )

    def remove(self, kind: Kind, places: range, count: int | None, ids: Integers | None) -> int:
        herd = self.herds[kind.index]
        if ids is None:
            candidates = None
            found = int(herd.counts()[places.start : places.stop].sum())
        else:
            candidates = np.flatnonzero(np.isin(herd.read(places.start, places.stop)[1][0], ids))
            found = len(candidates)
        count = found if count is None else min(count, found)
        if count:
            ranks = self._edit_stream(kind).sample(found, count)
            ranks = ranks if candidates is None else candidates[ranks]
            herd.delete(places.start, ranks.astype(np.int64))
            self.pending[Event.removed, kind.index] += count
            self.edits += 1
        return count

    def table(self, kind: Kind) -> NDArray[np.void]:
        herd = self.herds[kind.index]
        columns = [(name, np.int64) for name in ("id", "row", "col", "age")]
        dtype = np.dtype([*columns, *((name, np.float64) for name in ("stomach", *kind.state))])
        require_memory(3 * herd.population * dtype.itemsize, "the table", "use island.grid")
        ages, words = herd.read(0, herd.locations)
        rows = np.zeros(herd.population, dtype)
        rows["id"], rows["age"] = words[0], ages
        places = np.repeat(np.arange(herd.locations), herd.counts())
        rows["row"], rows["col"] = np.divmod(places, self.model.width)
        for column, name in enumerate(kind.state, 1):
            rows[name] = words[column].view(np.float64)
        if kind.meal:
            rows["stomach"] = words[-1] / MILLIGRAMS
        return rows[np.argsort(words[0])]


def as_bodies(kind: Kind, ages: NDArray[np.uint32], words: Integers) -> list[Body]:
    columns = [
        (column.view(np.float64) if 0 < place <= len(kind.state) else column).tolist()
        for place, column in enumerate(words)
    ]
    return [Body(age, row) for age, *row in zip(ages.tolist(), *columns, strict=True)]


def as_columns(kind: Kind, bodies: list[Body]) -> tuple[NDArray[np.uint32], Integers]:
    words = np.empty((kind.columns, len(bodies)), np.int64)
    for place, column in enumerate(words):
        target = column.view(np.float64) if 0 < place <= len(kind.state) else column
        target[:] = [body.words[place] for body in bodies]
    return np.array([body.age for body in bodies], np.uint32), words
