"""The island ecosystem: plants, and individual animals that eat, breed, walk and die."""

from cellsim.island import species
from cellsim.island.animal import Animal, Herbivore, Predator
from cellsim.island.clock import Clock
from cellsim.island.config import IslandConfig
from cellsim.island.history import History, Stats
from cellsim.island.island import Island
from cellsim.island.location import Direction, Location
from cellsim.island.traits import Plant, Terrain, Traits

__all__ = [
    "Animal",
    "Clock",
    "Direction",
    "Herbivore",
    "History",
    "Island",
    "IslandConfig",
    "Location",
    "Plant",
    "Predator",
    "Stats",
    "Terrain",
    "Traits",
    "species",
]
