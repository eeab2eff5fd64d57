"""How the views in animal.py and location.py reach one location, whichever engine holds it."""

from dataclasses import dataclass
from typing import Any, Protocol

from cellsim.island.engine._kernels.stream import Stream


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
    def word(self, kind: int, slot: int, column: int) -> int: ...
    def set_word(self, kind: int, slot: int, column: int, value: int) -> None: ...
    def number(self, kind: int, slot: int, column: int) -> float: ...
    def set_number(self, kind: int, slot: int, column: int, value: float) -> None: ...
    def kill(self, kind: int, slot: int, eaten: bool) -> None: ...
    def mass(self, plant: int) -> int: ...
    def set_mass(self, plant: int, mass: int) -> None: ...


@dataclass(slots=True)
class Body:
    """One animal. Its words are its id, its `state` numbers, and its stomach if it has one."""

    age: int
    words: list[Any]
    alive: bool = True


class PlainSite:
    """A site made of Python lists."""

    def __init__(self, location: int, herds: list[list[Body]], masses: list[int]) -> None:
        self.location = location
        self.herds = herds
        self.masses = masses
        self.stream = Stream(0)
        self.living = [len(herd) for herd in herds]
        self.eaten = [0] * len(herds)
        self.removed = [0] * len(herds)

    def size(self, kind: int) -> int:
        return len(self.herds[kind])

    def count(self, kind: int) -> int:
        return self.living[kind]

    def alive(self, kind: int, slot: int) -> bool:
        return self.herds[kind][slot].alive

    def age(self, kind: int, slot: int) -> int:
        return self.herds[kind][slot].age

    def word(self, kind: int, slot: int, column: int) -> Any:
        return self.herds[kind][slot].words[column]

    def set_word(self, kind: int, slot: int, column: int, value: Any) -> None:
        self.herds[kind][slot].words[column] = value

    number = word
    set_number = set_word

    def kill(self, kind: int, slot: int, eaten: bool) -> None:
        self.herds[kind][slot].alive = False
        self.living[kind] -= 1
        (self.eaten if eaten else self.removed)[kind] += 1

    def mass(self, plant: int) -> int:
        return self.masses[plant]

    def set_mass(self, plant: int, mass: int) -> None:
        self.masses[plant] = mass
