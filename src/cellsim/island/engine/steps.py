"""The schedule as both engines run it. Each step says what it calls and where its draws lie."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from cellsim.island.config.classes import Method
from cellsim.island.config.schedule import steps_of
from cellsim.island.config.settings import Settings
from cellsim.island.engine.kinds import Kind, PlaceKind


class Stage(IntEnum):
    """What a step does: a built-in step, or a method of a species or of the place."""

    grow = 0
    eat = 1
    breed = 2
    age = 3
    move = 4
    species = 5
    place = 6
    # Between ticks: `at_birth` for founders, and for those who are added.
    welcome = 7


class Draws(IntEnum):
    """What random numbers are for. Each purpose has streams of its own."""

    EATING = 0
    PAIRING = 1
    BREEDING = 2
    LIVING = 3
    MOVING = 4
    ADMITTING = 5
    EDITING = 6
    BEARING = 7
    JUMPING = 8
    STEPPING = 9


_CALLS = {
    Stage.eat: ("eat",),
    Stage.breed: ("reproduce", "at_birth"),
    Stage.age: ("live",),
    Stage.move: ("choose_direction", "choose_distance"),
    Stage.welcome: ("at_birth",),
}
_LINGERING = ((Stage.eat, Stage.breed), (Stage.breed, Stage.age))


@dataclass(frozen=True, eq=False)
class Routine:
    """A method that the island calls, and that the kernel does not have built in."""

    index: int
    name: str
    cls: type[Any]
    # None for the place.
    kind: Kind | None

    @property
    def label(self) -> str:
        return f"{self.cls.__name__}.{self.name}"


@dataclass(frozen=True, eq=False)
class Step:
    stage: Stage
    routines: tuple[Routine, ...]
    # Leads from the tick's key to this step's. The first of each built-in step has the tick's own.
    path: tuple[int, ...]
    # Leads to the key by which its jumpers are admitted.
    admitting: tuple[int, ...]
    # Whether the dead lose their slots when it ends.
    sweeps: bool = True
    # Whether breeding goes by the food that the step before it found.
    after_eating: bool = False
    # For a welcome, the least id of the newcomers.
    first_id: int = 0


def _called_in(stage: Stage, routines: list[Routine]) -> tuple[Routine, ...]:
    names = _CALLS.get(stage, ())
    return tuple(
        one for one in routines if one.kind and one.name in names and one.name in one.kind.overrides
    )


def welcome_step(routines: list[Routine], first_id: int) -> Step:
    path = (Draws.BEARING, first_id)
    called = _called_in(Stage.welcome, routines)
    return Step(Stage.welcome, called, path, path, first_id=first_id)


def plan_steps(
    settings: Settings, kinds: list[Kind], place: PlaceKind
) -> tuple[list[Step], list[Routine]]:
    """Return the steps of a tick, and every method that they or a birth may call."""
    named = {kind.name: kind for kind in kinds}
    schedule = steps_of(settings)
    stages = [
        Stage[method] if owner is None else Stage.species if owner in named else Stage.place
        for owner, method in schedule
    ]
    reached = {"at_birth", *(name for stage in stages for name in _CALLS.get(stage, ()))}
    wanted = [
        (kind.name, method.name)
        for kind in kinds
        for method in Method
        if method.name in kind.overrides & reached
    ]
    wanted += [(owner, method) for owner, method in schedule if owner is not None]
    routine_of = {
        (owner, name): Routine(index, name, named.get(owner, place).cls, named.get(owner))
        for index, (owner, name) in enumerate(dict.fromkeys(wanted))
    }
    routines, steps = list(routine_of.values()), []
    for position, (stage, (owner, method)) in enumerate(zip(stages, schedule, strict=True)):
        called = _called_in(stage, routines) if owner is None else (routine_of[owner, method],)
        is_first = owner is None and stage not in stages[:position]
        path = () if is_first else (Draws.STEPPING, position)
        admitting = path if stage is Stage.move else (Draws.JUMPING, position)
        sweeps = tuple(stages[position : position + 2]) not in _LINGERING
        after_eating = position > 0 and stages[position - 1] is Stage.eat
        steps.append(Step(stage, called, path, admitting, sweeps, after_eating))
    return steps, routines
