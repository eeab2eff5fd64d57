"""Make the pictures of the manual's gallery: python -m tools.gallery"""

from importlib import import_module
from pathlib import Path

from matplotlib.figure import Figure

from cellsim import Island, render

FOLDER = Path(__file__).parent.parent / "docs" / "_static" / "gallery"
CROWDED = {"width": 60, "height": 60, "species.sheep.count": 900, "species.wolf.count": 40}
WHOLE = ("the island", None)
# Each model's changes and ticks, the grid to show with its colours, and the curves.
PICTURES = {
    "wolf_sheep": ({}, 600, ("green", "YlGn"), ["sheep", "wolf"]),
    "mesa_wolf_sheep": (CROWDED, 400, WHOLE, ["sheep", "wolf"]),
    "epidemic": ({}, None, None, ["susceptible", "infectious", "recovered"]),
    "evolution": ({}, None, None, ["mean beak"]),
    "drought": ({}, None, WHOLE, ["deer", "plant"]),
    "forest_fire": ({}, None, ("burnt", "Reds"), ["burnt"]),
    "ants": ({}, 300, ("scent", "Purples"), ["stored"]),
}


def draw(name: str) -> Figure:
    changes, ticks, shown, curves = PICTURES[name]
    model = import_module(f"examples.models.{name}")
    hooks = {hook: getattr(model, hook, None) for hook in ("before_tick", "measure", "until")}
    island = Island(model.config.updated(changes), seed=1)
    history = island.run(ticks, **hooks)
    figure = Figure(figsize=(7, 2.4), dpi=100, layout="constrained")
    if shown:
        picture, chart = figure.subplots(1, 2, width_ratios=[1, 2])
        if shown == WHOLE:
            picture.imshow(render.pixels(island, size=420))
        else:
            picture.imshow(island.grid(shown[0]), cmap=shown[1], interpolation="nearest")
        picture.set(xticks=[], yticks=[], xlabel=f"{shown[0]}, at tick {island.tick}")
    else:
        chart = figure.subplots()
    series = {**history.population, **history.plants, **history.measures}
    for curve in curves:
        is_plant = curve in history.plants
        label = f"{curve}, in 10 kg" if is_plant else curve
        chart.plot(history.tick, series[curve] / (10 if is_plant else 1), label=label)
    chart.set(xlabel="tick", xlim=(0, island.tick))
    chart.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    return figure


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for name in PICTURES:
        draw(name).savefig(FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
