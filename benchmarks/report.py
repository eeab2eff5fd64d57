"""What every benchmark shares: fair timing, and results as Markdown."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Figure:
    """One measured figure, and the bound that we aim for, if any."""

    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "×"

    @property
    def met(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        too_high = self.at_most is not None and self.value > self.at_most
        return not (too_low or too_high)

    def row(self) -> list[str]:
        aims = [
            f"{word} {bound:,g}{self.unit}"
            for word, bound in (("at least", self.at_least), ("at most", self.at_most))
            if bound is not None
        ]
        verdict = "" if self.met else ": **missed**"
        return [self.name, number(self.value) + self.unit, ", ".join(aims) + verdict]


@dataclass
class Section:
    """One experiment: its method in prose, its figures, and any tables behind them."""

    title: str
    method: str
    figures: list[Figure] = field(default_factory=list)
    details: str = ""
    # The cases where a peer is faster, a sentence each.
    losses: list[str] = field(default_factory=list)
    # Speeds to draw as the performance page's chart.
    bars: dict[str, float] = field(default_factory=dict)

    def markdown(self) -> str:
        rows = [figure.row() for figure in self.figures]
        summary = table(["Figure", "Measured", "Aim"], rows) if rows else ""
        parts = [f"### {self.title}", self.method, summary, self.details]
        return "\n\n".join(part for part in parts if part) + "\n"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(len(row[i]) for row in (header, *rows)) for i in range(len(header))]
    lines = [header, ["-" * max(width, 3) for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(
    runners: Mapping[str, Callable[[], tuple[float, object]]], rounds: int = 5, same: bool = True
) -> dict[str, float]:
    """Return each runner's best time. They take turns, so that noise falls on all alike.

    A runner returns its seconds and its result. With `same`, the results must all be equal.
    """
    best = dict.fromkeys(runners, float("inf"))
    for _ in range(rounds):
        results = {}
        for name, runner in runners.items():
            seconds, results[name] = runner()
            best[name] = min(best[name], seconds)
        first = next(iter(results.values()))
        if same and any(result != first for result in results.values()):
            raise SystemExit(f"the results differ: {results}")
    return best
