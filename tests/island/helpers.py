"""Small islands for tests, and random configs for property tests."""

import numpy as np
from hypothesis import strategies as st

from cellsim import Island, IslandConfig
from cellsim.island.config import settings_of
from cellsim.island.config.classes import state_of

SPECIES = list(IslandConfig().species)
CAUSES = ("eaten", "starved", "aged", "removed")


def empty(*names, width=1, height=1, **changes):
    """A config of these species with no animals, which neither breed nor walk unless told to.

    In `changes`, `wolf__litter=4` stands for species.wolf.litter.
    """
    still = {"count": 0, "breed_chance": 0, "move_chance": 0}
    config = IslandConfig(
        width=width, height=height, only=names, stop="never", species=dict.fromkeys(names, still)
    )
    return config.updated(
        {"species." + key.replace("__", "."): value for key, value in changes.items()}
    )


def small(**changes):
    return IslandConfig(**{"width": 4, "height": 3, **changes})


def fill(island, name, count, **options):
    """Put `count` animals in every location."""
    for at in np.ndindex(island.config.height, island.config.width):
        island.add(name, at=at, count=count, **options)


def contents(island):
    """Everything on an island, in a form that == compares."""
    place = settings_of(island.config).place
    return (
        island.tick,
        {name: island.table(name).tolist() for name in island.config.species},
        {name: island.grid(name).tolist() for name in island.config.plants},
        {key: island.grid(key).tolist() for key in (state_of(place) if place else ())},
    )


def assert_same_run(first: Island, second: Island, ticks):
    assert contents(first) == contents(second)
    for _ in range(ticks):
        assert first.step() == second.step()
        assert contents(first) == contents(second)


chances = st.sampled_from([0, 0.1, 0.3, 0.5, 0.85, 1])


@st.composite
def configs(draw):
    """Crowded little islands with terrain, two plants, packs, cannibals and tiny masses."""
    names = draw(st.lists(st.sampled_from(SPECIES), min_size=1, max_size=4, unique=True))
    width, height = draw(st.integers(1, 5)), draw(st.integers(1, 4))
    row = st.text("..~", min_size=width, max_size=width)
    rows = draw(st.lists(row, min_size=height, max_size=height))
    rows[0] = "." + rows[0][1:]
    foods = st.sampled_from([*names, "plant", "moss"])
    species = {}
    for name in names:
        capacity = draw(st.sampled_from([1, 3, 6, 12, 70]))
        species[name] = {
            "weight": draw(st.sampled_from([0.000001, 0.3, 2, 500])),
            "meal": draw(st.sampled_from([0, 0.000003, 0.45, 1, 8])),
            "capacity": capacity,
            "density": capacity * draw(st.sampled_from([0.6, 0.2, 1])),
            "speed": draw(st.sampled_from([1, 0, 2, 6])),
            "endurance": draw(st.sampled_from([7, 2, 20])),
            "lifespan": draw(st.sampled_from([30, 1, 5])),
            "maturity": draw(st.integers(0, 3)),
            "breed_chance": 1 - draw(chances),
            "litter": draw(st.sampled_from([2, 0, 1, 9])),
            "nests": draw(st.sampled_from([1, 0, 2, 40])),
            "move_chance": 1 - draw(chances),
            "pack_size": draw(st.sampled_from([1, 1, 2, 5])),
            "diet": draw(st.dictionaries(foods, chances, max_size=4)),
        }
    return IslandConfig(
        map=rows,
        stop="never",
        only=names,
        species=species,
        plants={
            "plant": {"growth": draw(st.sampled_from([0, 3, 100])), "capacity": 20},
            "moss": {"weight": 0.07, "capacity": 30, "growth": 0.5},
        },
        terrain={
            "water": {
                "symbol": "~",
                "growth": {"plant": 0},
                "passable_by": draw(st.lists(st.sampled_from(names), unique=True)),
            }
        },
    )


seeds = st.integers(0, 2**70)
