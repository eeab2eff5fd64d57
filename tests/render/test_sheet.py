from collections import Counter
from xml.etree import ElementTree

import pytest

from cellsim import ConfigError, Pattern, render, search
from cellsim.render import sheet


def test_each_tile_has_its_objects_cells():
    counts = Counter({"xs4_33": 2, "xq4_153": 9, "unsettled": 1, "yl144_1_16_afb5f3db": 1})
    glider, block, *rest = sheet.sheet_of(counts).entries
    assert [entry[:2] for entry in (glider, block)] == [("glider", 9), ("block", 2)]
    assert [(entry.picture[..., 0] == 0).sum() / 11**2 for entry in (glider, block)] == [5, 4]
    assert [entry.picture for entry in rest] == [None, None]


def test_a_long_census_says_what_it_leaves_out():
    found = sheet.sheet_of(Counter({f"odd{n}": n for n in range(1, 101)}))
    assert found.title == "5,050 objects of 100 kinds: the 64 commonest"
    assert (len(found.entries), found.entries[0].amount) == (64, 100)


def test_the_image_fits_its_size():
    pytest.importorskip("PIL")
    counts = Pattern.named("acorn").census()
    assert render.image(counts).size == (992, 298)
    assert render.image(counts, size=496).size == (496, 149)
    assert render.image(Counter()).width > 0
    with pytest.raises(ConfigError, match=r"render\.image"):
        render.text(counts)


def test_a_notebook_shows_every_object():
    census = search(20, root="k_<b>", threads=1)
    page = ElementTree.fromstring(census._repr_html_())
    assert len(page.findall(".//img")) == len(census.counts)
    assert [int(b.text) for b in page.findall(".//b")] == list(census.counts.values())
