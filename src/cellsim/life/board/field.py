"""A board's cells under a rule and a grid: the one Python object that drives the kernel."""

import hashlib
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from cellsim._support.backend import chosen_backend
from cellsim._support.checks import brief
from cellsim._support.memory import require_memory
from cellsim._support.threads import run_tasks
from cellsim.errors import LimitError
from cellsim.life.board import noise
from cellsim.life.board.sliced.geometry import plan_geometry
from cellsim.life.board.sliced.joins import is_twisted, plan_joins
from cellsim.life.board.sliced.lattice import Lattice
from cellsim.life.grid import Grid
from cellsim.life.pattern.cells import Cells
from cellsim.life.rule import Rule
from cellsim.life.rule.program import compile_rule, decay_planes, relative_cost

# Cells that are unpacked to bytes at a time, so that a large board never is as a whole.
BLOCK_CELLS = 1 << 22
# Estimates for the fastest machines. A thread must get so much of a pass, and of a call.
LEAST_PASS_SECONDS = 2e-5
LEAST_CALL_SECONDS = 3e-4
FIRST_CALL_SECONDS = 0.008
# Measured, not estimated: calls grow until they take this long, which keeps Ctrl-C prompt.
LONG_CALL_SECONDS = 0.05


class Field:
    """Its arguments are already checked, and its owner keeps other threads out."""

    def __init__(self, rule: Rule, grid: Grid, *, batch: bool = False) -> None:
        self.geometry = plan_geometry(grid.shape, 1 + decay_planes(rule.states), batch)
        what = f"a board of {brief(grid.height)} rows and {brief(grid.width)} columns"
        remedy = "choose a smaller one, or a Plane, which stores only what is alive"
        require_memory(self.geometry.nbytes + _border_bytes(grid), what, remedy)
        try:
            self.lattice = Lattice(self.geometry, chosen_backend())
            self.rule = rule
            self.lattice.set_program(compile_rule(rule))
            self._join(grid)
        except MemoryError:
            raise LimitError(f"there is not enough memory for {what}; {remedy}") from None

    def _join(self, grid: Grid) -> None:
        joins = plan_joins(self.geometry, grid)
        self.lattice.set_joins(joins)
        self.grid, self._reach = grid, joins.reach
        slices = self.geometry.band_rows * (self.geometry.depth + 3)
        self._seconds = 1e-9 * (0.6 * slices * relative_cost(self.rule) + len(joins.border) + 30)
        # A job of so many generations needs neither threads nor pauses for Ctrl-C.
        self.quick = int(LEAST_CALL_SECONDS / self._seconds)

    def copy(self, rule: Rule | None = None, grid: Grid | None = None) -> "Field":
        """Return the same cells, perhaps with other edges or another rule that has their states."""
        other = Field(rule or self.rule, grid or self.grid)
        if other.geometry == self.geometry:
            other.lattice.copy_from(self.lattice)
            if other.grid != self.grid:
                other.lattice.close_rows()
        else:
            for top, cells in self.blocks():
                other.write(top, cells)
        return other

    def read(self, top: int, bottom: int) -> Cells:
        """Return the states of some rows."""
        shape = bottom - top, self.grid.width
        what = f"an array of {shape[0]:,} rows and {shape[1]:,} columns"
        require_memory(shape[0] * shape[1], what, "read a part, as in board[:1000, :1000]")
        cells = np.empty(shape, np.uint8)
        if self.geometry.planes == 1:
            self.read_into(top, cells)
            return cells
        for start, stop in self.row_ranges(top, bottom):
            self.read_into(start, cells[start - top : stop - top])
        return cells

    def read_into(self, top: int, cells: Cells) -> None:
        self.join_planes(cells, lambda plane, bits: self.lattice.read(plane, top, bits))

    def write(self, top: int, cells: Cells) -> None:
        """Replace whole rows, from `top` down."""
        for plane, bits in self.split_planes(cells):
            self.lattice.write(plane, top, bits)

    def split_planes(self, cells: Cells) -> Iterator[tuple[int, Cells]]:
        if self.geometry.planes == 1:
            yield 0, cells
            return
        yield 0, (cells == 1).view(np.uint8)
        decay = np.maximum(cells, 1) - np.uint8(1)
        for plane in range(1, self.geometry.planes):
            yield plane, decay >> np.uint8(plane - 1) & np.uint8(1)

    def join_planes(self, cells: Cells, read_plane: Callable[[int, Cells], None]) -> None:
        read_plane(0, cells)
        if self.geometry.planes > 1:
            bits, decay = np.empty_like(cells), np.zeros_like(cells)
            for plane in reversed(range(1, self.geometry.planes)):
                read_plane(plane, bits)
                decay += decay + bits
            cells += decay + (decay > 0)

    def row_ranges(self, top: int = 0, bottom: int | None = None) -> Iterator[tuple[int, int]]:
        bottom = self.grid.height if bottom is None else bottom
        rows = max(BLOCK_CELLS // self.grid.width, 1)
        return ((start, min(start + rows, bottom)) for start in range(top, bottom, rows))

    def blocks(self) -> Iterator[tuple[int, Cells]]:
        """Yield some rows at a time: the number of the first, and their states."""
        return ((start, self.read(start, stop)) for start, stop in self.row_ranges())

    def to_bits(self) -> Cells:
        """Return the planes as `np.packbits` packs rows, which does not depend on the layout."""
        rows, cols = self.grid.shape
        packed = np.empty((self.geometry.planes, rows, -(-cols // 8)), np.uint8)
        for top, cells in self.blocks():
            for plane, bits in self.split_planes(cells):
                packed[plane, top : top + len(cells)] = np.packbits(bits, axis=1)
        return packed

    def load_bits(self, packed: Cells) -> None:
        for plane in range(self.geometry.planes):
            for start, stop in self.row_ranges():
                bits = np.unpackbits(packed[plane, start:stop], axis=1, count=self.grid.width)
                self.lattice.write(plane, start, bits)

    def fill_at_random(self, density: float, seed: int) -> None:
        digits = seed.to_bytes(seed.bit_length() // 8 + 1, "little")
        key = int.from_bytes(hashlib.blake2b(digits, digest_size=8).digest(), "little")
        row_words = -(-self.grid.width // 64)
        for start, stop in self.row_ranges():
            words = np.full((stop - start, row_words), 2**64 - 1, np.uint64)
            if density < 1:
                noise.fill(words.reshape(-1), key, start * row_words, int(density * 2**64))
            octets = words.astype("<u8", copy=False).view(np.uint8)
            self.write(start, np.unpackbits(octets, 1, self.grid.width, "little"))

    def strides(self, generations: int) -> Iterator[int]:
        """Cut a run into calls that are short enough for Ctrl-C, by how long the caller takes."""
        stride = max(int(FIRST_CALL_SECONDS / self._seconds), 1)
        while generations > 0:
            if stride > self._reach:
                stride -= stride % self._reach
            start = time.perf_counter()
            yield min(stride, generations)
            generations -= stride
            elapsed = time.perf_counter() - start
            if elapsed < LONG_CALL_SECONDS:
                stride *= 2
            elif elapsed > 3 * LONG_CALL_SECONDS:
                stride = max(stride // 2, 1)

    def step(self, generations: int, threads: int) -> None:
        """Make one call, on as many of the threads as have enough to do."""
        rows = self.geometry.band_rows
        worthwhile = min(
            self._seconds * self._reach / LEAST_PASS_SECONDS,
            self._seconds * generations / LEAST_CALL_SECONDS,
        )
        threads = min(threads, rows, int(worthwhile))
        if threads <= 1:
            self.lattice.step(generations)
            return
        # Each thread works out its neighbours' edge rows again, so thin parts take short passes.
        self.lattice.begin_run(generations, min(self._reach, rows // threads // 16 + 1), threads)
        run_tasks([partial(self.lattice.join_run, thread) for thread in range(threads)])

    def run(self, generations: int, threads: int = 1) -> None:
        for stride in self.strides(generations):
            self.step(stride, threads)


def _border_bytes(grid: Grid) -> int:
    """Return the most that listing the cells beyond twisted edges takes."""
    return 400 * (grid.width + grid.height) if is_twisted(grid) else 0
