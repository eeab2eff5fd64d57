"""The island as it would look: its ground, shaded by its plants, and marks for its animals."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellsim.render import palette
from cellsim.render.canvas import Canvas, Picture
from cellsim.render.legend import colours
from cellsim.render.maps import Map

_SHADES = 8
# How far ground fades towards sand when its plants are gone.
_BARE_LAND, _BARE_WATER = 0.45, 0.08
# The share of a picture that marks may cover, and what is left of that when each stands for many.
_MOST_COVER, _CROWDED = 0.2, 0.3
# A mark's width, as a share of its location's and in pixels.
_MARK_SHARE, _SMALL_MARK, _SMALLEST_RIMMED, _LARGEST_MARK = 0.65, 5, 7, 13


class Marks(NamedTuple):
    """For each mark, its spot and its species' place in the config. The rarest come first."""

    spots: NDArray[np.intp]
    species: NDArray[np.intp]


def ground(island_map: Map) -> Picture:
    """Return a dot for each spot: its terrain's colour, which is paler where plants are few."""
    config, grounds = island_map.config, island_map.grounds
    room, ramps = [], []
    terrains = config.terrain.values(), island_map.ground_colours(), island_map.waters()
    for terrain, colour, is_water in zip(*terrains, strict=True):
        plants = config.plants.items()
        room.append(sum(it.weight * terrain.capacity.get(name, it.capacity) for name, it in plants))
        is_plain = colour == palette.SAND and terrain.colour is None and room[-1] > 0
        ramps.append(_ramp(colour, is_plain, is_water))
    mass, most = sum(map(island_map.amounts, config.plants)), np.array(room, np.float64)[grounds]
    fullness = np.divide(mass, most, out=np.ones(grounds.shape), where=most > 0)
    # Grazed ground is mostly near empty, where the root spreads the shades out.
    shades = np.rint(np.sqrt(np.minimum(fullness, 1)) * (_SHADES - 1)).astype(np.intp)
    return Picture(grounds * _SHADES + shades, np.concatenate(ramps))


@functools.lru_cache(256)
def _ramp(colour: str, is_plain: bool, is_water: bool) -> palette.RGB:
    """Return a terrain's colours from bare to overgrown. Plain land turns from sand to grass."""
    own, sand = palette.rgb(palette.GRASS if is_plain else colour, palette.SAND)
    bare = 1 if is_plain else _BARE_WATER if is_water else _BARE_LAND
    return palette.mixed(own, sand, np.linspace(bare, 0, _SHADES))


def marks(island_map: Map, room: float) -> Marks:
    """Return a mark for each animal if there is `room`, and otherwise for a sample of them.

    Species share the room by the root of their numbers, so that the rare ones show.
    """
    island, names = island_map.island, list(island_map.config.species)
    counts = island.counts()
    if (total := sum(counts.values())) > room:
        room = max(room * max(room / total, _CROWDED), len(names))
    spots, species = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)]
    living = sorted(filter(counts.get, names), key=counts.__getitem__)
    for rank, name in enumerate(living):
        share = counts[name] ** 0.5 / sum(counts[other] ** 0.5 for other in living[rank:])
        quota = counts[name] if total <= room else min(counts[name], max(room * share, 1))
        room, total = room - quota, total - counts[name]
        animals = island_map.totals(island.grid(name)).ravel()
        lived_in = np.flatnonzero(animals)
        # A spot rounds in the same way at every tick, so marks move only when animals do.
        wanted = animals[lived_in] * (quota / counts[name]) + _noise(lived_in, names.index(name))
        shown = lived_in.repeat(wanted.astype(np.intp))
        spots.append(shown if shown.size else np.array([animals.argmax()]))
        species.append(np.full(len(spots[-1]), names.index(name), np.intp))
    return Marks(np.concatenate(spots), np.concatenate(species))


