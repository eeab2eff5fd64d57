"""Stepping arrays: one board, or a batch of them side by side in the vector lanes."""

import time
from collections import deque
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellsim._support.checks import whole_number
from cellsim._support.memory import require_memory
from cellsim._support.threads import resolve_threads, run_tasks
from cellsim.errors import PatternError
from cellsim.life.board.field import LONG_CALL_SECONDS, Field
from cellsim.life.board.sliced.geometry import LANES
from cellsim.life.board.sliced.joins import is_twisted
from cellsim.life.grid.edges import edges_to_grid
from cellsim.life.pattern.cells import Cells, as_array, as_states
from cellsim.life.rule import RuleLike, as_rule

# Boards share the lanes if they are small, and so many that most lanes have work.
LARGEST_SHARING = 128 * 128
FEWEST_SHARING = 128
# Cell updates that are worth another thread.
LEAST_SHARE = 2e8


def step(
    cells: ArrayLike,
    n: int = 1,
    *,
    rule: RuleLike = "B3/S23",
    edges: str = "dead",
    threads: int | None = None,
) -> NDArray[np.uint8]:
    """Return a new array of `cells` after `n` generations.

    An array of shape `(..., rows, cols)` is a batch, and each of its boards is stepped by itself.
    The other arguments are as for a `Board`.
    """
    n, rule, threads = whole_number("n", n), as_rule(rule), resolve_threads(threads)
    array = as_array(cells)
    if array.ndim < 2 or 0 in array.shape[-2:]:
        raise PatternError(
            "cells must be a 2-D array (rows, cols) or a batch (..., rows, cols), with a row and "
            f"a column, not of shape {array.shape}"
        )
    rows, cols = array.shape[-2:]
    grid = edges_to_grid(edges, (rows, cols))
    require_memory(array.size, f"a result of shape {array.shape}", "step fewer boards at a time")
    boards = as_states(array, rule.states).reshape(-1, rows, cols)
    result = np.empty_like(boards)

    sharing = (
        len(boards) >= FEWEST_SHARING and rows * cols <= LARGEST_SHARING and not is_twisted(grid)
    )
    at_once = LANES if sharing else 1
    loads = [slice(start, start + at_once) for start in range(0, len(boards), at_once)]
    # The threads share out the boards, or else the rows of each one.
    teams = max(min(threads, len(loads), int(boards.size * (n + 50) / LEAST_SHARE)), 1)
    fields = [Field(rule, grid, batch=sharing) for _ in range(teams)]
    if teams == 1:
        for load in loads:
            _load(fields[0], boards[load], sharing)
            fields[0].run(n, threads)
            _unload(fields[0], result[load], sharing)
    else:
        _run_teams(fields, [(boards[load], result[load]) for load in loads], n, sharing)
    return result.reshape(array.shape)


def _run_teams(fields: list[Field], jobs: list[tuple[Cells, Cells]], n: int, sharing: bool) -> None:
    """Give each field a thread. They pause together now and then, so that Ctrl-C can land."""
    waiting = deque(jobs)

    def work(field: Field) -> Iterator[None]:
        while True:
            try:
                boards, result = waiting.popleft()
            except IndexError:
                return
            _load(field, boards, sharing)
            for stride in field.strides(n):
                field.step(stride, 1)
                yield
            _unload(field, result, sharing)
            yield

    def work_a_while(worker: Iterator[None]) -> bool:
        deadline = time.perf_counter() + 2 * LONG_CALL_SECONDS
        return any(time.perf_counter() > deadline for _ in worker)

    workers = [work(field) for field in fields]
    while any(run_tasks([partial(work_a_while, worker) for worker in workers])):
        pass


def _load(field: Field, boards: Cells, sharing: bool) -> None:
    if not sharing:
        field.write(0, boards[0])
        return
    for plane, bits in field.split_planes(boards):
        field.lattice.write_boards(plane, bits)


def _unload(field: Field, result: Cells, sharing: bool) -> None:
    if sharing:
        field.join_planes(result, field.lattice.read_boards)
    else:
        field.read_into(0, result[0])
