"""Zip files that hold one pattern, and perhaps its rules. Nothing is unpacked to disk or run."""

import io
import re
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import NoReturn

from cellsim._support.files import decode_text
from cellsim.errors import LimitError, PatternError

MOST_MEMBERS = 10_000

_PATTERN_SUFFIXES = {".rle", ".cells", ".lif", ".life", ".mc", ".mcl"}
_SCRIPT_SUFFIXES = {".lua", ".py", ".pl"}
_OTHER_SUFFIXES = {".rule", ".table", ".tree", ".colors", ".icons", ".htm", ".html", ".md"}
_NOTES = re.compile(r"read[ _-]?me|licen[cs]e|copying", re.IGNORECASE)
_OPENING = re.compile(r"^\s*(x *= *[0-9]+ *, *y *=|\[M2\]|#Life 1|#MCell|!Name:)", re.MULTILINE)
_HEAD_BYTES = 4096
_MOST_LISTED = 20
# What zipfile raises for damage. RuntimeError is for a password, and for features that it lacks.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
    OverflowError,
)


class Archive:
    """A zip file in memory, whose members together unpack to at most `most_bytes`."""

    def __init__(self, data: bytes, name: str, most_bytes: int) -> None:
        self._name = name
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            self._fail_on_damage(error)
        members = self._zip.infolist()
        if len(members) > MOST_MEMBERS:
            raise LimitError(
                f"{name}: the zip archive is over the limit of {MOST_MEMBERS:,} files; "
                "unpack it and load the pattern inside"
            )
        if sum(member.file_size for member in members) > most_bytes:
            raise LimitError(
                f"{name}: the zip archive, once unpacked, is over the limit of "
                f"{most_bytes >> 20} MiB; unpack it and load the pattern inside"
            )
        # Folders, and the hidden files that macOS adds, are no members to speak of.
        self.members = list(
            dict.fromkeys(
                member.filename
                for member in members
                if not re.search(r"(^|[/\\])(__MACOSX|\.[^/\\.]|$)", member.filename)
            )
        )

    def _fail_on_damage(self, error: Exception) -> NoReturn:
        raise PatternError(
            f"{self._name}: the zip archive is damaged or cut off ({str(error)[:100]!r}); "
            "download or copy it again"
        ) from None

    def read(self, name: str, most_bytes: int | None = None) -> bytes:
        member = self._zip.getinfo(name)
        # The other methods cannot be stopped at the size that the member claims.
        is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & 1 or not is_usual:
            problem = "a password" if member.flag_bits & 1 else "an unusual compression"
            raise PatternError(
                f"{self._name}: {name!r} in the zip archive has {problem}; "
                "unpack it and load the pattern inside"
            )
        try:
            with self._zip.open(member) as file:
                return file.read(most_bytes or member.file_size + 1)
        except _DAMAGE as error:
            self._fail_on_damage(error)

    def pattern(self) -> str:
        """Return the name of the one pattern."""
        sure, possible = [], []
        for name in self.members:
            suffix = PurePosixPath(name.lower().removesuffix(".gz")).suffix
            if suffix in _PATTERN_SUFFIXES:
                sure.append(name)
            elif suffix not in _SCRIPT_SUFFIXES | _OTHER_SUFFIXES and not _NOTES.search(name):
                head = decode_text(self.read(name, _HEAD_BYTES))
                if _OPENING.search(head):
                    sure.append(name)
                elif "@RULE" not in head and "\0" not in head:
                    possible.append(name)
        patterns = sure or possible
        if len(patterns) > 1:
            raise PatternError(
                f"{self._name}: the zip archive holds several patterns, {_listed(patterns)}; "
                "unpack it and load one"
            )
        if not patterns:
            held = f", only {_listed(self.members)}" if self.members else ""
            has_script = any(name.lower().endswith((*_SCRIPT_SUFFIXES,)) for name in self.members)
            remedy = "; cellsim runs no script, so run it in Golly and save the result" * has_script
            raise PatternError(f"{self._name}: the zip archive holds no pattern{held}{remedy}")
        return patterns[0]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(repr(name[-100:]) for name in names[:_MOST_LISTED]) + more
