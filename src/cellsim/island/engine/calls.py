"""Calls a species' methods for either engine, and checks what they answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn, cast

import numpy as np

from cellsim._support.values import shown
from cellsim.island.config.classes import Method
from cellsim.island.engine.model import Kind, Model
from cellsim.island.engine.site import Site
from cellsim.island.location import COMPASS, BehaviourError, Direction, Expired, Location, Scene

# The kernel numbers directions in this order.
WAYS = (*COMPASS, Direction.STAY)
_EXPIRED = cast(Site, Expired())
_METHOD_NAMES = [method.name for method in Method]
_EAT, _REPRODUCE, _LIVE, _CHOOSE_DIRECTION, *_ = map(int, Method)

Grid = Sequence[Any] | np.ndarray[Any, Any]


class _Nearby:
    """A neighbour's site, which has only the counts from the start of the step."""

    def __init__(self, caller: Caller, origin: Location, location: int) -> None:
        self._caller, self._origin, self._location = caller, origin, location

    @property
    def location(self) -> int:
        _ = self._origin._site.location
        return self._location

    def count(self, kind: int) -> int:
        location = self.location
        return int(self._caller.counts[kind][location])

    def mass(self, plant: int) -> int:
        location = self.location
        return int(self._caller.masses[location][plant])

    def __getattr__(self, name: str) -> NoReturn:
        raise BehaviourError(
            "a neighbour shows only its counts and its terrain; the animals that a method can "
            "reach are those of here.animals(name)"
        )


class Caller:
    """Makes the views for one call after another, during one tick."""

    def __init__(self, model: Model, tick: int) -> None:
        self._kinds = model.kinds
        self._scene = Scene(model, tick, self._beside)
        self.counts: Grid = ()
        self.masses: Grid = ()

    def begin_step(self, counts: Grid, masses: Grid) -> None:
        """Keep what neighbours show: counts by species and location, and masses by location."""
        self.counts, self.masses = counts, masses

    def close(self) -> None:
        """Free the counts now, since the scene and this refer to each other."""
        self.counts = self.masses = ()

    def _beside(self, origin: Location, location: int) -> Location:
        return Location(self._scene, cast(Site, _Nearby(self, origin, location)))

    def call(self, site: Site, method: int, index: int, slot: int, mate: int = 0) -> int:
        """Call one method of one animal. Return its young, its way, its distance, or 0."""
        kind = self._kinds[index]
        here = Location(self._scene, site, True)
        animal = kind.view(here, slot)
        try:
            if method == _LIVE:
                animal.live(here)
                return 0
            if method == _EAT:
                here._eater = (kind, slot)
                animal.eat(here)
                return 0
            if method == _REPRODUCE:
                return _young(kind, animal.reproduce(here, kind.view(here, mate)))
            if method == _CHOOSE_DIRECTION:
                return _way(kind, animal.choose_direction(here))
            return _distance(kind, animal.choose_distance(here))
        except Exception as error:
            row, col = divmod(site.location, self._scene.model.width)
            error.add_note(
                f"In {kind.cls.__name__}.{_METHOD_NAMES[method]}, at location ({row}, {col}) in "
                f"tick {self._scene.tick}. The island is as it was before that tick."
            )
            raise
        finally:
            here._site = _EXPIRED


def _impossible(kind: Kind, method: Method, answer: Any, wanted: str) -> BehaviourError:
    return BehaviourError(
        f"{kind.cls.__name__}.{method.name} returned {shown(answer)}; it must return {wanted}"
    )


def _is_whole(answer: Any) -> bool:
    return isinstance(answer, int | np.integer) and not isinstance(answer, bool)


def _young(kind: Kind, answer: Any) -> int:
    if not _is_whole(answer) or answer < 0:
        raise _impossible(kind, Method.reproduce, answer, "a whole number of young, 0 or more")
    return min(int(answer), kind.traits.capacity)


def _way(kind: Kind, answer: Any) -> int:
    if not isinstance(answer, Direction):
        wanted = "a Direction: NORTH, EAST, SOUTH, WEST or STAY"
        raise _impossible(kind, Method.choose_direction, answer, wanted)
    return WAYS.index(answer)


def _distance(kind: Kind, answer: Any) -> int:
    if not _is_whole(answer) or not 1 <= answer <= kind.traits.speed:
        wanted = f"a whole number from 1 to the speed of the {kind.name}, {kind.traits.speed}"
        raise _impossible(kind, Method.choose_distance, answer, wanted)
    return int(answer)
