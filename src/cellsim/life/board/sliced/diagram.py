"""A rule's binary decision diagram, as `Diagram` in diagram.h.

The polynomial of program.h costs the same for every rule that counts do not decide. Most that
people use have a diagram of well under half its size.
"""

from functools import lru_cache
from typing import TypeAlias

import numpy as np

from cellsim.life.rule import Rule, family_of
from cellsim.life.rule.forms import SquareForm

# A cell of the square, the node to take if it is dead, and the one if it is alive.
Node: TypeAlias = tuple[int, int, int]

# With more nodes the polynomial is as fast.
MOST_NODES = 78
SLOTS = 64
# Orders in which to ask for the cells, numbered in reading order. None suits every rule.
ORDERS = (
    (0, 2, 6, 8, 1, 3, 5, 7, 4),
    (1, 3, 5, 7, 0, 2, 6, 8, 4),
    (1, 2, 5, 8, 7, 6, 3, 0, 4),
    (4, 0, 2, 6, 8, 1, 3, 5, 7),
    (0, 1, 3, 2, 6, 5, 7, 8, 4),
    (0, 2, 1, 6, 3, 8, 5, 7, 4),
)


@lru_cache(maxsize=256)
def compile_diagram(rule: Rule) -> bytes:
    """Return nothing if the diagram would be too large."""
    form = family_of(rule).form
    assert isinstance(form, SquareForm)
    table = np.frombuffer(form.table, np.uint8).reshape((2,) * 9)
    nodes = min((_nodes(table.transpose(order).tobytes(), order) for order in ORDERS), key=len)
    if not 0 < len(nodes) <= MOST_NODES:
        return b""

    last_use = {child: index for index, node in enumerate(nodes) for child in node[1:]}
    slots, free, code = [0, 1], list(range(SLOTS - 1, 1, -1)), [len(nodes)]
    for index, (cell, low, high) in enumerate(nodes):
        free += [slots[child] for child in (low, high) if child > 1 and last_use[child] == index]
        if not free:
            return b""
        slots.append(free.pop())
        code += [cell, slots[low], slots[high], slots[-1]]
    return bytes(code)


def _nodes(results: bytes, order: tuple[int, ...]) -> list[Node]:
    """Return the nodes from the last level up. They are numbered from 2, after false and true."""
    numbers: dict[Node, int] = {}
    level = list(results)
    for cell in reversed(order):
        level = [
            low if low == high else numbers.setdefault((cell, low, high), len(numbers) + 2)
            for low, high in zip(level[::2], level[1::2], strict=True)
        ]
    return list(numbers)
