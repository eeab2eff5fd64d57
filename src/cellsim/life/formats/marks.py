"""Which states a file uses. Under a History or Super rule, that decides how it must be read."""

import re

_LEAF = re.compile(r"\n[ \t]*1((?:[ \t]+[0-9]{1,3}){4})")
_NOT_CELLS = re.compile(r"#L\b|#.*|\brule\s*=\s*\S*|\b[a-z]+\s*=", re.IGNORECASE)
_MACROCELL = re.compile(r"(?:\s*#.*)*+\s*\[M2\]")


def states_used(text: str) -> set[int]:
    """Return the states from 2 to 24 that an RLE, MCell or macrocell text seems to use."""
    if _MACROCELL.match(text):
        states = {int(word) for leaf in set(_LEAF.findall(text)) for word in leaf.split()}
        return states & set(range(2, 25))
    cells = re.sub(r"[p-y]\s*[A-X]", "", _NOT_CELLS.sub("", text).partition("!")[0])
    return {state for state in range(2, 25) if chr(ord("A") + state - 1) in cells}
