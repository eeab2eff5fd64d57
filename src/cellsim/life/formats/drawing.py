"""Home-made pictures: any grid of two symbols, and dblife's rows with counts.

A drawing may have separators between its cells, and its size on a line above them. It is read
only if its symbols leave no doubt which is alive. Plaintext's own symbols are left to plaintext.
"""

import re
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellsim._support.memory import require_memory
from cellsim.errors import LimitError
from cellsim.life.formats._rle import Decoder
from cellsim.life.formats.header import Header
from cellsim.life.formats.pictures import picture_coords, require_picture_cells
from cellsim.life.formats.source import Source
from cellsim.life.pattern import Pattern
from cellsim.life.pattern.coords import BEYOND_INT64, HIGHEST, MOST_CELLS, Coords, require_cells

_ALIVE = set("1#xXoO0*@+A█■●◼•")
_DEAD = set(".-_·□░○◻")
_PLAINTEXT_ALIVE = set("O*oXx")
_DELIMITERS = ",;|\t"
_BYTES_PER_LINE = 200

_BARE = re.compile(r"[\s,;|\[\]{}\"']")
# A row of `#` is no comment, and nor is one that starts with a spreadsheet's error.
_COMMENT = re.compile(
    r"\s*(!|//|Generation [0-9]+:?\s*$|#(?!(N/A|[A-Z/0]+[!?])[,;\t]|[#.\-_·□░○◻\s,;|\"]*$))"
)
_HASHED = re.compile(r"\s*#(?![A-Z/0])")
_NOT_PLAINTEXT = re.compile(r"^(?![^\S\n]*(?:!|#[A-Za-z]))[.O*oXx ]*+[^\n]", re.MULTILINE)
_ROW_WITH_DOT = re.compile(r"^[O*oXx ]*+\.", re.MULTILINE)
_SIZE = re.compile(r"\s*[0-9]{1,9}(?:[\s,;x×]+[0-9]{1,9}){0,2}[\s,;]*")
_DECIMALS = re.compile(r"(?:[\s,;\[\]]*+[01](?:\.0*+)?+(?:[eE]\+0+)?(?![^\s,;\]]))+[\s,;\[\]]*")
_EVEN_ROW = re.compile(r"(0|0\.0+(?:e\+00)?(?=[,;\t ]))([,;\t ]?)(?:\1\2)+\1\n")
_IS_SEPARATED = re.compile(r"\S[\s,;]+\S")
_COUNTED = re.compile(r"(?:[0-9]*+[.O*o])*+\s*")
_COUNT = re.compile(r"[2-9]|1[0-9]")
# Such as `5k10h@!`, which moves dblife's cursor.
_COMMAND = re.compile(r"(?:-?[0-9]*+[hjkl])*+@!?\s*|(?:-?[0-9]++[hjkl])++!?\s*")


class _Line(NamedTuple):
    place: int
    text: str


def _symbols(rows: list[_Line]) -> set[str]:
    return {symbol for symbol in set("".join(row.text for row in rows)) if not _BARE.match(symbol)}


def _width(row: _Line) -> int:
    return len(_BARE.sub("", row.text))


def _is_size(line: _Line, rows: list[_Line]) -> bool:
    """Tell whether a line of numbers gives the size of the rows below it, or is one of them."""
    if _symbols(rows) & _ALIVE - {"0", "1"}:
        return True
    words = re.findall("[0-9]+", line.text)
    fields = len(re.split(f"[{_DELIMITERS}]", rows[0].text))
    agrees = bool({*map(int, words)} & {len(rows), _width(rows[0]), len(rows[0].text), fields})
    is_misfit = _width(line) != _width(rows[0]) or len(line.text) != len(rows[0].text)
    if _symbols([line]) <= {"0", "1"}:
        return is_misfit and agrees and all(re.match("1[01]", word) for word in words)
    return is_misfit or agrees or len(words) == 2


