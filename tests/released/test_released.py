import pickle
import shutil
import sys

import numpy as np
import pytest

from cellsim import Island, IslandConfig
from cellsim.island import SweepResults
from tests.released import cases
from tests.released.cases import DATA


def unpickled(name):
    return pickle.loads((DATA / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize(
    ("name", "engine"), [*((name, "kernel") for name in cases.ISLANDS), ("overridden", "python")]
)
def test_a_seed_gives_its_released_history(name, engine, tmp_path):
    island, history = cases.run(name, engine=engine)
    history.to_csv(tmp_path / "now.csv")
    assert (tmp_path / "now.csv").read_bytes() == (DATA / f"{name}.csv").read_bytes()
    assert cases.digest(island) == (DATA / f"{name}.sha256").read_text()


def test_a_released_checkpoint_goes_on_to_the_released_end():
    island = Island.load(DATA / "overridden.checkpoint", species=cases.CLASSES)
    island.run(15, before_tick=cases.cull)
    assert cases.digest(island) == (DATA / "overridden.sha256").read_text()


def test_released_settings_load_and_are_written_as_they_were():
    config = IslandConfig.load(DATA / "river.toml")
    assert config == IslandConfig.preset("river")
    assert config.to_toml() == (DATA / "river.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", sorted(cases.PICKLED.keys() - {"board", "plane", "island"}))
def test_a_released_pickle_equals_a_fresh_value(name):
    assert unpickled(name) == cases.PICKLED[name]()
    assert repr(unpickled(name)) == repr(cases.PICKLED[name]())


@pytest.mark.parametrize("name", ["board", "plane"])
def test_a_released_pickle_of_life_goes_on(name):
    old, new = (cases.stepped(one, 7) for one in (unpickled(name), cases.PICKLED[name]()))
    assert (old.to_pattern(), old.generation) == (new.to_pattern(), new.generation)
    assert name == "plane" or np.array_equal(old.ages, new.ages)


def test_a_released_pickle_of_an_island_or_its_config_goes_on():
    assert unpickled("island").run(5) == cases.small_island().run(5)
    config = unpickled("config-with-classes").updated({"ticks": 3})
    assert Island(config, seed=1).run() == Island(cases.OVERRIDDEN, seed=1).run(3)


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="its fingerprint is of 3.11's bytecode")
def test_a_half_finished_released_sweep_resumes(tmp_path):
    folder = shutil.copytree(DATA / "sweep", tmp_path / "sweep")
    stored = {path: path.read_bytes() for path in (folder / "runs").iterdir()}
    assert len(SweepResults.load(folder).runs) == len(stored) == 2
    assert cases.sweep(out=folder) == unpickled("sweep-results") == SweepResults.load(folder)
    assert stored == {path: path.read_bytes() for path in stored}
