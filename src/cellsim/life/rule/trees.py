"""Making, reducing, reordering and comparing decision trees.

A reduced tree has no node that cannot be reached and no two nodes alike, its nodes are sorted, and
it does not ask about a neighbour that never matters. So two reduced trees that ask in one order
behave alike just when their arrays are equal.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from cellsim.errors import LimitError
from cellsim.life.rule.forms import Level, Offset, TreeForm

K = TypeVar("K", bound=Hashable)

HERE = (0, 0)
# The order of Golly's trees. Ours ask about the centre before these or after them.
ORDER = ((-1, -1), (-1, 1), (1, -1), (1, 1), (-1, 0), (0, -1), (0, 1), (1, 0))
# Nodes times states, at four bytes each.
MOST_ENTRIES = 2**25


def in_order(ring: Iterable[Offset]) -> tuple[Offset, ...]:
    return tuple(sorted(ring, key=ORDER.index))


def require_room(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise LimitError(
            f"the rule's decision tree would pass the limit of {MOST_ENTRIES:,} entries "
            "(nodes times states); use fewer states, or a smaller neighbourhood"
        )


def reduced(offsets: Sequence[Offset], levels: Sequence[Level]) -> TreeForm:
    """Return the reduced tree whose root is the first row of the first level."""
    reached = [np.zeros(1, np.intp)]
    for level, below in pairwise(levels):
        wanted = np.zeros(len(below), bool)
        wanted[level[reached[-1]]] = True
        reached.append(np.flatnonzero(wanted))

    kept: dict[Offset, Level] = {}
    numbers = np.arange(levels[0].shape[1], dtype=np.int32)
    for offset, level, rows in reversed(list(zip(offsets, levels, reached, strict=True))):
        children = numbers[level[rows]]
        numbers = np.zeros(len(level), np.int32)
        if offset != HERE and (children == children[:, :1]).all():
            numbers[rows] = children[:, 0]
        else:
            kept[offset], numbers[rows] = _distinct(children)
    return TreeForm(tuple(reversed(kept)), tuple(reversed(kept.values())))


def _distinct(nodes: Level) -> tuple[Level, Level]:
    """Return the distinct rows in order, and where each given row is among them."""
    # Rows sort far more quickly as strings of bytes than as rows of numbers.
    strings = np.ascontiguousarray(nodes, ">i4").view(f"V{4 * nodes.shape[1]}").ravel()
    _, firsts, places = np.unique(strings, return_index=True, return_inverse=True)
    return nodes[firsts], places.astype(np.int32)


def grown(
    offsets: Sequence[Offset],
    states: int,
    start: K,
    after: Callable[[K, Offset, int], K],
    result: Callable[[K], int],
) -> TreeForm:
    """Return the tree of a rule that needs to remember only so much of the cells seen so far.

    `after(memory, offset, state)` takes in one more cell, and `result(memory)` is the next state.
    """
    levels, memories = [], {start: 0}
    for offset in offsets:
        later: dict[K, int] = {}
        rows = [
            later.setdefault(after(memory, offset, state), len(later))
            for memory in memories
            for state in range(states)
        ]
        levels.append(np.array(rows, np.int32).reshape(-1, states))
        memories = later
    levels[-1] = np.array([result(memory) for memory in memories], np.int32)[levels[-1]]
    return reduced(offsets, levels)


def tabulated(offsets: Sequence[Offset], results: np.ndarray[Any, Any]) -> TreeForm:
    """Return the tree of an array of next states that has an axis for each offset."""
    states = results.shape[0]
    levels, numbers = [], results.astype(np.int32)
    for _ in offsets:
        level, numbers = _distinct(numbers.reshape(-1, states))
        levels.append(level)
    return reduced(offsets, levels[::-1])


def reordered(tree: TreeForm, offsets: Sequence[Offset]) -> TreeForm:
    """Return the tree asking about these cells, which include all of its own, in this order."""
    states, asked, levels = tree.states, list(tree.offsets), list(tree.levels)
    for place, offset in enumerate(offsets):
        if offset not in asked:
            # Nodes that pass straight through to the level below.
            count = len(levels[place]) if place < len(levels) else states
            asked.insert(place, offset)
            levels.insert(
                place, np.arange(count, dtype=np.int32).repeat(states).reshape(-1, states)
            )
        for upper in reversed(range(place, asked.index(offset))):
            require_room(levels[upper].size * states)
            swapped = levels[upper + 1][levels[upper]].transpose(0, 2, 1)
            levels[upper + 1], numbers = _distinct(swapped.reshape(-1, states))
            levels[upper] = numbers.reshape(-1, states)
            asked[upper], asked[upper + 1] = asked[upper + 1], asked[upper]
    return TreeForm(tuple(asked), tuple(levels))


def identical(one: TreeForm, other: TreeForm) -> bool:
    return one.offsets == other.offsets and all(map(np.array_equal, one.levels, other.levels))


def samples(states: int, count: int = 1024) -> dict[Offset, Level]:
    """Return the same well-mixed squares of cells each time, from nearly empty to full."""
    mixed = np.arange(1, 9 * count + 1, dtype=np.uint64).reshape(9, count)
    for _ in range(2):
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    drawn = (mixed >> np.uint64(33)).astype(np.int32)
    cells = np.where(drawn % 8 <= np.arange(count) % 8, (drawn >> 3) % states, 0)
    return dict(zip((HERE, *ORDER), cells, strict=True))


def results_of(tree: TreeForm, cells: dict[Offset, Level]) -> Level:
    return tree.results(np.stack([cells[offset] for offset in tree.offsets], axis=1))


class Behaviour:
    """A reduced tree, equal to any other that gives the same results."""

    def __init__(self, tree: TreeForm) -> None:
        self.tree = tree

    @cached_property
    def sketch(self) -> tuple[int, frozenset[Offset], bytes]:
        tree = self.tree
        return (
            tree.states,
            frozenset(tree.offsets),
            results_of(tree, samples(tree.states)).tobytes(),
        )

    def __hash__(self) -> int:
        return hash(self.sketch)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Behaviour) or self.sketch != other.sketch:
            return False
        if self.tree.offsets == other.tree.offsets:
            return identical(self.tree, other.tree)
        # One asks about the centre first and one last. Moving it could blow the tree up.
        return all(
            identical(_with_centre(self.tree, state), _with_centre(other.tree, state))
            for state in range(self.tree.states)
        )


def _with_centre(tree: TreeForm, state: int) -> TreeForm:
    """Return the reduced tree of the neighbours alone, for a centre in this state."""
    if tree.offsets[0] == HERE:
        first, *rest = tree.levels[1:]
        return reduced(tree.offsets[1:], [first[tree.levels[0][:, state]], *rest])
    *rest, last = tree.levels[:-1]
    return reduced(tree.offsets[:-1], [*rest, tree.levels[-1][last, state]])
