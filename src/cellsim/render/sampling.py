"""Reading a part of a board, pattern or plane at the scale of a picture.

A `View` is a rectangle of cells cut into square blocks, one for each dot of the picture. With
blocks of one cell the picture shows states. With larger ones it shows density, which each subject
counts in its own way and never by unpacking itself whole: a board a few rows at a time, a pattern
from its list of cells, and a plane from its tree. A view's corner and size are Python ints, since
a plane's may have hundreds of digits.
"""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cellsim.life import Board, Pattern, Plane
from cellsim.life.board import ages_view, row_blocks
from cellsim.life.pattern.cells import Shape
from cellsim.life.pattern.coords import Bounds
from cellsim.render.arguments import Life

Floats: TypeAlias = NDArray[np.float64]

_CELLS_AT_ONCE = 1 << 20
# The faintest shade of a block with anything in it, and the density that a sparse plane's fullest
# block is shown at. Without them a glider in a large view would vanish.
_FAINTEST = 0.2
_LEAST_PEAK = 0.6


@dataclass(frozen=True)
class View:
    top: int
    left: int
    rows: int
    cols: int
    block: int

    @classmethod
    def fitting(cls, bounds: Bounds, box: Shape) -> "View":
        """Return the finest view of `bounds` that has at most `box` blocks."""
        top, left, bottom, right = bounds
        rows, cols = bottom - top, right - left
        return cls(top, left, rows, cols, max(-(-rows // box[0]), -(-cols // box[1])))

    @property
    def shape(self) -> Shape:
        return -(-self.rows // self.block), -(-self.cols // self.block)


def held(x: Life) -> AbstractContextManager[Any]:
    """Keep other threads from resizing a board, or changing its rule, while it is drawn."""
    return x._lock if isinstance(x, Board) else nullcontext()


def has_edges(x: Life) -> bool:
    return isinstance(x, Board) or (isinstance(x, Pattern) and x.grid is not None)


def extent(x: Life, margin: int = 0) -> Bounds:
    """Return all that is within the edges, or with no edges, the cells and a margin."""
    if isinstance(x, Board):
        return 0, 0, *x.shape
    if isinstance(x, Pattern) and (grid := x._about.grid):
        top, left = grid.origin
        return top, left, top + grid.height, left + grid.width
    return widened(x.bounds or (0, 0, 1, 1), margin)


def widened(bounds: Bounds, margin: int) -> Bounds:
    top, left, bottom, right = bounds
    return top - margin, left - margin, bottom + margin, right + margin


def union(one: Bounds, other: Bounds) -> Bounds:
    tops, lefts, bottoms, rights = zip(one, other, strict=True)
    return min(tops), min(lefts), max(bottoms), max(rights)


def states(x: Life, view: View) -> NDArray[np.uint8]:
    """Return the states in a view whose blocks are single cells."""
    if isinstance(x, Board):
        return x.to_array()
    if isinstance(x, Plane):
        return x.window(view.top, view.left, view.shape)
    cells = np.zeros(view.shape, np.uint8)
    cells.ravel()[_places(x.coords, view)] = x.states
    return cells


def shades(x: Life, view: View) -> Floats:
    """Return how dark each block is: 0 if it is empty, and up to 1 with its density."""
    if isinstance(x, Plane):
        counts = x._density(view.top, view.left, view.shape, view.block)
    elif isinstance(x, Board):
        counts = _board_counts(x, view)
    else:
        counts = _pattern_counts(x, view)
    if not counts.any():
        return counts
    # Beyond this a float cannot hold the area, and only the blocks' ratios matter.
    block = min(view.block, 10**150)
    density = counts / float(block) ** 2
    if has_edges(x):
        # The last blocks hang over the edge, which must not make them paler.
        density[-1] *= block / (view.rows % block or block)
        density[:, -1] *= block / (view.cols % block or block)
    peak = density.max()
    # Within edges, a fuller board must still look darker than an emptier one.
    shown_peak = max(peak, _FAINTEST + peak / 2 if has_edges(x) else _LEAST_PEAK)
    density = density / peak * shown_peak
    return np.where(counts > 0, _FAINTEST + (1 - _FAINTEST) * np.minimum(density, 1) ** 0.75, 0)


def oldest(board: Board, view: View) -> NDArray[Any]:
    """Return the greatest age in each block."""
    ages = ages_view(board)
    if view.block == 1:
        return ages
    bands = [ages[top : top + view.block].max(axis=0) for top in range(0, view.rows, view.block)]
    return np.maximum.reduceat(bands, np.arange(0, view.cols, view.block), axis=1)


def _board_counts(board: Board, view: View) -> Floats:
    counts, block = np.zeros(view.shape), view.block
    lefts = np.arange(0, view.cols, block)
    for top, cells in row_blocks(board):
        alive = cells if board.rule.states == 2 else cells != 0
        for row in range(top // block, (top + len(cells) - 1) // block + 1):
            band = alive[max(row * block - top, 0) : (row + 1) * block - top]
            columns = band.sum(axis=0, dtype=np.min_scalar_type(len(band)))
            counts[row] += np.add.reduceat(columns, lefts, dtype=np.uint64)
    return counts


def _pattern_counts(pattern: Pattern, view: View) -> Floats:
    counts = np.zeros(view.shape)
    for start in range(0, pattern.population, _CELLS_AT_ONCE):
        places = _places(pattern.coords[start : start + _CELLS_AT_ONCE], view)
        counts += np.bincount(places, minlength=counts.size).reshape(view.shape)
    return counts


def _places(coords: NDArray[np.int64], view: View) -> NDArray[np.intp]:
    """Return the flat index of the block that holds each cell."""
    # A pattern may span all of int64, and its margin a little more.
    fits = max(abs(view.top), abs(view.left), view.rows, view.cols) < 2**62
    numbers = coords if fits else coords.astype(object)
    rows = (numbers[:, 0] - view.top) // view.block
    cols = (numbers[:, 1] - view.left) // view.block
    return np.asarray(rows * view.shape[1] + cols, np.intp)
