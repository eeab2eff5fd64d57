import numpy as np

from cellsim import Rule
from cellsim.life.rule import family_of

HEADER = "@RULE Mine\n@TABLE\nn_states:3\nneighborhood:vonNeumann\nsymmetries:none\n"


def load(folder, text, name="Mine.rule"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Rule.load(folder / name)


def after(rule, square):
    """Return what the middle of a square of digits, such as "010 020 000", becomes."""
    rows = square.split()
    middle = len(rows) // 2
    return family_of(rule).next_state(lambda row, col: int(rows[middle + row][middle + col]))


def assert_tree_is_the_definition(rule, count=300):
    """Walk the flat array, as a kernel does, and compare with the plain Python."""
    family = family_of(rule)
    nodes = family.form.nodes.tolist()
    for square in np.random.default_rng(1).integers(rule.states, size=(count, 3, 3)).tolist():
        at = 0
        for row, col in family.form.offsets:
            at = nodes[at + square[row + 1][col + 1]]
        assert at == family.next_state(lambda row, col, cells=square: cells[row + 1][col + 1])
