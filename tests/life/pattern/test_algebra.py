import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellsim import Board, Pattern, PatternError

GLIDER, BLOCK = Pattern.named("glider"), Pattern.named("block")
LOW, HIGH = -(2**63), 2**63 - 1


def cells_of(pattern):
    return dict(zip(map(tuple, pattern.coords.tolist()), pattern.states.tolist(), strict=True))


def made_of(cells):
    return Pattern.from_coords(list(cells), states=list(cells.values()), rule="/2/3")


def cell_maps(numbers, **sizes):
    return st.dictionaries(st.tuples(numbers, numbers), st.sampled_from([1, 1, 1, 2]), **sizes)


ANYWHERE = cell_maps(st.sampled_from([LOW, -1, 0, 1, HIGH]))


@given(ANYWHERE, ANYWHERE)
def test_operators_are_those_of_sets(first, second):
    for combine in (operator.and_, operator.sub, operator.xor):
        expected = {at: (first | second)[at] for at in combine(first.keys(), second.keys())}
        assert combine(made_of(first), made_of(second)) == made_of(expected)
    assert (made_of(first) <= made_of(second)) == (first.keys() <= second.keys())
    assert made_of(first) | made_of(second) >= made_of(first)


@pytest.mark.parametrize("combine", [operator.and_, operator.sub, operator.xor, operator.le])
def test_operators_check_their_operands(combine):
    with pytest.raises(PatternError, match="different rules"):
        combine(GLIDER, GLIDER.replace(rule="HighLife"))
    with pytest.raises(TypeError):
        combine(GLIDER, 1)


def test_as_an_array():
    assert np.asarray(GLIDER).tolist() == GLIDER.to_array().tolist()
    assert np.array(GLIDER, float).dtype == float
    with pytest.raises(PatternError, match="to_array"):
        Board.from_array(GLIDER)
    with pytest.raises(PatternError, match="its coords"):
        Pattern.from_coords(BLOCK)


def test_an_apgcode_is_a_pattern():
    assert Pattern.parse(" xs4_33\r\n") == Pattern.from_apgcode("xs4_33") == BLOCK
    assert Pattern.parse("xs4_33/b36s23") == Pattern.from_apgcode("xs4_33", rule="HighLife")
    with pytest.raises(PatternError, match=r"line 1: .*label"):
        Pattern.parse("ov_p2")


def test_the_ways_to_analysis():
    assert (BLOCK | BLOCK.shift(0, 9)).objects() == [BLOCK, BLOCK.shift(0, 9)]
    assert Pattern.parse("4o!").census() == {"xs6_696": 1}
    assert Pattern.named("acorn").census(limit=10) == {"unsettled": 1}
    output = Pattern.named("gosper-gun").output()
    assert (output.period, output.ships, BLOCK.output()) == (30, {"xq4_153": 1}, None)
    soup = Pattern.soup("a", symmetry="D8_1", rule="HighLife")
    assert (soup.rotate(), str(soup.rule)) == (soup, "B36/S23")


def test_crop():
    assert cells_of(GLIDER.crop(1, 1, (2, 1))) == {(2, 1): 1}
    assert cells_of(GLIDER.crop(0, 0, 2)) == {(0, 1): 1}
    assert GLIDER.crop(-(10**30), -(10**30), 10**31) == GLIDER
    assert GLIDER.crop(0, 0, 0).population == 0


def test_degrees_get_a_warning():
    with pytest.warns(UserWarning, match="quarter turns"):
        assert GLIDER.rotate(90) == GLIDER.rotate(2)


@given(
    cell_maps(st.integers(0, 6), min_size=6),
    cell_maps(st.integers(0, 2), min_size=1, max_size=3),
    st.booleans(),
    st.booleans(),
)
def test_find_is_trying_every_place(cells, wanted, isolated, turned):
    whole, part, expected = made_of(cells), made_of(wanted), set()
    forms = {form.rotate(turns) for form in (part, part.flip(0)) for turns in range(4)}
    for form in forms if turned else [part]:
        for at in cells:
            copy = cells_of(form.shift(*(at - form.coords[0])))
            near = {(row + a, col + b) for row, col in copy for a in (-1, 0, 1) for b in (-1, 0, 1)}
            if copy.items() <= cells.items() and not (isolated and near & cells.keys() - {*copy}):
                expected.add(made_of(copy))
    found = whole.find(part, isolated=isolated, turned=turned)
    assert (set(found), len(found)) == (expected, len(expected))
    assert [copy.coords[0].tolist() for copy in found] == sorted(
        copy.coords[0].tolist() for copy in found
    )


def test_find_does_not_wrap_round_int64():
    ends = Pattern.from_coords([(0, LOW), (0, HIGH)])
    assert ends.find(Pattern.parse("2o!")) == []
    assert len(ends.find(Pattern.parse("o!"))) == 2


def test_the_acorn_leaves_its_published_objects():
    ash = Pattern.named("acorn").step(10**6)
    counts = [len(ash.find(Pattern.named(name))) for name in ("beehive", "loaf", "pond")]
    assert counts == [30, 5, 2]
    with pytest.raises(PatternError, match="empty"):
        ash.find(BLOCK - BLOCK)
