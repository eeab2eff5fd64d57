"""A config in the terms that both engines use: numbered species, and whole milligrams."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any

import numpy as np

from cellsim._support.checks import suggestion
from cellsim._support.memory import require_memory
from cellsim._support.values import shown, unknown
from cellsim.errors import ConfigError, LimitError
from cellsim.island.animal import Animal
from cellsim.island.config import IslandConfig, classes, ground
from cellsim.island.config.classes import Method
from cellsim.island.engine._kernels.herd import BLOCK_BYTES
from cellsim.island.location import BehaviourError, Location
from cellsim.island.traits import milligrams

MOST_LOCATIONS = 2**31 - 1


class Stage(IntFlag):
    """The steps of a tick. Breeding is split into deciding, and the births themselves."""

    GROW = 1
    EAT = 2
    BREED = 4
    BIRTH = 8
    AGE = 16
    MOVE = 32


class Draws(IntEnum):
    """What random numbers are for. Each purpose has streams of its own."""

    EATING = 0
    PAIRING = 1
    BREEDING = 2
    LIVING = 3
    MOVING = 4
    ADMITTING = 5
    EDITING = 6


class Event(IntEnum):
    """The ways in which a population changes."""

    born = 0
    eaten = 1
    starved = 2
    aged = 3
    added = 4
    removed = 5


class NoSuchStateError(BehaviourError, AttributeError):
    """An override set an attribute that is not in its species' `state`."""


@dataclass(frozen=True)
class Food:
    """One link of a diet. Foods are numbered with the species first and the plants after them."""

    name: str
    index: int
    is_plant: bool
    weight: int
    portion: int
    chance: float


@dataclass(frozen=True)
class PlantKind:
    name: str
    index: int
    weight: int
    most: int
    growth: tuple[int, ...]


