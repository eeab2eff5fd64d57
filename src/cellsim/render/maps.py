"""Reading an island at the scale of a picture. Each spot of a map is one location or several."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cellsim._support.checks import suggestion
from cellsim.errors import ConfigError
from cellsim.life.pattern.cells import Shape
from cellsim.render import palette
from cellsim.render.legend import colours
from cellsim.render.sampling import Floats

if TYPE_CHECKING:
    from cellsim.island import Island

TERRAIN = "terrain"
BARE = -1
_LEVELS = 128


class Map:
    """An island cut into at most `box` spots."""

    def __init__(self, island: "Island", box: Shape, layer: str | None = None) -> None:
        self.island, self.config, self.layer = island, island.config, layer
        self.names = [*self.config.species, *self.config.plants]
        known = [*self.names, TERRAIN]
        if layer is not None and not (isinstance(layer, str) and layer in known):
            raise ConfigError(
                f"the island has no layer {layer!r}; the layers are {', '.join(known)}"
                + suggestion(str(layer), known)
            )
        sides = self.config.height, self.config.width
        self.shape = min(sides[0], box[0]), min(sides[1], box[1])
        self._row_cuts, self._col_cuts = (
            np.arange(spots + 1) * side // spots
            for side, spots in zip(sides, self.shape, strict=True)
        )

    def amounts(self, name: str) -> Floats:
        """Return the mean number of animals, or kilograms of a plant, in each spot's locations."""
        by_rows = np.add.reduceat(self.island.grid(name), self._row_cuts[:-1], axis=0)
        totals = np.add.reduceat(by_rows, self._col_cuts[:-1], axis=1)
        return np.asarray(totals / np.outer(np.diff(self._row_cuts), np.diff(self._col_cuts)))

    def leaders(self) -> NDArray[np.intp]:
        """Return the place in `names` of what stands out in each spot, or BARE.

        That is the species whose number there is the greatest multiple of its mean; the most
        numerous would be the caterpillar everywhere. Plants show only where no animal is.
        """
        leaders = np.full(self.shape, BARE, np.intp)
        with self.island.hold():
            # The rarest come first, and so win a tie.
            counts = self.island.counts()
            for group in (sorted(counts, key=counts.__getitem__), list(self.config.plants)):
                best = np.where(leaders == BARE, 0.0, np.inf)
                for name in group:
                    amounts = self.amounts(name)
                    excess = np.round(amounts / (amounts.mean() or 1), 9)
                    leaders[excess > best] = self.names.index(name)
                    best = np.maximum(best, excess)
        return leaders

    def grounds(self) -> NDArray[np.intp]:
        """Return the place in the config's `terrain` of the ground at each spot's middle."""
        from cellsim.island.config.ground import terrain_numbers

        config = self.config
        numbers = terrain_numbers(config.terrain, config.map, config.height * config.width)
        middles = [(cuts[:-1] + cuts[1:]) // 2 for cuts in (self._row_cuts, self._col_cuts)]
        return np.asarray(numbers.reshape(config.height, config.width)[np.ix_(*middles)], np.intp)

    def read(self) -> NDArray[Any]:
        """Return the numbers that the layer shows: amounts, grounds or leaders."""
        if self.layer is None:
            return self.leaders()
        return self.amounts(self.layer) if self.layer in self.names else self.grounds()

    def paint(self, numbers: NDArray[Any], peak: float) -> palette.RGB:
        """Return the colours of what `read` gave. An amount of `peak` is the darkest."""
        config, layer = self.config, self.layer
        if layer is None:
            # BARE is -1, so it takes the last colour.
            table = palette.rgb(*colours(config.species, config.plants).values(), palette.WHITE)
            return table.take(numbers, axis=0)
        if layer not in self.names:
            grounds = (palette.ground_colour(name, i) for i, name in enumerate(config.terrain))
            return palette.rgb(*grounds).take(numbers, axis=0)
        stops = palette.PLANT_RAMP if layer in config.plants else palette.ANIMAL_RAMP
        # Few enough levels for a GIF's palette to hold them all.
        spots = palette.ramp(stops, np.rint(numbers / (peak or 1) * _LEVELS) / _LEVELS)
        spots[numbers == 0] = palette.rgb(palette.WHITE)
        if layer in config.species:
            barred = np.array([not ground.admits(layer) for ground in config.terrain.values()])
            spots[barred[self.grounds()] & (numbers == 0)] = palette.rgb(palette.BARRED)
        return spots
