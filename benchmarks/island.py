"""The island's speed, memory and ecology: python -m benchmarks.island [speed|size|...]."""

import copy
import os
import re
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.island_ecology import ecology
from benchmarks.island_profile import profile_table
from benchmarks.report import Figure, Section, number, race, table, timed
from cellsim import History, Island, IslandConfig
from cellsim.island.species import Wolf

WARM_TICKS = 100
# Sheep and wolves at the start. Mesa also steps its grass, so it does best when crowded.
MESA_HERDS = [(100, 50), (2_500, 1_250), (10_000, 2_500)]


def animal_ticks(history: History) -> int:
    return sum(int(counts[:-1].sum()) for counts in history.population.values())


@cache
def warmed(config: IslandConfig, threads: int) -> Island:
    island = Island(config, seed=1, threads=threads)
    island.run(WARM_TICKS)
    return island


def ticking(island: Island, ticks: int) -> Callable[[], tuple[float, object]]:
    """Return a runner that gives the seconds for each animal-tick, and the history."""

    def run() -> tuple[float, object]:
        seconds, history = timed(partial(island.run, ticks))
        return seconds / animal_ticks(history), history

    return run


def mesa_ticking(sheep: int, wolves: int) -> tuple[float, object]:
    from mesa.examples.advanced.wolf_sheep import agents
    from mesa.examples.advanced.wolf_sheep.model import WolfSheep
    from mesa.experimental.devs import ABMSimulator

    simulator = ABMSimulator()
    model = WolfSheep(100, 100, sheep, wolves, seed=1, simulator=simulator)
    seconds, animals = 0.0, 0
    for _ in range(10):
        animals += sum(len(model.agents_by_type[kind]) for kind in (agents.Sheep, agents.Wolf))
        seconds += timed(partial(simulator.run_for, 1))[0]
    return seconds / animals, None


def speed() -> Section:
    default = IslandConfig()
    mesa = {
        f"Mesa, {s:,} sheep and {w:,} wolves": partial(mesa_ticking, s, w) for s, w in MESA_HERDS
    }
    ours = "cellsim, default island, one thread"
    best = race({ours: ticking(copy.copy(warmed(default, 1)), 20), **mesa}, rounds=3, same=False)
    one, two = (ticking(copy.copy(warmed(default, threads)), 10) for threads in (1, 2))
    threaded = race({"one": one, "two": two}, rounds=40)
    tiny = IslandConfig(width=8, height=5)
    twins = {
        engine: Island(tiny, seed=1, threads=1, engine=engine) for engine in ("kernel", "python")
    }
    engines = race({engine: ticking(island, 4) for engine, island in twins.items()}, rounds=3)
    rows = [[name, number(1 / seconds)] for name, seconds in best.items()]
    return Section(
        "Ticks",
        f"The default island after {WARM_TICKS} ticks, against the wolf-sheep example that comes "
        "with Mesa, on 100×100, at the best of three starting populations. Mesa's example has "
        "other rules, so it is a yardstick and not the same work. The thread counts and the two "
        "engines do the same work, and their histories are checked equal; the engines run on 8×5.",
        [
            Figure(
                "Default island, one thread, against Mesa, in animal-ticks a second",
                min(best[name] for name in mesa) / best[ours],
                at_least=2000,
            ),
            Figure(
                "Default island, two threads against one", threaded["one"] / threaded["two"], 1.7
            ),
            Figure("The kernel against the Python engine", engines["python"] / engines["kernel"]),
        ],
        table(["Simulator", "Animal-ticks a second"], rows)
        + "\n\n"
        + profile_table(copy.copy(warmed(default, 1))),
    )


class Relay(Wolf):
    def choose_distance(self, here: object) -> int:
        return super().choose_distance(here)


