"""How the views in animal.py and location.py reach one location, whichever engine holds it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from cellsim.island.engine._kernels.stream import Stream
from cellsim.island.engine.kinds import Kind
from cellsim.island.engine.state import Integers, State


class Site(Protocol):
    """Animals are found by species number and slot. The dead keep their slots for a while."""

    @property
    def location(self) -> int: ...
    @property
    def stream(self) -> Stream: ...
    def size(self, kind: int) -> int: ...
    def count(self, kind: int) -> int: ...
    def alive(self, kind: int, slot: int) -> bool: ...
    def age(self, kind: int, slot: int) -> int: ...
    def set_age(self, kind: int, slot: int, age: int) -> None: ...
    def word(self, kind: int, slot: int, column: int) -> int: ...
    def set_word(self, kind: int, slot: int, column: int, value: int) -> None: ...
    def number(self, kind: int, slot: int, column: int) -> float: ...
    def set_number(self, kind: int, slot: int, column: int, value: float) -> None: ...
    def kill(self, kind: int, slot: int, cause: int) -> None: ...
    def give_birth(self, kind: int) -> int: ...
    def move_by(self, kind: int, slot: int, rows: int, cols: int) -> None: ...
    def place_number(self, column: int) -> float: ...
    def set_place_number(self, column: int, value: float) -> None: ...
    def mass(self, plant: int) -> int: ...
    def set_mass(self, plant: int, mass: int) -> None: ...


@dataclass(slots=True)
class Body:
    """One animal. Its words are its id, its `state` numbers, and its stomach if it has one."""

    age: int
    words: list[Any]
    alive: bool = True
    jump: tuple[int, int] = (0, 0)


class PlainSite:
    """A site made of Python lists."""

    def __init__(self, state: State, location: int, herds: list[list[Body]]) -> None:
        self.model, self.location, self.herds = state.model, location, herds
        self.masses: list[int] = state.masses[location].tolist()
        self.place: list[float] = state.places[location].tolist()
        self.stream = Stream(0)
        self.living = [len(herd) for herd in herds]
        self.first_id = state.next_id + location * self.model.ids_per_location
        # In this tick. Deaths are by species and the number of their cause.
        self.born = [0] * len(herds)
        self.deaths: Counter[tuple[int, int]] = Counter()

    def size(self, kind: int) -> int:
        return len(self.herds[kind])

    def count(self, kind: int) -> int:
        return self.living[kind]

    def alive(self, kind: int, slot: int) -> bool:
        return self.herds[kind][slot].alive

    def age(self, kind: int, slot: int) -> int:
        return self.herds[kind][slot].age

    def set_age(self, kind: int, slot: int, age: int) -> None:
        self.herds[kind][slot].age = age

    def word(self, kind: int, slot: int, column: int) -> Any:
        return self.herds[kind][slot].words[column]

    def set_word(self, kind: int, slot: int, column: int, value: Any) -> None:
        self.herds[kind][slot].words[column] = value

    number = word
    set_number = set_word

    def kill(self, kind: int, slot: int, cause: int) -> None:
        self.herds[kind][slot].alive = False
        self.living[kind] -= 1
        self.deaths[kind, cause] += 1

    def give_birth(self, kind: int) -> int:
        model, species = self.model, self.model.kinds[kind]
        if self.living[kind] >= species.traits.capacity:
            return -1
        rounds, number = divmod(self.born[kind], species.traits.capacity)
        number += rounds * model.locations * model.ids_per_location + species.first_id
        stomach = [species.meal // 2] if species.meal else []
        words = [*map(float, species.state.values()), *stomach]
        self.herds[kind].append(Body(0, [self.first_id + number, *words]))
        self.living[kind] += 1
        self.born[kind] += 1
        return len(self.herds[kind]) - 1

    def move_by(self, kind: int, slot: int, rows: int, cols: int) -> None:
        body = self.herds[kind][slot]
        body.jump = body.jump[0] + rows, body.jump[1] + cols

    def place_number(self, column: int) -> float:
        return self.place[column]

    def set_place_number(self, column: int, value: float) -> None:
        self.place[column] = value

    def mass(self, plant: int) -> int:
        return self.masses[plant]

    def set_mass(self, plant: int, mass: int) -> None:
        self.masses[plant] = mass


def as_bodies(kind: Kind, ages: NDArray[np.uint32], words: Integers) -> list[Body]:
    columns = [
        (column.view(np.float64) if 0 < place <= len(kind.state) else column).tolist()
        for place, column in enumerate(words)
    ]
    return [Body(age, row) for age, *row in zip(ages.tolist(), *columns, strict=True)]


def as_columns(kind: Kind, bodies: list[Body]) -> tuple[NDArray[np.uint32], Integers]:
    words = np.empty((kind.word_count, len(bodies)), np.int64)
    for place, column in enumerate(words):
        target = column.view(np.float64) if 0 < place <= len(kind.state) else column
        target[:] = [body.words[place] for body in bodies]
    return np.array([body.age for body in bodies], np.uint32), words
