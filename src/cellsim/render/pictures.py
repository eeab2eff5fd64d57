"""Pictures made of pixels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cellsim._support.extras import needs
from cellsim._support.memory import require_memory
from cellsim.life import Board
from cellsim.life.pattern.cells import Shape, as_shape
from cellsim.life.pattern.coords import Bounds
from cellsim.render import palette, sampling
from cellsim.render.arguments import Drawable, Life, Size, check_subject
from cellsim.render.maps import Map
from cellsim.render.palette import RGB
from cellsim.render.sampling import View

if TYPE_CHECKING:
    from PIL.Image import Image

    from cellsim.island import Island

_DEFAULT_BOX = (600, 1000)
_LARGEST_DEFAULT_CELL = 24
_SMALLEST_LINED_CELL = 5
# A bound on the working arrays, of which the floats of a density picture are the most.
_BYTES_PER_DOT = 80
_BYTES_PER_PIXEL = 10


@dataclass(frozen=True)
class Canvas:
    """The size in pixels of a picture of some cells or locations."""

    shape: Shape
    lined: bool

    @classmethod
    def covering(cls, cells: Shape, size: Size | None, lines: bool) -> "Canvas":
        rows, cols = cells
        most_rows, most_cols = _DEFAULT_BOX if size is None else as_shape(size, "size")
        scale = min(most_rows // rows, most_cols // cols)
        if size is None:
            # Left to choose, give every cell the same whole number of pixels, or the reverse.
            scale = min(scale, _LARGEST_DEFAULT_CELL)
            dots = View.fitting((0, 0, rows, cols), _DEFAULT_BOX).shape
            shape = (rows * scale, cols * scale) if scale else dots
        elif most_rows * cols <= most_cols * rows:
            shape = most_rows, -(-cols * most_rows // rows)
        else:
            shape = -(-rows * most_cols // cols), most_cols
        dot_count = min(rows, shape[0]) * min(cols, shape[1])
        needed = _BYTES_PER_DOT * dot_count + _BYTES_PER_PIXEL * shape[0] * shape[1]
        require_memory(needed, "a picture of this size", "give a smaller size")
        return cls(shape, lines and scale >= _SMALLEST_LINED_CELL)

    def fill(self, dots: RGB) -> RGB:
        """Stretch the dots over the canvas. Pixel `y` shows the row `y * rows // height`."""
        rows, cols = (_owners(dots.shape[axis], self.shape[axis]) for axis in (0, 1))
        picture = dots.take(cols, axis=1).take(rows, axis=0)
        if self.lined:
            picture[np.flatnonzero(np.diff(rows))] = palette.rgb(palette.LINE)
            picture[:, np.flatnonzero(np.diff(cols))] = palette.rgb(palette.LINE)
        return picture


def _owners(dots: int, length: int) -> NDArray[np.intp]:
    return np.arange(length, dtype=np.intp) * dots // length


def pixels(
    x: Drawable,
    *,
    size: Size | None = None,
    ages: bool = False,
    layer: str | None = None,
    lines: bool = False,
) -> NDArray[np.uint8]:
    """Return a picture of a board, pattern, plane or island, as a (height, width, 3) RGB array.

    Live cells are black on white, and each dying state has its colour. Where cells outnumber
    pixels, grey shows their density. An island shows the most over-represented species of each
    location; see `legend`.

    Args:
        x: What to draw. With no edges, a pattern or plane gets a margin of one cell.
        size: The longer side in pixels, or a `(height, width)` to fit into. None gives every cell
            the same whole number of pixels, within 600 by 1,000.
        ages: Colour cells from orange when newborn to dark blue. It needs `board.track_ages`.
        layer: An island's species or plant, to show its density alone, or `"terrain"`.
        lines: Draw lines between the cells, if they are large enough.
    """
    check_subject(x, ages=ages, layer=layer)
    if isinstance(x, Life):
        with sampling.held(x):
            return life_pixels(x, sampling.extent(x, margin=1), size, ages, lines)
    canvas, island_map = island_canvas(x, size, layer, lines)
    numbers = island_map.read()
    return canvas.fill(island_map.paint(numbers, numbers.max()))


def image(
    x: Drawable,
    *,
    size: Size | None = None,
    ages: bool = False,
    layer: str | None = None,
    lines: bool = False,
) -> "Image":
    """Return the picture that `pixels` gives, as a Pillow image. It takes the same options."""
    with needs("pillow", "render.image"):
        from PIL.Image import fromarray

    return fromarray(pixels(x, size=size, ages=ages, layer=layer, lines=lines))


def life_pixels(x: Life, bounds: Bounds, size: Size | None, ages: bool, lines: bool) -> RGB:
    top, left, bottom, right = bounds
    canvas = Canvas.covering((bottom - top, right - left), size, lines)
    view = View.fitting(bounds, canvas.shape)
    ink = palette.rgb(palette.BLACK)
    if ages and isinstance(x, Board):
        ink = palette.age_colours(sampling.oldest(x, view))
    elif view.block == 1:
        ink = palette.state_colours(x.rule.states).take(sampling.states(x, view), axis=0)
    if view.block == 1:
        return canvas.fill(ink)
    shades = sampling.shades(x, view)[..., np.newaxis]
    return canvas.fill(np.rint(255 - (255 - ink) * shades).astype(np.uint8))


def island_canvas(
    island: "Island", size: Size | None, layer: str | None, lines: bool
) -> tuple[Canvas, Map]:
    canvas = Canvas.covering((island.config.height, island.config.width), size, lines)
    return canvas, Map(island, canvas.shape, layer)
