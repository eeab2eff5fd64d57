"""Soups a second: against apgsearch's engine, and on two threads or workers against one."""

import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import soups_lifelib
from benchmarks.report import Figure, Section, number, race, table, timed
from cellsim import Pattern, search
from cellsim._support.threads import usable_cores
from cellsim.life.analysis import analysers

ROOT = "k_cellsim"
# Each rule as lifelib spells it, and how many soups it is timed on.
RULES = {"B3/S23": ("b3s23", 12_000), "B3/S2-i34q": ("b3s2-i34q", 300)}
# A common oscillator of B3/S2-i34q, on which the yardstick spends long and then gives up.
BEYOND_THE_YARDSTICK = "xp160_3v"
HIGHLIFE_SOUPS, PARALLEL_SOUPS, ROUNDS = 3000, 12_000, 3


def _ours(soups: int, **options: Any) -> tuple[float, Counter[str]]:
    # The yardstick starts each time knowing no shapes, so we do too.
    analysers.forget()
    return timed(lambda: search(soups, ROOT, **options).counts)


def _theirs(program: Path, found: dict[str, Counter[str]]) -> tuple[float, None]:
    """Run the seeds that are the keys of `found`, and fill it in."""
    seeds = "\n".join(found)
    run = subprocess.run([program], input=seeds, check=True, capture_output=True, text=True)
    seconds, *finds = run.stdout.splitlines()
    for seed, code, count in map(str.split, finds):
        found[seed][code] = int(count)
    return float(seconds), None


def _require_right(seed: str, rule: str) -> None:
    soup = Pattern.soup(seed, rule=rule)
    later = [each.step(10**5 - each.generation).coords.tolist() for each in soup.objects()]
    if sorted(cell for cells in later for cell in cells) != soup.step(10**5).coords.tolist():
        raise SystemExit(f"our census of {seed} in {rule} is wrong")


def _contest(rule: str, soups: int, program: Path) -> tuple[float, float, int]:
    """Return our rate, the yardstick's, and the number of soups on which we differ."""
    ours = {f"{ROOT}{n}": Pattern.soup(f"{ROOT}{n}", rule=rule).census() for n in range(soups)}
    if sum(ours.values(), Counter()) != search(soups, ROOT, rule=rule).counts:
        raise SystemExit(f"the search of {rule} is not the sum of its soups")
    theirs = {seed: Counter[str]() for seed in ours if BEYOND_THE_YARDSTICK not in ours[seed]}
    our_run = partial(_ours, soups, rule=rule, threads=1)
    best = race({"ours": our_run, "theirs": partial(_theirs, program, theirs)}, ROUNDS, same=False)
    differing = [seed for seed in theirs if ours[seed] != theirs[seed]]
    if len(differing) > soups // 100:
        raise SystemExit(f"{len(differing)} censuses of {rule} differ from the yardstick's")
    for seed in differing:
        _require_right(seed, rule)
    return soups / best["ours"], len(theirs) / best["theirs"], len(differing)


def _against_the_yardstick() -> Section:
    title = "Soup search"
    if why := soups_lifelib.why_not():
        return Section(title, f"Not measured: {why}.")
    with ThreadPoolExecutor() as pool:
        programs = list(pool.map(soups_lifelib.yardstick, [name for name, _ in RULES.values()]))
    rates: dict[str, list[float]] = {}
    rows = []
    for (rule, (_, soups)), program in zip(RULES.items(), programs, strict=True):
        our_rate, their_rate, differing = _contest(rule, soups, program)
        rates[rule] = [our_rate, their_rate]
        rows.append([rule, f"{soups:,}", *map(number, rates[rule]), str(differing)])
    highlife = partial(_ours, HIGHLIFE_SOUPS, rule="B36/S23", threads=1)
    rate = HIGHLIFE_SOUPS / race({"ours": highlife}, 2)["ours"]
    rows.append(["B36/S23", f"{HIGHLIFE_SOUPS:,}", number(rate), "", ""])
    life, isotropic = (ours / theirs for ours, theirs in rates.values())
    return Section(
        title,
        f"16×16 soups from the root `{ROOT}`, on one thread, the best of {ROUNDS}. The yardstick, "
        "`benchmarks/soups_yardstick.cpp`, searches as apgsearch does, on the same library "
        "(lifelib), compiled for the rule and for this CPU. It guesses when a soup has settled, "
        "and finds no lifespans. The censuses are compared soup by soup. Where they differ, our "
        "objects are checked against the soup run to generation 100,000; lifelib's shortcuts for "
        "Life count a few still lifes as gliders. In B3/S2-i34q the yardstick is spared the one "
        "soup in twenty that leaves an oscillator of period 160, on which it is slow and gives up.",
        [
            Figure("Life soups a second, against the yardstick", life, at_least=1.5),
            Figure("B3/S2-i34q soups a second, against the yardstick", isotropic, at_least=1),
            Figure(
                "HighLife soups a second, growing ones included, against our Life",
                rate / rates["B3/S23"][0],
                at_least=0.1,
            ),
        ],
        table(["Rule", "Soups", "cellsim, a second", "Yardstick", "Soups that differ"], rows),
    )


def _in_parallel() -> Section:
    title = "Soup search on two cores"
    if usable_cores() < 2:
        return Section(title, "Not measured: this machine has one core.")
    import distributed

    connect: Any = distributed.Client
    runners = {f"{n} thread(s)": partial(_ours, PARALLEL_SOUPS, threads=n) for n in (1, 2)}
    with ExitStack() as stack:
        for n in (1, 2):
            client = connect(n_workers=n, threads_per_worker=1, dashboard_address=None)
            search(1000, ROOT, executor=stack.enter_context(client))
            runners[f"{n} Dask worker(s)"] = partial(_ours, PARALLEL_SOUPS, executor=client)
        best = race(runners, ROUNDS)
    one, two, one_worker, two_workers = best.values()
    return Section(
        title,
        f"{PARALLEL_SOUPS:,} Life soups, the best of {ROUNDS}, with the counts checked equal. The "
        "Dask workers are already running, and share the machine with their scheduler.",
        [
            Figure("Soups, two threads against one", one / two, at_least=1.7),
            Figure("Soups, two Dask workers against one", one_worker / two_workers, at_least=1.7),
        ],
        table(["On", "Soups a second"], [[on, number(PARALLEL_SOUPS / best[on])] for on in best]),
    )


def measure() -> list[Section]:
    return [_against_the_yardstick(), _in_parallel()]


if __name__ == "__main__":
    for section in measure():
        print(section.markdown())
