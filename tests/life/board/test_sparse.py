import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellsim import Board, Pattern, Plane, Rule
from cellsim.life import step
from cellsim.life.board.engines import new_engine
from cellsim.life.grid import Grid
from tests.life.board_strategies import random_cells, tuned

# Seeds and the last spread as fast as their ranges allow.
RULES = ["Life", "B1/S", "B0/S", "Star Wars", "WireWorld", "Langtons-Ant", "R2,C2,S0,B1"]


def scattered(shape, rule, row, col):
    cells = np.zeros(shape, np.uint8)
    patch = cells[row % shape[0] :, col % shape[1] :][:4, :4]
    patch[...] = random_cells(patch.shape, rule, row)
    return cells


@given(
    st.sampled_from([(90, 90), (61, 700)]),
    st.sampled_from(RULES),
    st.sampled_from(["dead", "wrap"]),
    st.integers(0, 999),
    st.integers(0, 999),
    st.integers(1, 60),
)
def test_the_plane_changes_nothing(shape, rule, edges, row, col, n):
    cells = scattered(shape, rule, row, col)
    want = Board.from_array(cells, rule=rule, edges=edges)
    want.step(n)
    with tuned(small_is_large=True):
        board = Board.from_array(cells, rule=rule, edges=edges)
        board.step(n)
        assert np.array_equal(step(cells, n, rule=rule, edges=edges), want)
    assert np.array_equal(board, want)
    assert board.generation == n


@given(
    st.sampled_from([(1, 1), (9, 40), (21, 130), (5, 1100)]),
    st.sampled_from(RULES),
    st.integers(0, 999),
    st.integers(0, 1100),
)
def test_each_live_cell_is_listed_once(shape, rule, row, col):
    cells = scattered(shape, rule, row, col)
    with tuned(small_is_large=True):
        engine = new_engine(Rule(rule), Grid("T", shape[1], shape[0]))
    engine.write(0, cells)
    places = np.argwhere(cells)
    coords, states = engine.live_cells(len(places))
    assert (coords.tolist(), states.tolist()) == (places.tolist(), cells[cells != 0].tolist())
    assert not len(places) or engine.live_cells(len(places) - 1) is None


@pytest.mark.parametrize(("name", "n"), [("acorn", 1500), ("glider", 1500), ("diehard", 500)])
def test_a_small_pattern_on_a_large_board_runs_on_the_plane(name, n, monkeypatch):
    board = Board.from_pattern(Pattern.named(name), shape=6000)
    plane = Plane(Pattern.from_coords(board.to_pattern().coords))
    monkeypatch.setattr(board._engine, "step", None)
    board.step(n)
    plane.step(n)
    assert np.array_equal(board.to_pattern().coords, plane.to_pattern().coords)
    assert board.generation == n


@pytest.mark.parametrize("shape", [(90, 90), (40, 600)])
def test_cells_are_listed_however_they_got_there(shape):
    def listed(engine):
        return engine.live_cells(99)[0].tolist()

    with tuned(small_is_large=True):
        engine = new_engine(Rule("Life"), Grid("P", shape[1], shape[0]))
        assert listed(engine) == []
        for col in (4, 5, 6):
            engine.set(15, col, 1)
        assert listed(engine) == listed(engine.copy()) == [[15, 4], [15, 5], [15, 6]]
        engine.advance(1)
        assert listed(engine) == listed(engine.copy()) == [[14, 5], [15, 5], [16, 5]]
