"""Finding the rule that a pattern names."""

from collections.abc import Sequence

from cellsim.life.rule import Rule, rule_of
from cellsim.life.rule.naming import find_family
from cellsim.life.rule.places import Shelf, in_archive, in_folder, in_text

__all__ = ["Shelf", "find_rule", "in_archive", "in_folder", "in_text"]


def find_rule(text: str, places: Sequence[Shelf] = (), *, marks: bool = False) -> Rule:
    """Look in `places`, the folders of CELLSIM_RULES, the built-in rules, and Golly's.

    `marks` matters only to a History rule.
    """
    return rule_of(find_family(text, places, marks))
