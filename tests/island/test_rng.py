import math
import statistics

import numpy as np
import pytest

from cellsim import ConfigError, Rng
from cellsim.island.engine._kernels.stream import Stream


@pytest.fixture
def rng():
    stream = Stream(1)
    return Rng(lambda: stream)


@pytest.mark.parametrize(
    ("draw", "mean", "variance"),
    [
        (lambda rng: rng.random(), 1 / 2, 1 / 12),
        (lambda rng: rng.chance(0.2), 0.2, 0.16),
        (lambda rng: rng.integers(7), 3, 4),
        (lambda rng: rng.uniform(-2, 4), 1, 3),
        (lambda rng: rng.normal(3, 2), 3, 4),
        (lambda rng: rng.exponential(5), 5, 25),
        *((lambda rng, m=m: rng.poisson(m), m, m) for m in (0.3, 15.9, 17, 400, 1e11)),
        *(
            (lambda rng, n=n, p=p: rng.binomial(n, p), n * p, n * p * (1 - p))
            for n, p in ((10, 0.3), (65, 0.9), (5000, 0.001), (10**11, 0.4))
        ),
        (lambda rng: rng.choice([0, 1, 2, 3], weights=[1, 0, 3, 0]), 1.5, 0.75),
        (lambda rng: rng.shuffled(range(7))[0], 3, 4),
    ],
)
def test_mean_and_variance(rng, draw, mean, variance):
    values = np.array([draw(rng) for _ in range(20_000)], float)
    assert values.mean() == pytest.approx(mean, abs=4 * math.sqrt(variance / len(values)))
    assert values.var() == pytest.approx(variance, rel=0.08)


def test_the_normal_has_the_right_shape(rng):
    values = np.sort([rng.normal(0, 1) for _ in range(20_000)])
    expected = np.array([statistics.NormalDist().cdf(value) for value in values])
    assert np.abs(expected - np.linspace(0, 1, len(values))).max() < 0.012


def test_our_own_logarithm_is_accurate():
    ours, plain = Stream(5), Stream(5)
    for _ in range(2000):
        assert ours.exponential(1) == pytest.approx(-math.log(1 - plain.random()), rel=1e-14)


def test_draws_are_the_same_on_every_machine(rng):
    drawn = [rng.random(), rng.uniform(1, 2), rng.normal(0, 1), rng.exponential(1)]
    drawn += [rng.poisson(3), rng.poisson(1000), rng.binomial(1000, 0.5), rng.shuffled("abcd")]
    assert drawn == [
        0.5665615751722809,
        1.745781757262701,
        0.4564552075888475,
        0.5874631787168617,
        5,
        932,
        520,
        ["b", "d", "c", "a"],
    ]


def test_what_is_certain(rng):
    certain = [rng.poisson(0), rng.binomial(99, 0), rng.binomial(99, 1), rng.normal(2, 0)]
    assert certain == [0, 0, 99, 2]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda rng: rng.normal(0, -1), "sd must be 0 or more"),
        (lambda rng: rng.poisson(math.nan), "mean must be a finite number"),
        (lambda rng: rng.binomial(10**13, 0.5), "n must be at most"),
        (lambda rng: rng.choice("ab", weights=[1]), "2 items and 1 weights"),
        (lambda rng: rng.choice("ab", weights=[0, 0]), "add up to 0"),
        (lambda rng: rng.choice("ab", weights={"a": 1, "b": 2}), r"values\(\)"),
        (lambda rng: rng.shuffled({1, 2}), "a set's order"),
    ],
)
def test_bad_arguments(rng, draw, message):
    with pytest.raises(ConfigError, match=message):
        draw(rng)
