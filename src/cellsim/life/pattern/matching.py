"""Looking cells up in a list of cells (see coords.py), in time and memory by population."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from cellsim.life.pattern.coords import Coords, States, ordered, reflected

_AROUND = np.array([step for step in product((-1, 0, 1), repeat=2) if any(step)])
_LOOKUPS_AT_ONCE = 1 << 16


class CellIndex:
    """Finds a cell by the ranks of its row and column, which always fit one 64-bit key."""

    def __init__(self, coords: Coords, states: States) -> None:
        self._rows, self._cols = np.unique(coords[:, 0]), np.unique(coords[:, 1])
        self._coords, self._states = coords, states
        self._keys = self._keys_of(coords)

    def _keys_of(self, coords: Coords) -> NDArray[np.intp]:
        rows, cols = (
            self._rows.searchsorted(coords[..., 0]),
            self._cols.searchsorted(coords[..., 1]),
        )
        return rows * len(self._cols) + cols

    def states_at(self, coords: Coords) -> States:
        """Return the state at each (row, col) along the last axis: 0 where there is no cell."""
        if not len(self._keys):
            return np.zeros(coords.shape[:-1], np.uint8)
        places = self._keys.searchsorted(self._keys_of(coords)).clip(max=len(self._keys) - 1)
        states: States = self._states[places] * (self._coords[places] == coords).all(axis=-1)
        return states

    def keep_fitting(self, anchors: Coords, steps: Coords, states: States) -> Coords:
        """Return the anchors from which each step leads to its state."""
        done = 0
        while len(anchors) and done < len(steps):
            end = done + max(_LOOKUPS_AT_ONCE // len(anchors), 1)
            starts, some = anchors[:, None], steps[done:end]
            places = starts + some
            # A sum that wrapped round the ends of int64 is no place at all.
            exists = ((places < starts) == (some < 0)).all(axis=-1)
            anchors = anchors[(self.states_at(places) * exists == states[done:end]).all(axis=1)]
            done = end
        return anchors


def matches(
    whole: tuple[Coords, States], part: tuple[Coords, States], *, isolated: bool, turned: bool
) -> list[tuple[Coords, States]]:
    """Return each copy of `part` in `whole`, in reading order. `part` is at the origin."""
    index, found = CellIndex(*whole), []
    for coords, states in _orientations(*part) if turned else [part]:
        steps = coords - coords[0]
        anchors = index.keep_fitting(whole[0][whole[1] == states[0]], steps[1:], states[1:])
        if isolated and len(anchors):
            border = _border(steps, states)
            anchors = index.keep_fitting(anchors, border, np.zeros(len(border), np.uint8))
        found += [(anchor + steps, states) for anchor in anchors]
    return sorted(found, key=lambda cells: cells[0][0].tolist())


def _orientations(coords: Coords, states: States) -> Iterator[tuple[Coords, States]]:
    seen = set()
    for swap, flip_rows, flip_cols in product((False, True), repeat=3):
        turned = reflected(coords, swap=swap, flip_rows=flip_rows, flip_cols=flip_cols)
        cells = ordered(turned, states)
        if (key := (cells[0].tobytes(), cells[1].tobytes())) not in seen:
            seen.add(key)
            yield cells


def _border(coords: Coords, states: States) -> Coords:
    """Return the dead cells that touch these."""
    near = (coords[:, None] + _AROUND).reshape(-1, 2)
    near = ordered(near, np.ones(len(near), np.uint8))[0]
    border: Coords = near[CellIndex(coords, states).states_at(near) == 0]
    return border
