"""How a periodic pattern splits into objects, in plain Python. The compiled splitter must agree.

An *island* is a set of live cells, over all the generations of a period, that touch in one
generation or from one to the next. If the islands can be dealt into groups so that each group does
alone just what it did in company, the pattern is those groups, and each is examined again. If every
island stands alone, that is the split. Otherwise the fewest groups are taken. What cannot be split
is one object.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from typing import TypeAlias

from cellsim.life.rule.neighbourhoods import BITS

Cell: TypeAlias = tuple[int, int]
Cells: TypeAlias = frozenset[Cell]
# Live cells as (generation, row, col), over a period and one generation more.
Film: TypeAlias = frozenset[tuple[int, int, int]]


def squares_of(cells: Iterable[Cell]) -> Counter[Cell]:
    """Return the arrangement of live cells around every cell that has any."""
    squares: Counter[Cell] = Counter()
    for (row, col), ((down, right), bit) in product(cells, BITS.items()):
        squares[row - down, col - right] += bit
    return squares


def step(cells: Cells, table: bytes) -> Cells:
    return frozenset(cell for cell, square in squares_of(cells).items() if table[square])


def split(cells: Cells, table: bytes) -> list[Cells]:
    """Return the objects of cells that come back to their shape, under a rule's 512 results."""
    phases = _cycle(cells, table)
    islands = list(_islands(phases))
    for groups in _dealings(islands):
        if all(_stands_alone(group, len(phases) - 1, table) for group in groups):
            return [part for group in groups for part in split(_frame(group, 0), table)]
    return [cells]


def _cycle(cells: Cells, table: bytes) -> list[Cells]:
    """Return each phase, and the first again where it has got to."""

    def shape(phase: Cells) -> set[Cell]:
        top, left = min(phase)
        return {(row - top, col - left) for row, col in phase}

    phases = [cells, step(cells, table)]
    while shape(phases[-1]) != shape(cells):
        phases.append(step(phases[-1], table))
    return phases


def _islands(phases: list[Cells]) -> Iterator[Film]:
    period = len(phases) - 1
    (top, left), (last_top, last_left) = min(phases[0]), min(phases[-1])
    down, right = last_top - top, last_left - left
    left_over = {(age, *cell) for age, phase in enumerate(phases) for cell in phase}
    while left_over:
        island = [min(left_over)]
        left_over.remove(island[0])
        for age, row, col in island:
            near = {(age + t, row + r, col + c) for t, r, c in product((-1, 0, 1), repeat=3)}
            # The last generation is the first again.
            near |= {
                (age + period, row + down, col + right),
                (age - period, row - down, col - right),
            }
            island += near & left_over
            left_over -= near
        yield frozenset(island)


def _dealings(islands: list[Film]) -> Iterator[list[Film]]:
    """Yield every island by itself, and then each way into two groups, into three, and so on."""
    if len(islands) > 1:
        yield islands
    for groups in range(2, len(islands)):
        for dealt in product(range(groups), repeat=len(islands)):
            # The groups are numbered in order of first use, so that each way comes once.
            if list(dict.fromkeys(dealt)) == list(range(groups)):
                yield [
                    frozenset().union(*(islands[i] for i, to in enumerate(dealt) if to == group))
                    for group in range(groups)
                ]


def _frame(film: Film, age: int) -> Cells:
    return frozenset((row, col) for when, row, col in film if when == age)


def _stands_alone(film: Film, period: int, table: bytes) -> bool:
    return all(step(_frame(film, age), table) == _frame(film, age + 1) for age in range(period))
