"""Where a pattern's text came from, and how it is to be read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cellsim.life.rule import Rule

NO_FILE = "pattern text"


@dataclass(frozen=True)
class Source:
    """All that a reader needs besides the text. `str` of it names the text in errors."""

    name: str = NO_FILE
    # The folder of the file, where its rule may be.
    folder: Path | None = None
    # The text of the rule files in the same zip, by file name.
    packed_rules: Mapping[str, bytes] = field(default_factory=dict)
    # Whether a History rule keeps its marks.
    marks: bool = False
    # The rule that the caller will run, which stands in if the file's own cannot be found.
    stand_in: Rule | None = None

    def __str__(self) -> str:
        return self.name
