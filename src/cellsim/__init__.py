"""Fast, exact grid simulations: Life-like automata and an island ecosystem."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from cellsim.errors import (
    CellsimError,
    CheckpointError,
    ConfigError,
    LimitError,
    PatternError,
    RuleError,
)

__version__ = "0.1.0"

_HOMES = {
    "life": ("Board", "Pattern", "Plane", "Rule", "backends"),
    "island": (
        "Animal",
        "Direction",
        "Herbivore",
        "History",
        "Island",
        "IslandConfig",
        "Location",
        "Plant",
        "Predator",
        "Traits",
        "sweep",
    ),
    "render": (),
}

if not TYPE_CHECKING:
    # Each simulator loads on first use, so a program pays only for the one it runs.
    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name == home:
                return _import_module(f"cellsim.{home}")
            if name in names:
                globals()[name] = getattr(_import_module(f"cellsim.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'cellsim' has no attribute {name!r}")


__all__ = [
    "CellsimError",
    "CheckpointError",
    "ConfigError",
    "LimitError",
    "PatternError",
    "RuleError",
]