class Kind:
    """One species. An animal's words are its id, its `state` numbers, and any stomach."""

    def __init__(self, config: IslandConfig, name: str, index: int, first_id: int) -> None:
        self.name, self.index, self.first_id = name, index, first_id
        self.traits = traits = config.species[name]
        self.cls = config._settings.classes[name]
        self.is_predator = config._settings.kind_of(name) == "predator"
        self.overrides = classes.overridden(self.cls)
        self.meal = milligrams(traits.meal)
        self.burn = -(-self.meal // traits.endurance)
        self.passable = [terrain.admits(name) for terrain in config.terrain.values()]
        self.diet = self._diet(config)
        self.food_named = {food.name: food for food in self.diet}

        self.state = classes.state_of(self.cls)
        self._columns = {key: 1 + place for place, key in enumerate(self.state)}
        at_birth = np.array(list(self.state.values()), np.float64).view(np.int64).tolist()
        self.newborn: list[int] = [0, *at_birth, *([self.meal // 2] if self.meal else [])]
        self.columns = len(self.newborn)
        self.last_column = self.columns - 1
        # The dead keep their slots until the end of the ageing, and by then the young have come.
        young = traits.capacity if Method.reproduce in self.overrides else self.usual_young
        self.most_slots = traits.capacity + young

    @property
    def usual_young(self) -> int:
        return min(self.traits.nests * self.traits.litter, self.traits.capacity)

    def _diet(self, config: IslandConfig) -> list[Food]:
        diet = []
        for index, name in enumerate([*config.species, *config.plants]):
            if chance := self.traits.diet.get(name):
                is_plant = name in config.plants
                weight = milligrams((config.plants if is_plant else config.species)[name].weight)
                diet.append(Food(name, index, is_plant, weight, min(weight, self.meal), chance))
        return diet

    def view(self, here: Location, slot: int) -> Animal:
        animal = object.__new__(self.cls)
        fields = animal.__dict__
        fields["_here"], fields["_kind"], fields["_slot"] = here, self, slot
        fields["name"], fields["traits"] = self.name, self.traits
        return animal

    def get_state(self, animal: Animal, key: str) -> float:
        value = animal._here._site.number(self.index, animal._slot, self._columns[key])
        at_birth = self.state[key]
        if isinstance(at_birth, float) or not value.is_integer():
            return value
        return bool(value) if isinstance(at_birth, bool) and value in (0, 1) else int(value)

    def set_state(self, animal: Animal, key: str, value: Any) -> None:
        if key not in self._columns:
            remedy = "; the island keeps it" if hasattr(animal, key) else ""
            remedy = remedy or suggestion(key, self.state)
            raise NoSuchStateError(
                f"{self.cls.__name__} cannot set {key!r}, which is not in its `state`"
                + (remedy or f"; declare it with state = {{{key!r}: 0}}")
            )
        animal._here._require_acting("change an animal")
        number = value if type(value) is float else _as_float(value)
        if not math.isfinite(number):
            raise BehaviourError(
                f"{self.cls.__name__}.{key} must be a finite number, and within 2**53 if whole, "
                f"not {shown(value)}"
            )
        animal._here._site.set_number(self.index, animal._slot, self._columns[key], number)


def _as_float(value: Any) -> float:
    if isinstance(value, int | np.integer | np.bool_):
        return float(value) if abs(int(value)) <= 2**53 else math.nan
    return float(value) if isinstance(value, numbers.Real) else math.nan


class Model:
    """All that stays the same throughout an island's life."""

    def __init__(self, config: IslandConfig) -> None:
        self.config = config
        self.width, self.height = config.width, config.height
        self.locations = config.width * config.height
        self.kinds: list[Kind] = []
        # A location may give out as many ids in a tick as it holds animals. Its share of the
        # numbers is then known beforehand, whatever happens in the locations before it.
        self.ids_per_location = 0
        for index, (name, traits) in enumerate(config.species.items()):
            self.kinds.append(Kind(config, name, index, self.ids_per_location))
            self.ids_per_location += traits.capacity
        self.plants = [
            PlantKind(
                name,
                index,
                milligrams(plant.weight),
                milligrams(plant.weight) * plant.capacity,
                tuple(
                    milligrams(terrain.growth.get(name, plant.growth))
                    for terrain in config.terrain.values()
                ),
            )
            for index, (name, plant) in enumerate(config.plants.items())
        ]
        self.kind_named = {kind.name: kind for kind in self.kinds}
        self.plant_named = {plant.name: plant for plant in self.plants}
        self.require_room([0] * len(self.kinds))
        self.terrain_names = list(config.terrain)
        self.terrain = ground.terrain_numbers(config.terrain, config.map, self.locations)

    def require_room(self, populations: list[int]) -> None:
        """Refuse an island with these populations if it cannot be held."""
        size = f"an island of width {self.width:,} and height {self.height:,}"
        per_location = len(self.kinds) * BLOCK_BYTES + 8 * len(self.plants) + 32
        animals = sum(
            2 * count * (4 + 8 * kind.columns)
            for kind, count in zip(self.kinds, populations, strict=True)
        )
        remedy = "lower width and height, or the starting numbers"
        require_memory(self.locations * per_location + animals, size, remedy)
        if self.locations > MOST_LOCATIONS:
            raise LimitError(f"{size} has more than {MOST_LOCATIONS:,} locations; {remedy}")
        for plant in self.plants:
            if plant.most * self.locations >= 2**63:
                raise LimitError(
                    f"{size} holds more {plant.name} than 64 bits can count; "
                    f"lower plants.{plant.name}.capacity"
                )

    def kind(self, name: str, *, plants: bool = False) -> Kind:
        """Return the species of this name. With `plants`, a hint may name a plant too."""
        if isinstance(name, str) and name in self.kind_named:
            return self.kind_named[name]
        self.require_left_out(name, plants=plants)
        raise ConfigError(f"the {name} is left out of this island; add it to `only`")

    def plant(self, name: str) -> PlantKind:
        if isinstance(name, str) and name in self.plant_named:
            return self.plant_named[name]
        raise ConfigError(unknown("plant", name, self.plant_named))

    def require_left_out(self, name: str, *, plants: bool) -> None:
        """Raise unless `name`, which is not one of the kinds, is a species that `only` left out."""
        if isinstance(name, str) and name in self.config._settings.species:
            return
        if isinstance(name, str) and name in self.plant_named:
            raise ConfigError(f"{name!r} is a plant, and a species is needed here")
        known = [*self.kind_named, *(self.plant_named if plants else ())]
        raise ConfigError(unknown("species or plant" if plants else "species", name, known))