class _Drawing(Header):
    """Sorts a text's lines into comments, a size and rows."""

    def __init__(self, text: str, source: Source | str) -> None:
        super().__init__(text, source)
        require_memory(text.count("\n") * _BYTES_PER_LINE, str(source), "save it as RLE")
        self.remarks: list[_Line] = []
        self.rows: list[_Line] = []
        # A list of lists may be all on one line.
        for found in re.finditer(r" *\[.*?\],?(?=[^\S\n]*\[)|.*\n|.+", text):
            line = _Line(found.start(), found[0].rstrip("\n"))
            if _COMMENT.match(line.text):
                self.remarks.append(line)
            elif _DECIMALS.fullmatch(line.text) and _IS_SEPARATED.search(line.text):
                self.rows.append(line._replace(text=re.sub(r"\.0*|[eE]\+0+", "", line.text)))
            elif line.text.strip() not in ("[", "]", "],", "];", "{", "}", "};"):
                self.rows.append(line)
        self._trim()
        self.size = self._take_size()
        self._drop_banners()
        self._trim()
        self.symbols = _symbols(self.rows)

    def _trim(self) -> None:
        filled = [index for index, row in enumerate(self.rows) if row.text.strip()]
        self.rows = self.rows[filled[0] : filled[-1] + 1] if filled else []

    def _take_size(self) -> list[int]:
        """Take the lines of numbers above the picture, unless they are rows of 0 and 1."""
        count = 0
        while count < min(len(self.rows) - 1, 3) and _SIZE.fullmatch(self.rows[count].text):
            count += 1
        for taken in range(count, 0, -1):
            lines, rest = self.rows[:taken], [row for row in self.rows[taken:] if _width(row)]
            numbers = [int(word) for line in lines for word in re.findall("[0-9]+", line.text)]
            if rest and all(_is_size(line, rest) for line in lines):
                del self.rows[:taken]
                return numbers
        return []

    def _drop_banners(self) -> None:
        """Take for comments the lines that start with `#` and cannot be rows."""
        banners = {row for row in self.rows if _HASHED.match(row.text)}
        symbols = _symbols([row for row in self.rows if row not in banners])
        if "#" in symbols or not symbols & _ALIVE:
            banners = self._banners_above_hashes()
        self.remarks = sorted([*self.remarks, *banners])
        self.rows = [row for row in self.rows if row not in banners]

    def _banners_above_hashes(self) -> set[_Line]:
        """Return the solid lines that go with the comments above a picture drawn in `#`."""
        solid = list(takewhile(lambda row: _symbols([row]) <= {"#"}, self.rows))
        solid = list(takewhile(lambda row: row.text[:1] != " ", solid))
        rest = self.rows[len(solid) :]
        above = [line for line in self.remarks if not rest or line.place < rest[0].place]
        if not above:
            return set()
        banners = {row for row in solid if row.place < above[-1].place}
        frames = {row.text for row in banners}
        widths = {len(row.text) for row in rest if _width(row)}
        for row in solid[len(banners) :][:1]:
            is_misfit = len(widths) == 1 and len(row.text) not in widths and _symbols(rest) & _DEAD
            if is_misfit or row.text in frames or (row.text == "#" and row is self.rows[-1]):
                banners.add(row)
        return banners

    def is_counted(self) -> bool:
        texts = [row.text.strip() for row in self.rows]
        return (
            all(_COUNTED.fullmatch(text) or _COMMAND.fullmatch(text) for text in texts)
            and any(_COUNT.search(text) or _COMMAND.fullmatch(text) for text in texts)
            and bool(self.symbols & set("O*o"))
        )

    def is_grid(self) -> bool:
        """Tell whether the rows are a picture, whether or not its symbols are clear."""
        if self.symbols <= _ALIVE | _DEAD:
            return bool(self.symbols)
        has_rows = len(self.rows) > 1 and not self.symbols & set("$!")
        starts_as_one = bool(self.size and _symbols(self.rows[:1]) & _DEAD)
        return has_rows and (len(self.symbols) <= 2 or starts_as_one)

    def delimiter(self) -> str:
        for mark in _DELIMITERS:
            # A tab that only indents the rows, or follows them, separates nothing.
            if any(mark in row.text.strip() for row in self.rows):
                return mark
        return ""

    def is_plaintext(self) -> bool:
        picture = "".join(row.text for row in self.rows)
        has_marks = re.search(r"[^.O*oXx\s]", picture) or self.delimiter()
        has_titles = any(line.text.lstrip()[:1] not in "#!" for line in self.remarks)
        return not (self.size or has_marks or has_titles) and self.live_symbols() is not None

    def live_symbols(self) -> set[str] | None:
        """Return the symbols of live cells, or None if that is in doubt."""
        if self.symbols <= {"0", "1"} or self.symbols == {"b", "o"}:
            # Zeros alone are an empty grid, unless they are drawn on blanks.
            is_ragged = len({row.text.rstrip() for row in self.rows if _width(row)}) > 1
            return {"0"} if self.symbols == {"0"} and is_ragged else {"1", "o"}
        alive, dead = self.symbols - _DEAD, self.symbols & _DEAD
        if len(dead) > 1 or not alive <= _ALIVE:
            return None
        if len(alive) <= 1:
            return alive
        # Plaintext may mark some of its live cells, but a full grid of two letters may mean either.
        has_gaps = any(re.search(r"\S  +\S|\S\S \S|\S \S\S", row.text) for row in self.rows)
        outlines = {(_width(row), len(row.text.rstrip())) for row in self.rows}
        has_dead = dead or has_gaps or len(outlines) > 1 or len(self.rows) == 1
        return alive if has_dead and dead <= {"."} and alive <= _PLAINTEXT_ALIVE else None

    def counted_coords(self) -> Coords:
        rows = ("" if _COMMAND.fullmatch(row.text.strip()) else row.text for row in self.rows)
        runs = "$".join(rows).translate(str.maketrans("O*", "oo"))
        cells = Decoder(runs.encode("ascii", "replace"), 0, [0, 1] + [-1] * 254, MOST_CELLS)
        population = MOST_CELLS + 1 if cells.fault == "cells" else cells.population
        require_cells(population, str(self.source), "keep it as a macrocell (.mc) file")
        if cells.fault or cells.last_col > HIGHEST:
            self.fail(self.rows[0].place, f"a count reaches {BEYOND_INT64}", LimitError)
        coords = np.empty((population, 2), np.int64)
        cells.fill(coords, np.empty(population, np.uint8), 0, 0)
        return coords

    def grid_coords(self) -> Coords:
        alive = self.live_symbols()
        if alive is None and len(self.symbols) > 3:
            row = next((row for row in self.rows if _symbols([row]) - _ALIVE - _DEAD), self.rows[0])
            self.fail(
                row.place,
                f"{row.text[:40]!r} is not clearly a row of cells; write . for dead and O for "
                "alive, and start a comment with '!'",
            )
        if alive is None:
            self.fail(
                self.rows[0].place,
                f"this picture is drawn in {' and '.join(map(repr, sorted(self.symbols)))}, and it "
                "is not clear which is alive; write . for dead and O for alive",
            )
        dead = self.symbols - alive
        letters = dict.fromkeys(alive, "O") | dict.fromkeys(dead, ".")
        table = str.maketrans(letters | dict.fromkeys("[]{}\"'", ""))
        rows = [row.text.translate(table) for row in self._first_picture()]
        if delimiter := self.delimiter():
            fields = [[part.strip() for part in row.split(delimiter)] for row in rows]
            if all(len(part) <= 1 for row in fields for part in row):
                # An empty field is a dead cell, as a spreadsheet saves it.
                rows = ["".join(part or "." for part in row) for row in fields]
            else:
                rows = [row.replace(delimiter, "") for row in rows]
        elif all(re.fullmatch(r"\s*1( 1)*\s*", row.text) for row in self.rows) and (
            len(set(rows)) == 1
        ):
            rows = [row.replace(" ", "") for row in rows]
        self._check_size(rows)
        picture = "\n".join(rows)
        require_picture_cells([picture], str(self.source))
        return picture_coords(picture)

    def _first_picture(self) -> list[_Line]:
        """Return the rows. Among 0 and 1, where every cell is written, a blank line is no row."""
        filled = [row for row in self.rows if _width(row)]
        if self.symbols != {"0", "1"} or len(filled) == len(self.rows):
            return self.rows
        blocks = [
            list(rows)
            for has_cells, rows in groupby(self.rows, lambda row: _width(row) > 0)
            if has_cells
        ]
        shapes = {(len(block), _width(block[0])) for block in blocks}
        # Frames of one shape, or pictures of different widths, are separate patterns.
        are_frames = len(shapes) == 1 and len(blocks[0]) > 1
        if len(blocks) > 1 and (are_frames or len({width for _, width in shapes}) > 1):
            self.warn_of_second(blocks[1][0].place)
            return blocks[0]
        return filled

    def _check_size(self, rows: list[str]) -> None:
        sides = self.size[:2]
        if sides and len(rows) < min(sides) and _width(self.rows[0]) in sides:
            self.warn(
                self.rows[-1].place,
                f"the picture ends after {len(rows)} rows, fewer than its size line gives, "
                "so it may be cut off",
            )


