"""Pictures made of text."""

import string
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellsim._support.memory import require_memory
from cellsim.life.pattern.cells import Shape, as_shape
from cellsim.render import sampling
from cellsim.render.arguments import Drawable, Life, Size, check_subject
from cellsim.render.legend import legend
from cellsim.render.maps import Map
from cellsim.render.sampling import Floats, View

STATES = (".O23456789" + string.ascii_lowercase).ljust(256, "+")
SHADES = ".:-=+*#%@"


def text(x: Drawable, *, size: Size = 200, emoji: bool = True, layer: str | None = None) -> str:
    """Return a board, pattern, plane or island as lines of text, with no newline after the last.

    A dead cell is `.` and a live one `O`; dying states are `2` to `9`, `a` to `z`, and then `+`.
    An island shows the most over-represented species of each location; see `legend`.

    Args:
        x: What to draw. A pattern or plane is drawn as far as its cells or its grid go.
        size: The most symbols each way, or as `(rows, cols)`. Beyond that a symbol stands for
            several cells or locations, and density runs through `.:-=+*#%@`.
        emoji: False draws an island in plain letters, one column each.
        layer: An island's species or plant, to show its density alone, or `"terrain"`.
    """
    check_subject(x, layer=layer)
    box = as_shape(size, "size")
    if isinstance(x, Life):
        return _life_text(x, box)
    return _island_text(Map(x, box, layer), emoji)


def spell(numbers: NDArray[Any], symbols: Sequence[str]) -> str:
    """Return a line for each row of numbers, with the symbol that each one is the place of."""
    return "\n".join(map("".join, np.array(list(symbols), object)[numbers].tolist()))


def spell_shades(shades: Floats, symbols: str = SHADES) -> str:
    """Spell numbers from 0 to 1. Only 0 gets the first symbol."""
    return spell(np.ceil(shades * (len(symbols) - 1)).astype(np.intp), symbols)


def _life_text(x: Life, box: Shape) -> str:
    with sampling.held(x):
        view = View.fitting(sampling.extent(x), box)
        require_memory(40 * view.shape[0] * view.shape[1], "this text", "give a smaller size")
        if view.block == 1:
            return spell(sampling.states(x, view), STATES)
        return spell_shades(sampling.shades(x, view))


def _island_text(island_map: Map, emoji: bool) -> str:
    numbers = island_map.read()
    if island_map.layer is None:
        keys = legend(island_map.island).values()
        symbols = [key.emoji if emoji else key.letter for key in keys]
        return spell(numbers, [*symbols, ". " if emoji else "."])
    if island_map.layer in island_map.names:
        return spell_shades(numbers / (numbers.max() or 1))
    return spell(numbers, [ground.symbol for ground in island_map.config.terrain.values()])
