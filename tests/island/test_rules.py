"""Each rule of the model, seen in the kernel. The property tests tie the reference to it."""

import numpy as np
import pytest

from cellsim import Island, IslandConfig
from tests.island.helpers import SPECIES, empty, fill, small

# Percent, written out apart from the species' classes.
DIET = {
    "wolf": "horse 10 deer 15 rabbit 60 mouse 80 goat 60 sheep 70 boar 15 buffalo 10 duck 40",
    "boa": "fox 15 rabbit 20 mouse 40 duck 10",
    "fox": "rabbit 70 mouse 90 duck 60 caterpillar 40",
    "bear": "boa 80 horse 40 deer 80 rabbit 80 mouse 90 goat 70 sheep 70 boar 50 buffalo 20 "
    "duck 10",
    "eagle": "fox 10 rabbit 90 mouse 90 duck 80",
    "mouse": "caterpillar 90 plant 100",
    "boar": "mouse 50 caterpillar 90 plant 100",
    "duck": "caterpillar 90 plant 100",
    **dict.fromkeys(["horse", "deer", "rabbit", "goat", "sheep", "buffalo"], "plant 100"),
}
LINKS = {
    (eater, food): int(percent) / 100
    for eater, row in DIET.items()
    for food, percent in zip(row.split()[::2], row.split()[1::2], strict=True)
}
# Weight, capacity, speed and meal.
REQUIRED = {
    "wolf": (50, 30, 3, 8),
    "boa": (15, 30, 1, 3),
    "fox": (8, 30, 2, 2),
    "bear": (500, 5, 2, 80),
    "eagle": (6, 20, 3, 1),
    "horse": (400, 20, 4, 60),
    "deer": (300, 20, 4, 50),
    "rabbit": (2, 150, 2, 0.45),
    "mouse": (0.05, 500, 1, 0.01),
    "goat": (60, 140, 3, 10),
    "sheep": (70, 140, 3, 15),
    "boar": (400, 50, 2, 50),
    "buffalo": (700, 10, 3, 100),
    "duck": (1, 200, 4, 0.15),
    "caterpillar": (0.01, 1000, 0, 0),
}
BARE = {"plants.plant.capacity": 0}


def assert_rate(hits, trials, chance):
    assert abs(hits - trials * chance) <= 4.5 * np.sqrt(trials * chance * (1 - chance))


def one_each(config, *names, seed=1):
    """An island with one of each species in every location: the first hungry, the rest full."""
    island = Island(config.updated({f"species.{name}.capacity": 1 for name in names}), seed=seed)
    for name in names:
        stomach = config.species[name].meal / 2 if name == names[0] else None
        island.add(name, count=config.width * config.height, stomach=stomach)
    return island


def test_required_numbers():
    config = IslandConfig()
    assert {
        n: (t.weight, t.capacity, t.speed, t.meal) for n, t in config.species.items()
    } == REQUIRED
    assert (config.width, config.height) == (100, 20)
    assert (config.plants["plant"].weight, config.plants["plant"].capacity) == (1, 200)
    assert len(LINKS) == 44


def test_start():
    island = Island(seed=1)
    assert sum(island.counts().values()) == 1_175_000
    assert (island.grid("plant") == 200).all()
    wolves = island.table("wolf")
    assert (wolves["age"].min(), wolves["age"].max()) == (0, 149)
    assert 4 <= wolves["stomach"].min() < 4.01 < 7.99 < wolves["stomach"].max() <= 8
    assert island.grid("bear").max() == 5
    assert island.grid("mouse").var() == pytest.approx(125, rel=0.15)


@pytest.mark.parametrize(("eater", "food"), LINKS)
def test_each_link_has_its_rate(eater, food):
    if food == "plant":
        island = one_each(empty(eater, width=100, height=50), eater)
        island.step()
        assert (island.grid("plant") == 200 - island.config.species[eater].meal / 2).all()
    else:
        island = one_each(empty(eater, food, width=100, height=50).updated(BARE), eater, food)
        assert_rate(island.step().eaten[food], 5000, LINKS[eater, food])


@pytest.mark.parametrize("eater", SPECIES)
def test_no_other_pair_eats(eater):
    spared = [name for name in SPECIES if (eater, name) not in LINKS]
    config = empty(eater, *spared, width=20, height=10)
    island = Island(config.updated(BARE) if (eater, "plant") in LINKS else config, seed=1)
    for name in spared:
        island.add(name, count=400)
    island.add(eater, count=400, stomach=0)
    stats = island.step()
    assert not any(stats.eaten.values())
    assert stats.plants["plant"] == (0 if (eater, "plant") in LINKS else 200 * 200)


