"""NumPy's indexing for a board, unpacking only the rows that an index names."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cellsim._support.memory import require_memory
from cellsim.errors import PatternError
from cellsim.life.board.engine import BLOCK_CELLS, Engine
from cellsim.life.pattern.cells import Cells, as_states


def single_cell(engine: Engine, key: Any) -> tuple[int, int] | None:
    """Return the row and column if `key` is two integers, counting negative ones from the end."""
    if not (isinstance(key, tuple) and len(key) == 2 and all(map(_is_integer, key))):
        return None
    return _within(key[0], engine.grid.height, "row"), _within(key[1], engine.grid.width, "column")


def read_cells(engine: Engine, key: Any) -> Cells:
    if (rectangle := _rectangle(engine, key)) is None:
        return np.asarray(engine.read(0, engine.grid.height)[key])
    rows, cols, shape = rectangle
    require_memory(len(rows) * len(cols), f"an array of shape {shape}", "read a smaller part")
    cells = np.empty((len(rows), len(cols)), np.uint8)
    for part, _, _, chosen in _blocks(engine, rows, cols):
        cells[part] = chosen
    return cells.reshape(shape)


def write_cells(engine: Engine, key: Any, values: ArrayLike) -> None:
    states = as_states(values, engine.rule.states)
    if (rectangle := _rectangle(engine, key)) is None:
        cells = engine.read(0, engine.grid.height)
        cells[key] = _spread(states, cells[key].shape)
        engine.write(0, cells)
        return
    rows, cols, shape = rectangle
    states = _spread(states, shape).reshape(len(rows), len(cols))
    for part, top, block, chosen in _blocks(engine, rows, cols):
        chosen[...] = states[part]
        engine.write(top, block)


def _is_integer(index: Any) -> bool:
    return isinstance(index, int | np.integer) and not isinstance(index, bool)


def _within(index: int, length: int, name: str) -> int:
    if not -length <= index < length:
        raise IndexError(f"{name} {index} is off the board, whose {name}s are 0 to {length - 1}")
    return int(index) % length


def _rectangle(engine: Engine, key: Any) -> tuple[range, range, tuple[int, ...]] | None:
    """Return the rows, the columns and the result's shape, if `key` is integers and slices."""
    keys = key if isinstance(key, tuple) else (key, slice(None))
    if len(keys) != 2 or not all(_is_integer(one) or isinstance(one, slice) for one in keys):
        return None
    ranges, shape = [], []
    for one, length, name in zip(keys, engine.grid.shape, ("row", "column"), strict=True):
        if isinstance(one, slice):
            ranges.append(range(length)[one])
            shape.append(len(ranges[-1]))
        else:
            index = _within(one, length, name)
            ranges.append(range(index, index + 1))
    return ranges[0], ranges[1], tuple(shape)


def _blocks(engine: Engine, rows: range, cols: range) -> Iterator[tuple[slice, int, Cells, Cells]]:
    """Yield a part of `rows`, the top of the block that holds it, that block, and a view of it."""
    count = max(BLOCK_CELLS // (engine.grid.width * abs(rows.step)), 1)
    for start in range(0, len(rows) if cols else 0, count):
        some = rows[start : start + count]
        top, last = sorted((some[0], some[-1]))
        block = engine.read(top, last + 1)
        chosen = block[:: some.step, cols.start :: cols.step][:, : len(cols)]
        yield slice(start, start + count), top, block, chosen


def _spread(states: Cells, shape: tuple[int, ...]) -> Cells:
    while states.ndim > len(shape) and len(states) == 1:
        states = states[0, ...]
    try:
        return np.broadcast_to(states, shape)
    except ValueError:
        raise PatternError(
            f"cells of shape {states.shape} do not fit a part of the board of shape {shape}"
        ) from None
