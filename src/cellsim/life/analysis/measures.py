"""What is measured of a cycle. Each function takes its phases, and then the first again."""

import base64
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from cellsim.life.analysis.splitter import squares_of
from cellsim.life.pattern import Pattern
from cellsim.life.rule import Rule, family_of
from cellsim.life.rule.neighbourhoods import ARRANGEMENTS, BITS


def _states(pattern: Pattern) -> dict[tuple[int, int], int]:
    rows, cols = pattern.coords.T.tolist()
    return dict(zip(zip(rows, cols, strict=True), pattern.states.tolist(), strict=True))


def _changes(before: dict[tuple[int, int], int], after: dict[tuple[int, int], int]) -> set[object]:
    return {cell for cell, _ in before.items() ^ after.items()}


def heat(cycle: Iterable[Pattern]) -> float:
    counts = [len(_changes(*pair)) for pair in pairwise(map(_states, cycle))]
    return sum(counts) / len(counts)


def volatility(cycle: Iterable[Pattern]) -> float:
    rotor: set[object] = set()
    used: set[object] = set()
    for before, after in pairwise(map(_states, cycle)):
        rotor |= _changes(before, after)
        used |= before.keys()
    return len(rotor) / len(used)


def rule_range(cycle: Iterable[Pattern], table: bytes) -> tuple[Rule, Rule] | None:
    """Return the isotropic rules that give life wherever, and only unless, the cycle says so."""
    met = {0}
    for phase in cycle:
        met.update(squares_of(_states(phase)).values())
    alive, dead = (
        {image for square in met if table[square] == result for image in _images(square)}
        for result in (1, 0)
    )
    return None if alive & dead else (rule_of(alive), rule_of(set(ARRANGEMENTS) - dead))


def _images(square: int) -> Iterable[int]:
    cells = [cell for cell, bit in BITS.items() if square & bit]
    for a, b, c, d in family_of(Rule("Life")).symmetries:
        yield sum(BITS[a * row + b * col, c * row + d * col] for row, col in cells)


def rule_of(alive: set[int]) -> Rule:
    """Return the rule in which these squares give life, in its plainest spelling."""
    bits = np.packbits([square in alive for square in ARRANGEMENTS])
    return Rule("MAP" + base64.b64encode(bits.tobytes()).decode().rstrip("="))