def test_food_is_chosen_by_number_times_portion():
    # A rabbit offers its 2 kg and a sheep only the wolf's meal, 8 kg. One catch ends the turn.
    diet = {"wolf__diet__rabbit": 1, "wolf__diet__sheep": 1, "wolf__meal": 4}
    config = empty("wolf", "rabbit", "sheep", width=100, height=50, **diet)
    stats = one_each(config, "wolf", "rabbit", "sheep").step()
    assert stats.eaten["rabbit"] + stats.eaten["sheep"] == 5000
    assert_rate(stats.eaten["rabbit"], 5000, 2 / (2 + 4))


def test_a_turn_goes_on_until_full_or_the_first_miss():
    island = Island(empty("wolf", "rabbit", width=60, height=50), seed=1)
    fill(island, "wolf", 1, stomach=1)
    fill(island, "rabbit", 9)
    island.step()
    eaten = np.bincount(9 - island.grid("rabbit").ravel())
    for hits, chance in zip(eaten, [0.4, 0.24, 0.144, 0.0864, 0.6**4], strict=True):
        assert_rate(hits, 3000, chance)
    assert island.table("wolf")["stomach"].max() == 8 - 0.4


def test_turns_are_in_random_order_across_species():
    diet = {"wolf__diet__rabbit": 1, "fox__diet__rabbit": 1}
    island = Island(empty("wolf", "fox", "rabbit", width=50, height=40, **diet), seed=1)
    fill(island, "wolf", 1, stomach=1)
    fill(island, "fox", 1, stomach=1)
    fill(island, "rabbit", 1)
    island.step()
    assert_rate((island.table("wolf")["stomach"] > 1).sum(), 2000, 0.5)


def test_a_cannibal_never_eats_itself():
    island = Island(empty("wolf", wolf__diet__wolf=1), seed=1)
    island.add("wolf", count=2, stomach=1)
    assert island.run(15).population["wolf"].tolist() == [2] + [1] * 15


@pytest.mark.parametrize("name", SPECIES[:-1])
def test_a_full_animal_starves_when_its_endurance_ends(name):
    island = Island(empty(name).updated(BARE), seed=1)
    island.add(name, at=(0, 0))
    starved = island.run(50).starved[name]
    assert np.flatnonzero(starved).tolist() == [island.config.species[name].endurance]


def test_old_age_comes_after_hunger():
    island = Island(empty("wolf"), seed=1)
    island.add("wolf", age=149, count=2)
    island.add("wolf", age=149, stomach=0.4)
    island.add("wolf", age=148)
    stats = island.step()
    assert (stats.aged["wolf"], stats.starved["wolf"], stats.population["wolf"]) == (2, 1, 1)


@pytest.mark.parametrize(
    ("adults", "options", "born"),
    [
        (1, {}, 0),
        (2, {}, 3),
        (5, {}, 6),
        (20, {}, 9),
        (26, {}, 4),
        (2, {"age": 14}, 0),
        (2, {"stomach": 4}, 0),
        (2, {"stomach": 4.000001}, 3),
    ],
)
def test_breeding(adults, options, born):
    island = Island(empty("wolf", wolf__breed_chance=1, wolf__nests=3), seed=1)
    island.add("wolf", count=adults, **{"age": 15, **options})
    assert island.step().born["wolf"] == born
    young = island.table("wolf")[adults:]
    assert young[["age", "stomach"]].tolist() == [(1, 4 - 0.4)] * born


def test_breed_chance_and_the_order_of_ids():
    island = Island(empty("wolf", width=50, height=40, wolf__breed_chance=0.3), seed=1, threads=3)
    fill(island, "wolf", 2, age=20)
    assert_rate(island.step().born["wolf"] / 3, 2000, 0.3)
    young = island.table("wolf")[4000:]
    assert (np.diff(young["row"] * 50 + young["col"]) >= 0).all()


@pytest.mark.parametrize(("plants", "born"), [(0, 0), (1, 25)])
def test_caterpillars_breed_where_food_stood_when_the_eating_began(plants, born):
    config = empty("caterpillar", "horse", caterpillar__breed_chance=1)
    island = Island(config.updated({"plants.plant.capacity": plants}), seed=1)
    island.add("caterpillar", count=2, age=1)
    island.add("horse", stomach=5)
    stats = island.step()
    assert (stats.born["caterpillar"], stats.plants["plant"]) == (born, 0)
    assert stats.starved["caterpillar"] == 0


