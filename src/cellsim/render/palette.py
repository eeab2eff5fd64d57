"""The colours of every picture. The ground is white, so each ramp keeps well away from it."""

import colorsys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

RGB: TypeAlias = NDArray[np.uint8]

WHITE = "#ffffff"
BLACK = "#000000"
LINE = "#dcdcdc"
BARRED = "#b9c7d6"

_DYING = ("#1646d8", "#12a5c8", "#52cf7c", "#f2d53c", "#ffd9c4")
_AGES = ("#ff9f1c", "#e8384f", "#9a2ea6", "#2c3e9e", "#101a40")
# The age at which a cell reaches the last colour. Most cells die young, so the scale is a log.
_OLD = 100
ANIMAL_RAMP = ("#fff6dc", "#fdc26b", "#ee6c3a", "#b02250", "#43104f")
PLANT_RAMP = ("#f6fadc", "#b9e08c", "#58b262", "#1a7a45", "#05402c")

# In the order of the default species: the five predators are warm, and the herbivores cool.
_SPECIES = (
    *("#c8283c", "#e377c2", "#f5821f", "#7a3b1d", "#e6b800"),
    *("#8fa9bd", "#62aee8", "#8e6bd0", "#77787b", "#12a5a0"),
    *("#1f5fbf", "#5b2a86", "#23304a", "#7fd6c2", "#a3b820"),
)
_PLANTS = ("#3f9b47", "#1c6334", "#86c46a", "#66762b")
_GROUNDS = ("#e9dfb8", "#a8b56c", "#c49a6c", "#9d9489", "#d9b8c4", "#7f9c96")
_NAMED_GROUNDS = {
    **dict.fromkeys(("river", "water", "lake", "sea"), "#6db3e6"),
    **dict.fromkeys(("forest", "wood", "woods"), "#3c7d4b"),
    **dict.fromkeys(("meadow", "grass"), "#b6dc8a"),
}


def rgb(*colours: str) -> RGB:
    """Return colours written as "#rrggbb" as an (n, 3) array."""
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)


def ramp(stops: tuple[str, ...], positions: ArrayLike) -> RGB:
    """Return the colours at positions from 0 to 1 along evenly spaced stops."""
    places, at = np.linspace(0, 1, len(stops)), np.asarray(positions, np.float64)
    channels = [np.interp(at, places, channel) for channel in rgb(*stops).T]
    return np.asarray(np.rint(np.stack(channels, axis=-1)), np.uint8)


def state_colours(states: int) -> RGB:
    """Return a colour for each state: dead white, alive black, and the dying ever paler."""
    dying = np.arange(states - 2) / max(states - 3, 2)
    return np.concatenate([rgb(WHITE, BLACK), ramp(_DYING, dying)])


def age_colours(ages: NDArray[Any]) -> RGB:
    """Return white for age 0, and from orange for the newborn to dark blue for the old."""
    living = ramp(_AGES, np.log(np.arange(1, _OLD + 1)) / np.log(_OLD))
    return np.asarray(np.concatenate([rgb(WHITE), living]).take(np.minimum(ages, _OLD), axis=0))


def _nth(colours: tuple[str, ...], index: int) -> str:
    if index < len(colours):
        return colours[index]
    # Steps of the golden ratio keep any number of hues apart.
    channels = colorsys.hsv_to_rgb(index * 0.618034 % 1, 0.8, 0.6 + index % 3 * 0.15)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def species_colour(index: int) -> str:
    return _nth(_SPECIES, index)


def plant_colour(index: int) -> str:
    return _nth(_PLANTS, index)


def ground_colour(name: str, index: int) -> str:
    return _NAMED_GROUNDS.get(name.lower()) or _nth(_GROUNDS, index)
