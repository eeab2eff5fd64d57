"""Lists of cells, as a Pattern keeps them.

`coords` is a C-contiguous int64 array of (row, col) pairs in reading order, with no pair twice.
`states` is a uint8 array beside it, with no zeros. One order for every list means that equal
patterns have equal bytes, and that writers and engines can take the cells a row at a time.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cellsim._support.memory import require_memory
from cellsim.errors import LimitError, PatternError

Coords: TypeAlias = NDArray[np.int64]
States: TypeAlias = NDArray[np.uint8]
Bounds: TypeAlias = tuple[int, int, int, int]

# The most cells that are listed from a file or a plane.
MOST_CELLS = 1 << 27
BYTES_PER_CELL = 17
LOWEST, HIGHEST = -(1 << 63), (1 << 63) - 1
BEYOND_INT64 = (
    "beyond the limit of a Pattern's 64-bit coordinates; a Plane and a .mc file have no such limit"
)


def require_cells(count: int, what: str, remedy: str) -> None:
    """Raise a LimitError unless a list of this many cells is allowed and fits in memory."""
    if count > MOST_CELLS:
        raise LimitError(f"{what} has more cells than the limit of {MOST_CELLS:,}; {remedy}")
    require_memory(count * BYTES_PER_CELL, f"{what}, with {count:,} cells,", remedy)


def checked(coords: Any, states: Any, state_count: int) -> tuple[Coords, States]:
    """Return a caller's coordinates and states as a list of cells that shares no memory."""
    if type(coords).__name__ == "Pattern":
        raise PatternError("coords must be (row, col) pairs, not a Pattern; use its coords")
    pairs = _whole_numbers("coords", coords)
    if pairs.shape == (0,):
        pairs = pairs.reshape(0, 2)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise PatternError(
            f"coords must be (row, col) pairs, not an array of shape {pairs.shape}; "
            "for a 2-D picture of the cells use Pattern.from_array"
        )
    if states is None:
        return ordered(pairs, np.ones(len(pairs), np.uint8))
    values = _whole_numbers("states", states)
    if values.shape not in ((), (len(pairs),)):
        raise PatternError(
            f"states must have one value for each of the {len(pairs):,} coords, "
            f"not the shape {values.shape}"
        )
    if (wrong := values[(values < 0) | (values >= state_count)]).size:
        raise PatternError(
            f"states holds {wrong[0]}, and the rule has only states 0 to {state_count - 1}; "
            "give a rule with enough states as rule="
        )
    pairs, kept = ordered(pairs, np.broadcast_to(values, len(pairs)).astype(np.uint8))
    return (pairs, kept) if kept.all() else (pairs[kept != 0], kept[kept != 0])


def _whole_numbers(name: str, values: Any) -> NDArray[np.int64]:
    if isinstance(values, Iterable) and not hasattr(values, "__array__"):
        values = list(values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise PatternError(f"{name} has items of different lengths; make them alike") from None
    if array.dtype.kind == "f" and isinstance(values, list):
        # NumPy rounds a mixture of large integers to floats.
        array = np.array(values, dtype=object)
    if array.dtype.kind not in "biu":
        for value in array.ravel().tolist():
            if not (
                value.is_integer() if isinstance(value, float) else hasattr(value, "__index__")
            ):
                raise PatternError(f"{name} must hold whole numbers, not {value!r:.40}")
    is_wider = array.size and array.dtype.kind not in "bi"
    if is_wider and not LOWEST <= int(array.min()) <= int(array.max()) <= HIGHEST:
        raise LimitError(f"{name} holds a number {BEYOND_INT64}")
    return np.array(array, np.int64, order="C")


def ordered(coords: Coords, states: States) -> tuple[Coords, States]:
    """Put cells in reading order. Of a cell that is given twice, the last state stands."""
    rows, cols = coords.T
    if np.all((rows[1:] > rows[:-1]) | (rows[1:] == rows[:-1]) & (cols[1:] > cols[:-1])):
        return np.ascontiguousarray(coords), states
    order = np.lexsort((cols, rows))
    rows, cols = rows[order], cols[order]
    order = order[np.append((rows[1:] != rows[:-1]) | (cols[1:] != cols[:-1]), True)]
    return np.ascontiguousarray(coords[order]), states[order]


def bounds_of(coords: Coords) -> Bounds | None:
    if not len(coords):
        return None
    cols = coords[:, 1]
    return int(coords[0, 0]), int(cols.min()), int(coords[-1, 0]) + 1, int(cols.max()) + 1


def moved(coords: Coords, rows: int, cols: int, what: str) -> Coords:
    """Return `coords`, in any order, moved exactly; `what` names the result in an error."""
    if not len(coords):
        return coords
    for line, step in zip(coords.T, (rows, cols), strict=True):
        if int(line.min()) + step < LOWEST or int(line.max()) + step > HIGHEST:
            raise LimitError(f"{what} has cells {BEYOND_INT64}")
    # The step may not fit in int64 although every sum does, so add modulo 2⁶⁴.
    steps = np.array([rows % (1 << 64), cols % (1 << 64)], np.uint64)
    return (coords.view(np.uint64) + steps).view(np.int64)


def reflected(coords: Coords, *, swap: bool, flip_rows: bool, flip_cols: bool) -> Coords:
    """Swap rows with columns, then flip either, keeping the top-left. The order is not restored."""
    if not len(coords):
        return coords
    top, left = coords.min(axis=0).tolist()
    result = np.array(coords[:, ::-1] if swap else coords, order="C")
    for line, flip in zip(result.T, (flip_rows, flip_cols), strict=True):
        if flip:
            # Unlike negation, the complement never overflows.
            line[:] = ~line
    new_top, new_left = result.min(axis=0).tolist()
    return moved(result, top - new_top, left - new_left, "the turned pattern")
