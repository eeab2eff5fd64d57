"""A board and its peers. Each run returns its seconds and its last population."""

import tempfile
from pathlib import Path

import numba
import numpy as np
from numba import uint8, uint64
from numpy.typing import NDArray

from benchmarks.bgolly import run_bgolly
from benchmarks.report import timed
from cellsim import Board, Pattern

Cells = NDArray[np.uint8]
Words = NDArray[np.uint64]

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


def with_numba_bytes(board: Board, generations: int) -> tuple[float, int]:
    """Life at a byte per cell, in place, with each row's sums worked out once."""
    rows, cols = board.shape
    cells, sums = _aligned(rows + 2, LINE + cols + 1), _aligned(2, cols)
    inside = cells[1:-1, LINE : LINE + cols]
    inside[...] = board
    _run(cells, sums, cols, 0, True)
    seconds, _ = timed(lambda: _run(cells, sums, cols, generations, board.edges == "wrap"))
    return seconds, int(np.count_nonzero(inside))


@compiled
def _sweep_bits(above: Words, row: Words, below: Words, out: Words, count: int) -> None:
    for x in range(count):
        a, b, c = above[x], above[x + 1], above[x + 2]
        upper_ones, upper_twos = a ^ b ^ c, a & b | (a ^ b) & c
        a, b, c = below[x], below[x + 1], below[x + 2]
        lower_ones, lower_twos = a ^ b ^ c, a & b | (a ^ b) & c
        ones, twos = row[x] ^ row[x + 2], row[x] & row[x + 2]
        odd = upper_ones ^ lower_ones ^ ones
        carry = upper_ones & lower_ones | (upper_ones ^ lower_ones) & ones
        one_pair = (upper_twos ^ lower_twos ^ twos ^ carry) & (
            (upper_twos | lower_twos) ^ (twos | carry)
        )
        out[x] = one_pair & (odd | row[x + 1])


@compiled
def _run_bits(cells: Words, spare: Words, rows: int, words: int, generations: int) -> None:
    pitch, one, last = words + 2, uint64(1), uint64(63)
    for _ in range(generations):
        for start in range(uint64(pitch), uint64((rows + 1) * pitch), uint64(pitch)):
            first, final = cells[start + one], cells[start + uint64(words)]
            cells[start] = final << one | final >> last
            cells[start + uint64(words + 1)] = first >> one | first << last
        for x in range(pitch):
            cells[x], cells[(rows + 1) * pitch + x] = cells[rows * pitch + x], cells[pitch + x]
        # All rows as one, so that the loop is long. The ghosts are put right above.
        _sweep_bits(cells, cells[pitch:], cells[2 * pitch :], spare[pitch + 1 :], rows * pitch - 2)
        cells, spare = spare, cells


def with_numba_bits(board: Board, generations: int) -> tuple[float, int]:
    """Life on a torus at a bit per cell. Bit k of word w is column k * words + w: no shifts."""
    rows, words = board.shape[0], board.shape[1] // 64
    buffers = np.zeros((2, rows + 2, words + 2), np.uint64)
    for top in range(0, rows, 256):
        lanes = board[top : top + 256].reshape(-1, 64, words).transpose(0, 2, 1).copy()
        packed = np.packbits(lanes, axis=2, bitorder="little").view(np.uint64)
        buffers[0, 1 + top : 1 + top + len(lanes), 1:-1] = packed[..., 0]
    cells, spare = buffers.reshape(2, -1)
    _run_bits(cells, spare, rows, words, 0)
    seconds, _ = timed(lambda: _run_bits(cells, spare, rows, words, generations))
    end = buffers[generations % 2, 1:-1, 1:-1].copy()
    return seconds, int(np.count_nonzero(np.unpackbits(end.view(np.uint8))))


@compiled
def _chain(a: int, b: int, pairs: int) -> int:
    for _ in range(pairs):
        a ^= b
        b += a
    return b


def cycles_a_second() -> float:
    """Measure the clock, by a chain of instructions that each wait one cycle for the last."""
    _chain(1, 2, 1)
    return 2e7 / timed(lambda: _chain(1, 2, 10**7))[0]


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


def with_bgolly(start: Board | Pattern, generations: int) -> tuple[float, int]:
    """A pattern with no grid runs on the endless plane."""
    engine = "QuickLife" if start.rule.states == 2 else "Generations"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "soup.rle")
        (start.to_pattern() if isinstance(start, Board) else start).save(path)
        return run_bgolly(engine, path, generations)


def without_grid(board: Board) -> Pattern:
    pattern = board.to_pattern()
    return Pattern.from_coords(pattern.coords, rule=board.rule)


def with_room(board: Board, generations: int) -> Board:
    """Return the cells on a board so large that they go as on the endless plane."""
    side = max(board.shape) + 2 * generations
    return Board.from_pattern(without_grid(board), shape=side + -side % 64)
