import numpy as np
import pytest

from cellsim.island.engine._kernels.stream import Stream


def test_below_is_uniform_even_for_a_huge_bound():
    stream = Stream(1)
    # Without rejection, multiples of 3 would come up half the time.
    thirds = np.bincount([stream.below(3 * 2**62) % 3 for _ in range(9000)])
    assert abs(thirds - 3000).max() < 200


@pytest.mark.parametrize("chance", [0, 0.001, 0.3, 0.5, 0.97, 1])
def test_chances_have_their_rate_and_are_independent(chance):
    outcomes = np.array(Stream(2).chances(chance, 200_001))
    spread = 4.5 * np.sqrt(chance * (1 - chance) / len(outcomes))
    assert len(outcomes) == 200_001
    assert abs(outcomes.mean() - chance) <= spread
    assert abs((outcomes[1:] & outcomes[:-1]).mean() - chance**2) <= 2 * spread


def test_sample_favours_nothing():
    stream = Stream(3)
    picks = np.array([stream.sample(6, 2) for _ in range(6000)])
    assert (picks[:, 0] < picks[:, 1]).all()
    assert abs(np.bincount(picks.ravel()) - 2000).max() < 160


def test_scatter_keeps_within_the_room():
    room = np.array([3, 0, 1, 5], np.int64)
    assert Stream(4).scatter(9, room).tolist() == [3, 0, 1, 5]
    with pytest.raises(ValueError, match="too little room"):
        Stream(4).scatter(10, room)
