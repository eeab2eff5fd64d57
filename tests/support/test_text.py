import codecs
import csv
import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellsim._support.tables import write_csv
from cellsim._support.text import is_name, printable

NAMES = ["भेड़िया", "หมาป่า", "ஓநாய்", "গরু", "گرگ\u200cها", "red fox-2", "狼"]


@pytest.mark.parametrize("name", [*NAMES, unicodedata.normalize("NFD", "café")])
def test_a_name_may_be_in_any_script(name):
    assert is_name(name)
    assert printable(name) == name


@pytest.mark.parametrize("name", ["", "1a", "_a", "=a", "a.b", "a;b", "a ", "a\n", "a" * 65])
def test_what_is_not_a_name(name):
    assert not is_name(name)


def test_a_terminal_is_given_nothing_to_obey():
    assert printable("a\x1b[2J\x9b\u202e\r\n", keep="\n") == "a\\x1b[2J\\x9b\\u202e\\r\n"


@given(st.lists(st.text('=+-@;,"\t\n\r a', max_size=6), min_size=1, max_size=3))
def test_text_starts_no_formula_whatever_the_separator(cells):
    stream = io.StringIO()
    write_csv(stream, cells, [cells])
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(stream.getvalue(), newline=""), delimiter=separator):
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


@pytest.mark.parametrize("rows_before", [0, 5000])
def test_only_a_file_that_needs_a_mark_has_one(tmp_path, rows_before):
    path, rows = tmp_path / "t.csv", [[-1, None]] * rows_before
    text = "a,b\n" + "-1,\n" * rows_before
    write_csv(path, "ab", rows)
    assert path.read_bytes() == text.encode()
    write_csv(path, "ab", [*rows, ["é", 0.5]])
    assert path.read_bytes() == codecs.BOM_UTF8 + f"{text}é,0.5\n".encode()
