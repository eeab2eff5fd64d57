"""Animated GIFs."""

import copy
import functools
import itertools
import numbers
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cellsim._support.checks import whole_number
from cellsim._support.extras import needs
from cellsim._support.files import PathLike, replacing
from cellsim._support.memory import require_memory
from cellsim.errors import ConfigError, LimitError
from cellsim.life import Board, Pattern, Plane
from cellsim.render import sampling
from cellsim.render.arguments import Drawable, Life, Size, check_subject
from cellsim.render.palette import RGB
from cellsim.render.pictures import island_canvas, life_pixels

if TYPE_CHECKING:
    from cellsim.island import Island

World = TypeVar("World", bound=Board | Plane)

MOST_DEFAULT_STRIDES = 300
# A GIF keeps its sides, and each frame's hundredths of a second, in 16 bits. Pillow joins equal
# frames, so a still life's one frame lasts for the whole film.
_LONGEST_SIDE = 65_535
_LONGEST_SECONDS = 600
_SHORTEN = "give fewer steps or a smaller size, or raise `every`"


def animate(
    x: Drawable,
    path: PathLike,
    steps: int = 100,
    *,
    every: int | None = None,
    fps: float = 10,
    size: Size | None = None,
    ages: bool = False,
    layer: str | None = None,
    lines: bool = False,
) -> None:
    """Write a looping GIF of `x` as it is now, and through `steps` more generations or ticks.

    It runs a copy, so `x` does not change. With no edges, the picture covers all that the cells
    will reach. `size`, `ages`, `layer` and `lines` are as for `pixels`.

    Args:
        x: A board, pattern, plane or island.
        path: The file, whose name must end in `.gif`.
        steps: How far to run. The last frame is always exactly this far on.
        every: The steps from one frame to the next. None is 1, or the least that keeps a long
            run to 300 frames after the first.
        fps: Frames a second, from 0.1 to 50.
    """
    with needs("pillow", "render.animate"):
        from PIL import Image

    check_subject(x, ages=ages, layer=layer)
    if Path(path).suffix.lower() != ".gif":
        raise ConfigError(f"{path}: an animation is a GIF, so end the name in .gif")
    strides = _strides(whole_number("steps", steps), every, _checked_rate(fps))
    with replacing(path) as file:
        if isinstance(x, Life):
            pictures = _life_frames(x, strides, size, ages, lines)
        else:
            pictures = _island_frames(x, strides, size, layer, lines)
        first = next(pictures)
        _require_room(first, len(strides))
        frames = (
            Image.fromarray(picture).quantize(dither=Image.Dither.NONE)
            for picture in itertools.chain([first], pictures)
        )
        duration = 10 * round(100 / fps)
        next(frames).save(
            file, "GIF", save_all=True, append_images=frames, duration=duration, loop=0
        )


def _checked_rate(fps: Any) -> float:
    rate: Any = fps
    # Browsers slow down a GIF that asks for more than 50.
    if isinstance(fps, bool) or not isinstance(fps, numbers.Real) or not 0.1 <= rate <= 50:
        raise ConfigError(f"fps must be a number from 0.1 to 50, not {fps!r}")
    return float(fps)


def _strides(steps: int, every: int | None, fps: float) -> list[int]:
    """Return the steps to make before each frame, which for the first is none."""
    if every is None:
        every = max(-(-steps // MOST_DEFAULT_STRIDES), 1)
    whole, rest = divmod(steps, whole_number("every", every, 1))
    if whole + 2 > _LONGEST_SECONDS * 100 // round(100 / fps):
        raise LimitError(
            f"the animation would last over {_LONGEST_SECONDS // 60} minutes; "
            "give fewer steps, or raise `every` or `fps`"
        )
    return [0, *[every] * whole, *([rest] if rest else [])]


def _require_room(picture: RGB, frames: int) -> None:
    height, width, _ = picture.shape
    if max(height, width) > _LONGEST_SIDE:
        raise LimitError(f"a GIF's side has at most {_LONGEST_SIDE:,} pixels; give a smaller size")
    require_memory(2 * frames * height * width, f"an animation of {frames:,} frames", _SHORTEN)


def _runnable_copy(x: Life) -> Board | Plane:
    if isinstance(x, Pattern):
        return Board.from_pattern(x) if x.grid else Plane(x)
    return x.copy()


def _stepped(world: World, strides: Sequence[int]) -> Iterator[World]:
    for stride in strides:
        world.step(stride)
        yield world


def _life_frames(
    x: Life, strides: Sequence[int], size: Size | None, ages: bool, lines: bool
) -> Iterator[RGB]:
    world = _runnable_copy(x)
    bounds = sampling.extent(world, margin=1)
    if isinstance(world, Board):
        world.track_ages = ages
    else:
        # A rehearsal finds how far the cells go, so that the camera can stand still.
        reached = [later.bounds for later in _stepped(world.copy(), strides)]
        margins = (sampling.widened(cells, 1) for cells in reached if cells)
        bounds = functools.reduce(sampling.union, margins, bounds)
    for later in _stepped(world, strides):
        yield life_pixels(later, bounds, size, ages, lines)


def _island_frames(
    island: "Island", strides: Sequence[int], size: Size | None, layer: str | None, lines: bool
) -> Iterator[RGB]:
    island = copy.copy(island)
    canvas, island_map = island_canvas(island, size, layer, lines)
    rows, cols = island_map.shape
    require_memory(8 * len(strides) * rows * cols, "this animation", _SHORTEN)
    readings = []
    for stride in strides:
        for _ in range(stride):
            island.step()
        readings.append(island_map.read())
    # One scale for the whole film, so that a boom or a crash shows.
    peak = max(reading.max() for reading in readings)
    for reading in readings:
        yield canvas.fill(island_map.paint(reading, peak))