def test_bare_ground_regrows_up_to_capacity():
    island = Island(empty("buffalo").updated({"plants.plant.growth": 70}), seed=1)
    island.add("buffalo", count=3, stomach=0)
    assert island.run(4).plants["plant"].tolist() == [200, 0, 70, 140, 200]


def test_walks_are_uniform_in_direction_and_distance():
    crowd = {"wolf__capacity": 50_000, "wolf__move_chance": 0.6}
    island = Island(empty("wolf", width=7, height=7, **crowd), seed=1)
    island.add("wolf", at=(3, 3), count=24_000)
    island.step()
    grid = island.grid("wolf")
    assert_rate(grid[3, 3], 24_000, 0.4)
    for count in np.delete([grid[3], grid[:, 3]], 3, axis=1).ravel():
        assert_rate(count, 24_000, 0.6 / 12)


def test_a_location_admits_only_the_room_that_it_had():
    island = Island(empty("bear", width=6, height=6, bear__move_chance=1), seed=1)
    fill(island, "bear", 5)
    before = island.table("bear")[["id", "row", "col"]].tolist()
    island.step()
    assert island.table("bear")[["id", "row", "col"]].tolist() == before


@pytest.mark.parametrize("axis", ["row", "col"])
def test_crowded_walkers_do_not_drift(axis):
    forever = {"bear__meal": 0, "bear__lifespan": 10**6, "bear__move_chance": 1}
    island = Island(empty("bear", width=21, height=21, bear__count=1764, **forever), seed=1)
    centres = []
    island.run(600, on_tick=lambda _: centres.append(island.table("bear")[axis].mean()))
    assert np.mean(centres) == pytest.approx(10, abs=0.12)


def test_a_pack_hunts_together_and_shares():
    config = empty("wolf", "deer", width=60, height=50, wolf__pack_size=3)
    island = Island(config, seed=1)
    fill(island, "wolf", 1, stomach=1)
    fill(island, "wolf", 2, stomach=5)
    fill(island, "deer", 1)
    kills = island.step().eaten["deer"]
    assert_rate(kills, 3000, 1 - 0.85**3)
    assert (island.table("wolf")["stomach"] == 8 - 0.4).sum() == 3 * kills


def test_a_pack_walks_as_one_and_is_admitted_whole():
    pack = {"wolf__pack_size": 4, "wolf__move_chance": 1, "wolf__capacity": 7, "wolf__meal": 0}
    island = Island(empty("wolf", width=4, height=4, **pack), seed=1)
    for at in [(0, 0), (1, 1), (2, 2), (3, 3), (0, 2)]:
        island.add("wolf", at=at, count=4)
    grids = [island.grid("wolf") for _ in range(40) if island.step()]
    assert set(np.ravel(grids)) == {0, 4}
    assert len({grid.tobytes() for grid in grids}) > 20


def test_a_river_stops_some_and_sets_the_growth():
    config = IslandConfig(
        map="..~..\n..~..",
        only=["horse", "duck"],
        terrain={"river": {"symbol": "~", "growth": {"plant": 0}, "passable_by": ["duck"]}},
        species={"horse": {"count": 0}, "duck": {"count": 0}},
    )
    island = Island(config, seed=1)
    island.add("horse", at=(0, 0), count=10)
    island.add("duck", at=(0, 0), count=150)
    island.run(150)
    assert island.grid("horse")[:, :2].any()
    assert not island.grid("horse")[:, 2:].any()
    assert island.grid("duck")[:, 3:].all()
    assert (island.grid("plant")[:, 2] < 100).all()


def test_without_growth_everything_dies_and_the_run_says_so():
    history = Island(small(plants={"plant": {"growth": 0}}), seed=1).run()
    assert history.stopped == "all-dead"
    assert history.tick[-1] < 150
    assert not any(counts[-1] for counts in history.population.values())


def test_without_predators_the_plants_are_grazed_down():
    def plants(only):
        island = Island(IslandConfig(width=8, height=6, only=only), seed=1)
        return island.run(300).plants["plant"][200:].mean() / 48

    assert plants(SPECIES[5:]) < 10
    assert plants(SPECIES) > 60


def test_the_wolves_peaks_follow_the_sheeps():
    history = Island(IslandConfig.preset("wolf-sheep"), seed=1).run(2000)
    wolves, sheep = (history.population[name][500:] for name in ("wolf", "sheep"))
    match = {
        lag: np.corrcoef(sheep[65:-65], np.roll(wolves, -lag)[65:-65])[0, 1]
        for lag in range(-60, 60)
    }
    assert history.stopped == "ticks"
    assert 10 < max(match, key=match.get) < 55
    assert max(match.values()) > 0.6
    assert sheep[-260:].max() > 1.5 * sheep[-260:].min()
