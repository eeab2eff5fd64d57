import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellsim import LimitError, PatternError
from cellsim.life import formats
from cellsim.life.pattern import Pattern
from tests.life.pattern_strategies import patterns

GLIDER = Pattern.named("glider")
FORMATS = ["rle", "plaintext", "life106", "macrocell"]

LOOKS_LIKE_SYNTAX = [
    *(
        "XRLE Pos=5,5",
        "Name: other",
        "name:",
        "Author: Ann",
        "Author:",
        "x = 1, y = 1, rule = B2/S",
    ),
    *(
        "#R B2/S",
        "R B2/S",
        "#P 3 3",
        "3o!",
        "OO",
        "**$",
        "4 4",
        "[M2]",
        "Life 1.05",
        "#G 7",
        "é",
        " ",
    ),
]
LINE_BREAKS = ["\n", "\r", "\r\n", "\x0b", "\x0c", "\x1c", "\x85", "\u2028", "\0", "\x1a", "\ud800"]
LINES = st.lists(st.sampled_from(LOOKS_LIKE_SYNTAX), max_size=3).map("".join).map(str.rstrip)
ANY_TEXT = st.lists(st.sampled_from(LOOKS_LIKE_SYNTAX + LINE_BREAKS), max_size=8).map("".join)


def again(pattern, format_name):
    return Pattern.parse(formats.write(pattern, format_name).encode(errors="replace"))


def test_what_each_format_looks_like():
    pattern = GLIDER.replace(rule="HighLife", comments=["Author: Ann", "small"], generation=8)
    pattern = pattern.shift(7, -5)
    assert pattern.to_rle() == (
        "#CXRLE Pos=-5,7 Gen=8\n#N glider\n#O Ann\n#C small\n"
        "x = 3, y = 3, rule = B36/S23\nbo$2bo$3o!\n"
    )
    assert formats.write(pattern, "plaintext") == (
        "!Name: glider\n!Author: Ann\n!small\n.O.\n..O\nOOO\n"
    )
    assert formats.write(pattern, "life106") == (
        "#Life 1.06\n#D Name: glider\n#D Author: Ann\n#D small\n#R B36/S23\n"
        "-4 7\n-3 8\n-5 9\n-4 9\n-3 9\n"
    )


def test_more_states_are_lettered():
    pattern = Pattern.from_array([[1, 0, 0, 24, 25, 25, 255]], rule="/2/256")
    assert pattern.to_rle() == "x = 7, y = 1, rule = /2/256\nA2.X2pAyO!\n"


@pytest.mark.parametrize(("rule", "states"), [("B3/S23", 2), ("/2/256", 256)])
def test_rle_lines_are_short_and_break_between_runs(rule, states):
    cells = np.random.default_rng(1).integers(states, size=(40, 90)).repeat(6, axis=1)
    pattern = Pattern.from_array(cells, rule=rule)
    lines = pattern.to_rle().splitlines()
    assert max(map(len, lines)) == 70
    assert not any(line[-1] in "0123456789pqrstuvwxy" for line in lines[2:])
    assert again(pattern, "rle") == pattern


@pytest.mark.parametrize("format_name", ["rle", "macrocell"])
@given(pattern=patterns(), generation=st.integers(0, 10**40))
def test_rle_and_macrocell_keep_everything(format_name, pattern, generation):
    loaded = again(pattern.replace(generation=generation), format_name)
    assert (loaded, loaded.bounds, loaded.generation) == (pattern, pattern.bounds, generation)


@given(patterns(most_states=2))
def test_life_106_keeps_positions_and_rule(pattern):
    assert again(pattern, "life106") == pattern


@given(patterns(most_states=2, anywhere=False))
def test_plaintext_keeps_the_picture(pattern):
    assert again(pattern, "plaintext") == Pattern.from_array(pattern.to_array())


@pytest.mark.parametrize("format_name", FORMATS)
@given(name=LINES.map(str.strip), comments=st.lists(LINES, max_size=4))
def test_name_and_comments_come_back(format_name, name, comments):
    loaded = again(GLIDER.replace(name=name, comments=comments), format_name)
    assert (loaded, loaded.name, loaded.comments) == (GLIDER, name, tuple(comments))


@pytest.mark.parametrize("format_name", FORMATS)
@given(name=ANY_TEXT, comments=st.lists(ANY_TEXT, max_size=3))
def test_line_breaks_in_notes_never_become_cells_or_a_rule(format_name, name, comments):
    loaded = again(GLIDER.replace(name=name, comments=comments), format_name)
    assert (loaded, loaded.generation) == (GLIDER, 0)


def test_a_comment_too_long_for_golly_is_split():
    loaded = again(GLIDER.replace(comments="o" * 30_000), "rle")
    assert "".join(loaded.comments) == "o" * 30_000
    assert max(map(len, loaded.comments)) == 4000


@pytest.mark.parametrize("format_name", ["plaintext", "life106"])
def test_two_state_formats_refuse_to_lose_states(format_name):
    with pytest.raises(PatternError, match=r"state 2; save it as \.rle"):
        formats.write(Pattern.from_array([[1, 2]], rule="/2/3"), format_name)


def test_what_could_not_be_loaded_is_not_saved():
    with pytest.raises(LimitError, match=r"\.rle"):
        formats.write(GLIDER | GLIDER.shift(10**6, 10**6), "plaintext")
    with pytest.raises(LimitError, match="generation"):
        GLIDER.replace(generation=10**5000).to_rle()


SAMPLES = [
    "#CXRLE Pos=-5,7 Gen=12\n#N a\nx = 3, y = 3, rule = B3/S23:T20,20\nbo$2bo$3o!\n",
    "x = 3, y = 3, rule = 345/2/40\n.A$2pA$3C!\n",
    "!Name: a\n.O\n..O\n\nOOO\n",
    "#Life 1.05\n#R 23/3\n#P -1 -1\n.*\n**\n#P 4 0\n*\n",
    "#Life 1.06\n1 0\n-2 1\n",
    "[M2]\n#R B3/S23\n#G 4\n$$..*$...*$.***$\n4 0 1 0 1\n5 2 0 0 2\n",
]
DAMAGE = st.text(max_size=2) | st.sampled_from([*"#!$*.-=,:\n 019bopxA", "9" * 25, "#P ", "#R "])


@pytest.mark.parametrize("text", SAMPLES)
@given(edits=st.lists(st.tuples(st.integers(0, 90), st.integers(0, 4), DAMAGE), max_size=4))
def test_damaged_text_is_a_pattern_or_one_of_our_errors(text, edits):
    for place, length, insert in edits:
        place %= len(text) + 1
        text = text[:place] + insert + text[place + length :]
    pattern = None
    with contextlib.suppress(PatternError, LimitError):
        pattern = Pattern.parse(text)
    assert pattern is None or again(pattern, "rle") == pattern
