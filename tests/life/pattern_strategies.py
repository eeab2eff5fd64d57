"""Hypothesis strategies for rules and patterns, built without the code that spells rules."""

import base64

from hypothesis import strategies as st

from cellsim.life.grid import Grid
from cellsim.life.pattern import Pattern

HENSEL_LETTERS = [
    "",
    "ce",
    "aceikn",
    "aceijknqry",
    "aceijknqrtwyz",
    "aceijknqry",
    "aceikn",
    "ce",
    "",
]
GRIDS = ["P20,21", "T21,20", "T20+3,20", "T20,20-1", "K20*,20", "K20,22*+1", "C20,20", "S21"]
INT64 = st.integers(-(2**63), 2**63 - 1)


def map_rule(table):
    return "MAP" + base64.b64encode(table).decode().rstrip("=")


@st.composite
def rule_texts(draw, states=2):
    """Any rule without B0."""
    family = draw(st.sampled_from(["", "V", "H", "isotropic", "MAP"]))
    if family == "MAP":
        size = draw(st.sampled_from([4, 16, 64]))
        table = draw(st.binary(min_size=size, max_size=size))
        text = map_rule(bytes([table[0] & 127]) + table[1:])
        return text if states == 2 else f"{text}/{states}"

    def counts(least):
        text = ""
        for count in draw(
            st.lists(st.integers(least, {"V": 4, "H": 6}.get(family, 8)), unique=True)
        ):
            known = HENSEL_LETTERS[count] if family == "isotropic" else ""
            letters = draw(st.text(known, max_size=8)) if known else ""
            text += f"{count}{draw(st.sampled_from(['', '-'])) if letters else ''}{letters}"
        return text

    return f"B{counts(1)}/S{counts(0)}{f'/{states}' * (states > 2)}{family * (len(family) == 1)}"


@st.composite
def patterns(draw, most_states=256, anywhere=True):
    """Small patterns with any rule and grid; with `anywhere`, also spread over all of int64."""
    states = draw(st.just(2) | st.integers(2, most_states))
    grid = draw(st.none() | st.sampled_from(GRIDS))
    rows = cols = st.integers(-10, 9)
    if grid:
        top, left = Grid.parse(grid).origin
        rows, cols = st.integers(top, 9), st.integers(left, 9)
    elif anywhere and draw(st.booleans()):
        rows = cols = rows | INT64 | st.sampled_from([-(2**63), 2**63 - 1])
    cells = draw(st.dictionaries(st.tuples(rows, cols), st.integers(1, states - 1), max_size=60))
    return Pattern.from_coords(
        list(cells), states=list(cells.values()), rule=draw(rule_texts(states)), grid=grid
    )
