"""Rules: what a cell becomes, given itself and its neighbours."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NoReturn, TypeAlias

from cellsim._support.checks import whole_number
from cellsim.errors import ConfigError, RuleError
from cellsim.life.rule.decided import Decided
from cellsim.life.rule.family import MOST_STATES, Family
from cellsim.life.rule.function import Transition, function_tree
from cellsim.life.rule.larger import LOOKS_LARGER, parse_larger
from cellsim.life.rule.parser import NAMED_RULES, parse_rule
from cellsim.life.rule.square import Square


class Rule:
    """An immutable rule for the 3×3 square around a cell.

    Rules that behave alike are equal and hash alike, however they were spelt. `str(rule)` is the
    spelling of the simplest family that can say it, in Golly's canonical form.

    Args:
        rule: A name such as `"HighLife"`, a spelling such as `"B36/S23"`, `"23/36"`, `"B2/S34H"`,
            `"B2-a/S12"`, `"345/2/4"` or `"MAP..."`, or another rule.

    Raises:
        RuleError: The rule is misspelt, or of a family that cellsim does not run.
    """

    __slots__ = ("_family",)

    _family: Family

    def __new__(cls, rule: "Rule | str") -> "Rule":
        return as_rule(rule)

    @classmethod
    def from_counts(
        cls, birth: Iterable[int] = (), survival: Iterable[int] = (), *, states: int = 2
    ) -> "Rule":
        """Return the rule with these counts of the eight neighbours.

        With more than two `states` it is a Generations rule.
        """
        lists = f"B{_digits('birth', birth)}/S{_digits('survival', survival)}"
        count = _number("states", states)
        return cls(lists if count == 2 else f"{lists}/{count}")

    @classmethod
    def from_function(
        cls,
        f: Transition,
        states: int = 2,
        *,
        neighbourhood: str = "moore",
        name: str = "Mine",
        by_count: bool = False,
    ) -> "Rule":
        """Return the rule in which a cell becomes `f(centre, neighbours)`."""
        count = _number("states", states)
        if not 2 <= count <= MOST_STATES:
            raise RuleError(f"a rule has 2 to {MOST_STATES} states, not {count}")
        return rule_of(Decided(name, function_tree(f, count, neighbourhood, by_count)).simplest())

    @staticmethod
    def names() -> list[str]:
        """Return the names that stand for a rule."""
        return list(NAMED_RULES)

    @property
    def birth(self) -> frozenset[int]:
        """The counts of live neighbours at which a dead cell is always born.

        A V or H rule counts its own four or six neighbours. In an isotropic or MAP rule, a count
        at which only some arrangements give birth is left out.
        """
        return self._family.counts[0]

    @property
    def survival(self) -> frozenset[int]:
        """The counts of live neighbours at which a live cell always survives; see `birth`."""
        return self._family.counts[1]

    @property
    def states(self) -> int:
        """The number of states: 2, or up to 256 for a Generations rule."""
        return self._family.states

    @property
    def range(self) -> int:
        """How many rows or columns away a neighbour can be: 1, but for Larger than Life."""
        return self._family.range

    @property
    def _table(self) -> bytes:
        assert isinstance(self._family, Square)
        return self._family.table

    def __str__(self) -> str:
        return self._family.spelling

    def __repr__(self) -> str:
        return f"Rule({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rule):
            return NotImplemented
        return self is other or self._family.behaviour == other._family.behaviour

    def __hash__(self) -> int:
        return hash(self._family.behaviour)

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._family, Decided):
            return rule_of, (self._family,)
        return Rule, (str(self),)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Rule cannot be changed; make a new one")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Rule cannot be changed; make a new one")


RuleLike: TypeAlias = Rule | str


def as_rule(rule: RuleLike) -> Rule:
    """Return the Rule that a `rule` argument stands for."""
    if isinstance(rule, Rule):
        return rule
    if not isinstance(rule, str):
        raise RuleError(f"a rule must be a Rule or a string such as 'B3/S23', not {rule!r}")
    return _parsed(rule)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Rule:
    if text == "Bugs":
        text = "R5,C0,M1,S34..58,B34..45,NM"
    if LOOKS_LARGER.match("".join(text.split()).lower()):
        return rule_of(parse_larger(text))
    return rule_of(Square(*parse_rule(text)))


def family_of(rule: Rule) -> Family:
    """Return what the engines, files and pictures need to know about a rule."""
    return rule._family


def rule_of(family: Family) -> Rule:
    rule = object.__new__(Rule)
    object.__setattr__(rule, "_family", family)
    return rule


def _number(name: str, value: Any) -> int:
    try:
        return whole_number(name, value)
    except ConfigError as error:
        raise RuleError(str(error)) from None


def _digits(name: str, counts: Iterable[int]) -> str:
    if isinstance(counts, str) or not isinstance(counts, Iterable):
        raise RuleError(f"{name} must be a collection of counts such as {{2, 3}}, not {counts!r}")
    numbers = sorted({_number(f"a {name} count", count) for count in counts})
    if numbers and numbers[-1] > 8:
        raise RuleError(f"a {name} count must be from 0 to 8, not {numbers[-1]}")
    return "".join(map(str, numbers))
