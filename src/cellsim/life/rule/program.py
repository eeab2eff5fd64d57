"""Compile a rule to the description that the kernels run: `Program` in program.h."""

import struct
from collections.abc import Sequence
from functools import lru_cache

from cellsim.errors import RuleError
from cellsim.life.rule import Rule, family_of
from cellsim.life.rule.forms import SquareForm
from cellsim.life.rule.neighbourhoods import CENTRE
from cellsim.life.rule.parser import parse_rule

LIFE, COUNTS, TABLE = range(3)
_LIFE_TABLE, _ = parse_rule("B3/S23")


def decay_planes(states: int) -> int:
    """Return how many bits a cell needs beside the one that says it is alive."""
    return (states - 2).bit_length()


def is_by_counts(rule: Rule) -> bool:
    return bool(struct.unpack_from("=Q", compile_rule(rule))[0] != TABLE)


def relative_cost(rule: Rule) -> int:
    """Return roughly how many times as long as Life a rule takes."""
    kind, _, planes = struct.unpack_from("=3Q", compile_rule(rule))
    return int((1, 3, 15)[kind] + planes)


@lru_cache(maxsize=1024)
def compile_rule(rule: Rule) -> bytes:
    form = family_of(rule).form
    if not isinstance(form, SquareForm):
        raise RuleError(f"the rule {rule} does not run on the bit-sliced kernels")
    table = form.table
    by_count = _by_count_and_centre(table)
    kind = TABLE if by_count is None else LIFE if table == _LIFE_TABLE else COUNTS
    header = struct.pack("=3Q", kind, rule.states, decay_planes(rule.states))
    return (
        header + _grouped(_count_terms(by_count or [0] * 32), 2) + _grouped(_coefficients(table), 4)
    )


def _by_count_and_centre(table: bytes) -> list[int] | None:
    """Return the results by 2 * (live cells of nine) + centre, or None if those do not decide."""
    results: dict[int, int] = {}
    for arrangement, result in enumerate(table):
        key = 2 * arrangement.bit_count() + bool(arrangement & CENTRE)
        if results.setdefault(key, result) != result:
            return None
    return [results.get(key, 0) for key in range(32)]


def _count_terms(results: list[int]) -> list[int]:
    # No centre is alive at a count of 0, so that result is free to make its term vanish.
    terms = _coefficients([results[0], results[0], *results[2:]])
    # The kernel's factor is "four or more", which unlike bit 2 of the count holds at 8 and 9.
    for term in range(4):
        terms[16 + term] ^= terms[8 + term]
    # The centre is always alive at a count of 9.
    terms[18:20] = terms[18] ^ terms[19], 0
    return terms


def _grouped(bits: Sequence[int], width: int) -> bytes:
    starts = range(0, len(bits), width)
    return bytes(sum(bits[start + bit] << bit for bit in range(width)) for start in starts)


def _coefficients(values: Sequence[int]) -> list[int]:
    """Return the polynomial over GF(2) that has these values (the Möbius transform)."""
    terms = list(values)
    for bit in range(len(terms).bit_length() - 1):
        for index in range(len(terms)):
            if index >> bit & 1:
                terms[index] ^= terms[index ^ 1 << bit]
    return terms
