"""Copies a herd into rows, in the order of the ids."""

import numpy as np

from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from cellsim._native.machine cimport prefetch
from cellsim.island.engine._kernels.herd cimport Arena, Herd


cdef struct Entry:
    int32_t row
    int32_t col


def rows_by_id(Herd herd, int64_t width, bint eats, double milligrams):
    """Return (animals, columns) words: id, row, col, age, and as floats, stomach and state."""
    cdef Arena* arena = &herd.arena
    cdef int64_t count = herd.population, states = arena.columns - 1 - eats
    result = np.empty((count, 5 + states), np.int64)
    if count == 0:
        return result
    cdef int64_t[:, ::1] rows = result
    # A key is an id above a slot, since sorting numbers is several times as fast as argsort.
    keys = np.empty(count, np.uint64)
    cdef uint64_t[::1] key = keys
    cdef int32_t[:, ::1] positions = np.empty((arena.used, 2), np.int32)
    cdef Entry* position = <Entry*>&positions[0, 0]
    cdef Entry here = Entry(0, 0)
    cdef int bits = int(arena.used).bit_length()
    cdef int64_t location, slot, start, column, i = 0, least = INT64_MAX, most = 0
    for location in range(herd.locations):
        start = arena.blocks[location].start
        for slot in range(start, start + arena.blocks[location].size):
            least, most = min(least, arena.words[slot]), max(most, arena.words[slot])
            key[i] = <uint64_t>arena.words[slot] << bits | slot
            position[slot] = here
            i += 1
        here.col += 1
        if here.col == width:
            here = Entry(here.row + 1, 0)
    cdef uint64_t mask = (<uint64_t>1 << bits) - 1
    if (most - least) >> (64 - bits) == 0:
        if most >> (64 - bits):
            keys -= np.uint64(<uint64_t>least << bits)
        keys.sort()
    else:
        ids = np.asarray(<int64_t[:arena.used]>arena.words)[keys & np.uint64(mask)]
        key = keys[np.argsort(ids)]

    cdef int64_t* row = &rows[0, 0]
    cdef const int64_t* stomachs = arena.words + (arena.columns - 1) * arena.length
    cdef double stomach = 0
    for i in range(count):
        slot = key[min(i + 16, count - 1)] & mask
        prefetch(arena.ages + slot)
        prefetch(position + slot)
        for column in range(arena.columns):
            prefetch(arena.words + column * arena.length + slot)
        slot = key[i] & mask
        row[0], row[3] = arena.words[slot], arena.ages[slot]
        row[1], row[2] = position[slot].row, position[slot].col
        if eats:
            stomach = stomachs[slot] / milligrams
        memcpy(row + 4, &stomach, 8)
        for column in range(1, states + 1):
            row[4 + column] = arena.words[column * arena.length + slot]
        row += 5 + states
    return result
