"""Places where a rule may be kept under its name."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from cellsim._support.files import PathLike
from cellsim.life.rule.family import Family
from cellsim.life.rule.files import SUFFIXES, read_bytes, read_file, read_sections
from cellsim.life.rule.sections import Section, split_sections


class Shelf(NamedTuple):
    # Follows "looked" in a message.
    description: str
    find: Callable[[str], Family | None]
    # Whether the rule came with the pattern, and so outranks any spelling that its name resembles.
    carried: bool = False


def in_text(text: str, source: str = "the pattern", first_line: int = 1) -> Shelf:
    """Return the place that is some `@RULE` sections, which start at `first_line` of `source`."""

    def find(name: str) -> Family | None:
        rules: list[list[Section]] = []
        for section in split_sections(text, source, first_line) if "@RULE" in text else ():
            if section.kind == "RULE":
                rules.append([])
            if rules:
                rules[-1].append(section)
        for sections in rules:
            if sections[0].heading.text.lower().split()[:1] == [name.lower()]:
                return read_sections(tuple(sections))
        return None

    return Shelf("for an @RULE section in the pattern's file", find, carried=True)


def in_folder(folder: PathLike) -> Shelf:
    def find(name: str) -> Family | None:
        # Choosing from what is there, rather than joining, keeps a name from acting as a path.
        try:
            chosen = _file_for(name, os.listdir(folder))  # noqa: PTH208
        except OSError:
            return None
        if chosen is None or not (path := Path(folder, chosen)).is_file():
            return None
        return read_file(read_bytes(path), str(path))

    return Shelf(f"in {Path(folder).absolute()}", find)


def in_archive(description: str, members: Iterable[str], read: Callable[[str], bytes]) -> Shelf:
    """Return the place that is an archive, in any of its folders."""
    by_file = {member.replace("\\", "/").rpartition("/")[2]: member for member in members}

    def find(name: str) -> Family | None:
        if (chosen := _file_for(name, by_file)) is None:
            return None
        return read_file(read(by_file[chosen]), f"{description}/{by_file[chosen]}")

    return Shelf(f"in {description}", find)


def _file_for(name: str, files: Iterable[str]) -> str | None:
    """Prefer the name as written, but a file from Windows may differ in case."""
    known = sorted(files)
    for wanted in (name + suffix for suffix in SUFFIXES):
        if alike := [file for file in known if file.lower() == wanted.lower()]:
            return wanted if wanted in alike else alike[0]
    return None


def users_folders() -> list[Shelf]:
    folders = os.environ.get("CELLSIM_RULES", "").split(os.pathsep)
    return [in_folder(os.path.expanduser(folder)) for folder in folders if folder]  # noqa: PTH111


def gollys_folders() -> list[Shelf]:
    homes = [Path(prefix, "share/golly") for prefix in (sys.prefix, "/usr/local", "/usr")]
    # Golly's own downloads keep the rules beside the program.
    homes += [
        Path(found).resolve().parent for found in map(shutil.which, ("golly", "bgolly")) if found
    ]
    return [in_folder(home / "Rules") for home in dict.fromkeys(homes) if (home / "Rules").is_dir()]
