"""Life-like cellular automata."""

from cellsim.life import reference
from cellsim.life.backend import backends
from cellsim.life.batch import step
from cellsim.life.board import Board
from cellsim.life.catalogue import CATALOGUE, CatalogueEntry
from cellsim.life.identify import Identity
from cellsim.life.outcome import Outcome
from cellsim.life.pattern import Pattern
from cellsim.life.plane import Plane
from cellsim.life.rule import Rule

__all__ = [
    "CATALOGUE",
    "Board",
    "CatalogueEntry",
    "Identity",
    "Outcome",
    "Pattern",
    "Plane",
    "Rule",
    "backends",
    "reference",
    "step",
]
