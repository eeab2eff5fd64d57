"""Tries every combination's settings before anything runs."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from cellsim._support.checks import suggestion
from cellsim._support.memory import require_memory
from cellsim._support.values import within
from cellsim.errors import ConfigError
from cellsim.island.config import IslandConfig
from cellsim.island.engine.model import Model
from cellsim.island.history import COUNTS
from cellsim.island.sweeps.grid import Grid, combinations, label

# A run may be given far more ticks than it will make, so only this many are counted on.
_LIKELY_TICKS = 10_000


def _refuse_new_names(
    base: IslandConfig, config: IslandConfig, words_in_code: Callable[[], Collection[str]]
) -> None:
    # A config takes any new param or plant, so a slip in one would quietly vary nothing.
    for name in config.params.keys() - base.params.keys():
        if name not in words_in_code():
            hint = suggestion(name, [*base.params, *words_in_code()])
            raise ConfigError(
                f"params.{name} is not in the config, and no hook or species names it"
                + (hint or "; add it to the config's params first")
            )
    for name in config.plants.keys() - base.plants.keys():
        if not any(name in traits.diet for traits in config.species.values()):
            raise ConfigError(
                f"plants.{name} is not in the config, and nothing eats it; "
                f"the plants are {', '.join(base.plants)}"
            )


def _effect(model: Model) -> int:
    """Return a hash of the settings that reach a run."""
    config = model.config
    animals = tuple(
        (name, traits if traits.count is None else replace(traits, density=0))
        for name, traits in config.species.items()
    )
    kinds = tuple(kind.is_predator for kind in model.kinds)
    # As text, since -1 and -2 hash alike.
    island = repr((model.width, model.height, config.ticks, config.stop, config.params))
    return hash((island, config.map, config.terrain, tuple(model.plants), animals, kinds))


def check_combinations(
    base: IslandConfig, grid: Grid, replicates: int, words_in_code: Callable[[], Collection[str]]
) -> list[str]:
    """Raise for the first combination that cannot run. Return the keys that change nothing."""
    effects, history_bytes = [], 0
    for values in combinations(grid):
        with within(f"cannot sweep {label(values)}: "):
            config = base.updated(values)
            _refuse_new_names(base, config, words_in_code)
        model = Model(config)
        model.require_room([config._settings.starting_number(name) for name in config.species])
        effects.append(_effect(model))
        row = 8 * (1 + len(COUNTS) * len(config.species) + len(config.plants))
        history_bytes += replicates * row * (1 + min(config.ticks, _LIKELY_TICKS))
    require_memory(history_bytes, "the sweep's table", "try fewer values, replicates or ticks")
    table = np.array(effects).reshape([len(values) for values in grid.values()])
    return [
        key
        for axis, (key, values) in enumerate(grid.items())
        if len(values) > 1 and (table == table.take([0], axis)).all()
    ]
