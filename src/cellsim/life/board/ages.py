"""Counting how long each cell of a field has been alive."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cellsim._support.memory import require_memory
from cellsim.life.board.field import Field

Ages: TypeAlias = NDArray[np.uint32]

_OLDEST = np.iinfo(np.uint32).max


def new_ages(field: Field) -> Ages:
    rows, cols = field.grid.shape
    what = f"keeping the ages of {rows:,} rows and {cols:,} columns"
    require_memory(4 * rows * cols, what, "turn track_ages off")
    ages = np.zeros((rows, cols), np.uint32)
    match_edits(ages, field)
    return ages


def match_edits(ages: Ages, field: Field) -> None:
    """Make new cells 1 generation old, and dead ones 0."""
    for start, cells in field.blocks():
        part = ages[start : start + len(cells)]
        np.maximum(part, 1, out=part)
        part *= cells != 0


def add_generation(ages: Ages, field: Field) -> None:
    for start, cells in field.blocks():
        part = ages[start : start + len(cells)]
        part += part < _OLDEST
        part *= cells != 0
