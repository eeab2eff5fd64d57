"""Telling still lifes, oscillators and spaceships apart, by running them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from cellsim.errors import PatternError
from cellsim.life.analysis.apgcode import apgcode
from cellsim.life.pattern import Pattern
from cellsim.life.plane import Plane


@dataclass(frozen=True)
class Identity:
    """What `Pattern.identify` found. If the kind is "unknown", the other fields are None."""

    kind: Literal["still", "oscillator", "spaceship", "extinct", "unknown"]
    """What the pattern is, or becomes."""
    period: int | None = None
    """The least number of generations after which its shape returns."""
    displacement: tuple[int, int] | None = None
    """The rows and columns that it moves in one period."""
    apgcode: str | None = None
    """Its name in Catagolue, the same for every phase, position and orientation."""
    generation: int | None = None
    """The first generation of the cycle: the pattern's own, unless it had to settle first."""


def identify(pattern: Pattern, limit: int) -> Identity:
    if pattern.grid:
        raise PatternError(
            f"identify works on the infinite plane, and this pattern is on the grid "
            f"{pattern.grid}; use Board.from_pattern(pattern).settle(limit), "
            "or pattern.replace(grid=None)"
        )
    # At the origin, a spaceship cannot fly past the end of int64.
    top, left = (pattern.bounds or (0, 0))[:2]
    seen: dict[bytes, tuple[int, int, int]] = {}
    for age, phase in zip(range(limit + 1), _phases(pattern.shift(-top, -left)), strict=False):
        if not phase.bounds:
            return Identity("extinct", 1, (0, 0), "xs0_0", pattern.generation + age)
        top, left = phase.bounds[:2]
        shape = hashlib.blake2b((phase.coords - (top, left)).tobytes(), digest_size=16)
        shape.update(phase.states.tobytes())
        first_age, first_top, first_left = seen.setdefault(shape.digest(), (age, top, left))
        if first_age < age:
            motion = top - first_top, left - first_left
            return _periodic(phase, age - first_age, motion, pattern.generation + first_age)
    return Identity("unknown")


def _phases(pattern: Pattern) -> Iterator[Pattern]:
    plane = Plane(pattern)
    while True:
        yield plane.to_pattern()
        plane.step()


def _periodic(phase: Pattern, period: int, motion: tuple[int, int], generation: int) -> Identity:
    kind: Literal["still", "oscillator", "spaceship"]
    if any(motion):
        kind, prefix = "spaceship", f"q{period}"
    elif period > 1:
        kind, prefix = "oscillator", f"p{period}"
    else:
        kind, prefix = "still", f"s{phase.population}"
    code = apgcode(prefix, phase.rule, islice(_phases(phase), period))
    return Identity(kind, period, motion, code, generation)
