"""`sweep`: checks what is asked, makes the runs that are missing, and gathers them."""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, Protocol

from cellsim._support.checks import resolve_seed, whole_number
from cellsim._support.files import PathLike
from cellsim._support.values import shown
from cellsim.errors import CellsimError, ConfigError
from cellsim.island.config import IslandConfig
from cellsim.island.runner import BeforeTick
from cellsim.island.sweeps import shipping
from cellsim.island.sweeps.checks import check_combinations
from cellsim.island.sweeps.fingerprint import Fingerprint
from cellsim.island.sweeps.folder import DamagedRunError, Folder
from cellsim.island.sweeps.grid import Job, checked_grid, combinations, identity, seed_of
from cellsim.island.sweeps.manifest import Manifest
from cellsim.island.sweeps.results import SweepFailure, SweepResults, SweepRun, finished
from cellsim.island.sweeps.worker import run_island
from cellsim.jobs import Failure, check_executor, outcomes, progress_bar

if TYPE_CHECKING:
    from concurrent.futures import Executor

    class DaskClient(Protocol):
        def get_executor(self) -> Executor: ...


_FAILURES_SHOWN = 10


class SweepFailedError(CellsimError):
    """No run of a sweep finished."""


def sweep(
    config: IslandConfig | None,
    vary: Mapping[str, Iterable[Any]],
    *,
    replicates: int = 1,
    ticks: int | None = None,
    seed: int | None = None,
    before_tick: BeforeTick | None = None,
    executor: Executor | DaskClient | None = None,
    out: PathLike | None = None,
    on_run: Callable[[SweepRun], object] | None = None,
    progress: bool = False,
) -> SweepResults:
    """Run an island for every combination of some values, times replicates.

    A run that fails is left out, with a warning, and is listed in the results' `failures`.
    If every run fails, that is an error.

    Args:
        config: The settings that the runs share. None is `IslandConfig()`.
        vary: The values to try for each setting, as in `{"species.wolf.litter": [2, 3, 4]}`.
        replicates: How many runs each combination gets, each with another seed.
        ticks: How long a run is, at most. The default is the config's `ticks`.
        seed: The root of the replicates' seeds. None takes that of the sweep stored in `out`,
            or else draws one.
        before_tick: As in `Island.run`. Each run gets a fresh copy of it, and of what it uses.
        executor: A `concurrent.futures.Executor` or a `dask.distributed.Client`, which is left
            open. None starts a process for each core.
        out: A folder in which each run is stored as it finishes. Runs that are there already
            are read, and not made again.
        on_run: Given each new `SweepRun` as it finishes, on the calling thread.
        progress: Show a bar on standard error, if that is a terminal.
    """
    replicates = whole_number("replicates", replicates, 1)
    config = _checked_config(config)
    grid = checked_grid(vary, replicates)
    if ticks is not None:
        if "ticks" in grid:
            raise ConfigError("ticks is both given and varied; leave one out")
        config = config.updated({"ticks": whole_number("ticks", ticks)})
    root = resolve_seed(seed)
    _check_options(before_tick, on_run, out)
    check_executor(executor)

    packed = shipping.pack(config, before_tick, lambda message: _warn(message, depth=2))
    code = shipping.own_code(config, before_tick)
    fingerprint = functools.cache(lambda: Fingerprint(code))
    for key in check_combinations(config, grid, replicates, lambda: fingerprint().words):
        _warn(
            f"every value of {key} gives the same island; look for a setting that overrides it, "
            "as `only` does a species, `count` its `density`, and a terrain a plant's `growth`"
        )
    folder = None
    if out is not None:
        folder = Folder.claim(out, Manifest.of(root, grid, config, fingerprint()), seed is None)
        root = folder.manifest.seed

    seeds = [seed_of(root, replicate) for replicate in range(replicates)]
    jobs = [Job(values, *pair) for values in combinations(grid) for pair in enumerate(seeds)]
    runs = _stored_runs(folder, jobs) if folder else {}
    missing = [job for job in jobs if _key(job) not in runs]
    if folder and missing:
        folder.prepare_to_store()
    failures: dict[object, SweepFailure] = {}
    with (
        progress_bar(progress, "Runs", len(runs), len(jobs)) as advance,
        closing(outcomes(run_island, packed, missing, executor)) as ended,
    ):
        for job, outcome in ended:
            if isinstance(outcome, Failure):
                failures[_key(job)] = SweepFailure(dict(job.values), *job[1:], *outcome)
            else:
                if folder:
                    folder.store(job, outcome)
                run = runs[_key(job)] = finished(job, outcome)
                if on_run is not None:
                    on_run(run)
            advance(failed=len(failures))

    order = [_key(job) for job in jobs]
    results = SweepResults(
        (runs[key] for key in order if key in runs),
        (failures[key] for key in order if key in failures),
        root,
    )
    _report_failures(results)
    return results


def _checked_config(config: Any) -> IslandConfig:
    if config is not None and not isinstance(config, IslandConfig):
        raise ConfigError(
            f"config must be an IslandConfig, not {shown(config)}; "
            "make one with IslandConfig(...), .load(path) or .preset(name)"
        )
    return config or IslandConfig()


def _check_options(before_tick: Any, on_run: Any, out: Any) -> None:
    for name, hook in (("before_tick", before_tick), ("on_run", on_run)):
        if hook is not None and not callable(hook):
            raise ConfigError(f"{name} must be a function, not {shown(hook)}")
    if out is not None and (not isinstance(out, str | os.PathLike) or out == ""):
        raise ConfigError(f"out must be the path of a folder, not {shown(out)}")


def _key(job: Job) -> object:
    return identity(job.values), job.replicate


def _warn(message: str, depth: int = 0) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=3 + depth)


def _stored_runs(folder: Folder, jobs: Sequence[Job]) -> dict[object, SweepRun]:
    runs = {}
    for job in filter(folder.holds, jobs):
        try:
            runs[_key(job)] = finished(job, folder.read(job))
        except DamagedRunError:
            _warn(f"{folder.file_of(job)} is damaged, so that run is made again", depth=1)
    return runs


def _report_failures(results: SweepResults) -> None:
    failures = results.failures
    if not failures:
        return
    lines = [str(failure) for failure in failures[:_FAILURES_SHOWN]]
    if len(failures) > _FAILURES_SHOWN:
        lines.append(f"and {len(failures) - _FAILURES_SHOWN:,} more")
    listing = "".join(f"\n  {line}" for line in lines)
    if not results.runs:
        error = SweepFailedError(f"every run of the sweep failed:{listing}")
        if failures[0].traceback:
            error.add_note(f"\nThe first of them:\n{failures[0].traceback}")
        raise error
    total = len(results.runs) + len(failures)
    _warn(
        f"{len(failures):,} of {total:,} runs failed, and are not in the table:{listing}", depth=1
    )