def features() -> Section:
    default = IslandConfig()
    mapped = default.updated(
        {
            "map": ["." * 50 + "T" * 50] * 20,
            "terrain.forest": {"symbol": "T", "growth": {"plant": 100}},
        }
    )
    plain = copy.copy(warmed(default, 1))
    best = race(
        {
            "plain": ticking(plain, 4),
            "mapped": ticking(copy.copy(warmed(mapped, 1)), 4),
            "override": ticking(copy.copy(warmed(default.with_species(Relay), 1)), 4),
        },
        rounds=15,
    )
    river = ticking(warmed(IslandConfig.preset("river"), 1), 4)
    other = race({"plain": ticking(plain, 4), "river": river}, rounds=15, same=False)
    return Section(
        "Terrain, packs and overrides",
        "Time for each animal-tick, over the default island's, on one thread. The first two give "
        "the default island's history, which is checked. The river preset is other work.",
        [
            Figure("With a map of two like terrains", best["mapped"] / best["plain"], at_most=1.05),
            Figure("With the wolf's `choose_distance` in Python", best["override"] / best["plain"]),
            Figure(
                "The river preset: barriers, two plants, packs", other["river"] / other["plain"]
            ),
        ],
    )


def _kibibytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _footprint(width: int, height: int) -> tuple[float, float]:
    before = _kibibytes("VmRSS")
    island = Island(IslandConfig(width=width, height=height), seed=1, threads=1)
    peak = max(sum(island.run(150).population.values()))
    seconds = min(ticking(island, 200_000 // (width * height) // 5)()[0] for _ in range(5))
    return (_kibibytes("VmHWM") - before) * 1024 / max(peak, sum(island.counts().values())), seconds


def size() -> Section:
    found = []
    for shape in ((100, 20), (200, 100)):
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            found.append(pool.submit(_footprint, *shape).result())
    (memory, seconds), (large_memory, large_seconds) = found
    return Section(
        "Memory and size",
        "The rise in a fresh process's peak resident memory, from before the island is made until "
        "its population has levelled off, over the peak population. Ten times the area is 200×100.",
        [
            Figure("Default island, memory for each animal", memory, at_most=64, unit=" bytes"),
            Figure("Ten times the area, memory for each animal", large_memory, None, 64, " bytes"),
            Figure(
                "Ten times the area, time for each animal-tick", large_seconds / seconds, None, 1.25
            ),
        ],
    )


def _write_plainly(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def checkpoints() -> Section:
    island = copy.copy(warmed(IslandConfig(), 2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "island.checkpoint")
        island.save(path)
        data, animals = path.read_bytes(), sum(island.counts().values())
        works = {
            "ticks": partial(island.run, 10),
            "save": partial(island.save, path),
            "load": partial(Island.load, path),
            "disk": partial(_write_plainly, Path(folder, "plain"), data),
        }
        best = race({name: partial(timed, work) for name, work in works.items()}, same=False)
        if Island.load(path).run(2) != island.run(2):
            raise SystemExit("the loaded island differs from the saved one")
    tick = best["ticks"] / 10
    return Section(
        "Checkpoints",
        "The default island, in units of its own tick on two threads. A save waits for the disk.",
        [
            Figure("Saving the default island", best["save"] / tick, at_most=20, unit=" ticks"),
            Figure("Of which writing as many bytes takes", best["disk"] / tick, unit=" ticks"),
            Figure("Loading the default island", best["load"] / tick, at_most=20, unit=" ticks"),
            Figure("File size for each animal", len(data) / animals, unit=" bytes"),
        ],
    )


PARTS = {part.__name__: part for part in (speed, features, size, checkpoints, ecology)}


def measure() -> list[Section]:
    return [part() for part in PARTS.values()]


if __name__ == "__main__":
    if strange := set(sys.argv[1:]) - PARTS.keys():
        raise SystemExit(f"unknown part {strange.pop()!r}; choose from {', '.join(PARTS)}")
    for name in sys.argv[1:] or PARTS:
        print(PARTS[name]().markdown(), flush=True)
