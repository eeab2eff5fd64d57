"""Golly's `.rule` files: a name, a table or a tree, and colours."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cellsim._support.files import PathLike, decode_text, replacing
from cellsim._support.values import shown
from cellsim.errors import LimitError, RuleError
from cellsim.life.rule.decided import Decided, short_file, square_tree
from cellsim.life.rule.family import Colours, Family
from cellsim.life.rule.forms import RangeForm, SquareForm
from cellsim.life.rule.sections import Line, Section, split_sections
from cellsim.life.rule.table_text import read_table
from cellsim.life.rule.tree_text import read_tree, write_tree

MOST_BYTES = 2**27
# Before `.rule` files, Golly kept a table or a tree alone in a file.
SUFFIXES = (".rule", ".table", ".tree")

# A name must survive a pattern's header, and be a file's name on any system.
_NAME = re.compile(r'[^\s\x00-\x1f\x7f-\x9f,:/\\#!<>"|?*]{1,200}')
_COLOUR = re.compile(r"(?:[0-9]{1,9}(?![0-9])[\s,]*){4,6}")


def is_name(name: object) -> bool:
    return isinstance(name, str) and _NAME.fullmatch(name) is not None


def read_bytes(path: PathLike) -> bytes:
    with Path(path).open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise LimitError(f"{path} is over the limit of {MOST_BYTES:,} bytes for a rule file")
    return data


def read_file(data: bytes, source: str) -> Family:
    """Return the rule in a file's contents. `source` ends with the file's name."""
    text, path = decode_text(data), Path(source)
    sections = split_sections(text, source)
    if not sections and path.suffix.lower() in SUFFIXES[1:]:
        sections = [
            Section("RULE", Line(source, 0, path.stem), ""),
            Section(path.suffix[1:].upper(), Line(source, 0, ""), text),
        ]
    if not any(section.kind == "RULE" for section in sections):
        raise RuleError(
            f"{source}, line 1: a rule file must start with a line such as '@RULE Mine'"
        )
    return read_sections(tuple(sections))


@lru_cache(maxsize=16)
def read_sections(sections: Sequence[Section]) -> Family:
    """Return the rule of some sections, of which one is `@RULE`."""
    firsts = {section.kind: section for section in reversed(sections)}
    heading = firsts["RULE"].heading
    name = (heading.text.split() or [""])[0]
    if not is_name(name):
        heading.fail(f"@RULE needs a name of letters, digits, - and _, not {shown(name)}")
    defining = next((section for section in sections if section.kind in ("TABLE", "TREE")), None)
    if defining is None:
        heading.fail(f"the rule {name} has no @TABLE or @TREE section, so nothing says how it runs")
    family = (
        read_table(name, defining)
        if defining.kind == "TABLE"
        else Decided(name, read_tree(defining))
    )
    if "COLORS" in firsts:
        family.colours = _read_colours(firsts["COLORS"], family.states)
    family.carries = True
    family.sections = (firsts["RULE"], *(part for part in sections if part.kind != "RULE"))
    return family.simplest()


def _read_colours(section: Section, states: int) -> Colours:
    """As Golly does, pass over what is not a colour: it cannot change how the rule runs."""
    colours: dict[int, tuple[int, int, int]] = {}
    for line in section.lines():
        found = _COLOUR.match(line.text)
        numbers = [int(word) for word in re.findall("[0-9]+", found[0])] if found else []
        if len(numbers) == 6:
            for state in range(1, states):
                share = (state - 1) / max(1, states - 2)
                ends = zip(numbers[:3], numbers[3:], strict=True)
                colours[state] = _colour([int(low + share * (high - low)) for low, high in ends])
        elif numbers and numbers[0] < states:
            colours[numbers[0]] = _colour(numbers[1:4])
    return colours


def _colour(numbers: Sequence[int]) -> tuple[int, int, int]:
    red, green, blue = (min(255, number) for number in numbers)
    return red, green, blue


def file_text(family: Family, name: str) -> str:
    """Return a rule's file, with the notes and icons that it was read with."""
    form = family.form
    if isinstance(form, RangeForm):
        raise RuleError(
            f"a rule file can speak only of the nearest neighbours, so it cannot hold "
            f"{family.spelling}; that spelling says all there is to keep"
        )
    if family.sections:
        first, *rest = family.sections
        parts = [replace(first, heading=replace(first.heading, text=name)), *rest]
        return "".join(str(part).removesuffix("\n") + "\n" for part in parts)
    tree = square_tree(form.table, form.states) if isinstance(form, SquareForm) else form
    return short_file(name, write_tree(tree), family.colours)


def save_file(family: Family, path: PathLike) -> None:
    # Golly takes a rule file only if the rule has the file's name.
    name = Path(path).stem
    if not is_name(name):
        name = family.spelling if is_name(family.spelling) else "Mine"
    text = file_text(family, name)
    with replacing(path) as file:
        file.write(text.encode())
