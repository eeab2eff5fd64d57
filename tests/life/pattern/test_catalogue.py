import pytest

from cellsim import PatternError
from cellsim.life.board import Board
from cellsim.life.pattern import Pattern
from cellsim.life.pattern.catalogue import CATALOGUE


@pytest.mark.parametrize(
    ("name", "population", "kind", "period", "displacement", "apgcode"),
    [
        ("block", 4, "still", 1, (0, 0), "xs4_33"),
        ("beehive", 6, "still", 1, (0, 0), "xs6_696"),
        ("blinker", 3, "oscillator", 2, (0, 0), "xp2_7"),
        ("toad", 6, "oscillator", 2, (0, 0), "xp2_7e"),
        ("beacon", 8, "oscillator", 2, (0, 0), "xp2_318c"),
        ("pulsar", 48, "oscillator", 3, (0, 0), "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401"),
        ("pentadecathlon", 12, "oscillator", 15, (0, 0), "xp15_4r4z4r4"),
        ("glider", 5, "spaceship", 4, (1, 1), "xq4_153"),
        ("lwss", 9, "spaceship", 4, (0, -2), "xq4_6frc"),
        ("mwss", 11, "spaceship", 4, (0, -2), "xq4_27dee6"),
        ("hwss", 13, "spaceship", 4, (0, -2), "xq4_27deee6"),
        ("boat", 5, "still", 1, (0, 0), "xs5_253"),
        ("loaf", 7, "still", 1, (0, 0), "xs7_2596"),
        ("tub", 4, "still", 1, (0, 0), "xs4_252"),
        ("ship", 6, "still", 1, (0, 0), "xs6_356"),
        ("pond", 8, "still", 1, (0, 0), "xs8_6996"),
        ("eater", 7, "still", 1, (0, 0), "xs7_178c"),
    ],
)
def test_periodic_patterns(name, population, kind, period, displacement, apgcode):
    pattern = Pattern.named(name)
    found = pattern.identify()
    assert (pattern.population, found.kind, found.generation) == (population, kind, 0)
    assert (found.period, found.displacement, found.apgcode) == (period, displacement, apgcode)
    assert CATALOGUE[name].family.startswith(kind)


def test_the_gun_adds_a_glider_every_30_generations():
    gun = Pattern.named("gosper-gun")
    assert [gun.step(30 * count).population for count in range(4)] == [36, 41, 46, 51]


@pytest.mark.parametrize(
    ("name", "population", "lifespan", "final_population"),
    [
        ("r-pentomino", 5, 1103, 116),
        ("acorn", 7, 5206, 633),
        ("diehard", 7, 130, 0),
        ("pi-heptomino", 7, 173, 55),
        ("b-heptomino", 7, 148, 28),
        ("herschel", 7, 128, 24),
    ],
)
def test_methuselahs(name, population, lifespan, final_population):
    pattern = Pattern.named(name)
    populations = [pattern.step(n).population for n in (0, lifespan - 1, lifespan)]
    assert populations[0] == population
    assert populations[1] != populations[2] == final_population


@pytest.mark.parametrize("edges", ["dead", "wrap"])
@pytest.mark.parametrize("name", CATALOGUE)
def test_each_pattern_works_in_its_room(name, edges):
    entry, pattern = CATALOGUE[name], Pattern.named(name)
    steps = {"spaceship": 4, "gun": 60}.get(entry.family, 100)
    board = Board.from_pattern(pattern, shape=entry.room, edges=edges)
    board.step(steps)
    assert board.to_pattern().to_array().tolist() == pattern.step(steps).to_array().tolist()


def test_the_machines():
    clock, ant, loop = map(Pattern.named, Pattern.names("machine"))
    assert clock.step(20) == clock.step(30) != clock.step(25)
    # The ant's highway moves two cells each way, and gains 12, every 104 steps.
    assert ant.step(11_104).population - ant.step(11_000).population == 12
    assert loop.step(151).population == 2 * loop.population - 1
    assert loop.shift(0, 11) <= loop.step(151)


def test_families():
    assert Pattern.names() == list(CATALOGUE)
    assert len(Pattern.names()) == 27
    assert (
        Pattern.names("spaceship")
        == Pattern.names("Spaceships")
        == ["glider", "lwss", "mwss", "hwss"]
    )
    for family in ("still life", "still-lifes", "still"):
        assert Pattern.names(family=family)[:2] == ["block", "beehive"]
    with pytest.raises(PatternError, match="did you mean 'oscillator'"):
        Pattern.names("oscilator")


def test_names_ignore_case_and_punctuation():
    assert Pattern.named("Gosper glider gun").name == "gosper-gun"
    assert Pattern.named("R_Pentomino").name == "r-pentomino"
    with pytest.raises(PatternError, match="did you mean 'glider'"):
        Pattern.named("glidr")
