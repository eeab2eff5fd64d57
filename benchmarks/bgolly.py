"""Timing Golly's command-line program."""

import re
import shutil
import subprocess
from pathlib import Path

MEGABYTES = 4096


def require_bgolly() -> None:
    if not shutil.which("bgolly"):
        raise SystemExit("this benchmark needs bgolly, from Debian's golly package")


def run_bgolly(
    engine: str, path: Path, generations: int, timeout: float | None = None, out: Path | None = None
) -> tuple[float, int]:
    """Return the seconds by bgolly's own clock, loading left out, and the last population."""
    command = ["bgolly", "-b", "-a", engine, "-M", str(MEGABYTES)]
    command += ["-m", str(generations), "-i", str(generations)]
    command += ["-o", str(out), str(path)] if out else [str(path)]
    output = subprocess.check_output(command, text=True, timeout=timeout, stderr=subprocess.STDOUT)
    (start, _), *_, (stop, population) = re.findall(r"^(\S+) pop ([0-9,]+)", output, re.MULTILINE)
    return float(stop) - float(start), int(population.replace(",", ""))
