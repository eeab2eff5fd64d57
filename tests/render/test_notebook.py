import base64
import io
from xml.etree import ElementTree

import numpy as np
import pytest

from cellsim import Board, Island, IslandConfig, Pattern, Plane, render

MARKUP = "<b onclick='x'>&amp;"


def shown(x):
    return ElementTree.fromstring(x._repr_html_())


@pytest.mark.parametrize("x", [Board.random((7, 9), seed=1), Pattern.named("acorn"), Plane()])
def test_life_shows_its_picture_and_its_repr(x):
    image = pytest.importorskip("PIL.Image")
    page = shown(x)
    data = base64.b64decode(page.find("img").get("src").partition(",")[2])
    assert np.array_equal(image.open(io.BytesIO(data)), render.pixels(x, lines=True))
    assert page.findtext(".//code") == repr(x)


def test_an_island_shows_its_map_and_its_counts(meadow):
    page = shown(meadow)
    assert page.find("img") is not None
    assert "🐛 caterpillar 2,500" in "".join(page.itertext())


@pytest.mark.parametrize("ticks", [0, 1, 300])
def test_a_history_shows_a_curve_and_figures_for_each_name(meadow, ticks):
    history = meadow.run(ticks)
    rows = shown(history).findall(".//tr")[1:]
    assert [row[0].text for row in rows] == ["wolf", "duck", "caterpillar", "plant, kg"]
    assert [cell.text for cell in rows[0][2::3]] == ["1", str(history.population["wolf"][-1])]
    assert "nan" not in rows[1].find(".//polyline").get("points")


def test_the_users_text_stays_text():
    config = IslandConfig(width=1, height=1, species={"wolf": {"emoji": "<&"}})
    island = Island(config, seed=1)
    history = island.run(2, before_tick=lambda _: {MARKUP: 1})
    pattern = Pattern.named("block").replace(name=MARKUP)
    for x, words in ((pattern, MARKUP), (history, MARKUP), (island, "<& wolf")):
        assert words in "".join(shown(x).itertext())
