"""Make the README's two pictures: python -m tools.pictures"""

import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from cellsim import Board, Island, IslandConfig, Pattern, render

FOLDER = Path(__file__).parent.parent / "docs" / "_static"
WIDTH, HEIGHT = 420, 252
BORDER = "#bbbbbb"


def life() -> Image.Image:
    """Gosper's gun, firing at a soup."""
    board = Board((HEIGHT // 6, WIDTH // 6))
    board.track_ages = True
    board.place(Pattern.named("gosper-gun"), at=(2, 2))
    board.step(60)
    board[4:38, 48:68] = Board.random((34, 20), density=0.4, seed=3).to_array()
    board[26:40, 3:22] = Board.random((14, 19), density=0.4, seed=4).to_array()
    board.step(32)
    return render.image(board, size=WIDTH, ages=True, lines=True)


def island() -> Image.Image:
    """Where wolves, sheep and plants stand, over the cycles that brought them there."""
    island = Island(IslandConfig.preset("wolf-sheep"), seed=1)
    history = island.run(560)
    series = {**history.population, **history.plants}
    figure = Figure(figsize=(WIDTH / 100, HEIGHT / 100), dpi=100, layout="constrained")
    panels = figure.subplot_mosaic([list(series), ["curves"] * len(series)], height_ratios=[5, 6])
    curves = panels["curves"]
    for name, key in render.legend(island).items():
        panels[name].imshow(render.pixels(island, layer=name), interpolation="nearest")
        panels[name].set_title(name, color=key.colour, fontsize=9, fontweight="bold", pad=3)
        panels[name].set(xticks=[], yticks=[])
        curves.plot(history.tick, series[name] / np.max(series[name]), color=key.colour, lw=1.4)
    curves.set(xlim=(0, island.tick), ylim=(0, 1.05), yticks=[])
    curves.set_ylabel("share of peak", fontsize=8)
    curves.set_xlabel("tick", fontsize=8, labelpad=0)
    curves.tick_params(labelsize=8)
    curves.spines[["top", "right"]].set_visible(False)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return Image.open(buffer).convert("RGB")


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    for draw in (life, island):
        path = FOLDER / f"{draw.__name__}.png"
        ImageOps.expand(draw(), 1, BORDER).save(path, optimize=True)
        print(path)


if __name__ == "__main__":
    main()
