"""How a run ended."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Outcome:
    """What `settle` or `evolve` found.

    Attributes:
        kind: On a board `"extinct"`, `"still"`, `"cycle"` or `"running"`. On a plane
            `"extinct"`, `"settled"` or `"running"`.
        generation: The first generation of the cycle, or the one reached if still running. On a
            plane, the first from which the pattern is just its final objects.
        period: The least period: 1 if extinct or still, and None if running. On a plane it is the
            population's.

    Example:
        >>> from cellsim import Pattern, Plane
        >>> Plane(Pattern.named("r-pentomino")).settle(10_000)
        Outcome(kind='settled', generation=1103, period=1)
    """

    kind: str
    generation: int
    period: int | None
