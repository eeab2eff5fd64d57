"""Painting the cells of a board, pattern or plane."""

import numpy as np

from cellsim.life import Board, Rule
from cellsim.life.pattern.cells import Shape
from cellsim.life.pattern.coords import Bounds
from cellsim.render import palette, sampling
from cellsim.render.arguments import Life, Size
from cellsim.render.canvas import Canvas, Picture
from cellsim.render.sampling import Blocks

_SHADES = 256
# Where a dot shows both age and density, each has this many steps, so that a GIF holds them all.
_STEPS = 16


class Painter:
    """Makes pictures of one size, of so many cells under one rule."""

    def __init__(
        self, rule: Rule, bounds: Bounds, size: Size | None, ages: bool, lines: bool
    ) -> None:
        top, left, bottom, right = self._bounds = bounds
        self._canvas = Canvas.covering((bottom - top, right - left), size, lines)
        self._ages = ages
        self._colours = colours = palette.age_colours() if ages else palette.state_colours(rule)
        if Blocks.fitting(bounds, self._canvas.shape).side == 1:
            return
        if ages:
            ladder = np.geomspace(1, palette.OLD, _STEPS).round().astype(np.intp)
            self._rungs = _STEPS * np.searchsorted(ladder, np.arange(palette.OLD + 1))
            shades = palette.mixed(colours[0], colours[ladder, None], np.linspace(0, 1, _STEPS))
            self._colours = shades.reshape(-1, 3)
        else:
            ink = colours[1] if rule.states == 2 else palette.contrast(colours[0])
            self._colours = palette.mixed(colours[0], ink, np.linspace(0, 1, _SHADES))

    def paint(self, x: Life, moved: Shape = (0, 0), wraps: bool = False) -> Picture:
        """Return the cells within the bounds, once those are `moved` down and right."""
        blocks = Blocks.fitting(sampling.shifted(self._bounds, *moved), self._canvas.shape, wraps)
        if self._ages and isinstance(x, Board):
            numbers = np.minimum(sampling.oldest(x, blocks), palette.OLD)
            if blocks.side > 1:
                numbers = self._rungs[numbers] + sampling.shades(x, blocks, _STEPS)
        elif blocks.side == 1:
            numbers = sampling.states(x, blocks)
        else:
            numbers = sampling.shades(x, blocks, _SHADES)
        return self._canvas.fill(Picture(numbers, self._colours))
