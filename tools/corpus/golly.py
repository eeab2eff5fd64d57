"""Running `bgolly`, Golly's command-line program."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

RULE_TABLES = "/usr/share/golly/Rules/"


class GollyRefusedError(Exception):
    """bgolly could not read or run a file."""


@dataclass(frozen=True)
class Result:
    population: int
    # The file that bgolly wrote at the last generation.
    text: str


def run(
    file: Path | str, steps: int, algorithm: str, suffix: str = ".mc", rules: Path | None = None
) -> Result:
    """Run a file, given by its path or its text, up to generation `steps`.

    `rules` is a folder of rule files, to use in place of Golly's own.
    """
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(file, str):
            source = Path(folder, "in")
            source.write_text(file, encoding="utf-8")
        else:
            source = file
        out = Path(folder, "out" + suffix)
        command = [
            "bgolly",
            "-a",
            algorithm,
            "-s",
            f"{rules}/" if rules else RULE_TABLES,
            "-m",
            str(steps),
            "-o",
            str(out),
        ]
        done = subprocess.run(
            [*command, str(source)], capture_output=True, text=True, errors="replace", check=False
        )
        populations = re.findall(r"^[0-9,]+: ([0-9,]+)$", done.stdout, re.MULTILINE)
        if done.returncode or not populations or not out.exists():
            raise GollyRefusedError((done.stdout + done.stderr).strip().splitlines()[-1])
        text = out.read_text(encoding="utf-8", errors="replace")
        return Result(int(populations[-1].replace(",", "")), text)


def spelling(rule: str, states: int) -> str:
    """Return what bgolly writes for a rule, which may end in a grid."""
    algorithm = "QuickLife" if states == 2 else "Generations"
    text = run(f"x = 1, y = 1, rule = {rule}\no!\n", 0, algorithm, ".rle").text
    return text.partition("rule = ")[2].partition("\n")[0]
