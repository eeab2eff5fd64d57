"""Rule tables: the first line that matches says what a cell becomes, and with none it stays."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cellsim.errors import LimitError
from cellsim.life.rule import trees
from cellsim.life.rule._matching import Matcher
from cellsim.life.rule.decided import Decided
from cellsim.life.rule.family import Look
from cellsim.life.rule.forms import Offset, TreeForm
from cellsim.life.rule.trees import HERE

States: TypeAlias = frozenset[int]

# Steps tried in making the tree: a few seconds' worth.
MOST_WORK = 1_000_000_000
# What numbering one step costs, in the same unit.
_RESTS_COST = 1000


class Case(NamedTuple):
    """A line of a table, turned one way, and with a state chosen for each bound variable."""

    centre: States
    neighbours: tuple[States, ...]
    result: int


class Table(Decided):
    """With `permute`, a case's neighbours may match in any order."""

    def __init__(
        self, name: str, states: int, ring: Sequence[Offset], cases: Sequence[Case], permute: bool
    ) -> None:
        self.states, self.ring, self.cases, self.permute = states, ring, cases, permute
        self._remembered = lru_cache(maxsize=2**14)(self._first_match)
        super().__init__(name, self._compiled())

    def next_state(self, look: Look) -> int:
        return self._remembered(look(0, 0), tuple(look(row, col) for row, col in self.ring))

    def _first_match(self, centre: int, neighbours: tuple[int, ...]) -> int:
        matches = _match_in_any_order if self.permute else _match_in_order
        for case in self.cases:
            if centre in case.centre and matches(neighbours, case.neighbours):
                return case.result
        return centre

    def _compiled(self) -> TreeForm:
        # No order suits every table. Lines mostly tie cells that touch, so going round the ring
        # leaves least to remember. Asking about the centre first gives each state its own copy of
        # any line that leaves the centre open.
        for offsets in ((HERE, *self.ring), (*trees.in_order(self.ring), HERE)):
            if tree := self._tree(offsets):
                return tree
        raise LimitError(
            f"the table's decision tree would pass the limit of {trees.MOST_ENTRIES:,} entries "
            f"(nodes times states) or {MOST_WORK:,} steps to make; use fewer states, or lines "
            "that leave fewer cells open"
        )

    def _tree(self, offsets: Sequence[Offset]) -> TreeForm | None:
        rests, cases, centre_first = _Rests(self.states), list(self.cases), offsets[0] == HERE
        if centre_first:
            anything = (frozenset(range(self.states)),) * len(self.ring)
            cases += [Case(frozenset([state]), anything, state) for state in range(self.states)]
        backwards = [self.ring.index(offset) for offset in reversed(offsets) if offset != HERE]
        starts = []
        for centre, neighbours, result in cases:
            rest = result if centre_first else rests.before(centre, result)
            if self.permute:
                rest = rests.before_in_any_order(neighbours, rest)
            else:
                for place in backwards:
                    rest = rests.before(neighbours[place], rest)
            if len(rests.step_sets) * _RESTS_COST > MOST_WORK:
                return None
            starts.append(rests.before(centre, rest) if centre_first else rest)

        matcher, levels, columns = rests.matcher(), [], []
        nodes = [np.array(list(dict.fromkeys(starts)), np.int32).tobytes()]
        for offset in offsets:
            examples, column = trees.alike_columns(self._memberships(offset))
            if len(nodes) * len(examples) > trees.MOST_ENTRIES:
                return None
            if not (made := matcher.level(nodes, examples, MOST_WORK)):
                return None
            level, nodes = made
            levels.append(level)
            columns.append(column)
        results = np.array([np.frombuffer(node, np.int32)[0] if node else -1 for node in nodes])
        last = results[levels.pop()].astype(np.int32)
        if not centre_first:
            last = np.where(last < 0, np.arange(self.states, dtype=np.int32), last)
        try:
            return trees.reduced(offsets, [*levels, last], columns)
        except LimitError:
            return None

    def _memberships(self, offset: Offset) -> NDArray[np.uint8]:
        """Return a column for each state, which is all that the lines can tell of it there."""
        if offset == HERE:
            return np.eye(self.states, dtype=np.uint8)
        places = range(len(self.ring)) if self.permute else [self.ring.index(offset)]
        asked = {case.neighbours[place] for case in self.cases for place in places}
        return _as_rows([frozenset(), *asked], self.states)


def _as_rows(sets: Collection[States], states: int) -> NDArray[np.uint8]:
    rows = np.zeros((len(sets), states), np.uint8)
    for row, members in zip(rows, sets, strict=True):
        row[list(members)] = 1
    return rows


def _match_in_order(cells: Sequence[int], wanted: Sequence[States]) -> bool:
    return all(cell in states for cell, states in zip(cells, wanted, strict=True))


def _match_in_any_order(cells: Sequence[int], wanted: tuple[States, ...]) -> bool:
    left = {wanted}
    for cell in cells:
        left = {others for sets in left for states, others in _each_taken(sets) if cell in states}
    return bool(left)


def _each_taken(sets: tuple[States, ...]) -> Iterator[tuple[States, tuple[States, ...]]]:
    """Yield each different set, with the others."""
    for place, states in enumerate(sets):
        if sets.index(states) == place:
            yield states, sets[:place] + sets[place + 1 :]


class _Rests:
    """Numbers the ends of lines for the `Matcher`. Rest i, below `states`, is just the result i."""

    def __init__(self, states: int) -> None:
        self.states = states
        self.sets: dict[States, int] = {}
        self.numbers: dict[object, int] = {}
        self.first_steps = [0] * (states + 1)
        self.step_sets: list[int] = []
        self.step_targets: list[int] = []
        self.results = list(range(states))
        # Whether a rest matches whatever the cells are.
        self.sure = [True] * states

    def before(self, states: States, rest: int) -> int:
        # One number, since the garbage collector would keep going over a million pairs.
        key = self._number_of(states) << 32 | rest
        return self.numbers.get(key) or self._add(key, [(states, rest)])

    def before_in_any_order(self, sets: tuple[States, ...], rest: int) -> int:
        if not sets:
            return rest
        key = rest, *sorted(map(self._number_of, sets))
        return self.numbers.get(key) or self._add(
            key,
            [
                (first, self.before_in_any_order(others, rest))
                for first, others in _each_taken(sets)
            ],
        )

    def _number_of(self, states: States) -> int:
        return self.sets.setdefault(states, len(self.sets))

    def _add(self, key: object, steps: list[tuple[States, int]]) -> int:
        for states, target in steps:
            self.step_sets.append(self._number_of(states))
            self.step_targets.append(target)
        self.first_steps.append(len(self.step_sets))
        self.sure.append(len(states) == self.states and self.sure[target])
        self.numbers[key] = len(self.results)
        self.results.append(self.results[target])
        return len(self.results) - 1

    def matcher(self) -> Matcher:
        allowed = _as_rows(self.sets, self.states).T.copy()
        lists = self.first_steps, self.step_sets, self.step_targets, self.results
        first_steps, sets, targets, results = (np.array(numbers, np.int32) for numbers in lists)
        return Matcher(allowed, first_steps, sets, targets, results, np.array(self.sure, np.uint8))
