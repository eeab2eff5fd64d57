"""`cellsim life --watch`."""

import itertools
import time
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.align import Align
from rich.box import ROUNDED
from rich.console import RenderableType
from rich.panel import Panel
from rich.text import Text

from cellsim._support.checks import brief
from cellsim.cli.watch_screen import LAST_LOOK_SECONDS, Screen, find_terminal, say_unwatched
from cellsim.errors import ConfigError
from cellsim.life import Board, Plane
from cellsim.life.pattern.cells import Shape
from cellsim.life.pattern.coords import Bounds
from cellsim.render import palette, sampling
from cellsim.render.arguments import printable
from cellsim.render.characters import SHADES, spell, spell_shades
from cellsim.render.sampling import Floats, View

FRAMES_A_SECOND = 16
LONGEST_SHOW_SECONDS = 30
_SLOW_STEP_SECONDS = 0.2
_BRAILLE = [" ", *(chr(0x2800 + dots) for dots in range(1, 256))]
_BRAILLE_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])


class Pace:
    """Turns generations a second into frames and strides. It is always a power of two."""

    def __init__(self, steps: int | None) -> None:
        self.speed = FRAMES_A_SECOND
        while steps and self.speed * LONGEST_SHOW_SECONDS < steps:
            self.speed *= 2
        self._affordable = 1

    @property
    def frame_seconds(self) -> float:
        return 1 / min(self.speed, FRAMES_A_SECOND)

    @property
    def stride(self) -> int:
        return min(max(self.speed // FRAMES_A_SECOND, 1), self._affordable)

    def took(self, seconds: float) -> None:
        """Let strides grow only while they are quick, so that the keys keep working."""
        growth = 4 if seconds < _SLOW_STEP_SECONDS / 8 else 1
        slow = seconds > _SLOW_STEP_SECONDS
        self._affordable = max(self.stride // 2, 1) if slow else self.stride * growth


class Camera:
    """Follows a plane's cells. It moves only when they leave the picture, so motion shows."""

    def __init__(self) -> None:
        self._bounds: Bounds | None = None
        self._room: Shape | None = None

    def aim(self, plane: Plane, room: Shape) -> Bounds:
        cells = plane.bounds or self._bounds or (0, 0, 1, 1)
        seen = self._bounds
        if seen is None or room != self._room or sampling.union(seen, cells) != seen:
            top, left, bottom, right = cells
            # Half blocks make a character two cells high and one wide. Each zoom doubles both.
            rows, cols = 2 * room[0], room[1]
            while 8 * (bottom - top) > 7 * rows or 8 * (right - left) > 7 * cols:
                rows, cols = 2 * rows, 2 * cols
            top, left = (top + bottom - rows) // 2, (left + right - cols) // 2
            seen = top, left, top + rows, left + cols
        self._bounds, self._room = seen, room
        return seen


def watch_life(
    world: Board | Plane, steps: int | None, *, threads: int | None = None, title: str = ""
) -> None:
    """Step `world` while showing it: `steps` generations, or with None until the user quits."""
    step = partial(world.step, threads=threads) if isinstance(world, Board) else world.step
    console = find_terminal()
    if console is None:
        if steps is None:
            raise ConfigError("--watch needs a terminal; without one, give --steps instead")
        say_unwatched()
        step(steps)
        return
    end = None if steps is None else world.generation + steps
    pace, camera, paused = Pace(steps), Camera(), False
    with Screen(console) as screen:
        due = time.monotonic() + pace.frame_seconds
        while True:
            body, scale = draw(world, camera, screen.room, screen.unicode)
            screen.show(title, _status(world, scale, "paused" if paused else ""), body)
            if world.generation == end:
                screen.key(LAST_LOOK_SECONDS)
                return
            key = screen.key(0.2 if paused else due - time.monotonic())
            if key == "q":
                return
            if key in ("+", "-"):
                pace.speed = pace.speed * 2 if key == "+" else max(pace.speed // 2, 1)
            paused = key == "n" or paused != (key == " ")
            if key == "n":
                step(1)
            elif not paused and (now := time.monotonic()) >= due:
                step(pace.stride if end is None else min(pace.stride, end - world.generation))
                pace.took(time.monotonic() - now)
                due = now + pace.frame_seconds


def _status(world: Board | Plane, scale: int, note: str) -> str:
    parts = [
        f"generation {brief(world.generation)}",
        f"population {brief(world.population)}",
        note,
        f"1:{brief(scale)}" if scale > 1 else "",
        printable(world.rule, 20),
    ]
    return "  ".join(filter(None, parts))


def draw(
    world: Board | Plane, camera: Camera, room: Shape, unicode: bool
) -> tuple[RenderableType, int]:
    """Return a framed picture that fits `room`, and the cells across one of its dots."""
    rows, cols = inside = max(room[0] - 2, 1), max(room[1] - 2, 1)
    bounds = sampling.extent(world) if isinstance(world, Board) else camera.aim(world, inside)
    view = View.fitting(bounds, (2 * rows, cols))
    fits_braille = unicode and View.fitting(bounds, (4 * rows, 2 * cols)).block == 1
    if View.fitting(bounds, (rows, max(cols // 2, 1))).block == 1 and cols > 1:
        cells = sampling.states(world, view)
        picture = _half_blocks(cells.repeat(2, 0).repeat(2, 1), world.rule.states, unicode)
    elif view.block == 1:
        picture = _half_blocks(sampling.states(world, view), world.rule.states, unicode)
    elif fits_braille:
        view = View.fitting(bounds, (4 * rows, 2 * cols))
        dots = _tiles(sampling.states(world, view) != 0, 4, 2)
        picture = Text(spell((dots * _BRAILLE_BITS).sum(axis=(2, 3)), _BRAILLE))
    else:
        shades = _tiles(sampling.shades(world, view), 2, 1).max(axis=(2, 3))
        picture = Text(spell_shades(_stretched(shades), " ·░▒▓█" if unicode else " " + SHADES))
    picture.no_wrap, picture.overflow = True, "crop"
    width = len(picture.plain.partition("\n")[0]) + 2
    frame = Panel(picture, ROUNDED, padding=0, border_style="dim", width=width)
    return Align.center(frame, vertical="middle"), view.block


def _stretched(shades: Floats) -> Floats:
    """Spread the shades in use over the few that a terminal has."""
    faintest = shades.min(initial=1, where=shades > 0)
    spread = max(shades.max() - faintest, 0.25)
    return np.where(shades > 0, 0.1 + 0.9 * np.minimum((shades - faintest) / spread, 1), 0)


def _tiles(dots: NDArray[Any], rows: int, cols: int) -> NDArray[Any]:
    """Return the dots of each character, as (line, column, rows, cols)."""
    padded = np.pad(dots, ((0, -dots.shape[0] % rows), (0, -dots.shape[1] % cols)))
    return padded.reshape(len(padded) // rows, rows, -1, cols).swapaxes(1, 2)


def _half_blocks(cells: NDArray[np.uint8], states: int, unicode: bool) -> Text:
    pairs = _tiles(cells, 2, 1)[..., 0]
    upper, lower = pairs[..., 0], pairs[..., 1]
    glyphs = " ▀▄█" if unicode else ' "o8'
    if states == 2 or not unicode:
        return Text(spell((upper != 0) + 2 * (lower != 0), glyphs))
    # Live cells are orange here, since the terminal's ground may be black or white.
    inks = ["", "#ff8c1a", *(f"#{bytes(c).hex()}" for c in palette.state_colours(states)[2:])]
    picture = Text()
    for index, line in enumerate(pairs.tolist()):
        picture.append("\n" if index else "")
        for (top, bottom), run in itertools.groupby(line):
            both = top and bottom and top != bottom
            glyph = "▀" if both else glyphs[bool(top) + 2 * bool(bottom)]
            style = f"{inks[top]} on {inks[bottom]}" if both else inks[top or bottom]
            picture.append(glyph * len(list(run)), style)
    return picture
