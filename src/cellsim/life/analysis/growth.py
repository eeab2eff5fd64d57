"""Patterns that grow at a steady rate: their `yl` codes, and what a gun sends out."""

import hashlib
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellsim.life.analysis.analysers import borrowed, pattern_of
from cellsim.life.analysis.fate import Fate, least_period
from cellsim.life.analysis.native.kernel import Analyser
from cellsim.life.pattern import Pattern
from cellsim.life.plane import Plane

# Catagolue names no growth with a longer period than this.
_LONGEST_PERIOD = 4799
# Growth counts as steady once it has kept its rate for this many generations.
_CONFIRMATION = 1 << 20
_SHORTEST_SAMPLE, _WARM_UP = 768, 4096
_MOST_PERIODS_IN_ONE = 16


@dataclass(frozen=True)
class Output:
    """What a gun sends out.

    Example:
        >>> from cellsim import Pattern
        >>> Pattern.named("gosper-gun").output()
        Output(period=30, ships=Counter({'xq4_153': 1}))
    """

    period: int
    """The least number of generations after which the gun itself is as it was."""
    ships: Counter[str]
    """The apgcodes of the spaceships that leave in each period."""


def _looks_steady(pattern: Pattern) -> bool:
    """A quick look, which most chaos and most replicators fail."""
    plane, stride = Plane(pattern), max(1024, 1 << pattern.generation.bit_length() >> 4)
    seen = [pattern.population]
    while len(seen) <= 8:
        plane.step(stride)
        seen.append(plane.population)
        if len(seen) > 2 and seen[-1] <= seen[-3]:
            return False
    early, late = seen[4] - seen[0], seen[8] - seen[4]
    return 2 * early < 3 * late and 2 * late < 3 * early


def _steady_populations(pattern: Pattern, longest: int) -> NDArray[np.int64] | None:
    """Return the populations over two periods, if each period adds what the one before did."""
    plane, seen, length = Plane(pattern), [pattern.population], _SHORTEST_SAMPLE
    while True:
        while len(seen) < length:
            plane.step()
            seen.append(plane.population)
        populations = np.array(seen, np.int64)
        periods = np.arange(1, min(length // 3, longest) + 1)
        for at in range(min(32, length // 3)):
            periods = periods[
                populations[at] + populations[at + 2 * periods] == 2 * populations[at + periods]
            ]
        for period in periods.tolist():
            gains = populations[period:] - populations[:-period]
            if np.array_equal(gains[period:], gains[:-period]):
                if gains[0] > 0 and _keeps_rate(pattern, period, int(gains[0])):
                    return populations[: 2 * period]
                break
        if length >= 3 * longest:
            return None
        length = min(2 * length, 3 * longest)


def _keeps_rate(pattern: Pattern, period: int, gain: int) -> bool:
    plane, laps = Plane(pattern), 0
    while laps * period < _CONFIRMATION:
        plane.step(period * (laps + 1))
        laps += laps + 1
        if plane.population != pattern.population + laps * gain:
            return False
    return True


def _code(populations: NDArray[np.int64]) -> str:
    period = len(populations) // 2
    inner = least_period(np.tile(populations[period:] - populations[:period], 2))
    gains = (populations[inner : inner + period] - populations[:period]).tolist()
    squares, cubes = (
        (sum(gain**power for gain in gains) + 2**31) % 2**32 - 2**31 for power in (2, 3)
    )
    digest = hashlib.md5(f"{squares}#{cubes}".encode(), usedforsecurity=False).hexdigest()
    return f"yl{period}_{inner}_{sum(gains)}_{digest}"


def _settled(analyser: Analyser, pattern: Pattern, span: int) -> list[tuple[str, bool]] | None:
    """Return each object's code and whether it moves, if the pattern has settled already."""
    if analyser.prove(pattern.coords, span, 4 * span * (pattern.population + 64)) is not None:
        return None
    return [(code, any(motion)) for code, _, motion in analyser.objects(0)]


def growing_census(pattern: Pattern) -> Counter[str] | None:
    """Name each part that grows steadily, and count the debris. None if there is anything else."""
    if not _looks_steady(pattern):
        return None
    whole = _steady_populations(pattern, 2 * _LONGEST_PERIOD)
    if whole is None:
        return None
    counts: Counter[str] = Counter()
    span = max(len(whole), 240)
    with borrowed(pattern.rule) as analyser:
        labels = analyser.entangled(pattern.coords, span)
        order = np.argsort(labels, kind="stable")
        for coords in np.split(pattern.coords[order], np.flatnonzero(np.diff(labels[order])) + 1):
            part = pattern_of(coords, pattern.rule)
            objects = _settled(analyser, part, span)
            if objects is None:
                # Fresh debris has yet to cool, and an engine to find its rhythm without the old.
                part = part.step(_WARM_UP)
                objects = _settled(analyser, part, span)
            if objects is not None:
                counts.update(code for code, _ in objects)
                continue
            populations = _steady_populations(part, _LONGEST_PERIOD)
            if populations is None:
                return None
            counts[_code(populations)] += 1
    return counts if any(code.startswith("yl") for code in counts) else None


def _output_at(pattern: Pattern, period: int) -> Output | None:
    """A period on, each ship of a stream is where the next was, so only the ends differ."""
    plane = Plane(pattern)
    with borrowed(pattern.rule) as analyser:
        for laps in range(1, _MOST_PERIODS_IN_ONE + 1):
            plane.step(period)
            later = plane.to_pattern()
            came, went = (
                _settled(analyser, part, max(laps * period, 256))
                for part in (later - pattern, pattern - later)
            )
            if came and went is not None and all(moves for _, moves in came + went):
                ships = Counter(code for code, _ in came) - Counter(code for code, _ in went)
                return Output(laps * period, ships)
    return None


def output(pattern: Pattern, limit: int, most_cells: int) -> Output | None:
    with borrowed(pattern.rule) as analyser:
        fate = Fate(analyser, pattern, limit, most_cells)
        for stop in fate.follow():
            # By then the first ships are well clear of the gun, however low the limit.
            moment = fate.pattern_at(max(stop, 2048))
            if _looks_steady(moment):
                populations = _steady_populations(moment, max(min(stop, limit), 1))
                if populations is not None:
                    found = _output_at(moment, len(populations) // 2)
                    if found or stop >= 65536:
                        return found
    return None
