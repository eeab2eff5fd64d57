"""A board and its peers. Each run returns its seconds and its last population."""

import tempfile
from pathlib import Path

import numba
import numpy as np
from numba import uint8
from numpy.typing import NDArray

from benchmarks.bgolly import run_bgolly
from benchmarks.report import timed
from cellsim import Board

Cells = NDArray[np.uint8]

# Rows start on a cache line, with a ghost cell before and after.
LINE = 64
# Without reference counting, taking a row costs nothing.
compiled = numba.njit(boundscheck=False, _nrt=False)


def soup(shape: int | tuple[int, int], rule: str = "Life", edges: str = "wrap") -> Board:
    return Board.random(shape, seed=1, rule=rule, edges=edges)


def with_cellsim(start: Board, generations: int, threads: int = 1) -> tuple[float, int]:
    board = start.copy()
    seconds, _ = timed(lambda: board.step(generations, threads=threads))
    return seconds, board.population


@compiled
def _sweep(row: Cells, below: Cells, older_sums: Cells, sums: Cells, cols: int) -> None:
    for x in range(cols):
        below_sum, cell = uint8(below[x] + below[x + 1] + below[x + 2]), row[x]
        row[x] = uint8(uint8(older_sums[x] + sums[x] + below_sum - cell) | cell) == uint8(3)
        older_sums[x] = below_sum


@compiled
def _run(cells: Cells, sums: Cells, cols: int, generations: int, wrap: bool) -> None:
    rows = cells.shape[0] - 2
    for _ in range(generations):
        if wrap:
            for y in range(1, rows + 1):
                cells[y, LINE - 1], cells[y, LINE + cols] = (
                    cells[y, LINE + cols - 1],
                    cells[y, LINE],
                )
            for ghost, real in ((0, rows), (rows + 1, 1)):
                target, source = cells[ghost], cells[real]
                for x in range(cells.shape[1]):
                    target[x] = source[x]
        for y in range(2):
            line, line_sums = cells[y][LINE - 1 :], sums[y]
            for x in range(cols):
                line_sums[x] = line[x] + line[x + 1] + line[x + 2]
        for y in range(1, rows + 1):
            _sweep(cells[y][LINE:], cells[y + 1][LINE - 1 :], sums[(y + 1) & 1], sums[y & 1], cols)


def _aligned(rows: int, cols: int) -> Cells:
    pitch = -(-cols // LINE) * LINE
    memory = np.zeros(rows * pitch + LINE, np.uint8)
    start = -memory.ctypes.data % LINE
    return memory[start : start + rows * pitch].reshape(rows, pitch)


def with_numba(board: Board, generations: int) -> tuple[float, int]:
    """Life at a byte per cell, in place, with each row's sums worked out once."""
    rows, cols = board.shape
    cells, sums = _aligned(rows + 2, LINE + cols + 1), _aligned(2, cols)
    inside = cells[1:-1, LINE : LINE + cols]
    inside[...] = board
    _run(cells, sums, cols, 0, True)
    seconds, _ = timed(lambda: _run(cells, sums, cols, generations, board.edges == "wrap"))
    return seconds, int(np.count_nonzero(inside))


def roll_and_sum(cells: Cells) -> Cells:
    """One generation of Life on a torus, with four rolls in place of the usual eight."""
    columns = cells + np.roll(cells, 1, -2) + np.roll(cells, -1, -2)
    neighbours = columns + np.roll(columns, 1, -1) + np.roll(columns, -1, -1) - cells
    return ((neighbours | cells) == 3).view(np.uint8)


def with_numpy(board: Board, generations: int) -> tuple[float, int]:
    def run(cells: Cells) -> Cells:
        for _ in range(generations):
            cells = roll_and_sum(cells)
        return cells

    start = board.to_array()
    seconds, end = timed(lambda: run(start))
    return seconds, int(np.count_nonzero(end))


def with_bgolly(board: Board, generations: int) -> tuple[float, int]:
    engine = "QuickLife" if board.rule.states == 2 else "Generations"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "soup.rle")
        board.to_pattern().save(path)
        return run_bgolly(engine, path, generations)
