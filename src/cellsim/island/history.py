"""The statistics of one tick, and of a run."""

from __future__ import annotations

import codecs
import csv
import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cellsim._notebook import ShownInNotebook
from cellsim._support.extras import needs
from cellsim._support.files import PathLike, replacing
from cellsim._support.values import shown
from cellsim.errors import ConfigError

if TYPE_CHECKING:
    import pandas as pd
    from _typeshed import SupportsWrite

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

COUNTS = ("population", "born", "eaten", "starved", "aged", "added", "removed")
COLUMNS = ("tick", "name", "kind", *COUNTS, "kg")


def measure_columns(names: Iterable[str], labels: Iterable[str] = ()) -> dict[str, str]:
    """Return each measure's column: its name, marked if another column of the table has that."""
    columns = {name: name for name in names}
    fixed = {*labels, *COLUMNS}
    for name in [name for name in columns if name in fixed]:
        column = name
        while column in fixed or column in columns.values():
            column += " (measure)"
        columns[name] = column
    return columns


@dataclass(frozen=True, repr=False)
class Stats:
    """One tick's figures. `plants` is kilograms by plant, and the rest are counts by species.

    Always: population = last population + born + added - eaten - starved - aged - removed.
    """

    tick: int
    population: dict[str, int]
    born: dict[str, int]
    eaten: dict[str, int]
    starved: dict[str, int]
    aged: dict[str, int]
    added: dict[str, int]
    removed: dict[str, int]
    plants: dict[str, float]

    def __repr__(self) -> str:
        alive = [count for count in self.population.values() if count]
        return f"<Stats of tick {self.tick:,}: {sum(alive):,} animals of {len(alive)} species>"


