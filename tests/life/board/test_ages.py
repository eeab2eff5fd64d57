import pickle

import numpy as np
import pytest

import cellsim
from cellsim import Board
from cellsim.life import step
from cellsim.life.board import ages_view
from tests.life.board_strategies import random_cells, tuned


def aged(cells, ages, n, rule):
    for _ in range(n):
        cells = step(cells, rule=rule, edges="wrap")
        ages = (ages + 1) * (cells != 0)
    return cells, ages


@pytest.mark.parametrize("shape", [(5, 9), (21, 70), (9, 600)])
@pytest.mark.parametrize("rule", ["Life", "Star Wars", "WireWorld"])
def test_ages_over_runs_of_any_length(shape, rule):
    start = random_cells(shape, rule)
    runs, history = [1, 2, 254, 255, 256, 520], [(start, (start != 0).astype(int))]
    for n in runs:
        history.append(aged(*history[-1], n, rule))
    for backend in cellsim.backends():
        with tuned(backend, small_is_large=True):
            board = Board.from_array(start, rule=rule, edges="wrap")
            board.track_ages = True
            for n, (_, ages) in zip(runs, history[1:], strict=True):
                board.step(n)
                assert np.array_equal(board.ages, ages), (backend, n)


@pytest.mark.parametrize(
    "change",
    [
        lambda board: board.toggle(0, 0),
        lambda board: board.__setitem__(np.s_[:2, :2], 1),
        lambda board: board.resize(9),
        lambda board: setattr(board, "rule", "HighLife"),
        lambda board: setattr(board, "edges", "wrap"),
        lambda board: board.settle(5),
        lambda board: board.__setstate__(pickle.loads(pickle.dumps(board.__getstate__()))),
    ],
)
def test_generations_just_counted_survive_a_change(change):
    board = Board(8)
    board[4:6, 4:6] = 1
    board.track_ages = True
    board.step(7)
    change(board)
    board.step(2)
    assert (board.ages[4, 4], board.ages[0, 0]) == (10, 3 * board[0, 0])


def test_ages_start_again_after_a_pause():
    board = Board.from_array(np.ones((2, 2)))
    board.track_ages = True
    board.step(7)
    board.track_ages = False
    board.track_ages = True
    board.step()
    assert (board.ages == 2).all()


@pytest.mark.parametrize(("rule", "state"), [("Life", 1), ("WireWorld", 3)])
def test_the_oldest_get_no_older(rule, state):
    board = Board.from_array(np.full((2, 2), state), rule=rule)
    board.track_ages = True
    ages_view(board)[0] = 2**32 - 3
    board.step(300)
    assert board.ages.tolist() == [[2**32 - 1] * 2, [301] * 2]
