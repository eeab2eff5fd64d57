"""Boards beside Numba, NumPy and bgolly: python -m benchmarks.life."""

import base64
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest import mock

import numpy as np

from benchmarks import life_calls
from benchmarks.bgolly import require_bgolly
from benchmarks.life_peers import soup, with_bgolly, with_cellsim, with_numba, with_numpy
from benchmarks.report import Figure, Section, number, race, table, timed
from cellsim import Board, Pattern, backends

GENERATIONS = 1000
Peer = Callable[[Board, int], tuple[float, int]]


def _rates(
    boards: Mapping[str, Board], generations: int, peer: Peer, rounds: int
) -> tuple[dict[str, float], dict[str, float]]:
    """Return our cell updates a second on each board, and the peer's, which judges each result."""
    peer_runs = {name: peer(board, generations) for name, board in boards.items()}

    def checked(name: str) -> tuple[float, None]:
        seconds, population = with_cellsim(boards[name], generations)
        if population != peer_runs[name][1]:
            raise SystemExit(
                f"{name}: population {population}, and the peer's {peer_runs[name][1]}"
            )
        return seconds, None

    ours = race({name: partial(checked, name) for name in boards}, rounds)
    work = {name: board.shape[0] * board.shape[1] * generations for name, board in boards.items()}
    return (
        {name: work[name] / ours[name] for name in boards},
        {name: work[name] / peer_runs[name][0] for name in boards},
    )


def against_peers() -> Section:
    board, names = soup(1024), backends()

    def on_backend(name: str) -> tuple[float, int]:
        with mock.patch.dict(os.environ, CELLSIM_BACKEND=name):
            return with_cellsim(board, GENERATIONS)

    runners = {f"cellsim, {name}": partial(on_backend, name) for name in names}
    runners["Numba, a byte per cell"] = partial(with_numba, board, GENERATIONS)
    slow = {"NumPy, roll and sum": with_numpy, "bgolly QuickLife": with_bgolly}
    best = race(
        runners | {name: partial(peer, board, GENERATIONS) for name, peer in slow.items()}, 3
    )
    best |= {name: min(best[name], seconds) for name, seconds in race(runners, 20).items()}

    ours = best[f"cellsim, {names[0]}"]
    aim = {"avx512": 12, "avx2": 6}.get(names[0])
    rates = {name: 1024**2 * GENERATIONS / seconds / 1e9 for name, seconds in best.items()}
    return Section(
        "Life beside its peers",
        f"A half-full 1024² torus runs for {GENERATIONS:,} generations on one thread, and the "
        "final populations are checked equal. The Numba kernel works in place, on aligned rows, "
        "and reuses each row's sums. bgolly's time leaves out starting and loading.",
        [
            Figure("Speed over Numba's", best["Numba, a byte per cell"] / ours, at_least=aim),
            *(Figure(f"Speed over {name.split(',')[0]}'s", best[name] / ours) for name in slow),
        ],
        table(["Engine", "10⁹ cells a second"], [[n, number(rate)] for n, rate in rates.items()]),
        bars=rates,
    )


def sizes() -> Section:
    boards = {"1024²": soup(1024), "16,384²": soup(16384)}
    for edges in ("wrap", "dead"):
        boards[f"1000×1000, {edges}"] = soup(1000, edges=edges)
        boards[f"1025×1023, {edges}"] = soup((1025, 1023), edges=edges)
    rates, _ = _rates(boards, GENERATIONS, with_numba, rounds=7)
    base = rates.pop("1024²")
    large = soup(4096)
    runners = {str(n): partial(with_cellsim, large, GENERATIONS, n) for n in (1, 2)}
    threads = race(runners | {"apart": partial(_two_boards_at_once, large)}, 60)
    return Section(
        "Other sizes, threads and memory",
        f"Life runs for {GENERATIONS:,} generations, and populations are checked against Numba's. "
        "Speeds are per cell, on one thread unless stated. Memory is the growth of a fresh "
        "process that makes a random board and steps it. Two separate boards share nothing, so "
        "they show what the machine's second core was worth at the time.",
        [
            *(
                Figure(f"{name}, over 1024²", rate / base, at_least=0.7 if "²" in name else 0.6)
                for name, rate in rates.items()
            ),
            Figure("4096², two threads over one", threads["1"] / threads["2"], at_least=1.7),
            Figure("Two separate boards at once, over one", threads["1"] / threads["apart"]),
            Figure("Memory at 65,536²", _bits_per_cell(65536), at_most=3, unit=" bits a cell"),
        ],
    )


