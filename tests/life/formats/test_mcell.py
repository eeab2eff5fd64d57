import pytest

from cellsim import LimitError, Pattern, PatternError, Rule

WIRES = "#RULE 1,0,0,0,0,0,0,0,0,0,0,0,0,2,2,2,2,2,2,2,2,2,0,3,3,3,3,3,3,3,3,3,"
WIRES += "\n#RULE 0,3,1,1,3,3,3,3,3,3"


def mcell(lines):
    return Pattern.parse(f"#MCell 4.20\n{lines}\n")


@pytest.mark.parametrize(
    ("lines", "rule", "states"),
    [
        ("#L AA", "Life", [1, 1]),
        ("#GAME Life\n#RULE 23/36\n#CCOLORS 9\n#L A.H", "HighLife", [1, 1]),
        ("#GAME Generations\n#RULE 2/3/60\n#L B$\n#D b\n#L aA2bB", "2/3/60", [2, 25, 50, 50]),
        ("#GAME Larger than Life\n#RULE R5,C0,M1,S34..58,B34..45,NM\n#L A", "Bugs", [1]),
        (f"#GAME Rules table\n{WIRES}\n#L ABC", "WireWorld", [1, 2, 3]),
        ("#GAME Rules table\n#GOLLY WireWorld\n#RULE 1,2\n#L C", "WireWorld", [3]),
    ],
)
def test_games(lines, rule, states):
    pattern = mcell(lines)
    assert (pattern.rule, pattern.states.tolist()) == (Rule(rule), states)


@pytest.mark.parametrize(
    ("lines", "grid", "corner"),
    [
        ("#BOARD 10x7\n#WRAP 1\n#L 3A$A", "T10,7", (0, -1)),
        ("#BOARD 9x8\n#WRAP 0\n#L 2A", "P9,8", (0, 0)),
        ("#BOARD 4x4\n#L 3$3.A", "P4,4", (1, 1)),
        ("#L $.A", None, (1, 1)),
    ],
)
def test_the_cells_are_centred_on_the_board(lines, grid, corner):
    pattern = mcell(f"#D A note\n{lines}")
    assert (pattern.grid, pattern.bounds[:2], pattern.comments) == (grid, corner, ("A note",))


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        ("#GAME Weighted Life\n#RULE NW1,NN1\n#L A", 2, "Weighted Life"),
        ("#GAME Rules table\n#RULE 1,0,1\n#L A", 2, "Rules table"),
        ("#RULE 9/3\n#L A", 2, "'9'"),
        ("#BOARD big\n#L A", 2, "60x40"),
        ("#BOARD 2x2\n#L 3A", 2, "does not fit"),
        ("#D a\n#L 2o", 3, "'o' in column 5"),
        ("#L jX", 2, "above 255"),
        ("#L A12", 2, "cut off"),
        ("#D a", 2, "before any cells"),
    ],
)
def test_errors(lines, line, words):
    with pytest.raises(PatternError, match=f"line {line}: .*{words}"):
        mcell(lines)


@pytest.mark.parametrize("cells", ["9" * 12 + "A", f"{2**63}.A", "9" * 30 + "$A"])
def test_limits(cells):
    with pytest.raises(LimitError, match="limit"):
        mcell(f"#L {cells}")
