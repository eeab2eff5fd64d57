"""Checkpoints. The checksum is put right first, so that the checks behind it are reached."""

import hashlib
import tempfile
from pathlib import Path

from cellsim import CheckpointError, Island, IslandConfig, LimitError, Place
from cellsim.island import checkpoint
from cellsim.island.species import Rabbit
from tools.fuzz.settings import is_small


class TaggedRabbit(Rabbit):
    state = {"tag": 0.5}  # noqa: RUF012


class Pond(Place):
    state = {"depth": 1.5}  # noqa: RUF012


_FOLDER = tempfile.TemporaryDirectory()
_FILE = Path(_FOLDER.name, "fuzz.checkpoint")


def _seed(config: IslandConfig) -> bytes:
    island = Island(config.with_species(TaggedRabbit).with_place(Pond), seed=1)
    island.run(2)
    island.remove("rabbit", count=1)
    island.save(_FILE)
    snapshot = checkpoint.decode(_FILE.read_bytes())
    # The species that take no part would only dilute the mutations.
    tables = snapshot.header["config"]
    tables["species"] = {name: tables["species"][name] for name in island.config.species}
    return b"".join(checkpoint.encode(snapshot))[:-32]


_CHANGES = {"species.rabbit.density": 4, "species.wolf.pack_size": 2}
_RIVER = {"map": ".~", "terrain.river": {"symbol": "~", "passable_by": ["wolf"], "capacity": 3}}
_RIVER |= {"edges": "wrap", "schedule": ["move", "eat", "age", "breed"]}
_SMALL = IslandConfig(width=2, height=2, only=["wolf", "rabbit"]).updated(_CHANGES)
SEEDS = [_seed(_SMALL), _seed(_SMALL.updated(_RIVER))]


def check(data: bytes) -> None:
    _FILE.write_bytes(data + hashlib.sha256(data).digest())
    try:
        island = Island.load(_FILE, species=[TaggedRabbit], place=Pond, threads=1)
        if is_small(island.config):
            island.step()
            island.step()
    except (CheckpointError, LimitError):
        return
    for name, traits in island.config.species.items():
        assert island.counts()[name] == len(island.table(name))
        assert island.grid(name).max() <= traits.capacity
