# cython: auto_pickle=False
"""The kernel's side of the `Site` protocol: one location, as an overridden method reaches it."""

from libc.stdint cimport int64_t, uint32_t

from cellsim.island.engine._kernels.herd cimport Arena, Block, as_dead, is_dead
from cellsim.island.engine._kernels.stream cimport Stream
from cellsim.island.engine._kernels.world cimport MOST_WORDS


cdef class KernelSite:
    def __cinit__(self):
        self.stream = Stream(0)

    cdef Block* _block(self, int64_t kind) except NULL:
        if self.world == NULL or not 0 <= kind < self.world.species:
            raise IndexError("no such species here")
        return &self.world.kinds[kind].arena.blocks[self.location]

    cdef int64_t _index(self, int64_t kind, int64_t slot) except -1:
        cdef Block* block = self._block(kind)
        if not 0 <= slot < block.size:
            raise IndexError("no such animal here")
        return block.start + slot

    cdef int64_t* _word(self, int64_t kind, int64_t slot, int64_t column) except NULL:
        cdef int64_t index = self._index(kind, slot)
        cdef Arena* arena = self.world.kinds[kind].arena
        if not 0 <= column < arena.columns:
            raise IndexError("no such column")
        return arena.words + column * arena.length + index

    cdef int64_t* _mass(self, int64_t plant) except NULL:
        if self.world == NULL or not 0 <= plant < self.world.plants:
            raise IndexError("no such plant here")
        return self.world.masses + self.location * self.world.plants + plant

    cdef double* _place(self, int64_t column) except NULL:
        if self.world == NULL or not 0 <= column < self.worker.here.place_columns:
            raise IndexError("no such state here")
        return self.worker.here.places + self.location * self.worker.here.place_columns + column

    def size(self, int64_t kind):
        return self._block(kind).size

    def count(self, int64_t kind):
        return self._block(kind).living

    def alive(self, int64_t kind, int64_t slot):
        cdef int64_t index = self._index(kind, slot)
        return not is_dead(self.world.kinds[kind].arena.ages[index])

    def age(self, int64_t kind, int64_t slot):
        cdef int64_t index = self._index(kind, slot)
        return self.world.kinds[kind].arena.ages[index] & ~as_dead(0)

    def set_age(self, int64_t kind, int64_t slot, uint32_t age):
        cdef int64_t index = self._index(kind, slot)
        self.world.kinds[kind].arena.ages[index] = age

    def word(self, int64_t kind, int64_t slot, int64_t column):
        return self._word(kind, slot, column)[0]

    def set_word(self, int64_t kind, int64_t slot, int64_t column, int64_t value):
        self._word(kind, slot, column)[0] = value

    def number(self, int64_t kind, int64_t slot, int64_t column):
        return (<double*>self._word(kind, slot, column))[0]

    def set_number(self, int64_t kind, int64_t slot, int64_t column, double value):
        (<double*>self._word(kind, slot, column))[0] = value

    def kill(self, int64_t kind, int64_t slot, int64_t cause):
        if self.alive(kind, slot) and 0 <= cause < self.world.species + MOST_WORDS:
            self.worker.here.kill(&self.worker.here, kind, slot, cause)

    def give_birth(self, int64_t kind):
        self._block(kind)
        cdef int64_t slot = self.worker.here.give_birth(&self.worker.here, kind)
        while slot == -2:
            self.world.extend_arena(self.worker, &self.world.kinds[kind])
            slot = self.worker.here.give_birth(&self.worker.here, kind)
        return slot

    def move_by(self, int64_t kind, int64_t slot, int64_t rows, int64_t cols):
        self._index(kind, slot)
        self.worker.here.move_by(&self.worker.here, kind, slot, rows, cols)

    def place_number(self, int64_t column):
        return self._place(column)[0]

    def set_place_number(self, int64_t column, double value):
        self._place(column)[0] = value

    def mass(self, int64_t plant):
        return self._mass(plant)[0]

    def set_mass(self, int64_t plant, int64_t mass):
        self._mass(plant)[0] = mass
