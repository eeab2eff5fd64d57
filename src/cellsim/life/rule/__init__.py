"""Rules: what a cell becomes, given itself and its neighbours."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NoReturn, TypeAlias

from cellsim._support.checks import whole_number
from cellsim.errors import ConfigError, RuleError
from cellsim.life.rule.neighbourhoods import CENTRE, live_after
from cellsim.life.rule.parser import NAMED_RULES, parse_rule
from cellsim.life.rule.spelling import neighbourhood_of, spell, whole_counts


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

    __slots__ = ("_birth", "_spelling", "_states", "_survival", "_table")

    _birth: frozenset[int]
    _spelling: str
    _states: int
    _survival: frozenset[int]
    # 1 where a cell will be in state 1, for each arrangement (see neighbourhoods.py).
    _table: bytes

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
        return self._birth

    @property
    def survival(self) -> frozenset[int]:
        """The counts of live neighbours at which a live cell always survives; see `birth`."""
        return self._survival

    @property
    def states(self) -> int:
        """The number of states: 2, or up to 256 for a Generations rule."""
        return self._states

    def __str__(self) -> str:
        return self._spelling

    def __repr__(self) -> str:
        return f"Rule({self._spelling!r})"

    def __eq__(self, other: object) -> bool:
        return self._spelling == other._spelling if isinstance(other, Rule) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._spelling)

    def __reduce__(self) -> tuple[type["Rule"], tuple[str]]:
        return Rule, (self._spelling,)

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
    table, states = parse_rule(text)
    neighbourhood = neighbourhood_of(table)
    fields = {
        "_birth": whole_counts(live_after(table, 0), neighbourhood),
        "_spelling": spell(table, states, neighbourhood),
        "_states": states,
        "_survival": whole_counts(live_after(table, CENTRE), neighbourhood),
        "_table": table,
    }
    rule = object.__new__(Rule)
    for name, value in fields.items():
        object.__setattr__(rule, name, value)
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
