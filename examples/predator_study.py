"""How does the number of predators change the plants?

Wolves and sheep share an island, and rangers cull the wolves down to a limit before every tick.
Run `python examples/predator_study.py [FOLDER]`. It needs matplotlib.
"""

import sys
from pathlib import Path
from statistics import fmean, stdev

from cellsim import Island, IslandConfig, render
from cellsim.island import SweepResults, sweep

LIMITS = [0, 500, 1000, 1500, 2000]
TICKS = 1000
SETTLED = 400  # By this tick the island has left its start behind.


def cull(island: Island) -> None:
    surplus = island.counts()["wolf"] - int(island.config.params["most_wolves"])
    if surplus > 0:
        island.remove("wolf", count=surplus)


def study(folder: Path, replicates: int = 8) -> SweepResults:
    # The preset ends a run when a species is gone, and the island with no wolves must go on.
    config = IslandConfig.preset("wolf-sheep").updated({"stop": "never"})
    return sweep(
        config,
        {"params.most_wolves": LIMITS},
        replicates=replicates,
        ticks=TICKS,
        seed=1,
        before_tick=cull,
        out=folder,
        progress=True,
    )


def report(results: SweepResults) -> None:
    print(f"Means from tick {SETTLED} on, with the standard deviation between runs")
    print("limit  wolves   sheep  plants, tonnes")
    for limit in LIMITS:
        runs = [run.history for run in results.runs if run.values["params.most_wolves"] == limit]
        wolves = fmean(run.population["wolf"][SETTLED:].mean() for run in runs)
        sheep = fmean(run.population["sheep"][SETTLED:].mean() for run in runs)
        tonnes = [float(run.plants["plant"][SETTLED:].mean()) / 1000 for run in runs]
        print(f"{limit:5} {wolves:7.0f} {sheep:7.0f} {fmean(tonnes):9.1f} ± {stdev(tonnes):.1f}")


def main() -> None:
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "predator-study")
    results = study(folder)
    report(results)
    render.plot(results).savefig(folder / "chart.png")
    print(f"The chart is {folder / 'chart.png'}")


if __name__ == "__main__":
    main()
