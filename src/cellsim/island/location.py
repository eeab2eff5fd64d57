"""A location as a species' methods see it, and as the user looks at it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from cellsim.errors import ConfigError
from cellsim.island.rng import Rng

if TYPE_CHECKING:
    from cellsim.island.animal import Animal
    from cellsim.island.engine.model import Kind, Model
    from cellsim.island.engine.site import Site



class BehaviourError(ConfigError):
    """A species' method did or answered something that the model does not allow."""


class Direction(Enum):
    """Where an animal walks. Each value is a step in (rows, cols); north is up."""

    NORTH = (-1, 0)
    EAST = (0, 1)
    SOUTH = (1, 0)
    WEST = (0, -1)
    STAY = (0, 0)


COMPASS = (Direction.NORTH, Direction.EAST, Direction.SOUTH, Direction.WEST)


class Expired:
    """Takes the place of a location's site once the method that was given it has returned."""

    def __getattr__(self, name: str) -> NoReturn:
        raise BehaviourError(
            "this view has expired: animals and locations last only until the method that was "
            "given them returns; keep numbers, such as `id`, instead"
        )


class Scene:
    """What the locations of one step have in common."""

    def __init__(
        self, model: Model, tick: int, beside: Callable[[Location, int], Location]
    ) -> None:
        self.model = model
        self.tick = tick
        self.beside = beside


class Location:
    """One location of the island.

    A species' methods are given one as `here`, which lasts until the method returns.
    `island[row, col]` gives one to look at, as it was at that moment.
    """

    __slots__ = ("_acting", "_eater", "_scene", "_site")

    def __init__(self, scene: Scene, site: Site, acting: bool = False) -> None:
        self._scene = scene
        self._site = site
        self._acting = acting
        # The species and slot of the animal whose turn to eat this is.
        self._eater: tuple[Kind, int] | None = None

    @property
    def row(self) -> int:
        """Its row, counted from the top."""
        return self._site.location // self._scene.model.width

    @property
    def col(self) -> int:
        """Its column, counted from the left."""
        return self._site.location % self._scene.model.width

    @property
    def terrain(self) -> str:
        """The name of its ground."""
        model = self._scene.model
        return model.terrain_names[model.terrain.item(self._site.location)]

    @property
    def tick(self) -> int:
        """The tick under way, which is 1 in the first. Between ticks, the last one."""
        return self._live_scene().tick

    @property
    def params(self) -> Mapping[str, Any]:
        """The config's `params`."""
        return self._live_scene().model.config.params

    @property
    def rng(self) -> Rng:
        """The run's own random stream, with `chance`, `integers`, `random` and `choice`."""
        self._require_acting("draw random numbers")
        return Rng(lambda: self._site.stream)

    def count(self, name: str) -> int:
        """Return how many of a species or plant are here. A part-eaten plant counts as one."""
        model, site = self._scene.model, self._site
        if kind := model.kind_named.get(name):
            return site.count(kind.index)
        if plant := model.plant_named.get(name):
            return -(-site.mass(plant.index) // plant.weight)
        self._live_scene().model.require_left_out(name, plants=True)
        return 0

    def animals(self, name: str) -> list[Animal]:
        """Return the living animals of a species that are here."""
        model, site = self._live_scene().model, self._site
        if kind := model.kind_named.get(name):
            index, alive, view = kind.index, site.alive, kind.view
            slots = range(site.size(index))
            return [view(self, slot) for slot in slots if alive(index, slot)]
        model.require_left_out(name, plants=False)
        return []

    def passable(self, name: str) -> bool:
        """Return whether a species may enter this location."""
        model = self._scene.model
        if name not in model.kind_named:
            model.require_left_out(name, plants=False)
        return model.config.terrain[self.terrain].admits(name)

    def neighbours(self) -> dict[Direction, Location]:
        """Return the adjoining locations, without the sea.

        Within a tick they give their counts as they were when this step began.
        """
        model, row, col = self._scene.model, self.row, self.col
        found = {}
        for direction in COMPASS:
            down, right = direction.value
            if 0 <= row + down < model.height and 0 <= col + right < model.width:
                found[direction] = self._scene.beside(
                    self, (row + down) * model.width + col + right
                )
        return found

    def _live_scene(self) -> Scene:
        _ = self._site.location
        return self._scene

    def _require_acting(self, deed: str) -> None:
        _ = self._site.location
        if not self._acting:
            raise BehaviourError(
                f"this location is only to look at; to {deed}, use the `here` that a species' "
                "method is given"
            )

    def __repr__(self) -> str:
        try:
            return f"<Location ({self.row}, {self.col}), {self.terrain}>"
        except BehaviourError:
            return "<Location, expired>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Location is a view of an island, and cannot be copied or pickled")


class Place(Location):
    """A location with state and methods of its own."""

    name: ClassVar[str]
    state: ClassVar[Mapping[str, float]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not hasattr(cls, "name"):
            cls.name = cls.__name__.lower()
