"""The compiled loops over lists of cells, against arrays. `spread` leaves most lines empty."""

import numpy as np
import pytest

from cellsim import LimitError, Pattern, Plane

LOW, HIGH = -(2**63), 2**63 - 1


def soup(seed, shape=(61, 83)):
    return np.random.default_rng(seed).choice(np.array([0, 0, 0, 1, 2], np.uint8), shape)


def listed(cells, spread=1):
    return Pattern.from_coords(np.argwhere(cells) * spread, states=cells[cells > 0], rule="/2/3")


@pytest.mark.parametrize("spread", [1, 10**15])
def test_cells_in_any_order_are_sorted_and_the_last_of_two_stands(spread):
    rng, cells = np.random.default_rng(1), np.zeros((30, 40), np.uint8)
    coords, states = rng.integers(0, cells.shape, (2000, 2)), rng.integers(0, 3, 2000)
    for (row, col), state in zip(coords, states, strict=True):
        cells[row, col] = state
    pattern = Pattern.from_coords(coords * spread - 7, states=states, rule="/2/3")
    assert np.array_equal(pattern.coords, np.argwhere(cells) * spread - 7)
    assert np.array_equal(pattern.states, cells[cells > 0])


@pytest.mark.parametrize("spread", [1, 10**15])
def test_turning_and_flipping(spread):
    cells = soup(2)
    pattern = listed(cells, spread).shift(-5, 9)
    for turns in range(4):
        assert pattern.rotate(turns) == listed(np.rot90(cells, turns), spread).shift(-5, 9)
    for axis in (0, 1, None):
        assert pattern.flip(axis) == listed(np.flip(cells, axis), spread).shift(-5, 9)


def test_turning_at_the_ends_of_int64():
    widest = Pattern.from_coords([(LOW, LOW), (LOW + 1, HIGH)])
    assert widest.flip(1).coords.tolist() == [[LOW, HIGH], [LOW + 1, LOW]]
    assert widest.rotate().coords.tolist() == [[LOW, LOW + 1], [HIGH, LOW]]
    with pytest.raises(LimitError, match="turned pattern"):
        widest.shift(1, 0).rotate()


def test_operators_and_cropping():
    a, b = soup(3), soup(4, (40, 83))
    left, right, b = listed(a), listed(b), np.pad(b, ((0, 21), (0, 0)))
    assert left | right == listed(np.where(b, b, a))
    assert left & right == listed(b * (a > 0))
    assert left - right == listed(a * (b == 0))
    assert left ^ right == right ^ left == listed((a + b) * ((a == 0) | (b == 0)))
    assert left & right <= left and not left <= left.crop(0, 0, (60, 83))
    assert left.crop(7, 20, (11, 30)) == listed(a[7:18, 20:50]).shift(7, 20)


def test_finding_among_many_cells():
    cells, part = soup(5, (200, 300)), np.array([[1, 0, 0, 2], [0] * 4, [0] * 4, [0, 2, 0, 0]])
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(cells, (0, 3)), part.shape)
    corners = np.argwhere(((windows == part) | (part == 0)).all(axis=(2, 3)))
    found = listed(cells).find(listed(part), isolated=False, turned=False)
    assert [list(copy.bounds[:2]) for copy in found] == corners.tolist() != []


@pytest.mark.parametrize("rule", ["Life", "/2/3", "WireWorld"])
def test_a_plane_gives_its_cells_singly_and_by_the_window(rule):
    cells = soup(6, (70, 130)) % (2 if rule == "Life" else 3)
    plane = Plane(Pattern.from_array(cells, rule=rule).shift(-40, -70))
    assert np.array_equal(plane.window(-45, -75, (80, 140)), np.pad(cells, 5))
    singly = [[plane[row, col] for col in range(-75, 65)] for row in range(-45, 35)]
    assert singly == np.pad(cells, 5).tolist()
    plane[10**40, -(10**40)] = 1
    assert [plane[10**40, -(10**40)], plane[10**40, 10**40], plane[10**50, 0]] == [1, 0, 0]