def _even_table(text: str) -> NDArray[np.bool_] | None:
    """Return the cells of rows that differ only in their 0s and 1s, as programs write them.

    A `_Drawing` reads the same cells, but field by field, which is slow for a large table.
    """
    row = text[: text.find("\n") + 1].replace("1", "0")
    if not (found := _EVEN_ROW.fullmatch(row)):
        return None
    text = text.rstrip("\n") + "\n"
    if text.replace("1", "0") != row * (len(text) // len(row)):
        return None
    letters = np.frombuffer(text.encode(), np.uint8).reshape(-1, len(row))
    cells: NDArray[np.bool_] = letters[:, : -1 : found.end(2)] == ord("1")
    return cells if np.count_nonzero(cells) == text.count("1") else None


def is_drawing(text: str, source: Source | str) -> bool:
    """Tell whether a text with no header is a picture that plaintext cannot read."""
    if _ROW_WITH_DOT.search(text) and not _NOT_PLAINTEXT.search(text):
        return False
    if _even_table(text) is not None:
        return True
    drawing = _Drawing(text, source)
    if text.rstrip().endswith("!") and not drawing.symbols - set("0123456789bo"):
        # The last line is the end of an RLE, unless the rows are all digits.
        return not drawing.symbols & set("bo") and drawing.is_grid()
    return drawing.is_counted() or (drawing.is_grid() and not drawing.is_plaintext())


def read(text: str, source: Source) -> Pattern:
    if (cells := _even_table(text)) is not None:
        require_cells(int(np.count_nonzero(cells)), str(source), "keep its rows on a Board")
        return Pattern.from_array(cells)
    drawing = _Drawing(text, source)
    for place, remark in drawing.remarks:
        drawing.take_remark(re.sub("^(//|(?=G))", "!", remark.strip()), place)
    coords = drawing.counted_coords() if drawing.is_counted() else drawing.grid_coords()
    return drawing.pattern(coords, np.ones(len(coords), np.uint8))
