"""Random rules of every family, and random grids of every kind, as Golly spells them."""

import base64
from random import Random

from cellsim.life.rule.neighbourhoods import hensel_shapes

FAMILIES = ("Moore", "von Neumann", "hexagonal", "isotropic", "MAP", "hexagonal MAP", "small MAP")
EDGES = ("none", "plane", "torus", "shifted torus", "Klein bottle", "cross-surface", "sphere")

_COUNTS = {"Moore": (8, ""), "von Neumann": (4, "V"), "hexagonal": (6, "H"), "isotropic": (8, "")}
_MAP_BYTES = {"MAP": 64, "hexagonal MAP": 16, "small MAP": 4}


def random_rule(rng: Random, family: str, states: int, *, b0: bool = False) -> str:
    if family in _MAP_BYTES:
        table = bytearray(rng.randbytes(_MAP_BYTES[family]))
        table[0] &= 0xFF if b0 else 0x7F
        code = "MAP" + base64.b64encode(table).decode().rstrip("=")
        return code if states == 2 else f"{code}/{states}"
    most, suffix = _COUNTS[family]
    birth, survival = (
        "".join(
            f"{count}{_letters(rng, count) if family == 'isotropic' else ''}"
            for count in rng.sample(range(least, most + 1), rng.randint(0, most))
        )
        for least in (0 if b0 else 1, 0)
    )
    return (f"B{birth}/S{survival}" if states == 2 else f"{survival}/{birth}/{states}") + suffix


def _letters(rng: Random, count: int) -> str:
    known = list(hensel_shapes(count))
    letters = "".join(rng.sample(known, rng.randint(0, len(known))))
    return rng.choice(["", "-"]) + letters if letters else ""


def random_grid(rng: Random, edges: str) -> str:
    """Return a grid, or an empty string for no edges."""
    width, height = rng.randint(1, 70), rng.randint(1, 24)
    shift = f"{rng.randint(-80, 80):+}"
    twist = rng.choice(["*", "*+1"])
    return {
        "none": "",
        "plane": f"P{width},{height}",
        "torus": f"T{width},{height}",
        "shifted torus": rng.choice([f"T{width}{shift},{height}", f"T{width},{height}{shift}"]),
        "Klein bottle": rng.choice([f"K{width}{twist},{height}", f"K{width},{height}{twist}"]),
        "cross-surface": f"C{width},{height}",
        "sphere": f"S{height}",
    }[edges]
