import os
import subprocess
import sys
import textwrap
import time
from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np

import cellsim
from cellsim import IslandConfig, Place

SMALL = IslandConfig(width=4, height=3, ticks=6, only=["wolf", "rabbit"], params={"quota": 1})
LITTERS = {"species.rabbit.litter": [1, 3]}
PREAMBLE = """
import os, signal, sys, time
from pathlib import Path
import cellsim
from cellsim import IslandConfig
from cellsim.island.species import Rabbit, Wolf
SMALL = IslandConfig(width=4, height=3, ticks=6, only=["wolf", "rabbit"], params={"quota": 1})
# A shell starts a background job with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


class Meadow(Place):
    state = {"clock": 0}

    def wind(self):
        self.clock += 1


KIT = {
    "config": IslandConfig(
        map=np.array([[1, 1, 3], [3, 1, 1]]),
        terrain={"grass": {"code": 1}, "forest": {"code": 3}},
        only=["wolf", "rabbit"],
    ).with_place(Meadow),
    "vary": {
        "schedule": [["eat"], ["meadow.wind", "eat", "age"]],
        "map": [np.array([[1, 3, 3], [3, 1, 1]])],
    },
    "measure": lambda island: {"clock": island.grid("clock").sum()},
    "until": lambda island: island.tick == 4,
}


class AtOnce(Executor):
    """The least that an executor can be. It counts the runs that it is given."""

    def __init__(self):
        self.runs = 0

    def submit(self, function, /, *args):
        self.runs += 1
        future = Future()
        future.set_result(function(*args))
        return future


def sweep(config=SMALL, vary=LITTERS, **options):
    """A sweep that starts no process, unless it is given `executor=None`."""
    return cellsim.sweep(config, vary, **{"seed": 1, "executor": AtOnce(), **options})


def start_script(folder, source, *arguments, **environment):
    """Start a user's script, with no `__main__` guard, in a process group of its own."""
    script = folder / "script.py"
    script.write_text(PREAMBLE + textwrap.dedent(source))
    home = str(Path(cellsim.__file__).parents[1])
    return subprocess.Popen(
        [sys.executable, "-B", script, *map(str, arguments)],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": home, "LOKY_MAX_CPU_COUNT": "2", **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def run_script(folder, source, *arguments, **environment):
    process = start_script(folder, source, *arguments, **environment)
    output, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (0, "")
    return output


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
