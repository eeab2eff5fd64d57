"""Which format a text is in, and which format a file's name asks for."""

import re
from pathlib import Path

from cellsim._support.files import PathLike
from cellsim.errors import PatternError
from cellsim.life.formats.drawing import is_drawing
from cellsim.life.formats.header import Header
from cellsim.life.formats.source import NO_FILE, Source

FORMATS_READ = "RLE, plaintext, Life 1.05, Life 1.06, macrocell or MCell"

_SUFFIXES = {
    ".rle": "rle",
    ".cells": "plaintext",
    ".txt": "plaintext",
    ".lif": "life106",
    ".life": "life106",
    ".mc": "macrocell",
}
_REFUSED = {
    r"@RULE": "a rule table, not a pattern; give it to Rule.load, or to the command as --rule",
    r"<[!?a-z]": "a web page (HTML), not a pattern; download the raw file instead",
    r"(?=--)(?:.*+\n)*?(?![#!]).*?[a-np-wyz]{2}|local \w+ *=|#!/|import \w|from \w+ import": (
        "a Lua or Python script, not a pattern; run it in Golly and save the result as RLE"
    ),
    r"\{\\rtf": "a rich text (RTF) file; save it as plain text",
    # All of it would pass for a first line, over an empty pattern.
    r"\[M2\].*(\*\$|#R )|#Life 1\.06.+[0-9][^\S\n]-?[0-9]{1,19}\s*\Z": (
        "a pattern whose line breaks were lost; download or copy it again"
    ),
}
APGCODE = re.compile(r"\s*(x[spq][0-9]+_|ov_[spq][0-9]|yl[0-9]+_)\S*\s*", re.IGNORECASE)
_COMMENT_OR_CONTENT = re.compile(r"#[^\n]*|(\S[^\n]{0,200})")
_LIFE_VERSION = re.compile(r"#\s*Life\s*1\.0([0-9])", re.IGNORECASE)
_RLE_HEADER = re.compile(r"(x|y|rule)\s*=", re.IGNORECASE)
_PAIR = re.compile(r"[+-]?[0-9]+[\s,]+[+-]?[0-9]+\s*$")
_NOT_PAIR = re.compile(
    r"^(?![^\S\n]*+(?:[+-]?[0-9]++[ \t,]++[+-]?[0-9]++[^\S\n]*+)?(?:#|$))", re.MULTILINE
)
# One pair, and below it only rows that start with `#`.
_SIZE_OVER_HASHES = re.compile(
    r"(?:\s*#.*)*+\s*[0-9]+[ \t,]+[0-9]+(?=[^\S\n]*\n)"
    r"(?:\s*#[A-Za-z ]*[A-Za-z].*)*+\s*#[#.,;\s_-]*"
)
_RLE_ROWS = re.compile(r".*\$")
_PICTURE = re.compile(r"[.O*oXx\s]+$|[.O*][^0-9$!A-NP-W]*$")
_ROW_MARK = re.compile(r"^[^#!$\n]*\$", re.MULTILINE)


def detect(text: str, source: Source | str = NO_FILE) -> str:
    """Return the name of the module that reads this text."""
    first = re.compile(r"\S").search(text)
    if not first:
        raise PatternError(f"{source}, line 1: it is empty; a pattern is {FORMATS_READ} text")
    for start, what in _REFUSED.items():
        if re.compile(start, re.IGNORECASE).match(text, first.start()):
            Header(text, source).fail(first.start(), f"this is {what}")
    if text[first.start() : first.start() + 6].lower() == "#mcell":
        return "mcell"
    if APGCODE.fullmatch(text):
        return "apgcode"

    version, tags, content = "", set(), ""
    for found in _COMMENT_OR_CONTENT.finditer(text):
        if content := found[1] or "":
            break
        tags.add(found[0][:3].rstrip())
        if declared := _LIFE_VERSION.match(found[0]):
            version = declared[1]

    # The cells are better evidence than a first line, which converters often leave unchanged.
    if content.startswith("[M"):
        return "macrocell"
    if _RLE_HEADER.match(content):
        return "rle"
    if _PAIR.match(content) and (version or _is_list_of_pairs(text)):
        return "life106"
    is_placed = version or tags & {"#P", "#CX"}
    if not is_placed and not _RLE_ROWS.match(content) and is_drawing(text, source):
        return "drawing"
    if _PAIR.match(content):
        return "life106"
    if _PICTURE.match(content):
        if not {"O", "*"} & set(content) and _ROW_MARK.search(text):
            return "rle"
        return "life105" if version or tags & {"#P", "#D", "#R", "#r"} else "plaintext"
    if version and "$" not in content and "!" not in content:
        return "life106" if version == "6" else "life105"
    return "plaintext" if content.startswith("!") else "rle"


def _is_list_of_pairs(text: str) -> bool:
    """Tell coordinates from a size above a picture, and from a picture that is two cells wide."""
    if _NOT_PAIR.search(text) or _SIZE_OVER_HASHES.fullmatch(text):
        return False
    # The first line may be a size.
    text = re.sub(r"#.*", "", text).strip()
    if re.search(r"[^01\s,]", text.partition("\n")[0]):
        text = text.partition("\n")[2]
    if re.search(r"[^01\s,]", text):
        return True
    # Of 0 and 1 there are only four pairs, and a list has none twice.
    lines = ["".join(line.split()) for line in text.strip().split("\n", 20) if line.strip()]
    return len(set(lines)) == len(lines)


def format_for(path: PathLike) -> str:
    """Return the format that a path's suffix asks for, looking past a last `.gz`."""
    name = Path(path).name.lower().removesuffix(".gz")
    for suffix, format_name in _SUFFIXES.items():
        if name.endswith(suffix):
            return format_name
    raise PatternError(
        f"{path}: the suffix must name a format: .rle, .cells (plaintext), .lif (Life 1.06) "
        "or .mc (macrocell), with or without a last .gz"
    )