class History(ShownInNotebook):
    """The statistics of a run, with the names of `Stats`, as arrays from the tick it began at.

    Attributes:
        tick: The tick of each row.
        population: Each species' numbers. Likewise `born`, `eaten`, `starved`, `aged`, `added`
            and `removed`.
        plants: Each plant's kilograms.
        measures: What `before_tick` returned, in the row of the tick that it saw. Where it gave
            nothing, as in the last row, there is NaN.
        stopped: Why the run ended: "ticks", "until", "stopped", or the stop condition that held.
            It is None while a clock is still going.
    """

    def __init__(
        self,
        species: Sequence[str],
        plants: Sequence[str],
        tick: Integers,
        counts: Integers,
        kilograms: Floats,
        measures: Mapping[str, Floats],
        stopped: str | None,
    ) -> None:
        self._counts, self._kilograms = _read_only(counts), _read_only(kilograms)
        self.tick = _read_only(tick)

        def by_species(field: str) -> dict[str, Integers]:
            return dict(zip(species, self._counts[:, COUNTS.index(field)].T, strict=True))

        self.population = by_species("population")
        self.born = by_species("born")
        self.eaten = by_species("eaten")
        self.starved = by_species("starved")
        self.aged = by_species("aged")
        self.added = by_species("added")
        self.removed = by_species("removed")
        self.plants: dict[str, Floats] = dict(zip(plants, self._kilograms.T, strict=True))
        self.measures = {name: _read_only(values) for name, values in measures.items()}
        self.stopped = stopped

    def _to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return everything as arrays of numbers and text, which `np.savez` stores unpickled."""
        measured = np.array(list(self.measures.values()), np.float64)
        return {
            "species": np.array(list(self.population), np.str_),
            "plants": np.array(list(self.plants), np.str_),
            "measures": np.array(list(self.measures), np.str_),
            "stopped": np.array(self.stopped or ""),
            "tick": self.tick,
            "counts": self._counts,
            "kilograms": self._kilograms,
            "measured": measured.reshape(len(self.measures), len(self)),
        }

    @classmethod
    def _from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> History:
        return cls(
            arrays["species"].tolist(),
            arrays["plants"].tolist(),
            arrays["tick"],
            arrays["counts"],
            arrays["kilograms"],
            dict(zip(arrays["measures"].tolist(), arrays["measured"], strict=True)),
            arrays["stopped"].item() or None,
        )

    def _header(self) -> list[str]:
        return [*COLUMNS, *measure_columns(self.measures).values()]

    def _rows(self) -> Iterator[list[Any]]:
        """Yield the rows of the CSV file, with None for an empty cell."""
        no_counts = [None] * len(COUNTS)
        for row, tick in enumerate(self.tick.tolist()):
            measured = [values.item(row) for values in self.measures.values()]
            measured = [None if math.isnan(value) else value for value in measured]
            for name, counts in zip(self.population, self._counts[row].T.tolist(), strict=True):
                yield [tick, name, "animal", *counts, None, *measured]
            for name, kilograms in zip(self.plants, self._kilograms[row].tolist(), strict=True):
                yield [tick, name, "plant", *no_counts, kilograms, *measured]

    def to_csv(self, path: PathLike) -> None:
        """Write one row for each tick and species or plant, with a column for each measure."""
        self._save_csv(path)

    def _save_csv(self, path: PathLike, earlier_rows: str = "") -> None:
        # A spreadsheet reads UTF-8 only after a byte-order mark, which ASCII can do without.
        plain = "".join([*self.population, *self.plants, *self.measures]).isascii()
        with replacing(path) as file:
            self._write_csv(codecs.getwriter("utf-8" if plain else "utf-8-sig")(file), earlier_rows)

    def _write_csv(self, text: SupportsWrite[str], earlier_rows: str = "") -> None:
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(self._header())
        text.write(earlier_rows)
        writer.writerows(self._rows())

    def to_pandas(self) -> pd.DataFrame:
        """Return the table that `to_csv` writes. Plants have `kg`, and animals have the counts."""
        return self._to_pandas(measure_columns(self.measures))

    def _to_pandas(self, column_of: Mapping[str, str]) -> pd.DataFrame:
        with needs("pandas", "to_pandas"):
            import pandas as pd

        names = [*self.population, *self.plants]
        is_plant = np.tile(np.arange(len(names)) >= len(self.population), len(self))
        columns: dict[str, Any] = {
            "tick": np.repeat(self.tick, len(names)),
            "name": np.tile(names, len(self)),
            "kind": np.where(is_plant, "plant", "animal"),
        }
        for place, field in enumerate(COUNTS):
            counts = np.zeros(len(is_plant), np.int64)
            counts[~is_plant] = self._counts[:, place].ravel()
            columns[field] = pd.arrays.IntegerArray(counts, is_plant.copy())
        columns["kg"] = np.full(len(is_plant), np.nan)
        columns["kg"][is_plant] = self._kilograms.ravel()
        for name, values in self.measures.items():
            columns[column_of[name]] = np.repeat(values, len(names))
        return pd.DataFrame(columns)

    def __len__(self) -> int:
        return len(self.tick)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History):
            return NotImplemented
        theirs = other._to_arrays()
        return all(
            np.array_equal(array, theirs[name], equal_nan=array.dtype.kind == "f")
            for name, array in self._to_arrays().items()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = (self.tick, self._counts, self._kilograms, self.measures)
        return History, (list(self.population), list(self.plants), *arrays, self.stopped)

    def __repr__(self) -> str:
        end = f"stopped by {self.stopped!r}" if self.stopped else "still going"
        return f"<History of ticks {self.tick[0]:,} to {self.tick[-1]:,}, {end}>"


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view


def _check_measure(name: Any, value: Any) -> float:
    if not isinstance(name, str) or not name.isprintable() or name.strip()[:1] in "=+-@":
        raise ConfigError(
            f"before_tick returned the name {shown(name)}; a measure's name must be text that "
            "does not start with =, +, - or @, which a spreadsheet would take for a formula"
        )
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, numbers.Real | np.bool_):
        with suppress(OverflowError):
            return float(value)
    raise ConfigError(
        f"before_tick returned {shown(value)} for {name!r}; give a number that fits a float"
    )


class Recorder:
    """Collects a history. Rows are only ever appended, so another thread may read at any time."""

    def __init__(self, species: Sequence[str], plants: Sequence[str]) -> None:
        self._species, self._plants = species, plants
        self._length = 0
        self._arrays: tuple[NDArray[Any], ...] = (
            np.empty(16, np.int64),
            np.empty((16, len(COUNTS), len(species)), np.int64),
            np.empty((16, len(plants)), np.float64),
        )
        self._measures: dict[str, Floats] = {}

    def make_room(self) -> None:
        """Make sure that the next `append` needs no memory."""
        if self._length == len(self._arrays[0]):
            self._measures = {
                name: np.concatenate([values, np.full_like(values, np.nan)])
                for name, values in self._measures.items()
            }
            self._arrays = tuple(np.concatenate([a, np.empty_like(a)]) for a in self._arrays)

    def append(self, *row: Any) -> None:
        for array, value in zip(self._arrays, row, strict=True):
            array[self._length] = value
        self._length += 1

    def measure(self, returned: Any) -> None:
        """Put what `before_tick` returned into the latest row."""
        # A hook such as `lambda island: island.remove(...)` returns a count by accident.
        if returned is None or isinstance(returned, numbers.Integral):
            return
        if not isinstance(returned, Mapping):
            raise ConfigError(
                f"before_tick returned {shown(returned)}; return a dict of numbers, or nothing"
            )
        for name, value in returned.items():
            number = _check_measure(name, value)
            if name not in self._measures:
                self._measures = {**self._measures, name: np.full(len(self._arrays[0]), np.nan)}
            self._measures[name][self._length - 1] = number

    def history(self, stopped: str | None) -> History:
        length = self._length
        tick, counts, kilograms = (array[:length] for array in self._arrays)
        measures = {name: values[:length].copy() for name, values in self._measures.items()}
        if stopped:
            tick, counts, kilograms = tick.copy(), counts.copy(), kilograms.copy()
        return History(self._species, self._plants, tick, counts, kilograms, measures, stopped)
