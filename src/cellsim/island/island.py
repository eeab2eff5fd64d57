"""The island: the public face of the state, the engines and the runs."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from cellsim._notebook import ShownInNotebook
from cellsim._support.checks import brief, resolve_seed, whole_number
from cellsim._support.files import PathLike
from cellsim._support.signals import finishing, uninterrupted
from cellsim._support.threads import resolve_threads
from cellsim._support.values import amount, shown, unknown
from cellsim.errors import ConfigError
from cellsim.island import checkpoint
from cellsim.island.animal import Animal
from cellsim.island.clock import Clock
from cellsim.island.config import IslandConfig, settings_of
from cellsim.island.config.traps import traps
from cellsim.island.engine.model import Model
from cellsim.island.engine.site import PlainSite
from cellsim.island.engine.state import State, as_bodies
from cellsim.island.history import History, Integers, Stats
from cellsim.island.history.recorder import Recorder
from cellsim.island.location import Location, Place, Scene
from cellsim.island.runner import BeforeTick, Hooks, Measure, OnTick, Runner, Ticker, Until
from cellsim.island.traits import MILLIGRAMS, milligrams

Engine = Literal["kernel", "python"]
Compile = Literal["auto", "always", "never"]
_ENGINES = ("kernel", "python")


class OutsideError(ConfigError, IndexError):
    """A position is not on the island."""


def _check_options(threads: int | None, engine: str) -> None:
    resolve_threads(threads)
    if engine not in _ENGINES:
        raise ConfigError(unknown("engine", engine, _ENGINES))


class Island(ShownInNotebook):
    """A grid of locations, with plants and individual animals.

    One config and one seed give one history, on any machine, engine and number of threads.
    Any thread may use an island at any time, and sees only whole ticks.

    Args:
        config: Its settings. The default is `IslandConfig()`.
        seed: Any non-negative integer. None draws one, which is kept in `seed`.
        threads: How many threads share a tick. None uses every core, if the island is large.
        engine: "kernel", or "python" for the plain and far slower reference.
    """

    def __init__(
        self,
        config: IslandConfig | None = None,
        *,
        seed: int | None = None,
        threads: int | None = None,
        engine: Engine = "kernel",
        compile: Compile = "auto",
    ) -> None:
        if config is not None and not isinstance(config, IslandConfig):
            raise ConfigError(
                f"config must be an IslandConfig, not {shown(config)}; "
                "make one with IslandConfig(...), .load(path) or .preset(name)"
            )
        _check_options(threads, engine)
        seed = resolve_seed(seed)
        config = config or IslandConfig()
        self._adopt(State.at_start(Model(config), seed), seed, threads, engine)
        for trap in traps(settings_of(config)):
            warnings.warn(trap, stacklevel=2)

    def _adopt(self, state: State, seed: int, threads: int | None, engine: Engine) -> None:
        self._ticker, self._model, self._seed = Ticker(state, engine, threads), state.model, seed
        self._threads, self._engine = threads, engine
        self._guard = self._ticker.guard
        self._recorder: Recorder | None = None
        self._clock: Clock | None = None

    @property
    def _state(self) -> State:
        return self._ticker.state

    @property
    def config(self) -> IslandConfig:
        """Its settings."""
        return self._model.config

    @property
    def seed(self) -> int:
        """The seed that repeats this island."""
        return self._seed

    @property
    def tick(self) -> int:
        """How many ticks it has made."""
        with self._guard.lock():
            return self._state.tick

    @property
    def history(self) -> History | None:
        """That of the latest `run` or clock, even if an error or Ctrl-C ended it, or None."""
        return None if self._recorder is None else self._recorder.history()

    @property
    def compilation(self) -> dict[str, str | None]:
        """For each of your methods, None if it is compiled, or else why it runs in Python."""
        return {}

    # Ticking.

    def step(self) -> Stats:
        """Make one tick, and return its statistics."""
        with self._guard.lock():
            self._ticker.advance()
            return self._ticker.stats(self._ticker.row())

    def run(
        self,
        ticks: int | None = None,
        *,
        until: Until | None = None,
        before_tick: BeforeTick | None = None,
        on_tick: OnTick | None = None,
        measure: Measure | None = None,
    ) -> History:
        """Make more ticks, as fast as possible, and return their history.

        Args:
            ticks: How many, at most. The default is the config's `ticks`.
            until: Given the island before each tick. The run ends when it returns true.
            before_tick: Given the island before each tick, and may change it. A dict of numbers
                that it returns goes into the history's `measures`.
            on_tick: Given the `Stats` of each tick.
            measure: Given the island for every row of the history, the first and last too. It
                returns a dict of numbers for the history's `measures`.
        """
        run = Runner(self, self._ticker, ticks, Hooks(until, before_tick, on_tick, measure))
        reason = None
        with finishing(lambda: run.recorder.close(reason or "stopped")):
            self._begin(run)
            while (reason := run.reason_to_stop()) is None:
                run.tick()
        return run.recorder.history()

    def _begin(self, run: Runner) -> None:
        with self._guard.lock():
            with uninterrupted():
                run.begin()
                self._recorder = run.recorder
            try:
                run.measure()
            except BaseException:
                run.recorder.close("stopped")
                raise

    def start(
        self,
        ticks: int | None = None,
        *,
        until: Until | None = None,
        before_tick: BeforeTick | None = None,
        on_tick: OnTick | None = None,
        measure: Measure | None = None,
        paused: bool = False,
    ) -> Clock:
        """Do what `run` does in the background, one tick every `tick_seconds`."""
        with self._guard.lock():
            if self._clock is not None and not self._clock.finished:
                raise ConfigError("the island already has a clock; stop() or resume() that one")
            run = Runner(self, self._ticker, ticks, Hooks(until, before_tick, on_tick, measure))
            self._begin(run)
            clock = self._clock = Clock(run, paused)
            return clock

    def hold(self) -> AbstractContextManager[Any]:
        """Keep other threads from ticking during a `with` block, so its calls see one tick."""
        return self._guard.lock()

    # Looking.

    def counts(self) -> dict[str, int]:
        """Return the number of animals of each species."""
        with self._guard.lock():
            return dict(zip(self._model.kind_named, self._state.populations(), strict=True))

    def grid(self, name: str) -> NDArray[Any]:
        """Return a (height, width) array of a species' animals, or of a plant's kilograms."""
        model = self._model
        shape = (model.height, model.width)
        with self._guard.lock():
            if isinstance(name, str) and name in model.plant_named:
                return (self._state.masses[:, model.plant(name).index] / MILLIGRAMS).reshape(shape)
            herd = self._state.herds[model.kind(name, plants=True).index]
            return herd.counts().astype(np.int64).reshape(shape)

    def table(self, name: str) -> NDArray[np.void]:
        """Return a species' animals by id: `id`, `row`, `col`, `age`, `stomach` and any `state`."""
        with self._guard.lock():
            return self._state.table(self._model.kind(name))

    def __getitem__(self, at: tuple[int, int]) -> Location:
        """Return a location as it is now, to look at."""
        return self._look_at(self._location(at))

    __iter__ = None

    def _look_at(self, location: int) -> Location:
        with self._guard.lock():
            state = self._state
            herds = [
                as_bodies(kind, *herd.read(location, location + 1))
                for kind, herd in zip(self._model.kinds, state.herds, strict=True)
            ]
            site = PlainSite(location, herds, state.masses[location].tolist())
            scene = Scene(self._model, state.tick, lambda _, beside: self._look_at(beside))
            return Location(scene, site)

    def _location(self, at: Any) -> int:
        height, width = self._model.height, self._model.width
        try:
            row, col = map(operator.index, at)
        except (TypeError, ValueError):
            raise ConfigError(f"a position is (row, col), not {shown(at)}") from None
        if not (-height <= row < height and -width <= col < width):
            raise OutsideError(
                f"({shown(row)}, {shown(col)}) is not on the island; a position is (row, col), "
                f"with rows from 0 to {height - 1} and columns from 0 to {width - 1}"
            )
        return row % height * width + col % width

    def _places(self, at: Any) -> range:
        if at is None:
            return range(self._model.locations)
        location = self._location(at)
        return range(location, location + 1)

    # Changing.

    def add(
        self,
        name: str,
        at: tuple[int, int] | None = None,
        count: int = 1,
        *,
        age: int = 0,
        stomach: float | None = None,
    ) -> None:
        """Add animals at one location, or with no `at`, spread at random.

        `stomach` is in kilograms, and None is full. If they do not all fit, none is added.
        """
        kind, places = self._model.kind(name), self._places(at)
        count, age = whole_number("count", count), whole_number("age", age)
        if age >= kind.traits.lifespan:
            raise ConfigError(
                f"age must be below the lifespan of the {name}, {kind.traits.lifespan}, "
                f"not {brief(age)}"
            )
        content = kind.meal if stomach is None else milligrams(amount("stomach", stomach, 1e12))
        if content > kind.meal:
            raise ConfigError(
                f"stomach must be at most the meal of the {name}, {kind.traits.meal:g} kg, "
                f"not {stomach}"
            )
        with self._guard.lock(), uninterrupted():
            self._state.add(kind, places, count, age, content)

    def remove(
        self,
        name: str,
        at: tuple[int, int] | None = None,
        count: int | None = None,
        *,
        ids: Iterable[int] | None = None,
    ) -> int:
        """Remove animals of a species, and return how many there were to remove.

        `at` and `ids` narrow down which may go. Of those, `count` are chosen at random, or all.
        """
        kind, places = self._model.kind(name), self._places(at)
        count = None if count is None else whole_number("count", count)
        wanted = None if ids is None else _as_ids(ids)
        with self._guard.lock(), uninterrupted():
            return self._state.remove(kind, places, count, wanted)

    # Keeping.

    def save(self, path: PathLike) -> None:
        """Write a checkpoint. A failure leaves any earlier file at `path` as it was."""
        checkpoint.write(path, self._snapshot())

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        species: Iterable[type[Animal]] = (),
        place: type[Place] | None = None,
        threads: int | None = None,
        engine: Engine = "kernel",
        compile: Compile = "auto",
    ) -> Island:
        """Read a checkpoint, to go on exactly as if the run had never stopped.

        A checkpoint holds no code, so pass any classes that the island used as `species`.
        """
        _check_options(threads, engine)
        island = object.__new__(cls)
        island._adopt(*checkpoint.read(path, species), threads, engine)
        return island

    def _snapshot(self) -> checkpoint.Snapshot:
        with self._guard.lock():
            return checkpoint.snapshot(self._state, self._seed)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.config, self._snapshot(), self._threads, self._engine

    def __setstate__(self, kept: tuple[Any, ...]) -> None:
        config, snapshot, threads, engine = kept
        self._adopt(*checkpoint.restore(snapshot, config), threads, engine)

    def __repr__(self) -> str:
        state = self._state
        return (
            f"<Island {self._model.width} wide, {self._model.height} high, at tick {state.tick:,}: "
            f"{sum(state.populations()):,} animals>"
        )


def _as_ids(ids: Any) -> Integers:
    is_many = isinstance(ids, Iterable) and not isinstance(ids, np.ndarray | str | bytes)
    listed = list(ids) if is_many else ids
    with suppress(ValueError):
        values = np.asarray(listed)
        if values.size == 0 or values.dtype.kind in "iu":
            return values.astype(np.int64).ravel()
    raise ConfigError(f"ids must be whole numbers, as in table(name)['id'], not {shown(listed)}")
