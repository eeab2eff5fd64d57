"""A rule file's text, cut into sections whose lines know where they are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

from cellsim._support.values import shown
from cellsim.errors import CellsimError, RuleError

_HEADING = re.compile(r"^[^\S\n]*@([A-Z]\w*)(.*)\n?", re.MULTILINE)


@dataclass(frozen=True)
class Line:
    source: str
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.source}, line {self.number}"

    def fail(self, problem: str, error: type[CellsimError] = RuleError) -> NoReturn:
        raise error(f"{self}: {problem}")

    def whole(self, what: str, word: str, least: int, most: int) -> int:
        if not (
            word.isascii() and word.isdigit() and len(word) < 20 and least <= int(word) <= most
        ):
            self.fail(f"{what} must be a whole number from {least} to {most:,}, not {shown(word)}")
        return int(word)


@dataclass(frozen=True)
class Section:
    kind: str
    # Its text is what follows the kind, such as the name after `@RULE`.
    heading: Line
    body: str

    def lines(self) -> Iterator[Line]:
        """Yield the lines that are more than a comment, without their comments."""
        for number, line in enumerate(self.body.split("\n"), self.heading.number + 1):
            if text := line.partition("#")[0].strip():
                yield Line(self.heading.source, number, text)

    def __str__(self) -> str:
        return f"@{self.kind} {self.heading.text}".rstrip() + f"\n{self.body}"


def split_sections(text: str, source: str, first_line: int = 1) -> list[Section]:
    before, *parts = _HEADING.split(text)
    sections, number = [], first_line + before.count("\n")
    for kind, rest, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        sections.append(Section(kind, Line(source, number, rest.strip()), body))
        number += 1 + body.count("\n")
    return sections
