"""Islands on which most locations lack most species, so that the kernel skips them."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cellsim import Direction, Island, IslandConfig
from cellsim.island.species import Rabbit
from tests.island.engine.unruly import unruly_configs
from tests.island.helpers import contents, empty, seeds


@settings(max_examples=settings().max_examples // 2)
@given(unruly_configs(), seeds, st.sampled_from([(64, 2), (13, 11), (3, 65)]), st.data())
def test_skipping_changes_nothing(config, seed, shape, data):
    width, height = shape
    counts = {f"species.{name}.count": 0 for name in config.species}
    config = config.updated({"map": ["." * width] * height, **counts})
    ways = [{"engine": "python"}, {"threads": 1}, {"threads": 3}, {"compile": "never"}]
    islands = [Island(config, seed=seed, **way) for way in ways]
    rng = np.random.default_rng(seed)
    for _ in range(2):
        for name, traits in config.species.items():
            share = data.draw(st.sampled_from([0.03, 0, 0.3]))
            room = traits.capacity - islands[0].grid(name)
            wanted = (rng.random(room.shape) < share) * rng.integers(4, size=room.shape)
            for island in islands:
                island.add(name, np.clip(room, 0, wanted), stomach=0)
        histories = [island.run(3) for island in islands]
        for island, history in zip(islands[1:], histories[1:], strict=True):
            assert history == histories[0]
            assert contents(island) == contents(islands[0])


@settings(max_examples=settings().max_examples // 10)
@given(unruly_configs(), seeds)
def test_a_dense_species_may_become_sparse(config, seed):
    rabbits = {"capacity": 6, "density": 3}
    config = config.updated({"map": ["." * 23] * 3, "species.rabbit": rabbits})
    config = config.updated({f"species.{n}.count": 5 for n in config.species if n != "rabbit"})
    kernel, plain = Island(config, seed=seed, threads=2), Island(config, seed=seed, engine="python")
    for island in (kernel, plain):
        island.run(1)
        island.remove("rabbit", count=max(island.counts()["rabbit"] - 12, 0))
    assert kernel.run(4) == plain.run(4)
    assert contents(kernel) == contents(plain)


class Heir(Rabbit):
    def choose_direction(self, here):
        if here.col == 0:
            self.die("flu")
        return Direction.STAY

    def hop(self, here):
        self.move_by(0, -1)


def test_those_who_die_when_nobody_walks_keep_no_later_arrival_out():
    rabbits = {"capacity": 2, "density": 2, "move_chance": 1}
    changes = {"species.rabbit": rabbits, "only": ["rabbit"], "schedule": ["move", "rabbit.hop"]}
    island = Island(IslandConfig(width=2, height=1).with_species(Heir).updated(changes), seed=1)
    island.step()
    assert island.grid("rabbit").tolist() == [[2, 0]]


class Shover(Rabbit):
    def eat(self, here):
        for other in here.animals("caterpillar"):
            other.move_by(0, 5)


def test_who_is_moved_while_others_eat_breeds_by_the_food_where_it_lands():
    config = empty("rabbit", "caterpillar", width=9).with_species(Shover)
    breeding = {"breed_chance": 1, "litter": 3, "maturity": 0}
    island = Island(config.updated({"species.caterpillar": breeding}), seed=1)
    island.add("rabbit", (0, 0), stomach=0)
    island.add("caterpillar", (0, 0), 2)
    island.step()
    assert island.grid("caterpillar")[0, 5] == 5