def _two_boards_at_once(start: Board) -> tuple[float, int]:
    boards = [start.copy(), start.copy()]
    with ThreadPoolExecutor(2) as pool:
        seconds, _ = timed(lambda: list(pool.map(lambda b: b.step(GENERATIONS, threads=1), boards)))
    return seconds / 2, boards[0].population


def _bits_per_cell(side: int) -> float:
    program = f"""
from pathlib import Path
from cellsim import Board
def peak():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
before = peak()
Board.random({side}, edges="wrap").step(64)
print(peak() - before)
"""
    return 8 * int(subprocess.check_output([sys.executable, "-c", program])) / side**2


def other_rules() -> Section:
    bits = bytearray(np.random.default_rng(1).bytes(64))
    # Without B0, which Golly shows otherwise.
    bits[0] &= 127
    by_counts = ["HighLife", "Day & Night", "Replicator", "B2457/S01368"]
    generations = ["Brian's Brain", "Star Wars"]
    by_table = ["B2-a/S12", "B3/S2-i34q", "A random MAP rule"]
    spelling = {by_table[-1]: "MAP" + base64.b64encode(bits).decode().rstrip("=")}
    names = ["Life", *by_counts, *generations, *by_table]
    boards = {name: soup(1024, rule=spelling.get(name, name)) for name in names}
    ours, golly = _rates(boards, 200, with_bgolly, rounds=25)
    return Section(
        "Other rules",
        "A half-full 1024² torus runs for 200 generations on one thread, and populations are "
        "checked against bgolly's: its Generations engine for those rules, and else QuickLife.",
        [
            Figure(
                "The slowest other B/S rule, over Life",
                min(ours[name] for name in by_counts) / ours["Life"],
                at_least=0.35,
            ),
            *(Figure(f"{n}, over Life", ours[n] / ours["Life"], at_least=0.2) for n in generations),
            *(Figure(f"{n}, over bgolly", ours[n] / golly[n], at_least=3) for n in by_table),
        ],
        table(
            ["Rule", "cellsim, 10⁹ cells a second", "bgolly"],
            [[name, number(ours[name] / 1e9), number(golly[name] / 1e9)] for name in names],
        ),
    )


def sparse() -> Section:
    board = Board.from_pattern(Pattern.named("r-pentomino"), shape=16384)
    times = race(
        {
            "board": partial(with_cellsim, board, GENERATIONS),
            "bgolly": partial(with_bgolly, board, GENERATIONS),
        },
        rounds=3,
    )
    ratio = times["board"] / times["bgolly"]
    loss = (
        "A board works through every cell, dead or alive, so bgolly is faster on a small pattern "
        "in a large empty grid. Use a `Plane` for that."
    )
    return Section(
        "A nearly empty board",
        f"The R-pentomino runs for {GENERATIONS:,} generations in the middle of a 16,384² board "
        "with dead edges, on one thread, and populations are checked equal.",
        [Figure("Time over bgolly QuickLife's", ratio)],
        losses=[loss] if ratio > 1 else [],
    )


def measure() -> list[Section]:
    require_bgolly()
    return [against_peers(), sizes(), other_rules(), sparse(), life_calls.measure()]


if __name__ == "__main__":
    for section in measure():
        print(section.markdown())
