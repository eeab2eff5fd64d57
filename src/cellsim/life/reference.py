"""The rules of Life in plain Python. The kernels must give the same cells, bit for bit."""

from collections.abc import Sequence

from cellsim.errors import PatternError
from cellsim.life.grid import Grid
from cellsim.life.grid.edges import edges_to_grid
from cellsim.life.rule import Rule

__all__ = ["step"]


def step(
    cells: Sequence[Sequence[int]], rule: Rule | str = "B3/S23", edges: str = "dead"
) -> list[list[int]]:
    """Return the next generation of `cells`, a list of rows of states."""
    rule = Rule(rule)
    try:
        widths, present = {len(row) for row in cells}, {state for row in cells for state in row}
    except TypeError:
        raise PatternError("cells must be a list of rows, each a list of states") from None
    if len(widths) != 1 or not present:
        raise PatternError("cells must be one or more rows of one length, with a cell or more")
    if strange := present.difference(range(rule.states)):
        raise PatternError(f"the rule {rule} has no state {strange.pop()!r}")
    grid = edges_to_grid(edges, (len(cells), len(cells[0])))

    def alive(row: int, col: int) -> bool:
        place = _joined(grid, row, col)
        return place is not None and cells[place[0]][place[1]] == 1

    # With a border of one cell, so that every cell has eight neighbours.
    live = [[alive(r, c) for c in range(-1, grid.width + 1)] for r in range(-1, grid.height + 1)]
    return [
        [
            _next_state(
                rule, int(state), [cell for row in live[r : r + 3] for cell in row[c : c + 3]]
            )
            for c, state in enumerate(states)
        ]
        for r, states in enumerate(cells)
    ]


def _next_state(rule: Rule, state: int, square: list[bool]) -> int:
    """`square` says which of the nine cells are alive, in reading order."""
    lives = rule._table[sum(256 >> place for place, alive in enumerate(square) if alive)]
    if state == 0 or (state == 1 and lives):
        return lives
    return (state + 1) % rule.states


def _joined(grid: Grid, row: int, col: int) -> tuple[int, int] | None:
    """Return the cell that stands at a place on the grid or just off it, or None."""
    rows, cols = grid.shape
    # -1 or 1 for a place beyond an edge, and otherwise 0.
    down, across = row // rows, col // cols
    if not down and not across:
        return row, col
    if grid.kind == "P":
        return None
    if grid.kind == "T":
        return (row + across * grid.shift_y) % rows, (col + down * grid.shift_x) % cols
    if grid.kind == "S":
        if down and across:
            return row - down, col - across
        return col - across, row - down
    if down and (grid.kind == "C" or grid.twisted == "width"):
        col = cols - 1 - col - grid.shift_x
    if across and (grid.kind == "C" or grid.twisted == "height"):
        row = rows - 1 - row - grid.shift_y
    return row % rows, col % cols
