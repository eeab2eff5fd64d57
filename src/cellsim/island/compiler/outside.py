"""All that a method reads from outside itself, kept so that a change can be noticed.

Numbers become inputs, so a new number needs no compiling. Any other change does.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from cellsim._support.values import FrozenMap
from cellsim.island.compiler.code import Input, Refusal
from cellsim.island.compiler.values import Known, Number, Row, Table, Value, literal, pair

if TYPE_CHECKING:
    from cellsim.island.engine.model import Model

Getter = Callable[["Model"], Any]
Probe = Callable[[], Any]
Look = Callable[[Any, str], Probe]
# What a getter returns for a name that is not there.
MISSING = object()
_DEEPEST = 12


def _contents(container: Any) -> Collection[Any]:
    return container if isinstance(container, list) else [*container, *container.values()]


def in_namespace(holder: Any, name: str) -> Probe:
    namespace = holder if isinstance(holder, dict) else vars(holder)
    return partial(namespace.get, name, MISSING)


def as_attribute(holder: Any, name: str) -> Probe:
    return partial(getattr, holder, name, MISSING)


def in_instance(holder: Any, name: str) -> Probe:
    return lambda: vars(holder).get(name, MISSING)


def in_cell(holder: Any, name: str) -> Probe:
    def held() -> Any:
        try:
            return holder.cell_contents
        except ValueError:
            return MISSING

    return held


class Origin(NamedTuple):
    """Where something of the user's is kept, and which of the functions above looks there."""

    look: Look
    holder: Any
    name: str

    @property
    def key(self) -> Hashable:
        return self.look, id(self.holder), self.name

    def probe(self) -> Probe:
        return self.look(self.holder, self.name)

    def reading(self, index: int) -> Reading:
        probe = self.probe()
        return Reading(lambda _: probe(), index, False, probe(), self)


@dataclass
class Reading:
    """One look at one thing. With `fixed`, the code depends on its numbers too."""

    getter: Getter
    index: int
    fixed: bool
    seen: Any
    # None for what only a new model can change.
    origin: Origin | None = None

    def __post_init__(self) -> None:
        self.numbers: list[float] = []
        self._watched: list[tuple[Any, list[Any]]] = []
        self.value = self._value_of(self.seen, 0)

    def again(self, model: Model) -> Reading:
        """Return this if nothing has changed, or else a new reading."""
        now = self.getter(model)
        if now is self.seen and self.untouched():
            return self
        return Reading(self.getter, self.index, self.fixed, now, self.origin)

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

    def __init__(self, readings: Collection[Reading]) -> None:
        origins = {one.origin.key: one.origin for one in readings if one.origin}
        self._probes = [origin.probe() for origin in origins.values()]
        self._seen = [probe() for probe in self._probes]
        self._containers = [reading for reading in readings if reading.can_change]

    def is_quiet(self) -> bool:
        same = all(map(operator.is_, map(operator.call, self._probes), self._seen))
        return same and all(reading.untouched() for reading in self._containers)


class Outside:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.readings: list[Reading] = []
        self._known: dict[Hashable, Reading] = {}

    def fact(self, key: Hashable, getter: Getter, *, fixed: bool = False) -> Value:
        """Return something of the model's. The same key must mean the same thing."""
        if key not in self._known:
            self._keep(key, Reading(getter, len(self.readings), fixed, getter(self.model)))
        return self._known[key].value

    def read(self, look: Look, holder: object, name: str = "") -> Value:
        """Return something of the user's."""
        origin = Origin(look, holder, name)
        if origin.key not in self._known:
            self._keep(origin.key, origin.reading(len(self.readings)))
        return self._known[origin.key].value

    def find(self, name: str, *holders: object) -> Value:
        """Return a name's value in the first of these classes or dicts that has it."""
        found = (self.read(in_namespace, holder, name) for holder in holders)
        return next((one for one in found if one.detail is not MISSING), Known(MISSING))

    def _keep(self, key: Hashable, reading: Reading) -> None:
        self._known[key] = reading
        self.readings.append(reading)


def changing_outside() -> Refusal:
    return Refusal("changing something outside the island cannot be compiled")
