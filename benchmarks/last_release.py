"""The last release's boards as a peer. They are built from the repository, once, under build/."""

import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE = "5855a09"
_ROOT = Path(__file__).parent.parent
_FOLDER = _ROOT / "build" / f"release-{RELEASE}"
_BOARD_MODULES = {"cpu", "lattice", "noise"}
_SERVER = """
import sys, time
from cellsim import Board
for line in sys.stdin:
    rule, side, generations = line.split()
    board = Board.random(int(side), seed=1, rule=rule, edges="wrap")
    start = time.perf_counter()
    board.step(int(generations), threads=1)
    print(time.perf_counter() - start, board.population, flush=True)
"""


def _build() -> None:
    archive = subprocess.run(["git", "archive", RELEASE], cwd=_ROOT, capture_output=True)
    if archive.returncode:
        raise SystemExit(f"this benchmark needs a git clone that has commit {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(_FOLDER, filter="data")
    # The other modules would take minutes to compile, and need only be importable.
    for source in list(_FOLDER.rglob("*.pyx")):
        if source.stem not in _BOARD_MODULES:
            source.with_suffix(".py").write_text("def __getattr__(name): return object\n")
            source.unlink()
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=_FOLDER, check=True, stdout=subprocess.DEVNULL)
    (_FOLDER / "built").touch()


@contextmanager
def released_boards() -> Iterator[Callable[[str, int, int], tuple[float, int]]]:
    """Give a function of a soup's rule, side and generations: its seconds and last population."""
    if not (_FOLDER / "built").exists():
        _build()
    with subprocess.Popen(
        [sys.executable, "-c", _SERVER],
        env=os.environ | {"PYTHONPATH": str(_FOLDER / "src")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def run(rule: str, side: int, generations: int) -> tuple[float, int]:
            assert process.stdin
            assert process.stdout
            print(rule, side, generations, file=process.stdin, flush=True)
            seconds, population = process.stdout.readline().split()
            return float(seconds), int(population)

        # On a shared machine two cores are seldom equally fast, so both sides get the same one.
        cores = os.sched_getaffinity(0)
        for pid in (0, process.pid):
            os.sched_setaffinity(pid, {min(cores)})
        try:
            yield run
        finally:
            os.sched_setaffinity(0, cores)
