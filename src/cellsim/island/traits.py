"""The numbers that describe a species, a kind of plant and a kind of ground."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from cellsim._support.values import (
    FrozenMap,
    amount,
    chance,
    icon,
    shown,
    table,
    whole,
)
from cellsim.errors import ConfigError

MILLIGRAMS = 1_000_000
HEAVIEST = 1_000_000
# The kernel keeps a slot in 22 bits and an age in 31.
MOST_PER_LOCATION = 1_000_000
LONGEST_LIFE = 1_000_000_000
MOST_ANIMALS = 2**62
_MOST_GROWTH = 1e12


def mass(name: str, value: Any, *, most: float = HEAVIEST, zero: bool = True) -> float:
    """Return a mass in kilograms that is at least a milligram, or perhaps nothing."""
    kilograms = amount(name, value, most)
    if kilograms < 1 / MILLIGRAMS and not (zero and kilograms == 0):
        either = "0 or " if zero else ""
        raise ConfigError(
            f"{name} must be {either}at least a milligram, 0.000001 kg, not {kilograms:g}"
        )
    return kilograms


def milligrams(kilograms: float) -> int:
    return round(kilograms * MILLIGRAMS)


def _store(record: object, **checked: Any) -> None:
    for name, value in checked.items():
        object.__setattr__(record, name, value)


def names_in(setting: str, value: Any) -> tuple[str, ...]:
    """Return a list of names, or one string with commas between them, as a tuple."""
    if isinstance(value, str):
        value = [name.strip() for name in value.split(",") if name.strip()]
    is_list = isinstance(value, Collection) and not isinstance(value, Mapping)
    if not is_list or not all(isinstance(name, str) for name in value):
        raise ConfigError(f'{setting} must be a list of names, as ["wolf"], not {shown(value)}')
    return tuple(sorted(set(map(str, value))))


@dataclass(frozen=True, kw_only=True)
class Traits:
    """The numbers of one species. Masses are kilograms, ages are ticks, chances are fractions.

    Attributes:
        weight: The food that the animal is to whatever eats it.
        capacity: The most animals of the species in one location.
        speed: The most locations that it walks in a tick.
        meal: What fills its stomach. With 0 it takes nothing and never starves.
        diet: Its chance of catching each species or plant.
        endurance: The ticks from a full stomach to starvation.
        lifespan: The age at which it dies.
        maturity: The age at which it can first breed.
        breed_chance: The chance that a nesting pair breeds in a tick.
        litter: The young of one birth.
        nests: The most pairs that may breed in one location in a tick.
        move_chance: The chance that it sets out in a tick.
        density: The starting animals for each location that it can stand on.
        count: The exact starting number. When set, `density` is not used.
        pack_size: The most animals that hunt and walk together.
        emoji: What stands for it in pictures and on the command line.
    """

    weight: float
    capacity: int
    speed: int
    meal: float
    diet: Mapping[str, float]
    endurance: int = 20
    lifespan: int = 100
    maturity: int = 10
    breed_chance: float = 0.03
    litter: int = 2
    nests: int = 1
    move_chance: float = 0.5
    density: float = 1.0
    count: int | None = None
    pack_size: int = 1
    emoji: str = "🐾"

    def __post_init__(self) -> None:
        diet = table("diet", self.diet)
        _store(
            self,
            weight=mass("weight", self.weight, zero=False),
            capacity=whole("capacity", self.capacity, 1, MOST_PER_LOCATION),
            speed=whole("speed", self.speed, 0, MOST_PER_LOCATION),
            meal=mass("meal", self.meal),
            diet=FrozenMap((food, chance(f"diet.{food}", diet[food])) for food in diet),
            endurance=whole("endurance", self.endurance, 1, LONGEST_LIFE),
            lifespan=whole("lifespan", self.lifespan, 1, LONGEST_LIFE),
            maturity=whole("maturity", self.maturity, 0, LONGEST_LIFE),
            breed_chance=chance("breed_chance", self.breed_chance),
            litter=whole("litter", self.litter, 0, MOST_PER_LOCATION),
            nests=whole("nests", self.nests, 0, MOST_PER_LOCATION),
            move_chance=chance("move_chance", self.move_chance),
            density=amount("density", self.density, MOST_PER_LOCATION),
            count=None if self.count is None else whole("count", self.count, 0, MOST_ANIMALS),
            pack_size=whole("pack_size", self.pack_size, 1, MOST_PER_LOCATION),
            emoji=icon("emoji", self.emoji),
        )

    def __repr__(self) -> str:
        return (
            f"Traits(weight={self.weight:g}, capacity={self.capacity}, speed={self.speed}, "
            f"meal={self.meal:g}, ...)"
        )


@dataclass(frozen=True, kw_only=True)
class Plant:
    """A kind of plant, kept as a mass in each location.

    Attributes:
        weight: The kilograms of one plant.
        capacity: The most plants in one location.
        growth: The kilograms that a location gains in a tick, unless its terrain says otherwise.
        emoji: What stands for it in pictures and on the command line.
    """

    weight: float = 1.0
    capacity: int = 200
    growth: float = 100.0
    emoji: str = "🌿"

    def __post_init__(self) -> None:
        _store(
            self,
            weight=mass("weight", self.weight, zero=False),
            capacity=whole("capacity", self.capacity, 0, 1_000_000_000),
            growth=mass("growth", self.growth, most=_MOST_GROWTH),
            emoji=icon("emoji", self.emoji),
        )
        if self.weight * self.capacity > _MOST_GROWTH:
            raise ConfigError(f"capacity times weight must be at most {_MOST_GROWTH:,.0f} kg")


@dataclass(frozen=True, kw_only=True)
class Terrain:
    """A kind of ground.

    Attributes:
        symbol: Its character in the map.
        growth: The growth of each plant here. A plant that is left out keeps its own.
        passable_by: The species that may enter it, or None for all.
    """

    symbol: str
    growth: Mapping[str, float] = field(default_factory=FrozenMap)
    passable_by: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        symbol = self.symbol.replace("\ufe0f", "") if isinstance(self.symbol, str) else ""
        if len(symbol) != 1 or symbol.isspace() or not symbol.isprintable():
            raise ConfigError(f"symbol must be one visible character, not {shown(self.symbol)}")
        growth = table("growth", self.growth)
        _store(
            self,
            symbol=symbol,
            growth=FrozenMap(
                (name, mass(f"growth.{name}", growth[name], most=_MOST_GROWTH)) for name in growth
            ),
        )
        if self.passable_by is not None:
            _store(self, passable_by=names_in("passable_by", self.passable_by))

    def admits(self, species: str) -> bool:
        """Return whether a species may enter this ground."""
        return self.passable_by is None or species in self.passable_by
