"""Argument checks whose messages name the argument and the remedy."""

import difflib
import numbers
import operator
import secrets
from collections.abc import Iterable
from typing import Any

from cellsim.errors import ConfigError


def brief(number: int) -> str:
    """Return a short spelling of any number. Python prints none of over 4,300 digits in full."""
    if abs(number) < 10**18:
        return f"{number:,}"
    from decimal import Decimal

    return f"{Decimal(number):.3e}"


def whole_number(name: str, value: Any, minimum: int | None = 0, maximum: int | None = None) -> int:
    """Return `value` as an int. NumPy's integers pass; floats and bools do not."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ConfigError(f"{name} must be a whole number, not {value!r}")
    try:
        number = operator.index(value)
    except TypeError:
        raise ConfigError(f"{name} must be a whole number, not {value!r}") from None
    if minimum is not None and number < minimum:
        raise ConfigError(f"{name} must be {minimum} or more, not {brief(number)}")
    if maximum is not None and number > maximum:
        raise ConfigError(f"{name} must be at most {maximum:,}, not {brief(number)}")
    return number


def fraction(name: str, value: Any) -> float:
    """Return `value` as a chance from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise ConfigError(f"{name} must be a number from 0 to 1, not {value!r}")
    number: Any = value
    if not 0 <= number <= 1:
        remedy = f"; for {number}% write {float(number) / 100:g}" if 1 < number <= 100 else ""
        shown = brief(number) if isinstance(number, int) else number
        raise ConfigError(f"{name} must be a fraction from 0 to 1, not {shown}{remedy}")
    return float(number)


def resolve_seed(seed: int | None) -> int:
    """Return the given seed, checked, or a fresh one that fits a signed 64-bit column."""
    return secrets.randbits(63) if seed is None else whole_number("seed", seed)


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return `; did you mean 'x'?` for the nearest known word, or nothing if none is near."""
    by_lower = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return f"; did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
