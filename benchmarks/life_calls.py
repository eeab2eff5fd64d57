"""What surrounds the kernel: small steps, batches, arrays, settling and importing."""

import compileall
import subprocess
import sys
import zlib
from collections.abc import Callable
from functools import partial

import numpy as np

import cellsim
from benchmarks.life_peers import roll_and_sum, soup, with_cellsim, with_numpy
from benchmarks.report import Figure, Section, race, timed
from cellsim import Board
from cellsim.life import step


def small_steps() -> list[Figure]:
    def loop() -> tuple[float, int]:
        board = soup(64)

        def run() -> None:
            for _ in range(2000):
                board.step()

        return timed(run)[0], board.population

    best = race({"ours": loop, "numpy": partial(with_numpy, soup(64), 2000)}, 15)
    return [Figure("`step()` at 64², speed over NumPy's", best["numpy"] / best["ours"], 20)]


def batch() -> list[Figure]:
    boards = np.random.default_rng(1).integers(0, 2, (100_000, 32, 32), np.uint8)
    sample = boards[::50]
    for _ in range(100):
        sample = roll_and_sum(sample)

    def run() -> tuple[float, None]:
        seconds, result = timed(lambda: step(boards, 100, edges="wrap", threads=1))
        if not np.array_equal(result[::50], sample):
            raise SystemExit("the batch differs from NumPy's")
        return seconds / (boards.size * 100), None

    def large() -> tuple[float, None]:
        return with_cellsim(soup(1024), 1000)[0] / (1024**2 * 1000), None

    best = race({"batch": run, "large": large}, 9)
    name = "100,000 boards of 32² for 100 generations, speed per cell over 1024²"
    return [Figure(name, best["large"] / best["batch"], at_least=0.3)]


def arrays() -> list[Figure]:
    board = soup(4096)
    cells = board.to_array()
    packed = np.packbits(cells)

    def checked(work: Callable[[], object], unpack: Callable) -> tuple[float, int]:
        seconds, result = timed(work)
        return seconds, zlib.crc32(unpack(result))

    best = race(
        {
            "to_array": partial(checked, board.to_array, np.ravel),
            "np.unpackbits": partial(checked, partial(np.unpackbits, packed), np.ravel),
            "from_array": partial(checked, partial(Board.from_array, cells), Board.to_array),
            "np.packbits": partial(checked, partial(np.packbits, cells), np.unpackbits),
        },
        25,
    )
    return [
        Figure(f"`{ours}` at 4096², time over `{peer}`", best[ours] / best[peer], at_most=4)
        for ours, peer in (("to_array", "np.unpackbits"), ("from_array", "np.packbits"))
    ]


def settling() -> list[Figure]:
    def ratio(start: Board) -> float:
        def settle() -> tuple[float, int]:
            board = start.copy()
            return timed(lambda: board.settle(10**6))[0], board.population

        generations = start.copy().settle(10**6).generation
        best = race({"settle": settle, "step": partial(with_cellsim, start, generations)}, 9)
        return best["settle"] / best["step"]

    worst = max(ratio(Board.random(256, seed=seed, edges="wrap")) for seed in range(10))
    return [Figure("`settle` at 256², time over `step`, worst of ten soups", worst, at_most=6)]


def importing() -> list[Figure]:
    def run(statement: str) -> tuple[float, None]:
        clock = "time.perf_counter()"
        program = f"import time; start = {clock}; {statement}; print({clock} - start)"
        return float(subprocess.check_output([sys.executable, "-c", program])), None

    # As pip does when it installs a package.
    compileall.compile_dir(cellsim.__path__[0], quiet=1)
    aims = {
        "import cellsim": 1.5,
        "from cellsim import Board": None,
        "from cellsim import Island": None,
    }
    best = race({statement: partial(run, statement) for statement in [*aims, "import numpy"]}, 15)
    return [
        Figure(
            f"`{name}`, time over `import numpy`", best[name] / best["import numpy"], at_most=aim
        )
        for name, aim in aims.items()
    ]


def measure() -> Section:
    return Section(
        "Around the kernel",
        "All are Life on half-full tori, on one thread, with results checked equal; of the batch, "
        "every fiftieth board is checked against NumPy. `step()` is called from a Python loop. "
        "`step` runs to the generation at which `settle` stopped. `import cellsim` loads neither "
        "simulator, so the first use of each is shown too.",
        [*small_steps(), *batch(), *arrays(), *settling(), *importing()],
    )
