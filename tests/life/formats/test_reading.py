"""Files as people really write them. Cells are [row, col]."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellsim import LimitError, PatternError
from cellsim.life.pattern import Pattern

GLIDER = [[0, 1], [1, 2], [2, 0], [2, 1], [2, 2]]
ROW = [[0, 0], [0, 1], [0, 2]]

CELLS = {
    "a count before the row mark": ("x = 1, y = 3\no2$o!", [[0, 0], [2, 0]]),
    "no spaces, an empty first row": (
        "x=3,y=2,rule=B3/S23\r\n3b$3o!\r\n",
        [[1, 0], [1, 1], [1, 2]],
    ),
    "a header that is too small": ("x = 0, y = 0, rule = 23/3\n3o!", ROW),
    "no header, prose after the end": ("bo$2bo$3o! found in 1970, 2 boats", GLIDER),
    "no header and no end": ("bo$2bo$3o", GLIDER),
    "a line break inside a count": ("x = 13, y = 1\n1\n2bo!", [[0, 12]]),
    "x and y as live cells": ("x = 3, y = 1, rule = B3/S23\nxoy!", ROW),
    "x as the first cell, with no header": ("xoy!", ROW),
    "no header, and a first line like a picture": ("ooo\n$!", ROW),
    "dots and A": ("x = 3, y = 3\n.A$2.A$3A!", GLIDER),
    "dots and A with no header": (".A$2.A$3A!", GLIDER),
    "indented": ("  #C a\n  x = 3, y = 3\n\tb o $ 2 bo\n  $3o !", GLIDER),
    "copied from a web page": ("x\xa0=\xa03,\xa0y\xa0=\xa03\nbo$\u200b2bo$\xa03o!", GLIDER),
    "pasted as one line": ("x = 3, y = 3, rule = B3/S23 bo$2bo$3o!", GLIDER),
    "pasted as one line, no rule": ("x = 3, y = 3 bo$2bo$3o!", GLIDER),
    "capitals and other fields": ("X = 3, Y = 1, H = 0, Rule = Life, color = red\n3o!", ROW),
    "an empty rule": ("x = 3, y = 1, rule = \n3o!", ROW),
    "a comment among the cells": ("x = 3, y = 3\nbo$\n#C 2 more rows!\n2bo$3o!", GLIDER),
    "a DOS end mark": ("x = 3, y = 1\n3o\r\n\x1a", ROW),
    "a Life 1.05 line over RLE": ("#Life 1.05\nx = 3, y = 1\n3o!", ROW),
    "a saved position": (
        "#CXRLE Pos=-5,7 Gen=12\nx = 2, y = 1, rule = B3/S23\n2o!",
        [[7, -5], [7, -4]],
    ),
    "#P as the top-left": ("#P -5 7\nx = 1, y = 1\no!", [[7, -5]]),
    "#R as the top-left": ("#R -5 7\no!", [[7, -5]]),
    "LifeHistory": ("x = 5, y = 1, rule = LifeHistory\nABCDE!", [[0, 0], [0, 2], [0, 4]]),
    "an empty pattern": ("x = 0, y = 0, rule = B3/S23\n!", []),
    "a grid centres the header's size": ("x = 5, y = 3, rule = Life:T10,8\no!", [[-1, -2]]),
    "a size as wide as the grid": ("x = 4, y = 1, rule = Life:T4,8\no!", [[0, -2]]),
    "a size as high as the grid": ("x = 1, y = 4, rule = Life:T8,4\no!", [[-2, 0]]),
    "padded with zero bytes": ("x = 3, y = 1\n3o\n\x1a\0\0", ROW),
    "a grid and a size of zero": ("x = 0, y = 0, rule = Life:T11,8\no!", [[-4, -5]]),
    "a grid and too large a size": ("x = 12, y = 1, rule = Life:P11,9\no!", [[-4, -5]]),
    "a grid and a position": ("#CXRLE Pos=2,-3\nx = 1, y = 1, rule = Life:T9\no!", [[-3, 2]]),
    "plaintext, short and blank rows": ("!Name: sample\r\n.*\r\n\r\n*\r\n", [[0, 1], [2, 0]]),
    "plaintext with no comment": (".O\n..O\nOOO", GLIDER),
    "plaintext in small letters": (".o\n..o\nooo", GLIDER),
    "plaintext in crosses": (".x.\n..x\nxxx", GLIDER),
    "plaintext that starts with a cross": ("xx\nx.", [[0, 0], [0, 1], [1, 0]]),
    "plaintext under a banner": ("#####\n.O\n..O\nOOO", GLIDER),
    "plaintext, indented and spaced": ("  !a\n\n  !b\n  . O .\n  . . O \n  O O O\n  ", GLIDER),
    "plaintext with spaces for dots": ("   *\n    *\n  ***", GLIDER),
    "plaintext with comments inside": ("#C a\n.O\n! O\n..O\nOOO\n!end", GLIDER),
    "plaintext with a blank first row": ("!a\n\nO", [[1, 0]]),
    "Life 1.06": ("#Life 1.06\n1 0\n-2 1\n", [[0, 1], [1, -2]]),
    "Life 1.06, untidy": ("#life 1.06\n\n +2\t0 \n0, 0\n#D 5 5\n1  0\n0 0", ROW),
    "Life 1.06 with no first line": ("0 0\n1 0\n2 0", ROW),
    "Life 1.06, empty": ("#Life 1.06\n", []),
    "Life 1.05 with two blocks": (
        "#Life 1.05\n#R 125/36\n#P -1 -1\n*.\n.*\n#P 4 0\n*\n",
        [[-1, -1], [0, 0], [0, 4]],
    ),
    "Life 1.05 with no first line": ("#D a\n#N\n#P 0 0\n\n.*\n\n..*\n#D b\n***", GLIDER),
    "Life 1.05 with a bare #P": ("#Life 1.05\n#P\n*\n.\n*", [[0, 0], [2, 0]]),
    "Life 1.05 blocks that overlap": ("#P 1 0\n**\n#P 0 0\n**.", ROW),
}


@pytest.mark.parametrize(("text", "cells"), CELLS.values(), ids=CELLS)
def test_cells(text, cells):
    assert Pattern.parse(text).coords.tolist() == cells


@pytest.mark.parametrize(
    ("text", "rule", "grid"),
    [
        ("x = 1, y = 1\no!", "B3/S23", None),
        ("x = 1, y = 1, rule = B36 / S23\no!", "B36/S23", None),
        ("x = 1, y = 1, rule = Day & Night, \no!", "B3678/S34678", None),
        ("x = 1, y = 1\nrule = B36/S23\no!", "B36/S23", None),
        ("x = 1, y = 1, rule = LifeHistory:K40*,20\nA!", "B3/S23", "K40*,20"),
        ("x = 1, y = 1, rule = B2/S:T0,0\no!", "B2/S", None),
        ("x = 1, y = 1, rule = MAPARYXfg==\no!", "MAPARYXfg", None),
        ("#r 23/36\nx = 1, y = 1\no!", "B36/S23", None),
        ("#R B36/S23\n#R 0 0\no!", "B36/S23", None),
        ("#r 23/36\n#N\nx = 1, y = 1\no!", "B36/S23", None),
        ("#r 23/36\nx = 1, y = 1, rule = Seeds\no!", "B2/S", None),
        ("#rb36/s23\nx = 1, y = 1\no!", "B36/S23", None),
        ("#Life 1.05\n#Rs23/b36\n*", "B36/S23", None),
        ("#Rotated by hand\nx = 1, y = 1\no!", "B3/S23", None),
        ("#Life 1.05\n#R 125/36\n#P 0 0\n*", "B36/S125", None),
        ("#Life 1.05\n#r B234\n*", "B234/S", None),
        ("#Life 1.05\n#N\n*", "B3/S23", None),
    ],
)
def test_rules(text, rule, grid):
    pattern = Pattern.parse(text)
    assert (str(pattern.rule), pattern.grid, pattern.population) == (rule, grid, 1)


@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 3\nbo$2bo$\n3o!\n",
        "!a\n.O\n..O\nOOO\n",
        "#Life 1.05\n#P 0 0\n.*\n..*\n#P 0 2\n***\n",
        "#Life 1.06\n1 0\n2 1\n0 2\n1 2\n2 2\n",
        "[M2]\n$$$$$$$.*$\n..*$***$\n4 0 1 0 2\n",
    ],
)
@pytest.mark.parametrize(
    "untidy",
    [
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: "\xa0" + text.replace(" ", "\xa0").replace("\n", "\n\xa0"),
        lambda text: text[:-1] + "\u200b",
        lambda text: text + "\x1a\r\n",
    ],
    ids=["doubled returns", "no-break spaces", "zero-width spaces", "a DOS end mark and a break"],
)
def test_every_format_reads_the_same_untidy(text, untidy):
    assert (
        Pattern.parse(untidy(text)) == Pattern.parse(untidy(text).encode()) == Pattern.parse(text)
    )


def test_odd_spaces_stay_in_comments():
    assert Pattern.parse("#C 1\xa0km\n\xa0o!").comments == ("1\xa0km",)


def test_states_beyond_x_take_two_letters():
    pattern = Pattern.parse("x = 0, y = 0, rule = /2/256\nAX2pA.p\nXxAyOx!")
    assert pattern.states.tolist() == [1, 24, 25, 25, 48, 217, 255, 1]
    assert pattern.coords[:, 1].tolist() == [0, 1, 2, 3, 5, 6, 7, 8]


@pytest.mark.parametrize(
    "text",
    [
        "#N Dot\n#O Ann\n#C one\n#c  two\nx = 1, y = 1\no!",
        "#N Dot\n#O Ann\nx = 1, y = 1\no!\none\n#C  two\n",
        "!Name: Dot\n!Author: Ann\n! one\n!  two\nO",
        "#Life 1.05\n#D Name: Dot\n#D Author: Ann\n#D one\n#D  two\n#N\n*",
        "#Life 1.06\n#N Dot\n#O Ann\n#D one\n#C  two\n0 0",
    ],
)
def test_name_author_and_comments(text):
    pattern = Pattern.parse(text)
    assert (pattern.name, pattern.comments) == ("Dot", ("Author: Ann", "one", " two"))


RUNS = st.tuples(st.integers(1, 12), st.sampled_from([*"bobobo.A$xB", "\no", " b", "pA"]))


@given(st.lists(RUNS, max_size=30), st.integers(1, 20), st.sampled_from([0, 2**32, 2**62 - 40]))
def test_any_runs_give_the_cells_that_they_spell(runs, repeats, indent):
    text, cells, row, col = f"{indent}b" if indent else "", [], 0, indent
    for count, letters in runs * repeats:
        text += f"{count}{letters}" if count > 1 else letters
        if state := {"o": 1, "x": 1, "A": 1, "B": 2, "pA": 25}.get(letters.strip()):
            cells += [([row, col + step], state) for step in range(count)]
        row, col = (row + count, 0) if letters == "$" else (row, col + count)
        # A space would not keep a lone x from being the first half of a state.
        text, col = (text + "b", col + 1) if letters == "x" else (text, col)
    pattern = Pattern.parse(f"x = 0, y = 0, rule = /2/30\n{text}!")
    assert list(zip(pattern.coords.tolist(), pattern.states.tolist(), strict=True)) == cells
    assert pattern.bounds == Pattern.from_coords(pattern.coords).bounds


def test_generation():
    assert Pattern.parse(f"#CXRLE Pos=0,0 Gen={10**30}\no!").generation == 10**30
    assert Pattern.parse("#CXRLE Gen=1,200\no!").generation == 1200


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("<!DOCTYPE html>\n<html><body>Not found</body></html>", 1, "web page"),
        ("x = 3, y = 1\no?o!", 2, "'?' in column 2"),
        ("#C é\nx = 3, y = 1\n\nooé!", 4, "'é' in column 3"),
        ("x = 2, y = 1, rule = Nowhere\nAB!", 1, "Nowhere"),
        ("x = 1, y = 1, rule = B9/S\no!", 1, "'9'"),
        ("x = 1, y = 1, rul = Seeds\no!", 1, "'rul'"),
        ("x = 1, y = 1\nx = 2, y = 2\no!", 2, "twice"),
        ("x = 5, y = 1\n3o#2o!", 2, "'#' in column 3"),
        ("0,1,0\n1,2,1", 1, "from_array"),
        ("x = three, y = 1\no!", 1, "three"),
        ("x = 3, y = 1, rule = Life:T2,2\n3o!", 1, "3 wide"),
        ("#CXRLE Pos=5,0\nx = 1, y = 1, rule = Life:T10,10\no!", 2, "outside the grid"),
        ("#CXRLE Pos=5\no!", 1, "Pos=-5,7"),
        ("x = 2, y = 1\nAB!", 2, "state 2"),
        ("x = 1, y = 1, rule = /2/256\nyP!", 2, "state 256"),
        ("x = 1, y = 1, rule = /2/256\np!", 2, "'p'"),
        ("x = 2, y = 1, rule = LifeHistory\nA\nG!", 3, "state 7"),
        ("x = 3, y = 3\nbo$\n12\n", 3, "cut off"),
        ("#N Glider\nx = 3, y = 3\n", 2, "cut off"),
        ("o$\n#P 4 4\no!", 2, "before the cells"),
        ("#C only a comment", 1, "before any cells"),
        ("!Name: only a comment", 1, "before any cells"),
        ("#Life 1.05\n#D only a comment\n", 2, "before any cells"),
        (" \n ", 1, "empty"),
        ("Code: Select all\n\nx = 1, y = 1\no!", 1, "before the RLE header on line 3"),
        ("#N a\n```\nx = 1, y = 1\no!\n```", 2, "before the RLE header on line 3"),
        ("Glider\n.O.\n..O\nOOO", 1, "comments start with '#'"),
        ("A$2.B!", 1, "state 2"),
        ("x = 3, y = 3, rule = B3/S23bo$2bo$3o!", 1, "rule 'B3/S23bo"),
        ("glider.rle", 1, "Pattern.load"),
        ("!a\n.O\n.?O", 3, "'?' in column 2"),
        (".O?\nOO.", 1, "row of cells"),
        ("#Life 1.05\n#P 0 0\n*\n#P x\n*", 4, "#P"),
        ("#Life 1.05\n#R 9/3\n*", 2, "'9'"),
        ("#Life 1.06\n0 0\n1\n", 3, "not a cell"),
        ("#Life 1.06\n0 0 1\n", 2, "not a cell"),
        ("#Life 1.06\n0 0\n1.5 2\n", 3, "not a cell"),
        ("[M2] (golly 4.2) #R B3/S23 .*$..*$***$ 4 0 0 0 1", 1, "line breaks were lost"),
        ("#Life 1.06 0 0 1 0 2 -1\n", 1, "line breaks were lost"),
        ("-- Builds a loop.\nlocal g = golly()", 1, "script"),
        ("@RULE WireWorld\n", 1, "rule table"),
    ],
)
def test_errors_have_their_line(text, line, words):
    with pytest.raises(PatternError, match=f"line {line}: .*{re.escape(words)}"):
        Pattern.parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "x = 1, y = 1\n99999999999999o!",
        "x = 1, y = 1\n" + "99999999o$" * 9 + "!",
        "x = 1, y = 1\n" + "9" * 30 + "bo!",
        f"x = 1, y = 1\n{2**63}bo!",
        f"x = 1, y = 1\n{2**64 - 1}b2bo!",
        f"x = 1, y = 1\n{2**64 - 1}bbo!",
        f"x = 1, y = 1\n{2**64 - 1}$$o!",
        f"#CXRLE Pos={2**63},0\no!",
        "\n#CXRLE Gen=" + "9" * 5000 + "\no!",
        f"#Life 1.06\n0 {2**63}",
        f"#Life 1.05\n#P {2**63 - 1} 0\n**",
    ],
    ids=lambda text: text[:40],
)
def test_limits(text):
    with pytest.raises(LimitError, match=r"line 2: .*limit"):
        Pattern.parse(text)


@pytest.mark.parametrize("good", [1, 100, 250])
def test_a_bad_line_is_found_after_a_run_of_plain_pairs(good):
    with pytest.raises(PatternError, match=f"line {good + 2}: '3 4 5' is not a cell"):
        Pattern.parse("#Life 1.06\n" + "1 2\n" * good + "3 4 5\n6 7\n")