def _noise(numbers: NDArray[Any], salt: Any) -> NDArray[np.float64]:
    """Return a fixed number from 0 to 1 for each. The island's own generator must not be used."""
    mixed = numbers.astype(np.uint64) * np.uint64(1009) + np.asarray(salt).astype(np.uint64)
    for _ in range(3):
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((mixed >> np.uint64(44)) / 2**20)


def picture(island_map: Map, canvas: Canvas) -> Picture:
    """Return the ground and the marks, in pixels. The island must be held."""
    config, (rows, cols), (height, width) = island_map.config, island_map.shape, canvas.shape
    land = canvas.fill(ground(island_map))
    inks = palette.rgb(*colours(config.species, ()).values())
    rims = palette.mixed(inks, palette.rgb(palette.BLACK), 0.55)
    table = np.concatenate([land.colours, inks, rims])
    numbers = land.numbers.astype(np.min_scalar_type(len(table) - 1), copy=False)

    side = max(min(height // rows, width // cols) - canvas.lined, 1)
    largest = max(round(_MARK_SHARE * side), min(side - 1, _SMALL_MARK), 1)
    for size in (min(largest, _LARGEST_MARK), min(largest, _SMALLEST_RIMMED)):
        largest, room = size, _MOST_COVER * height * width / _stamp(size, False)[0].size
        if sum(island_map.island.counts().values()) <= room:
            break
    spots, species = marks(island_map, room)
    order = np.argsort(spots, kind="stable")
    spots, species = spots[order], species[order]
    _, first, crowd = np.unique(spots, return_index=True, return_counts=True)
    rank = np.arange(len(spots)) - first.repeat(crowd)

    # A spot's marks share it as the squares of a chessboard do. If it is full, the rarest show.
    across = np.minimum(np.ceil(np.sqrt(crowd)).astype(np.intp), max(side // 2, 1)).repeat(crowd)
    seen = rank < across**2
    spots, species, rank, across = spots[seen], species[seen], rank[seen], across[seen]
    # A step that shares no factor with the number of squares visits them all, and far apart.
    steps = (0.618 * across).astype(np.intp) * across + 1
    square = (rank * steps + (_noise(spots, 1001) * across**2).astype(np.intp)) % across**2
    pitch = side // across
    sizes = np.clip(pitch - 1, 1, largest)
    corners = []
    for axis, (spot, part) in enumerate(
        zip(divmod(spots, cols), divmod(square, across), strict=True)
    ):
        start = -(-spot * canvas.shape[axis] // island_map.shape[axis]) + part * side // across
        play = np.maximum(pitch - sizes, 1)
        corners.append(start + (_noise(spots, 1002 + axis + 2 * rank) * play).astype(np.intp))

    hunts = np.array([_hunts(island_map, name) for name in config.species], np.bool_)[species]
    for size, pointed in sorted(set(zip(sizes.tolist(), hunts.tolist(), strict=True))):
        down, right, is_rim = _stamp(size, pointed)
        these = (sizes == size) & (hunts == pointed)
        ink = len(land.colours) + species[these, None] + len(inks) * is_rim
        places = (corners[0] * width + corners[1])[these, None] + (down * width + right)
        numbers.put(places, ink.astype(numbers.dtype))
    return Picture(numbers, table)


def _hunts(island_map: Map, name: str) -> bool:
    from cellsim.island import Predator
    from cellsim.island.config import settings_of

    return issubclass(settings_of(island_map.config).classes[name], Predator)


@functools.cache
def _stamp(size: int, pointed: bool) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[Any]]:
    """Return the pixels of a disc or a diamond, and which of them are its rim."""
    down, right = np.abs(np.indices((size, size)) - (size - 1) / 2)
    reach = down + right - 0.5 if pointed else np.hypot(down, right)
    inside = reach <= max(size / 2 - 0.1, math.sqrt(0.5))
    rows, cols = np.nonzero(inside)
    return rows, cols, (reach[inside] > size / 2 - 1.1) & (size >= _SMALLEST_RIMMED)
