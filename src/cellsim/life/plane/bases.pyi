from collections.abc import Callable, Sequence
from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

@disjoint_base
class Base: ...

@final
class BitBase(Base):
    def __new__(cls, program: bytes, backend: int) -> BitBase: ...

@final
class TableBase(Base):
    def __new__(
        cls, branches: NDArray[np.int32], offsets: Sequence[tuple[int, int]]
    ) -> TableBase: ...

@final
class ArrayBase(Base):
    def __new__(
        cls,
        planes: int,
        reach: int,
        in_pairs: bool,
        kernel: Callable[[NDArray[np.uint8], NDArray[np.uint8]], object],
    ) -> ArrayBase: ...
