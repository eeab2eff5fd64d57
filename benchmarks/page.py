"""Run the benchmarks, and write the manual's performance page.

python -m benchmarks [PART...] measures those parts again, and keeps the others' last results.
"""

import pickle
import platform
import re
import subprocess
import sys
import sysconfig
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module, metadata
from multiprocessing import get_context
from pathlib import Path

from matplotlib.figure import Figure

import cellsim
from benchmarks.bgolly import require_bgolly
from benchmarks.report import Section, number
from cellsim._support.threads import usable_cores

DOCS = Path(__file__).parents[1] / "docs"
RESULTS = DOCS.parent / "build" / "benchmarks"
CHAPTERS = {
    "Boards": ["life", "life_calls", "rules"],
    "The plane": ["plane", "plane_tables", "files"],
    "Soups and analysis": ["soups", "soups_shares", "analysis"],
    "The island": ["compiled", "island", "island_ecology", "sweep"],
    "Pictures": ["pictures"],
    "Everyday calls": ["cliffs"],
}
PARTS = [part for parts in CHAPTERS.values() for part in parts]
PEERS = ["numpy", "numba", "python-lifelib", "cellpylib", "mesa"]


def measure(module: str) -> list[Section]:
    sections: list[Section] = import_module(f"benchmarks.{module}").measure()
    return sections


def measure_apart(module: str) -> None:
    """Use a fresh process, so that no benchmark runs in what another left behind."""
    print(f"Measuring {module}", file=sys.stderr)
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        sections = pool.submit(measure, module).result()
    print(*(section.markdown() for section in sections), sep="\n", flush=True)
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / module).write_bytes(pickle.dumps(sections))


def results(module: str) -> list[Section]:
    if not (RESULTS / module).exists():
        raise SystemExit(f"the page is not written, since {module} has not been measured yet")
    sections: list[Section] = pickle.loads((RESULTS / module).read_bytes())
    return sections


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    found = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", cpuinfo, re.MULTILINE))
    cpu = found.get("model name", platform.machine())
    if "cpu family" in found:
        cpu += f" (family {found['cpu family']}, model {found['model']})"
    kind = "virtual machine" if "hypervisor" in cpuinfo else "machine"
    compiler = [sysconfig.get_config_var("CC").split()[0], "--version"]
    golly = subprocess.run(["bgolly"], capture_output=True, text=True, check=False)
    versions = [
        f"Python {platform.python_version()}",
        subprocess.check_output(compiler, text=True).splitlines()[0],
        *(f"{name} {metadata.version(name)}" for name in PEERS),
        *re.findall(r"bgolly [0-9.]+", golly.stdout + golly.stderr)[:1],
    ]
    return (
        f"These figures are from a {kind} with {usable_cores()} cores of {cpu}, where the best "
        f"back end is `{cellsim.backends()[0]}`. Versions: {', '.join(versions)}."
    )


def draw(bars: dict[str, float], path: Path) -> None:
    figure = Figure(figsize=(7, 2.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    names = sorted(bars, key=bars.__getitem__)
    colours = ["#1f6fb2" if name.startswith("cellsim") else "#9a9a9a" for name in names]
    drawn = axes.barh(names, [bars[name] for name in names], color=colours)
    axes.bar_label(drawn, [number(bars[name]) for name in names], padding=3)
    axes.set_xlabel("Life on a 1024² torus, one thread: 10⁹ cell updates a second")
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path)


def main() -> None:
    require_bgolly()
    if strange := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"unknown part {strange.pop()!r}; choose from {', '.join(PARTS)}")
    for module in sys.argv[1:] or PARTS:
        measure_apart(module)
    chapters = {
        title: [section for module in modules for section in results(module)]
        for title, modules in CHAPTERS.items()
    }
    sections = [section for chapter in chapters.values() for section in chapter]
    draw(next(section.bars for section in sections if section.bars), DOCS / "_static/speed.png")
    losses = [loss for section in sections for loss in section.losses]
    losses += [
        "{}. {}: {}; the aim is {}.".format(section.title, *figure.row()).replace(
            ": **missed**", ""
        )
        for section in sections
        for figure in section.figures
        if not figure.met
    ]
    parts = [
        "# Performance",
        "`make bench` measures all of this and writes this page. It needs Linux and `bgolly`, from "
        "Debian's `golly` package. Each figure is a ratio within one run: the contestants take "
        "turns, and each one's best time counts. `python -m benchmarks PART` measures one "
        f"part again, of {', '.join(f'`{part}`' for part in PARTS)}.",
        machine(),
        "![A bar chart of the first table's speeds](_static/speed.png)",
    ]
    for title, chapter in chapters.items():
        parts += [f"## {title}", *(section.markdown().rstrip() for section in chapter)]
    parts += ["## Where we lose", "\n".join(f"- {loss}" for loss in losses) or "Nowhere above."]
    (DOCS / "performance.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
