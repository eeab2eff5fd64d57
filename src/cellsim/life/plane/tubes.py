"""Grids that are endless one way, such as `T0,68`, on an engine that knows no edges.

Before a stride, what lies beyond the edges is drawn in as far as it can matter. After it,
everything beyond them is cut away.
"""

import numpy as np

from cellsim.life.grid import Grid
from cellsim.life.pattern.coords import Coords, States, bounds_of, ordered, require_cells
from cellsim.life.quadtree import patterns, trees
from cellsim.life.quadtree.store import Store, Tree

# Ctrl-C loses the stride that it lands in.
_LONGEST_STRIDE = 1024
# Even around a thin tube, it pays to draw in this many cells.
_LEAST_DEPTH = 64
_REMEDY = "drop its grid with pattern.replace(grid=None)"


class Tube:
    def __init__(self, grid: Grid, reach: int) -> None:
        self._axis = 0 if grid.height else 1
        self._first, self._length = grid.origin[self._axis], grid.shape[self._axis]
        self._wraps, self._reach = grid.kind == "T", reach

    def prepared(self, tree: Tree, most: int) -> tuple[Tree, int]:
        """Return a tree that runs as the tube does for a while, and for how many generations."""
        room = self._room(tree)
        if not self._wraps:
            return tree, min(most, room // self._reach + 1, _LONGEST_STRIDE)
        stride = max(self._length, _LEAST_DEPTH, self._reach) // self._reach
        stride = min(most, 1 << stride.bit_length() - 1, _LONGEST_STRIDE)
        depth = stride * self._reach
        if room >= depth:
            return tree, stride
        coords, states, _ = patterns.cells_of(tree, "the tube", _REMEDY)
        turns = -(-depth // self._length)
        require_cells(len(coords) * (2 * turns + 1), "the unrolled tube", _REMEDY)
        shifts = np.zeros((2 * turns + 1, 1, 2), np.int64)
        shifts[:, 0, self._axis] = np.arange(-turns, turns + 1) * self._length
        copies = (coords + shifts).reshape(-1, 2), np.tile(states, len(shifts))
        return _tree(tree.store, *ordered(*self._within(*copies, depth))), stride

    def trimmed(self, tree: Tree) -> Tree:
        if self._room(tree) >= 0:
            return tree
        coords, states, _ = patterns.cells_of(tree, "the tube", _REMEDY)
        return _tree(tree.store, *self._within(coords, states, 0))

    def _room(self, tree: Tree) -> int:
        """Return how many lines of cells are empty inside the nearer edge."""
        if not (bounds := patterns.bounds_of(tree)):
            return self._length
        start, end = bounds[self._axis :: 2]
        return min(start - self._first, self._first + self._length - end)

    def _within(self, coords: Coords, states: States, depth: int) -> tuple[Coords, States]:
        across = coords[:, self._axis] - self._first
        kept = (across >= -depth) & (across < self._length + depth)
        return coords[kept], states[kept]


def _tree(store: Store, coords: Coords, states: States) -> Tree:
    bounds = bounds_of(coords)
    top, left = (bounds or (0, 0))[:2]
    row = top - patterns.CENTRE_ROW
    return store.retrying(lambda: trees.from_cells(store, coords, states, bounds, row, left))
