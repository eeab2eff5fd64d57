"""The board or plane that `cellsim life` starts from."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from cellsim._support.checks import suggestion
from cellsim.errors import ConfigError, PatternError
from cellsim.life import Board, Pattern, Plane, Rule, formats
from cellsim.life.formats import macrocell
from cellsim.life.grid import split_rule
from cellsim.life.grid.edges import named_grid
from cellsim.life.plane import DEFAULT_MEMORY

RANDOM_SHAPE = 256, 256


@dataclass(frozen=True)
class Start:
    world: Board | Plane
    # A board does not keep these, and a saved file should.
    name: str = ""
    comments: tuple[str, ...] = ()


def start_from(args: argparse.Namespace) -> Start:
    rule, grid = (None, None) if args.rule is None else split_rule(args.rule)
    if grid and args.edges:
        raise ConfigError("--edges and the grid at the end of --rule both give the edges; drop one")
    edges = str(grid) if grid else args.edges
    if args.source.lower() == "random" and not Path(args.source).is_file():
        return Start(_random_board(args, rule, edges))
    for option in ("density", "seed"):
        if getattr(args, option) is not None:
            raise ConfigError(f"--{option} is for `cellsim life random`, not for a pattern")

    pattern = _read(args.source, rule, wants_board=bool(args.size or edges))
    if isinstance(pattern, Plane):
        return Start(pattern)
    if not (args.size or edges or pattern.grid):
        rule = rule or pattern.rule
        if 0 in rule.birth:
            raise ConfigError(
                f"{rule} has B0, which fills an infinite plane; give a board's --size"
            )
        return Start(Plane(pattern, rule=rule))

    shape = args.size or _shape_of(edges) or _shape_of(pattern.grid)
    rows, cols = pattern.shape
    if shape is None or rows > shape[0] or cols > shape[1]:
        problem = "--edges needs a board" if shape is None else f"{args.source} does not fit"
        raise PatternError(f"{problem}; give a --size of at least {cols or 1}x{rows or 1}")
    board = Board.from_pattern(pattern, shape=args.size, rule=rule, edges=edges)
    return Start(board, pattern.name, pattern.comments)


def _shape_of(edges: str | None) -> tuple[int, int] | None:
    grid = named_grid(edges)
    return grid.shape if grid else None


def _random_board(args: argparse.Namespace, rule: Rule | None, edges: str | None) -> Board:
    return Board.random(
        args.size or _shape_of(edges) or RANDOM_SHAPE,
        density=0.5 if args.density is None else args.density,
        seed=args.seed,
        rule=rule or "Life",
        edges=edges or "dead",
    )


def _read(source: str, rule: Rule | None, *, wants_board: bool) -> Pattern | Plane:
    """Return a plane only for a macrocell file, whose cells may be too many to list."""
    path = Path(source)
    if not path.exists() or path.is_dir():
        try:
            return Pattern.named(source)
        except PatternError:
            if path.exists() or path.suffix or len(path.parts) > 1:
                return Pattern.load(path)
        names = ["random", *Pattern.names()]
        raise PatternError(
            f"{source!r} is neither a file nor one of {', '.join(names)}{suggestion(source, names)}"
        )
    # The file is read only once, since it may be a pipe.
    text = formats.read_text(path)
    if wants_board or formats.detect(text, source) != "macrocell":
        return formats.parse(text, source)
    if macrocell.Reader(text, source).about.grid:
        return formats.parse(text, source)
    return Plane.__new__(Plane)._read(text, source, rule, DEFAULT_MEMORY)
