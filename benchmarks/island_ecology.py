"""Whether the species live together, and in the expected numbers."""

import numpy as np

from benchmarks.report import Figure, Section, number, table
from cellsim import History, Island, IslandConfig

TICKS = 2000
SEEDS = range(1, 6)
# Means for each location over ticks 1,000 to 2,000, from a separate C program with the same rules.
EXPECTED = {
    "wolf": 5.9,
    "boa": 4.8,
    "fox": 6.1,
    "bear": 3.7,
    "eagle": 5.8,
    "horse": 7.5,
    "deer": 8.3,
    "rabbit": 83,
    "mouse": 206,
    "goat": 11.4,
    "sheep": 10.3,
    "boar": 8.6,
    "buffalo": 6.8,
    "duck": 66,
    "caterpillar": 883,
    "plant": 83,
}


def fewest_alive(histories: list[History]) -> int:
    return min(sum(bool(c[-1]) for c in history.population.values()) for history in histories)


def ecology() -> Section:
    default = IslandConfig()
    histories = [Island(default, seed=seed).run(TICKS) for seed in SEEDS]
    river = [Island(IslandConfig.preset("river"), seed=1).run(TICKS)]
    rows, worst = [], 0.0
    for name, expected in EXPECTED.items():
        series = [{**history.population, **history.plants}[name] for history in histories]
        means = np.array(series)[:, TICKS // 2 :].mean(axis=1) / (default.width * default.height)
        worst = max(worst, abs(means / expected - 1).max())
        label = f"{name}, kg" if name in default.plants else name
        rows.append([label, f"{expected:g}", number(means.min()), number(means.max())])
    return Section(
        "Ecology",
        f"The default island with {len(SEEDS)} seeds and the river preset with one, for {TICKS:,} "
        "ticks. Means are for each location over the second half. The expected ones come from a "
        "separate C program written from the same rules.",
        [
            Figure(
                "Default island, species alive in the worst run",
                fewest_alive(histories),
                15,
                unit="",
            ),
            Figure("Default island, largest gap from an expected mean", 100 * worst, None, 20, "%"),
            Figure("River preset, species alive", fewest_alive(river), at_least=15, unit=""),
        ],
        table(["Species", "Expected", "Lowest mean", "Highest mean"], rows),
    )


def measure() -> list[Section]:
    return [ecology()]
