"""The comparisons. Each yields a subject, a verdict and a detail."""

import csv
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

from cellsim import CellsimError
from cellsim.life import Pattern, Plane, Rule, formats
from cellsim.life.grid import Grid, join_rule
from tools.corpus import golly
from tools.corpus.random_rules import EDGES, FAMILIES, random_grid, random_rule

Verdict = tuple[str, str, str]

# A refusal passes only if its message names one of these.
KNOWN_REFUSALS = (
    *("MCell", "zip archive", "script", "endless tube", "B0"),
    *("Larger than Life", "Wolfram", "rule table", "state 6"),
)
# Larger macrocell files stay on a Plane, where population and bounds are compared.
MOST_LISTED = 1_000_000
MOST_DRAWN = 4000

_HISTORY = re.compile(r"^(x *=.*|#R .*)History", re.MULTILINE)
# Golly ignores this way of placing an RLE.
_OLD_POSITION = re.compile(r"^#[PR] *-?[0-9]+ +-?[0-9]", re.MULTILINE)


class MismatchError(Exception):
    pass


def check_folder(folder: Path, steps: int) -> Iterator[Verdict]:
    """Check every file against bgolly, or the files of an `expected.tsv` against that."""
    listing = folder / "expected.tsv"
    if listing.exists():
        for row in csv.DictReader(listing.read_text().splitlines(), delimiter="\t"):
            yield _judge(row["file"], partial(_check_expected, folder / row["file"], row))
        return
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        yield _judge(str(path.relative_to(folder)), partial(_check_file, path, steps))


def check_random_rules(count: int, seed: int) -> Iterator[Verdict]:
    rng = Random(seed)
    for family, edges, more_states, _ in product(FAMILIES, EDGES, (False, True), range(count)):
        states = rng.choice([3, 4, rng.randint(5, 256)]) if more_states else 2
        rule, grid = random_rule(rng, family, states), random_grid(rng, edges)
        spelt = rule if more_states else random_rule(rng, family, 2, b0=True)
        soup = partial(_check_soup, rule, grid, rng.randrange(2**32), rng.randint(1, 24))
        yield _judge(f"{rule}:{grid}", soup)
        yield _judge(f"{spelt}:{grid}", partial(_check_spelling, spelt, grid))


def _judge(subject: str, check: Callable[[], str]) -> Verdict:
    try:
        return subject, check(), ""
    except CellsimError as error:
        message = str(error).rpartition(subject)[2]
        reason = next((words for words in KNOWN_REFUSALS if words in message), None)
        return subject, f"refused: {reason}" if reason else "FAILED", str(error)
    except (MismatchError, golly.GollyRefusedError) as error:
        return subject, "FAILED", f"{type(error).__name__}: {error}"


def _require_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise MismatchError(f"{what}: ours {ours}, expected {theirs}")


def _algorithm(rule: Rule) -> str:
    return "HashLife" if rule.states == 2 else "Generations"


def _at_origin(pattern: Pattern) -> Pattern:
    top, left = (pattern.bounds or (0, 0))[:2]
    return pattern.replace(grid=None).shift(-top, -left)


def _check_expected(path: Path, row: dict[str, str]) -> str:
    pattern = Pattern.load(path)
    for column in row.keys() - {"file"}:
        steps = int(column.partition("_after_")[2] or 0)
        _require_equal(column, pattern.step(steps).population, int(row[column]))
    _check_written(pattern)
    return "matches expected.tsv"


def _check_file(path: Path, steps: int) -> str:
    text = formats.read_text(path)
    format_name = formats.detect(text, str(path))
    if format_name == "macrocell" and not re.search("^#R.*:", text, re.MULTILINE):
        plane = Plane.load(path)
        if plane.population > MOST_LISTED:
            return _check_plane(path, plane, steps)
    pattern = Pattern.load(path)
    is_placed = format_name == "macrocell" or (
        format_name == "rle" and not _OLD_POSITION.search(text)
    )
    algorithm = "RuleLoader" if _HISTORY.search(text) else _algorithm(pattern.rule)
    _check_run(path, pattern, steps, algorithm, is_placed)
    _check_written(pattern)
    return "matches bgolly, cell by cell"


