"""What a sweep gives back: its runs, its failures, and one tidy table."""

from __future__ import annotations

import codecs
import copy
import csv
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cellsim._support.extras import needs
from cellsim._support.files import PathLike, replacing
from cellsim.island.history import COLUMNS, History, measure_columns
from cellsim.island.sweeps.folder import Folder
from cellsim.island.sweeps.grid import Job, as_cell, label

if TYPE_CHECKING:
    import pandas as pd


def _place(values: Mapping[str, Any], replicate: int) -> str:
    return ", ".join(filter(None, [label(values), f"replicate {replicate}"]))


@dataclass(frozen=True, repr=False)
class SweepRun:
    """One finished run. `Island(config.updated(run.values), seed=run.seed)` repeats it.

    Attributes:
        values: The value of each varied setting.
        replicate: Its number among the runs with these values, from 0.
        seed: The island's seed, which is the same for this replicate of every combination.
        history: Its `History`.
    """

    values: dict[str, Any]
    replicate: int
    seed: int
    history: History

    def __repr__(self) -> str:
        return f"<SweepRun {_place(self.values, self.replicate)}>"


@dataclass(frozen=True, repr=False)
class SweepFailure:
    """One run that did not finish. It has `values`, `replicate` and `seed`, as a `SweepRun` does.

    Attributes:
        error: What went wrong.
        traceback: Where it went wrong, as text. It is empty if the run's process died.
    """

    values: dict[str, Any]
    replicate: int
    seed: int
    error: str
    traceback: str

    def __str__(self) -> str:
        return f"{_place(self.values, self.replicate)} (seed {self.seed}): {self.error}"

    def __repr__(self) -> str:
        return f"<SweepFailure {self}>"


def finished(job: Job, history: History) -> SweepRun:
    return SweepRun(copy.deepcopy(job.values), job.replicate, job.seed, history)


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from taking text, such as the rows of a map, for a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


class SweepResults:
    """The runs of a sweep, in order of combination and then of replicate.

    Attributes:
        runs: Each `SweepRun` that finished.
        failures: A `SweepFailure` for each run that did not.
        seed: The root seed, which repeats the whole sweep.
    """

    def __init__(
        self, runs: Iterable[SweepRun], failures: Iterable[SweepFailure], seed: int
    ) -> None:
        self.runs, self.failures, self.seed = list(runs), list(failures), seed

    @classmethod
    def load(cls, path: PathLike) -> SweepResults:
        """Read the runs that a sweep has stored so far. It needs none of the sweep's code."""
        folder = Folder(path)
        runs = [finished(job, folder.read(job)) for job in folder.stored_jobs()]
        return cls(runs, [], folder.manifest.seed)

    def _labels(self) -> list[str]:
        return [*(self.runs[0].values if self.runs else ()), "replicate", "seed"]

    def _measures(self) -> dict[str, str]:
        """Return the column of each measure of any run."""
        names = (name for run in self.runs for name in run.history.measures)
        return measure_columns(names, self._labels())

    def _label_cells(self, run: SweepRun) -> list[Any]:
        return [*map(as_cell, run.values.values()), run.replicate, run.seed]

    def _rows(self) -> Iterator[list[Any]]:
        measures, shared = list(self._measures()), len(COLUMNS)
        for run in self.runs:
            labels = [_as_text(cell) for cell in self._label_cells(run)]
            own = list(run.history.measures)
            for row in run.history._rows():
                if own != measures:
                    measured = dict(zip(own, row[shared:], strict=True))
                    row[shared:] = map(measured.get, measures)
                yield labels + row

    def to_csv(self, path: PathLike) -> None:
        """Write the rows of every history, each after its run's values, replicate and seed."""
        header = [*self._labels(), *COLUMNS, *self._measures().values()]
        # A spreadsheet reads UTF-8 only after a byte-order mark, which ASCII can do without.
        plain = "".join(header).isascii() and all(
            str([run.values, *run.history.population, *run.history.plants]).isascii()
            for run in self.runs
        )
        with replacing(path) as file:
            text = codecs.getwriter("utf-8" if plain else "utf-8-sig")(file)
            writer = csv.writer(text, lineterminator="\n")
            writer.writerow(header)
            writer.writerows(self._rows())

    def to_pandas(self) -> pd.DataFrame:
        """Return the table that `to_csv` writes."""
        with needs("pandas", "to_pandas"):
            import pandas as pd

        if not self.runs:
            return pd.DataFrame(columns=[*self._labels(), *COLUMNS])
        column_of = self._measures()
        tables = [run.history._to_pandas(column_of) for run in self.runs]
        labels = pd.DataFrame(map(self._label_cells, self.runs), columns=self._labels())
        run_of_row = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        histories = pd.concat(tables, ignore_index=True)
        return pd.concat([labels.take(run_of_row).reset_index(drop=True), histories], axis=1)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SweepResults):
            return NotImplemented
        return vars(self) == vars(other)

    def __repr__(self) -> str:
        varied = ", ".join(self._labels()[:-2])
        return (
            f"<SweepResults of {len(self.runs):,} run{'s' * (len(self.runs) != 1)}"
            + (f" over {varied}" if varied else "")
            + (f"; {len(self.failures):,} failed>" if self.failures else ">")
        )
