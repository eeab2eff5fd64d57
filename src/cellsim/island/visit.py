"""What the views of one location share: a `Location` and its animals are faces of one `Visit`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, NoReturn, cast

from cellsim.errors import BehaviourError

if TYPE_CHECKING:
    from cellsim.island.animal import Animal
    from cellsim.island.engine._kernels.stream import Stream
    from cellsim.island.engine.model import Kind, Model
    from cellsim.island.engine.site import Site


class Direction(Enum):
    """Where an animal walks. Each value is a step in (rows, cols); north is up.

    Example:
        >>> from cellsim import Direction
        >>> Direction.NORTH.value
        (-1, 0)
    """

    NORTH = (-1, 0)
    EAST = (0, 1)
    SOUTH = (1, 0)
    WEST = (0, -1)
    STAY = (0, 0)


COMPASS = (Direction.NORTH, Direction.EAST, Direction.SOUTH, Direction.WEST)


class _Expired:
    def __getattr__(self, name: str) -> NoReturn:
        raise BehaviourError(
            "this view has expired: animals and locations last only until the method that was "
            "given them returns; keep numbers, such as `id`, instead"
        )


_EXPIRED = cast("Site", _Expired())


@dataclass(frozen=True, slots=True)
class Scene:
    """What the locations of one step have in common."""

    model: Model
    tick: int
    # Gives a visit to another location, only to look at.
    beside: Callable[[Visit, int], Visit]


class Visit:
    """One location, for the length of one call, or to look at."""

    __slots__ = ("acting", "eater", "scene", "site", "views")

    def __init__(self, scene: Scene, site: Site, acting: bool = False) -> None:
        self.scene, self.site, self.acting = scene, site, acting
        # The species and slot of the animal whose turn to eat this is.
        self.eater: tuple[Kind, int] | None = None
        # One for each animal, by species and slot, so that `is` tells animals apart.
        self.views: dict[tuple[int, int], Animal] = {}

    def end(self) -> None:
        self.site = _EXPIRED
        self.views.clear()

    @property
    def model(self) -> Model:
        _ = self.site.location
        return self.scene.model

    def stream(self) -> Stream:
        return self.site.stream

    def require_acting(self, deed: str) -> None:
        _ = self.site.location
        if not self.acting:
            raise BehaviourError(
                f"this location is only to look at; to {deed}, use the `here` that a species' "
                "method is given"
            )

    def pick(self, kind: Kind, but: int = -1) -> Animal | None:
        """Return a living animal at random, other than the one in the slot `but`."""
        site, index = self.site, kind.index
        if site.count(index) == (but >= 0 and site.alive(index, but)):
            return None
        while True:
            slot = site.stream.below(site.size(index))
            if slot != but and site.alive(index, slot):
                return kind.view(self, slot)
