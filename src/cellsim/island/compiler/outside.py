"""All that a method reads from outside itself, kept so that a change can be noticed.

Numbers become inputs, so a new number needs no compiling. Any other change does.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from cellsim._support.values import FrozenMap
from cellsim.island.compiler.code import Input, Refusal
from cellsim.island.compiler.values import Known, Number, Row, Table, Value, literal, pair

if TYPE_CHECKING:
    from cellsim.island.engine.model import Model

Getter = Callable[["Model"], Any]
Probe = Callable[[], Any]
# What a getter returns for a name that is not there.
MISSING = object()
_DEEPEST = 12


def _contents(container: Any) -> Collection[Any]:
    return container if isinstance(container, list) else [*container, *container.values()]


@dataclass
class Reading:
    """One look at one thing. With `fixed`, the code depends on its numbers too."""

    getter: Getter
    index: int
    fixed: bool
    seen: Any

    def __post_init__(self) -> None:
        self.numbers: list[float] = []
        self._watched: list[tuple[Any, list[Any]]] = []
        self.value = self._value_of(self.seen, 0)

    def again(self, model: Model) -> Reading:
        """Return this if nothing has changed, or else a new reading."""
        now = self.getter(model)
        if now is self.seen and self.untouched():
            return self
        return Reading(self.getter, self.index, self.fixed, now)

    @property
    def can_change(self) -> bool:
        return bool(self._watched)

    def untouched(self) -> bool:
        pairs = ((_contents(container), held) for container, held in self._watched)
        return all(
            len(now) == len(held) and all(map(operator.is_, now, held)) for now, held in pairs
        )

    def _value_of(self, thing: Any, depth: int) -> Value:
        kind = type(thing)
        if not self.fixed and (kind is float or (kind is int and abs(thing) < 2**53)):
            self.numbers.append(thing)
            return Number(kind, Input(self.index, len(self.numbers) - 1))
        if kind not in (tuple, list, dict, MappingProxyType) and not isinstance(thing, FrozenMap):
            return literal(thing)
        if depth > _DEEPEST:
            return Known(thing)
        if kind in (list, dict, MappingProxyType):
            self._watched.append((thing, list(_contents(thing))))
        if not isinstance(thing, Mapping):
            return Row(kind, *(self._value_of(item, depth + 1) for item in thing))
        pairs = (pair(literal(key), self._value_of(thing[key], depth + 1)) for key in thing)
        return Table(kind, Row(tuple, *pairs))


class Watch:
    """Tells in a few microseconds, as it must before each tick, whether to read anything again."""

    def __init__(self, probes: Iterable[Probe], readings: Iterable[Reading]) -> None:
        self._probes = list(probes)
        self._seen = [probe() for probe in self._probes]
        self._containers = [reading for reading in readings if reading.can_change]

    def is_quiet(self) -> bool:
        same = all(map(operator.is_, map(operator.call, self._probes), self._seen))
        return same and all(reading.untouched() for reading in self._containers)


class Outside:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.readings: list[Reading] = []
        # What can change while the model stays the same.
        self.probes: dict[Hashable, Probe] = {}
        self._known: dict[Hashable, Reading] = {}

    def fact(self, key: Hashable, getter: Getter, *, fixed: bool = False) -> Value:
        """Return something of the model's. The same key must mean the same thing."""
        if key not in self._known:
            self._known[key] = Reading(getter, len(self.readings), fixed, getter(self.model))
            self.readings.append(self._known[key])
        return self._known[key].value

    def read(self, key: Hashable, getter: Probe) -> Value:
        """Return something of the user's, such as a closure's variable. `getter` must not raise."""
        self.probes[key] = getter
        return self.fact(key, lambda _: getter())

    def find(self, name: str, *homes: tuple[object, Mapping[str, Any]]) -> Value:
        """Return a name's value in the first namespace that has it. Each comes with its owner."""
        for owner, namespace in homes:
            found = self.read((id(owner), name), partial(namespace.get, name, MISSING))
            if name in namespace:
                return found
        return Known(MISSING)


def changing_outside() -> Refusal:
    return Refusal("changing something outside the island cannot be compiled")
