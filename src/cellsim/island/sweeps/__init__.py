"""Sweeps: one island for every combination of some values, times replicates."""

from cellsim.island.sweeps.results import SweepFailure, SweepResults, SweepRun
from cellsim.island.sweeps.running import sweep

__all__ = ["SweepFailure", "SweepResults", "SweepRun", "sweep"]
