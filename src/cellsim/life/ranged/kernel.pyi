import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class ByteKernel:
    @property
    def range(self) -> int: ...
    @property
    def cell_seconds(self) -> float: ...

@disjoint_base
class SumKernel(ByteKernel):
    def __init__(
        self,
        range: int,
        states: int,
        most: int,
        taps: NDArray[np.int32],
        bounds: NDArray[np.uint32],
        backend: int,
    ) -> None: ...
    def step(self, padded: NDArray[np.uint8], out: NDArray[np.uint8]) -> None: ...