def _check_run(
    file: Path | str, pattern: Pattern, steps: int, algorithm: str, placed: bool
) -> None:
    ours = pattern.step(steps)
    result = golly.run(file, ours.generation, algorithm)
    # A History rule's population includes its marks.
    if algorithm != "RuleLoader":
        _require_equal(f"population after {steps}", ours.population, result.population)
    theirs = Pattern.parse(result.text)
    if not placed:
        ours, theirs = _at_origin(ours), _at_origin(theirs)
    _require_equal(f"bounds after {steps}", ours.bounds, theirs.bounds)
    _require_equal(f"cells after {steps}", ours, theirs)


def _check_plane(path: Path, plane: Plane, steps: int) -> str:
    plane.step(steps)
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "saved.mc")
        plane.save(saved)
        for what, file in ((f"after {steps}", path), ("of our .mc file", saved)):
            result = golly.run(file, plane.generation, _algorithm(plane.rule))
            _require_equal(f"population {what}", plane.population, result.population)
            answer = Path(folder, "answer.mc")
            answer.write_text(result.text, encoding="utf-8")
            _require_equal(f"bounds {what}", plane.bounds, Plane.load(answer).bounds)
    return "matches bgolly, by population and bounds"


def _check_written(pattern: Pattern) -> None:
    """Check that bgolly reads each format that we write."""
    names = ["rle", "macrocell"] + ["life106"] * (pattern.rule.states == 2)
    # Golly reads nothing past 32-bit coordinates except from a macrocell file.
    if max(map(abs, pattern.bounds or [0])) >= 10**9:
        names = ["macrocell"]
    for name in names:
        result = golly.run(formats.write(pattern, name), 0, _algorithm(pattern.rule))
        _require_equal(f"our {name} file, read by bgolly", pattern, Pattern.parse(result.text))
    if pattern.rule.states == 2 and max(pattern.shape) <= MOST_DRAWN:
        theirs = Pattern.parse(golly.run(formats.write(pattern, "plaintext"), 0, "HashLife").text)
        ours = _at_origin(pattern).replace(rule="Life")
        _require_equal("our plaintext file, read by bgolly", ours, _at_origin(theirs))


def _check_soup(rule: str, grid: str, seed: int, steps: int) -> str:
    bounded = Grid.parse(grid)
    rng = np.random.default_rng(seed)
    shape = bounded.shape if bounded else (20, 40)
    states = rng.choice([0, 0, 0, 1, 1, rng.integers(1, Rule(rule).states)], size=shape)
    pattern = Pattern.from_array(states, rule=rule, grid=grid)
    # bgolly gets the rule as it was drawn, so that it checks our reading of it too.
    text = re.sub("rule = .*", f"rule = {rule}{':' * bool(grid)}{grid}", pattern.to_rle())
    _check_run(text, pattern, steps, _algorithm(pattern.rule), placed=True)
    _check_written(pattern)
    return "random soup matches bgolly"


def _check_spelling(text: str, grid: str) -> str:
    rule = Rule(text)
    ours = join_rule(rule, Grid.parse(grid))
    _require_equal("our spelling, written back", ours, golly.spelling(ours, rule.states))
    theirs = golly.spelling(f"{text}:{grid}" if grid else text, rule.states)
    # Golly keeps a rule in the family it was given in, and we move it to the simplest.
    if _family(theirs) == _family(ours):
        _require_equal("spelling", ours, theirs)
    _require_equal("rule", rule, Rule(theirs.partition(":")[0]))
    return "random spelling matches bgolly"


def _family(spelling: str) -> str:
    rule = spelling.partition(":")[0]
    return "MAP" if rule.startswith("MAP") else rule[-1] * (rule[-1] in "VH")
