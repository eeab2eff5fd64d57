"""Starting a board's ages, and keeping them true through edits. Its engine counts them on."""

import numpy as np

from cellsim._support.memory import require_memory
from cellsim.life.board.engine import Ages, Engine


def new_ages(engine: Engine) -> Ages:
    rows, cols = engine.grid.shape
    what = f"keeping the ages of {rows:,} rows and {cols:,} columns"
    require_memory(5 * rows * cols, what, "turn track_ages off")
    ages = np.zeros((rows, cols), np.uint32)
    match_edits(ages, engine)
    return ages


def match_edits(ages: Ages, engine: Engine) -> None:
    """Make new cells 1 generation old, and dead ones 0."""
    for start, cells in engine.blocks():
        part = ages[start : start + len(cells)]
        np.maximum(part, 1, out=part)
        part *= cells != 0
