"""Rules for the live cells of the 3×3 square: counts, isotropic, MAP, Generations and Wolfram's."""

from functools import cached_property

from cellsim.life.rule.family import (
    HEXAGONAL_RING,
    MOORE_RING,
    Family,
    Look,
    Orientation,
    decayed,
    lattice_moves,
)
from cellsim.life.rule.forms import Offset, SquareForm
from cellsim.life.rule.neighbourhoods import ARRANGEMENTS, BITS, CENTRE, HEXAGONAL, live_after
from cellsim.life.rule.spelling import neighbourhood_of, spell, whole_counts


class Square(Family):
    def __init__(self, table: bytes, states: int, spelling: str = "") -> None:
        self.table = table
        self.states = states
        self.neighbourhood = neighbourhood_of(table)
        self.spelling = spelling or spell(table, states, self.neighbourhood)

    @cached_property
    def offsets(self) -> tuple[Offset, ...]:
        return tuple(place for place, bit in BITS.items() if bit & (self.neighbourhood | CENTRE))

    def next_state(self, look: Look) -> int:
        arrangement = sum(bit for (row, col), bit in BITS.items() if look(row, col) == 1)
        return decayed(look(0, 0), self.table[arrangement] == 1, self.states)

    @cached_property
    def form(self) -> SquareForm:
        return SquareForm(self.states, self.table)

    @cached_property
    def behaviour(self) -> tuple[int, bytes]:
        return self.states, self.table

    @cached_property
    def symmetries(self) -> tuple[Orientation, ...]:
        ring = HEXAGONAL_RING if self.neighbourhood == HEXAGONAL else MOORE_RING
        return tuple(
            orientation
            for orientation, moves in lattice_moves(ring)
            if all(
                self.table[cells]
                == self.table[sum(BITS[moves[at]] for at in moves if cells & BITS[at])]
                for cells in ARRANGEMENTS
            )
        )

    @cached_property
    def counts(self) -> tuple[frozenset[int], frozenset[int]]:
        return (
            whole_counts(live_after(self.table, 0), self.neighbourhood),
            whole_counts(live_after(self.table, CENTRE), self.neighbourhood),
        )


def wolfram(number: int) -> Square:
    """Return Golly's `W` rule: live cells stay, and the three cells above decide a birth."""
    table = bytes(bool(cells & CENTRE) or number >> (cells >> 6) & 1 for cells in ARRANGEMENTS)
    return Square(table, 2, f"W{number}")
