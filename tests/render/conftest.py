import pytest

from cellsim import Island, IslandConfig


@pytest.fixture
def meadow():
    """Two rows of three locations: caterpillars in five, a wolf in one, and a river."""
    config = IslandConfig(
        map=["..~", "..."],
        terrain={"river": {"symbol": "~", "passable_by": ["duck"]}},
        only=["wolf", "duck", "caterpillar"],
        species={name: {"count": 0} for name in ("wolf", "duck", "caterpillar")},
        stop="never",
    )
    island = Island(config, seed=1)
    for at in ((0, 0), (0, 1), (1, 0), (1, 1), (1, 2)):
        island.add("caterpillar", at, 500)
    island.add("wolf", (1, 1), stomach=8)
    return island
