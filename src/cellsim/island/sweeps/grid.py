"""The values that a sweep varies, their combinations, and the seed of each replicate."""

import hashlib
import itertools
import json
import math
import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cellsim._support.values import shown
from cellsim.errors import ConfigError, LimitError

Grid: TypeAlias = dict[str, list[Any]]
Values: TypeAlias = dict[str, Any]

MOST_RUNS = 1_000_000
_EXAMPLE = '{"species.wolf.litter": [2, 3, 4]}'


class Job(NamedTuple):
    """One run that is to be made."""

    values: Values
    replicate: int
    seed: int


def seed_of(root: int, replicate: int) -> int:
    """Return a replicate's seed. It has at most 15 digits, which a spreadsheet keeps exactly."""
    digest = hashlib.sha256(f"cellsim-sweep {root:x} {replicate:x}".encode()).digest()
    return int.from_bytes(digest[:6], "big")


def _plain(key: str, value: Any) -> Any:
    """Return a value as JSON would give it back, so that stored and fresh runs are alike."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, Mapping):
        return {name: _plain(key, inner) for name, inner in value.items()}
    if isinstance(value, list | tuple | Set):
        return [_plain(key, inner) for inner in _in_order(value)]
    raise ConfigError(
        f"{key} cannot take {shown(value)} in a sweep, whose values go into a table; "
        "give numbers, text, or lists or dicts of those"
    )


def _in_order(values: Iterable[Any]) -> Iterable[Any]:
    if not isinstance(values, set | frozenset):
        return values
    return sorted(values, key=lambda v: (0, v) if isinstance(v, numbers.Real) else (1, repr(v)))


def identity(value: Any) -> Any:
    """Return a hashable stand-in, which is equal for equal values."""
    if isinstance(value, dict):
        return frozenset((name, identity(inner)) for name, inner in value.items())
    return tuple(map(identity, value)) if isinstance(value, list) else value


def _listed(key: str, values: Any) -> list[Any]:
    lone = isinstance(values, str | bytes | Mapping) or getattr(values, "ndim", 1) == 0
    if lone or not isinstance(values, Iterable):
        raise ConfigError(f"{key} needs a list of values to try, such as [{shown(values)}]")
    listed = [_plain(key, value) for value in itertools.islice(_in_order(values), MOST_RUNS + 1)]
    if not listed:
        raise ConfigError(f"{key} has no values to try; give it some, or leave it out")
    seen = set()
    for value in listed:
        if identity(value) in seen:
            raise ConfigError(
                f"{key} has the value {shown(value)} twice; to repeat runs, ask for replicates"
            )
        seen.add(identity(value))
    return listed


def checked_grid(vary: Any, replicates: int) -> Grid:
    if not isinstance(vary, Mapping) or not all(isinstance(key, str) for key in vary):
        raise ConfigError(f"vary must map settings to values, as in {_EXAMPLE}, not {shown(vary)}")
    grid = {key: _listed(key, values) for key, values in vary.items()}
    if math.prod(map(len, grid.values())) * replicates > MOST_RUNS:
        raise LimitError(
            f"the sweep has more than {MOST_RUNS:,} runs; try fewer values or replicates"
        )
    return grid


def combinations(grid: Grid) -> list[Values]:
    """Return every combination, with the last key changing fastest."""
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def as_cell(value: Any) -> float | str:
    """Return a value as one cell of a table."""
    if isinstance(value, int | float | str):
        return value
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def label(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={shown(value)}" for key, value in values.items())
