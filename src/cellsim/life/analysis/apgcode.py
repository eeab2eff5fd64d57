"""Apgcodes: the names under which Catagolue lists periodic patterns.

The cells are cut into strips of five rows. Each column of a strip is one base-32 digit, with its
top cell as the low bit. Empty columns are run-length coded and `z` starts the next strip. Of all
phases and orientations, the shortest text is the name, and then the first in the alphabet.
More states take more layers of bits, joined by `_`.
"""

import string
from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import TypeAlias

import numpy as np

from cellsim.life.pattern import Pattern
from cellsim.life.pattern.coords import Coords
from cellsim.life.rule import Rule
from cellsim.life.rule.neighbourhoods import ARRANGEMENTS, CENTRE, HEXAGONAL, MOORE
from cellsim.life.rule.spelling import neighbourhood_of

# (a, b, c, d) takes (row, col) to (a * row + b * col, c * row + d * col).
Orientation: TypeAlias = tuple[int, int, int, int]

_DIGITS = string.digits + string.ascii_lowercase
_SHORT_GAPS = ["", "0", "w", "x", *(f"y{digit}" for digit in _DIGITS)]
_LONGEST_GAP = len(_SHORT_GAPS) - 1
# A wider pattern gets Catagolue's mark for an oversized one, since empty space costs text too.
_WIDEST = 100_000
_BITS = {(place // 3 - 1, place % 3 - 1): 256 >> place for place in range(9)}


def apgcode(prefix: str, rule: Rule, phases: Iterable[Pattern]) -> str:
    """Return the code of a cycle. `prefix` is `s` and a population, or `p` or `q` and a period."""
    best = ""
    for phase in phases:
        if max(phase.shape) > _WIDEST:
            return f"ov_{prefix}"
        cells = phase.coords - phase.coords[0]
        # Bit 0 marks state 1. A dying cell has bit 1, and above it the generations it has left.
        states = phase.states.astype(np.int64)
        bits = np.where(states == 1, 1, 4 * (rule.states - states) - 2)
        layers = [(bits >> layer & 1).astype(bool) for layer in range(int(bits.max()).bit_length())]
        for a, b, c, d in orientations(rule):
            turned = cells @ np.array([[a, c], [b, d]])
            turned -= turned.min(axis=0)
            text = "_".join(_strips(turned[layer]) for layer in layers)
            if not best or (len(text), text) < (len(best), best):
                best = text
    return f"x{prefix}_{best}"


@lru_cache(maxsize=64)
def orientations(rule: Rule) -> list[Orientation]:
    """Return the turns and mirrorings of the rule's lattice that leave the rule unchanged."""
    in_view = CENTRE | (HEXAGONAL if neighbourhood_of(rule._table) == HEXAGONAL else MOORE)
    kept = []
    for a, b, c, d in product((-1, 0, 1), repeat=4):
        moves = {
            bit: _BITS.get((a * row + b * col, c * row + d * col), 0)
            for (row, col), bit in _BITS.items()
            if bit & in_view
        }
        if set(moves.values()) == set(moves) and all(
            rule._table[cells] == rule._table[sum(moves[bit] for bit in moves if cells & bit)]
            for cells in ARRANGEMENTS
        ):
            kept.append((a, b, c, d))
    return kept


def _strips(cells: Coords) -> str:
    if not len(cells):
        return "0"
    rows, cols = cells.T
    width = int(cols.max()) + 1
    places, owners = np.unique(rows // 5 * width + cols, return_inverse=True)
    digits = np.bincount(owners, weights=1 << rows % 5).astype(np.int64)
    strips, cols = np.divmod(places, width)
    breaks = np.diff(strips, prepend=0)
    gaps = np.where(breaks, cols, np.diff(cols, prepend=-1) - 1)
    return "".join(map(_column, breaks.tolist(), gaps.tolist(), digits.tolist()))


@lru_cache(maxsize=4096)
def _column(breaks: int, gap: int, digit: int) -> str:
    whole, rest = divmod(gap, _LONGEST_GAP)
    return "z" * breaks + _SHORT_GAPS[-1] * whole + _SHORT_GAPS[rest] + _DIGITS[digit]
