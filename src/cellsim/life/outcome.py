"""How a run ended."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Outcome:
    """What `settle` or `evolve` found.

    Attributes:
        kind: On a board `"extinct"`, `"still"`, `"cycle"` or `"running"`. On a plane
            `"extinct"`, `"settled"` or `"running"`.
        generation: The first generation of the cycle, or the one reached if still running.
        period: The least period: 1 if extinct or still, and None if running.
    """

    kind: str
    generation: int
    period: int | None
