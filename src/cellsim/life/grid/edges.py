"""The `edges` of a board: "dead", "wrap", or a Golly grid of the board's size."""

from dataclasses import replace

from cellsim._support.checks import suggestion
from cellsim.errors import ConfigError, RuleError
from cellsim.life.grid import Grid
from cellsim.life.rule import Rule

_KINDS = {"dead": "P", "wrap": "T"}


def edges_to_grid(edges: str, shape: tuple[int, int]) -> Grid:
    """Return the grid that `edges` means for a board of this shape."""
    rows, cols = shape
    word = edges.strip().lower() if isinstance(edges, str) else ""
    if word in _KINDS:
        return Grid(_KINDS[word], cols, rows)
    grid = named_grid(edges)
    if grid is None:
        raise ConfigError(
            f"edges must be 'dead', 'wrap' or a Golly grid such as 'K{cols}*,{rows}', "
            f"not {edges!r}{suggestion(word, _KINDS)}"
        )
    if grid.endless:
        raise ConfigError(
            f"the grid {grid} is endless one way, and a board has four edges; run it on a Plane"
        )
    if grid.shape != shape:
        remedy = f"a grid gives the width first, as in '{replace(grid, width=cols, height=rows)}'"
        if grid.kind == "S" and rows != cols:
            remedy = "a sphere needs a square board"
        raise ConfigError(
            f"the edges {edges!r} are for a board {grid.width} wide and {grid.height} high, and "
            f"this one is {cols} wide and {rows} high; {remedy}"
        )
    return grid


def require_edges(rule: Rule, grid: Grid) -> None:
    """Raise a RuleError if the rule cannot run with the edges joined in this way."""
    if rule.range > 1 and grid_to_edges(grid) not in _KINDS:
        raise RuleError(
            f"the rule {rule} has a range of {rule.range}, and the grid {grid} says only which "
            "cells lie just beyond its edges; use edges='dead' or 'wrap'"
        )


def named_grid(edges: object) -> Grid | None:
    """Return the grid if `edges` spells one, with its size, and None for any word."""
    if isinstance(edges, str) and any(letter.isdigit() for letter in edges):
        return Grid.parse(edges)
    return None


def grid_to_edges(grid: Grid) -> str:
    """Return the simplest spelling of a grid's edges."""
    for word, kind in _KINDS.items():
        if grid == Grid(kind, grid.width, grid.height):
            return word
    return str(grid)
