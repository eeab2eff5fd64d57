"""The class hierarchy. These methods are the rules of the model, and the kernel does the same."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from cellsim._support.checks import suggestion
from cellsim._support.values import shown
from cellsim.island.location import COMPASS, BehaviourError, Direction, Location
from cellsim.island.traits import MILLIGRAMS, Traits

if TYPE_CHECKING:
    from cellsim.island.engine.model import Food, Kind


class Animal(ABC):
    """One animal, as its methods see it. Derive a species from `Predator` or `Herbivore`.

    The island makes these views, and each lasts until the method that was given it returns.

    Attributes:
        name: The species' name: its class's in lower case, or that of the species it derives from.
        traits: Its numbers. On an animal, they are as the island's config has them.
        state: Numbers kept for each animal, with their values at birth. Each is an attribute.
    """

    name: ClassVar[str]
    traits: ClassVar[Traits]
    state: ClassVar[Mapping[str, float]] = {}

    _here: Location
    _kind: Kind
    _slot: int

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not hasattr(cls, "name") and hasattr(cls, "traits"):
            cls.name = cls.__name__.lower()

    def __init__(self) -> None:
        raise TypeError("animals are made by an island; use island.add(name, at=(row, col))")

    # What a species may override.

    @abstractmethod
    def eat(self, here: Location) -> None:
        """Take one turn at eating. It is called once a tick, if the animal is hungry."""

    def reproduce(self, here: Location, mate: Animal) -> int:
        """Return how many young a nesting pair has in this tick."""
        traits = self._kind.traits
        return traits.litter if here.rng.chance(traits.breed_chance) else 0

    def live(self, here: Location) -> None:  # noqa: B027
        """Do anything else. It is called for every animal in every tick, before it ages."""

    def choose_direction(self, here: Location) -> Direction:
        """Return where to walk, once `move_chance` has succeeded."""
        return here.rng.choice(COMPASS)

    def choose_distance(self, here: Location) -> int:
        """Return how far to walk, from 1 to its speed."""
        return 1 + here.rng.integers(self._kind.traits.speed)

    # What they have to work with.

    @property
    def id(self) -> int:
        """A number that no other animal of this island has had or will have."""
        return self._here._site.word(self._kind.index, self._slot, 0)

    @property
    def age(self) -> int:
        """Its age in ticks."""
        return self._here._site.age(self._kind.index, self._slot)

    @property
    def stomach(self) -> float:
        """The kilograms in its stomach."""
        return self._content(self._slot) / MILLIGRAMS

    @property
    def hungry(self) -> bool:
        """Whether its stomach is half full or less. With a `meal` of 0 it never is."""
        return 2 * self._content(self._slot) <= self._kind.meal != 0

    def hunt(self, prey: Animal) -> bool:
        """Try to catch an animal, with the diet's chance, and eat it. Return whether it did."""
        self._require_turn("hunt")
        food = self._edible(prey)
        site, kind = self._here._site, self._kind
        # One try for each member makes a pack's chance 1 - (1 - p) ** k.
        pack = self._pack()
        if food is None or not any(site.stream.chance(food.chance) for _ in pack):
            return False
        site.kill(food.index, prey._slot, True)
        left = food.weight
        for slot in [self._slot, *pack]:
            if site.alive(kind.index, slot):
                left -= self._fill(slot, left)
        return True

    def graze(self, plant: str = "plant") -> float:
        """Try a plant, with the diet's chance, and eat until full or none is left. Return kg."""
        self._require_turn("graze")
        site, model = self._here._site, self._here._scene.model
        index = model.plant(plant).index
        food = self._in_diet(plant)
        if food is None or not site.stream.chance(food.chance):
            return 0.0
        bite = self._fill(self._slot, site.mass(index))
        site.set_mass(index, site.mass(index) - bite)
        return bite / MILLIGRAMS

    def die(self) -> None:
        """Die now, and be counted as removed."""
        self._require_alive("die")
        self._here._site.kill(self._kind.index, self._slot, False)

    def _forage(self, here: Location) -> None:
        while self._content(self._slot) < self._kind.meal:
            food = self._choose_food(here)
            if food is None:
                return
            if not (self.graze(food.name) if food.is_plant else self.hunt(self._pick(food))):
                return

    def _choose_food(self, here: Location) -> Food | None:
        kind = self._kind
        odds = [(here.count(f.name) - (f.index == kind.index)) * f.portion for f in kind.diet]
        if not any(odds):
            return None
        pick = here.rng.integers(sum(odds)) if len(odds) > 1 else 0
        for food, share in zip(kind.diet, odds, strict=True):
            if pick < share:
                return food
            pick -= share
        raise AssertionError("the pick is below the sum of the odds")

    def _pick(self, food: Food) -> Animal:
        here, site = self._here, self._here._site
        kind = here._scene.model.kinds[food.index]
        while True:
            slot = site.stream.below(site.size(kind.index))
            if site.alive(kind.index, slot) and (kind, slot) != (self._kind, self._slot):
                return kind.view(here, slot)

    def _pack(self) -> list[int]:
        site, index, size = self._here._site, self._kind.index, self._kind.traits.pack_size
        leader = self._slot - self._slot % size
        members = range(leader, min(leader + size, site.size(index)))
        return [slot for slot in members if site.alive(index, slot)]

    def _content(self, slot: int) -> int:
        kind = self._kind
        word = self._here._site.word(kind.index, slot, kind.last_column)
        return word if kind.meal else 0

    def _fill(self, slot: int, offered: int) -> int:
        kind, content = self._kind, self._content(slot)
        bite = min(offered, kind.meal - content)
        self._here._site.set_word(kind.index, slot, kind.last_column, content + bite)
        return bite

    # An override cannot break the model.

    def _require_alive(self, deed: str) -> None:
        self._here._require_acting("change an animal")
        if not self._here._site.alive(self._kind.index, self._slot):
            raise BehaviourError(f"{self!r} is already dead, and cannot {deed}")

    def _require_turn(self, deed: str) -> None:
        self._require_alive(deed)
        if self._here._eater != (self._kind, self._slot):
            raise BehaviourError(f"{self!r} can {deed} only in its own `eat`")

    def _in_diet(self, name: str) -> Food | None:
        kind = self._kind
        if name not in kind.traits.diet:
            raise BehaviourError(
                f"{name} is not in the diet of the {kind.name}; "
                f"set species.{kind.name}.diet.{name} to a chance"
            )
        return kind.food_named.get(name)

    def _edible(self, prey: Animal) -> Food | None:
        if not isinstance(prey, Animal):
            raise BehaviourError(f"hunt takes one of here.animals(name), not {shown(prey)}")
        if prey._here is not self._here:
            raise BehaviourError(
                f"{self!r} cannot hunt prey from elsewhere or from an earlier call; "
                "take it from here.animals(name)"
            )
        if prey == self:
            raise BehaviourError(f"{self!r} cannot hunt itself")
        prey._require_alive("be hunted")
        return self._in_diet(prey._kind.name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._kind.set_state(self, name, value)

    def __getattr__(self, name: str) -> Any:
        kind = self.__dict__.get("_kind")
        if kind is None or name not in kind.state:
            if hasattr(type(self), name):
                # A property of the species raised AttributeError. Let that one be seen.
                return object.__getattribute__(self, name)
            hint = suggestion(name, [*dir(Animal), *kind.state]) if kind else ""
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}{hint}")
        return kind.get_state(self, name)

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"an animal's {name!r} cannot be deleted")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Animal):
            return NotImplemented
        return (self._here, self._kind, self._slot) == (other._here, other._kind, other._slot)

    def __hash__(self) -> int:
        return hash((self._kind.index, self._slot))

    def __repr__(self) -> str:
        try:
            return f"<{self._kind.name} {self.id}>"
        except BehaviourError:
            return f"<{self._kind.name}, expired>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("an animal is a view of an island, and cannot be copied or pickled")


class Predator(Animal):
    """An animal that lives by hunting."""

    def eat(self, here: Location) -> None:
        """Choose prey and hunt it, until full, out of food, or at the first miss."""
        self._forage(here)


class Herbivore(Animal):
    """An animal that lives on plants, though its diet may hold animals too."""

    def eat(self, here: Location) -> None:
        """Choose a food and graze or hunt it, until full, out of food, or at the first miss."""
        self._forage(here)
