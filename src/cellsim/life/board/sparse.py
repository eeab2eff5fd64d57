"""Stepping only the part of a large board that has cells in it.

That part is copied to a small board with dead edges, the window. Nothing travels faster than the
rule's range, so the window gives the board's own cells for as long as none can reach its edge.
"""

import time
from dataclasses import dataclass

import numpy as np

from cellsim._support.signals import uninterrupted
from cellsim.life.board.engine import LONG_CALL_SECONDS, Bounds, Engine
from cellsim.life.grid import Grid
from cellsim.life.rule import family_of

# Looking for the cells costs up to a generation, and a window about a millisecond.
FEWEST_GENERATIONS = 24
FEWEST_CELLS = 1 << 21
# A new window has room for so many generations at the least, and lasts until it has a quarter.
ROOM = 64
# A window is at most this share of the board, and copied in well under half a second.
LARGEST_SHARE = 1 / 4
MOST_CELLS_COPIED = 1 << 28


@dataclass(frozen=True)
class Window:
    engine: Engine
    # Where it lies on the board.
    top: int = 0
    left: int = 0

    def bounds(self) -> Bounds | None:
        if (found := self.engine.bounds()) is None:
            return None
        return found[0] + self.top, found[1] + self.left, found[2] + self.top, found[3] + self.left

    def room(self, bounds: Bounds, board: Grid) -> int:
        """Return for how many generations cells within these bounds stay inside."""
        (rows, cols), (top, left, bottom, right) = self.engine.grid.shape, bounds
        edges = self.top, self.left, self.top + rows, self.left + cols
        gaps = top - edges[0], left - edges[1], edges[2] - bottom, edges[3] - right
        # Where the board's own edge is dead, the window's does what it does.
        open_gaps = [
            gap
            for gap, edge, limit in zip(gaps, edges, (0, 0, *board.shape), strict=True)
            if board.kind != "P" or edge != limit
        ]
        return min(open_gaps) // self.engine.rule.range

    def copy_to(self, other: "Window", bounds: Bounds) -> None:
        """Replace the other's rows within `bounds` by the cells that this has there."""
        top, left, bottom, right = bounds
        wider = max(self.engine, other.engine, key=lambda engine: engine.grid.width)
        for start, stop in wider.row_ranges(top, bottom):
            mine = self.engine.read(start - self.top, stop - self.top)
            cells = np.zeros((stop - start, other.engine.grid.width), np.uint8)
            part = mine[:, left - self.left : right - self.left]
            cells[:, left - other.left : right - other.left] = part
            other.engine.write(start - other.top, cells)


def run_sparse(engine: Engine, generations: int, threads: int) -> int:
    """Go on for a short while, if a window makes that faster. Return the generations done."""
    rows, cols = engine.grid.shape
    if generations < FEWEST_GENERATIONS or rows * cols < FEWEST_CELLS or engine.boards > 1:
        return 0
    if family_of(engine.rule).births_on_empty:
        return 0
    board = window = Window(engine)
    first = bounds = board.bounds()
    done, deadline = 0, time.perf_counter() + 2 * LONG_CALL_SECONDS
    while bounds and done < generations and time.perf_counter() < deadline:
        if window is board or window.room(bounds, engine.grid) < ROOM // 4:
            if (wider := _window_round(bounds, engine)) is None:
                break
            window.copy_to(wider, bounds)
            window = wider
        wanted = min(window.room(bounds, engine.grid), generations - done)
        stride = next(window.engine.strides(wanted))
        window.engine.step(stride, threads)
        done += stride
        bounds = window.bounds()
    if bounds is None:
        # Empty ground stays empty.
        done = min(generations, done + (1 << 30))
    with uninterrupted():
        if first and window is not board:
            last = bounds or first
            for start, stop in engine.row_ranges(first[0], first[2]):
                if start < last[0] or stop > last[2] or not bounds:
                    engine.write(start, np.zeros((stop - start, cols), np.uint8))
            if bounds:
                window.copy_to(board, bounds)
        engine.generations += done
    return done


def _window_round(bounds: Bounds, engine: Engine) -> Window | None:
    """Return an empty window with room round these bounds, or None if it would not pay."""
    (rows, cols), (top, left, bottom, right) = engine.grid.shape, bounds
    margin = ROOM * engine.rule.range + max(bottom - top, right - left) // 16
    top, left = max(top - margin, 0), max(left - margin, 0)
    height, width = min(bottom + margin, rows) - top, min(right + margin, cols) - left
    if height * width > LARGEST_SHARE * rows * cols or height * cols > MOST_CELLS_COPIED:
        return None
    # The kernels take columns 64 at a time.
    width = min(width + -width % 64, cols - left)
    window = Window(type(engine)(engine.rule, Grid("P", width, height)), top, left)
    return window if window.room(bounds, engine.grid) >= ROOM // 4 else None
