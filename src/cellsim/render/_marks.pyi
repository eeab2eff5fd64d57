from typing import Any

import numpy as np
from numpy.typing import NDArray

def noise(spots: NDArray[np.intp], salt: int) -> NDArray[np.float64]: ...
def draw(
    pixels: NDArray[Any],
    shape: tuple[int, int],
    side: int,
    spots: NDArray[np.intp],
    species: NDArray[np.intp],
    stamps: NDArray[np.uint8],
    inks: NDArray[np.intp],
) -> None: ...
