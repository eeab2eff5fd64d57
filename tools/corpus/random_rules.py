"""Random rules of every family, and random grids of every kind, as Golly spells them."""

import base64
from random import Random

from cellsim.life.rule.neighbourhoods import hensel_shapes

FAMILIES = ("Moore", "von Neumann", "hexagonal", "isotropic", "MAP", "hexagonal MAP", "small MAP")
EDGES = ("none", "plane", "torus", "shifted torus", "Klein bottle", "cross-surface", "sphere")

_SQUARE = ("none", "permute", "rotate4", "rotate4reflect", "reflect_horizontal")
_SYMMETRIES = {
    "Moore": (*_SQUARE, "rotate8", "rotate8reflect"),
    "vonNeumann": _SQUARE,
    "hexagonal": ("none", "permute", "rotate2", "rotate3", "rotate6", "rotate6reflect"),
    "oneDimensional": ("none", "permute", "reflect"),
}
TABLE_KINDS = [(name, symmetry) for name, known in _SYMMETRIES.items() for symmetry in known]
_NEIGHBOURS = {"Moore": 8, "vonNeumann": 4, "hexagonal": 6, "oneDimensional": 2}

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


def random_table(rng: Random, neighbourhood: str, symmetry: str, states: int) -> str:
    """Return the file of a rule named Drawn, whose lines overlap and leave empty ground empty."""
    size = _NEIGHBOURS[neighbourhood]
    lines = ["@RULE Drawn", "@TABLE", f"n_states:{states}", f"neighborhood:{neighbourhood}"]
    lines.append(f"symmetries:{symmetry}")
    bindable = rng.sample("abcXYZ", 4)
    for name in bindable:
        members = rng.sample(range(states), rng.randint(2, min(states, 4)))
        lines.append(f"var {name}={{{','.join(map(str, members))}}}")
    lines.append(f"var any0={{{','.join(map(str, range(states)))}}}")
    lines += [f"var any{place}={{any0}}" for place in range(1, size + 1)]
    lines.append(",".join("0" * (size + 2)))
    for _ in range(rng.randint(4, 12)):
        fussy = rng.sample(range(size + 1), rng.randint(2, min(size + 1, 5)))
        cells = [
            rng.choice([*bindable, *map(str, rng.choices(range(states), k=3))])
            if place in fussy
            else f"any{place}"
            for place in range(size + 1)
        ]
        results = [name for name in bindable if name in cells] + [str(rng.randrange(states))]
        lines.append(",".join([*cells, rng.choice(results)]))
    return "\n".join(lines) + "\n"


def random_larger(rng: Random, shape: str, reach: int, states: int) -> str:
    """Return a Larger than Life rule, without B0, under which a half-full soup lives a while."""
    size = 2 * reach * (reach + 1) if shape == "N" else 3 * reach * (reach + 1)
    survival, birth = (
        f"{rng.randint(1, size // 2)}..{rng.randint(size // 2, size)}" for _ in range(2)
    )
    return f"R{reach},C{states},M{rng.randint(0, 1)},S{survival},B{birth},N{shape}"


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
