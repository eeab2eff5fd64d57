"""What can be drawn, and the checks that every kind of picture shares."""

from typing import TYPE_CHECKING, TypeAlias

from cellsim.errors import ConfigError
from cellsim.life import Board, Pattern, Plane

if TYPE_CHECKING:
    from cellsim.island import Island

Life: TypeAlias = Board | Pattern | Plane
Drawable: TypeAlias = "Board | Pattern | Plane | Island"
Size: TypeAlias = int | tuple[int, int]


def check_subject(x: object, *, ages: bool = False, layer: str | None = None) -> None:
    """Raise a ConfigError unless `x` can be drawn, and with these options."""
    kind = type(x).__name__
    if isinstance(x, Life):
        if layer is not None:
            raise ConfigError(f"only an Island has layers, and this is a {kind}; leave `layer` out")
    else:
        # Imported late, so that a picture of Life does not load the other simulator.
        from cellsim import island

        if not isinstance(x, island.Island):
            if isinstance(x, island.History | island.SweepResults):
                raise ConfigError(f"a {kind} has no map; draw its chart with render.plot")
            remedy = "; for an array, use Board.from_array" if hasattr(x, "__len__") else ""
            raise ConfigError(
                f"a Board, Pattern, Plane or Island can be drawn, not {kind}"
                + ("; for a name, use Pattern.named" if isinstance(x, str) else remedy)
            )
    if ages and not isinstance(x, Board):
        raise ConfigError(f"only a Board keeps the ages of cells, not {kind}; leave `ages` out")


def printable(words: object, most: int = 200) -> str:
    """Return a user's text on one short line, with nothing that a terminal would obey."""
    line = " ".join(str(words).split())
    line = line if len(line) <= most else line[: most - 3] + "..."
    return "".join(letter if letter.isprintable() else "?" for letter in line)
