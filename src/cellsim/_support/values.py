"""Settings as files give them, on top of `checks`. Each message starts with the setting's name."""

import math
import numbers
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from cellsim._support.checks import fraction, suggestion, whole_number
from cellsim._support.text import is_name
from cellsim.errors import ConfigError

V = TypeVar("V")


class FrozenMap(Mapping[str, V]):
    """A dict that cannot be changed, and so can be hashed."""

    __slots__ = ("_items",)

    def __init__(self, items: Mapping[str, V] | Iterable[tuple[str, V]] = ()) -> None:
        self._items = dict(items)

    def __getitem__(self, key: str) -> V:
        return self._items[key]

    def __contains__(self, key: object) -> bool:
        # Not through `__getitem__`, in which a subclass may search for a hint.
        return key in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return repr(self._items)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._items,)


def shown(value: object) -> str:
    """Return a repr short enough for a message."""
    try:
        return reprlib.repr(value)
    except ValueError:
        return "a number of thousands of digits"


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Return the message for a name that is not among the known ones."""
    names = list(known)
    hint = suggestion(name[:100], names) if isinstance(name, str) else ""
    choices = f"; choose from {', '.join(names)}" if names else "; there are none"
    return f"unknown {what} {shown(name)}{hint or choices}"


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put `place` in front of any ConfigError from the block."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{place}{error}") from None


def _not_a_number(name: str, value: object, wanted: str) -> ConfigError:
    remedy = ""
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d+([.,]\d+)?\s*%?\s*", value[:40]):
        remedy = "; write a plain number, with a decimal point if any, and no quotes or %"
    return ConfigError(f"{name} must be {wanted}, not {shown(value)}{remedy}")


def finite(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise _not_a_number(name, value, "a number")
    try:
        if math.isfinite(value):
            return float(value)
    except OverflowError:
        pass
    raise ConfigError(f"{name} must be a finite number, not {shown(value)}")


def amount(name: str, value: Any, most: float) -> float:
    number = finite(name, value)
    if number < 0:
        raise ConfigError(f"{name} must be 0 or more, not {number:g}")
    if number > most:
        raise ConfigError(f"{name} must be at most {most:,.0f}, not {number:g}")
    return number + 0.0


def whole(name: str, value: Any, least: int, most: int) -> int:
    """Return `value` as an int. A float passes if it is whole, as TOML's 1e6 is."""
    if not finite(name, value).is_integer():
        raise _not_a_number(name, value, "a whole number")
    return whole_number(name, int(value), least, most)


def chance(name: str, value: Any) -> float:
    finite(name, value)
    return fraction(name, value)


def table(name: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ConfigError(f"{name} must be a table of names and values, not {shown(value)}")
    for key in value:
        if not isinstance(key, str):
            raise ConfigError(f"{name} must have names as its keys, not {shown(key)}")
    return value


def valid_name(place: str, name: Any) -> str:
    if not isinstance(name, str) or not is_name(name):
        raise ConfigError(
            f"{place}: {shown(name)} cannot be a name; start with a letter, and go on with "
            "up to 63 letters, digits, spaces, _ or -"
        )
    return name


def icon(name: str, value: Any) -> str:
    # Joiners and tags are parts of some emoji, though Python does not count them as printable.
    glue = "[\u200d\U000e0020-\U000e007f]"
    if isinstance(value, str) and 0 < len(value) <= 16 and re.sub(glue, "", value).isprintable():
        return value
    raise ConfigError(f"{name} must be one emoji or a few letters, not {shown(value)}")
