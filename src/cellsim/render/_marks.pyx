"""Where in its spot each animal's mark stands."""

from libc.math cimport ceil, sqrt
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

import numpy as np

ctypedef fused Number:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    SQUARE_SALT = 1001
    CORNER_SALT = 1002


cdef inline double chance(uint64_t spot, uint64_t salt) noexcept nogil:
    cdef uint64_t mixed = spot * 1009 + salt
    cdef int _
    for _ in range(3):
        mixed = (mixed ^ mixed >> 31) * 0x9E3779B97F4A7C15ULL
    return <double>(mixed >> 44) / (1 << 20)


def noise(const Py_ssize_t[::1] spots not None, uint64_t salt):
    """Return a fixed number from 0 to 1 for each. The island's own generator must not be used."""
    cdef Py_ssize_t i
    result = np.empty(spots.shape[0])
    cdef double[::1] out = result
    for i in range(spots.shape[0]):
        out[i] = chance(spots[i], salt)
    return result


def draw(
    Number[:, ::1] pixels not None, tuple shape, Py_ssize_t side,
    const Py_ssize_t[::1] spots not None, const Py_ssize_t[::1] species not None,
    const uint8_t[:, :, :, ::1] stamps not None, const Py_ssize_t[:, ::1] inks not None,
) -> None:
    """Draw marks on a map of `shape` spots, each of which has a square of `side` pixels for them.

    `stamps[species, size]` is a mark: 0 where it leaves the ground, and else 1 more than a place
    in `inks[species]`. A spot's marks share it as the squares of a chessboard do, and if it is
    full, the first ones show.
    """
    cdef Py_ssize_t rows = shape[0], cols = shape[1]
    cdef Py_ssize_t[::1] crowds = np.bincount(spots, minlength=rows * cols)
    cdef Py_ssize_t[::1] drawn = np.zeros(rows * cols, np.intp)
    cdef Py_ssize_t i, spot, rank, across, square, size, play, top, left, row, col
    cdef uint8_t part
    with nogil:
        for i in range(spots.shape[0]):
            spot = spots[i]
            rank = drawn[spot]
            across = min(<Py_ssize_t>ceil(sqrt(<double>crowds[spot])), max(side // 2, 1))
            if rank == across * across:
                continue
            drawn[spot] += 1
            # A step that shares no factor with the number of squares visits all, and far apart.
            square = rank * (<Py_ssize_t>(0.618 * across) * across + 1)
            square += <Py_ssize_t>(chance(spot, SQUARE_SALT) * (across * across))
            square %= across * across
            size = min(max(side // across - 1, 1), stamps.shape[1] - 1)
            play = max(side // across - size, 1)
            top = (spot // cols * pixels.shape[0] + rows - 1) // rows
            top += square // across * side // across
            top += <Py_ssize_t>(chance(spot, CORNER_SALT + 2 * rank) * play)
            left = (spot % cols * pixels.shape[1] + cols - 1) // cols
            left += square % across * side // across
            left += <Py_ssize_t>(chance(spot, CORNER_SALT + 2 * rank + 1) * play)
            for row in range(size):
                for col in range(size):
                    part = stamps[species[i], size, row, col]
                    if part:
                        pixels[top + row, left + col] = <Number>inks[species[i], part - 1]
