"""Text maps."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellsim._support.values import shown
from cellsim.errors import ConfigError
from cellsim.island.traits import Terrain

LAND = "land"
PLAIN_LAND = Terrain(symbol=".")


def map_rows(value: Any) -> tuple[str, ...]:
    """Return the rows of a map given as one string or as a list, without any indentation."""
    lines = value.splitlines() if isinstance(value, str) else value
    if not isinstance(lines, Sequence) or not all(isinstance(line, str) for line in lines):
        raise ConfigError(f"map must be rows of characters, not {shown(value)}")
    # An editor may add an emoji's variation selector, which is not a location.
    rows = [line.replace("\ufe0f", "").strip() for line in lines]
    filled = [index for index, row in enumerate(rows) if row]
    if not filled:
        raise ConfigError("map is empty; give it a row of symbols, or leave it out")
    rows = rows[filled[0] : filled[-1] + 1]
    lengths = [len(row) for row in rows]
    width = max(dict.fromkeys(lengths), key=lengths.count)
    for index, length in enumerate(lengths):
        if length != width:
            raise ConfigError(
                f"map is ragged at {_place(index, min(length, width))}: the row has {length} "
                f"symbols and the others have {width}; make every row the same length"
            )
    return tuple(rows)


def _place(row: int, col: int) -> str:
    return f"row {row + 1}, column {col + 1} (location ({row}, {col}))"


def with_land(
    declared: Mapping[str, Terrain], rows: tuple[str, ...] | None
) -> Mapping[str, Terrain]:
    """Add plain land where it is needed: with no map, or for a dot that no terrain claims."""
    dot = PLAIN_LAND.symbol
    unclaimed = all(terrain.symbol != dot for terrain in declared.values())
    needed = rows is None or (unclaimed and any(dot in row for row in rows))
    return {LAND: PLAIN_LAND, **declared} if needed and LAND not in declared else declared


def check_symbols(terrain: Mapping[str, Terrain], rows: tuple[str, ...]) -> None:
    owners: dict[str, str] = {}
    for name, ground in terrain.items():
        if owners.setdefault(ground.symbol, name) != name:
            raise ConfigError(
                f"terrain.{name}.symbol {ground.symbol!r} is already that of "
                f"{owners[ground.symbol]}; give each terrain its own"
            )
    for index, row in enumerate(rows):
        if strange := set(row) - owners.keys():
            col = min(map(row.index, strange))
            symbol = row[col]
            called = "" if symbol.isascii() else f" ({unicodedata.name(symbol, 'unnamed').lower()})"
            known = ", ".join(f"{mark!r} for {name}" for mark, name in owners.items())
            raise ConfigError(
                f"map has the unknown symbol {symbol!r}{called} at {_place(index, col)}; "
                + (f"use {known}, or " if known else "")
                + "add a [terrain.NAME] with that symbol"
            )


def areas(
    terrain: Mapping[str, Terrain], rows: tuple[str, ...] | None, locations: int
) -> dict[str, int]:
    """Return how many locations each terrain covers."""
    if rows is None:
        return {LAND: locations}
    text = "".join(rows)
    return {name: text.count(ground.symbol) for name, ground in terrain.items()}


def terrain_numbers(
    terrain: Mapping[str, Terrain], rows: tuple[str, ...] | None, locations: int
) -> NDArray[np.uint8]:
    """Return each location's place in `terrain`, row after row."""
    if rows is None:
        return np.full(locations, list(terrain).index(LAND), np.uint8)
    numbers = {ord(ground.symbol): index for index, ground in enumerate(terrain.values())}
    return np.frombuffer("".join(rows).translate(numbers).encode("latin-1"), np.uint8)
