"""What a release made, kept in data/. To pin a new release, add to these and run this module."""

import hashlib
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import cellsim
from cellsim import Board, Island, IslandConfig, Pattern, Plane, Rule
from cellsim.life import CATALOGUE
from tests.released.models import PickyBoar, SickRabbit, Tracker, cull

DATA = Path(__file__).with_name("data")
CLASSES = [SickRabbit, Tracker, PickyBoar]
OVERRIDDEN = IslandConfig(
    width=5,
    height=4,
    ticks=12,
    only=["wolf", "rabbit", "boar", "mouse"],
    species={"wolf": {"pack_size": 3}},
    params={"mortality": 0.1, "quota": 2},
).with_species(*CLASSES)
ISLANDS = {
    "default": lambda: IslandConfig.preset("default"),
    "river": lambda: IslandConfig.preset("river"),
    "wolf-sheep": lambda: IslandConfig.preset("wolf-sheep"),
    "overridden": lambda: OVERRIDDEN,
}


def run(name, **options):
    island = Island(ISLANDS[name](), seed=7, **options)
    return island, island.run(25, before_tick=cull if name == "overridden" else None)


def digest(island):
    tables = [island.table(name).tobytes() for name in island.config.species]
    return hashlib.sha256(b"".join(tables)).hexdigest()


def sweep(**options):
    with ThreadPoolExecutor(1) as pool:
        vary = {"params.quota": [0, 3]}
        return cellsim.sweep(
            OVERRIDDEN, vary, replicates=2, seed=3, before_tick=cull, executor=pool, **options
        )


def stepped(simulator, generations):
    simulator.step(generations)
    return simulator


def aged_board():
    board = Board.random((20, 70), seed=1, rule="B2/S345/4", edges="K70*,20")
    board.track_ages = True
    return stepped(board, 5)


def small_island():
    island = Island(IslandConfig(width=3, height=2, only=["wolf", "deer"]), seed=1)
    island.run(3)
    return island


PICKLED = {
    "rule": lambda: Rule("B2-a/S12"),
    "pattern": lambda: Pattern.named("glider").replace(grid="T20,20", comments="a", generation=4),
    "board": aged_board,
    "plane": lambda: stepped(Plane(Pattern.named("r-pentomino")), 200),
    "outcome": lambda: Board.from_pattern(Pattern.named("blinker"), shape=9).settle(10),
    "identity": lambda: Pattern.named("glider").identify(),
    "entry": lambda: CATALOGUE["block"],
    "config": lambda: IslandConfig.preset("river").updated({"params.a": 2}),
    "config-with-classes": lambda: OVERRIDDEN,
    "history": lambda: run("overridden")[1],
    "stats": lambda: small_island().step(),
    "island": small_island,
    "sweep-results": sweep,
}


def stop_halfway(run):
    if len(list((DATA / "sweep" / "runs").iterdir())) == 2:
        raise KeyboardInterrupt


def record():
    for name in ISLANDS:
        island, history = run(name)
        history.to_csv(DATA / f"{name}.csv")
        (DATA / f"{name}.sha256").write_text(digest(island))
    island = Island(OVERRIDDEN, seed=7)
    island.run(10, before_tick=cull)
    island.save(DATA / "overridden.checkpoint")
    (DATA / "river.toml").write_text(IslandConfig.preset("river").to_toml(), encoding="utf-8")
    for name, make in PICKLED.items():
        (DATA / f"{name}.pickle").write_bytes(pickle.dumps(make()))
    with suppress(KeyboardInterrupt):
        sweep(out=DATA / "sweep", on_run=stop_halfway)


if __name__ == "__main__":
    if any(DATA.glob("*.pickle")):
        sys.exit(f"{DATA} holds an earlier release's files; point DATA at a new folder")
    record()
