# What a method can do, as here.h declares it.

from libc.stdint cimport int64_t

from cellsim.island.engine._kernels.eating cimport hunt, look_again, take_turn
from cellsim.island.engine._kernels.herd cimport Block, as_dead, column_of, try_room
from cellsim.island.engine._kernels.lifecycle cimport add_young
from cellsim.island.engine._kernels.stream cimport below, happens
from cellsim.island.engine._kernels.world cimport (
    CAUSES, Food, Here, Kind, Worker, is_alive, record
)


cdef inline Kind* kind_of(Here* here, int64_t index) noexcept nogil:
    return &(<Worker*>here).world.kinds[index]


cdef inline int64_t give_birth_deed(Here* here, int64_t index) noexcept nogil:
    cdef Worker* worker = <Worker*>here
    cdef Kind* kind = kind_of(here, index)
    cdef Block* block = &kind.arena.blocks[here.location]
    # With no parent here, the pass may have left the species out.
    if not 0 < block.size < kind.slot_limit:
        return -2
    if block.living >= kind.capacity:
        return -1
    if not try_room(kind.arena, block, block.size + 1):
        worker.short_of_room = True
        return -2
    add_young(worker.world, worker, here.location, kind, 1)
    return block.size - 1


cdef inline void move_by_deed(
    Here* here, int64_t index, int64_t slot, int64_t rows, int64_t cols
) noexcept nogil:
    cdef Worker* worker = <Worker*>here
    cdef int64_t* jump = worker.jumps + 2 * (kind_of(here, index).scratch + slot)
    jump[0] += rows
    jump[1] += cols
    worker.groups[index].jumped = True


cdef inline void kill_deed(Here* here, int64_t index, int64_t slot, int64_t cause) noexcept nogil:
    cdef Kind* kind = kind_of(here, index)
    cdef Block* block = &kind.arena.blocks[here.location]
    kind.arena.ages[block.start + slot] = as_dead(kind.arena.ages[block.start + slot])
    block.living -= 1
    record(<Worker*>here, kind, <int>CAUSES + cause, 1)


cdef inline int64_t pick_deed(Here* here, int64_t index, int64_t but) noexcept nogil:
    cdef Kind* kind = kind_of(here, index)
    cdef Block* block = &kind.arena.blocks[here.location]
    cdef int64_t slot
    if block.living == <int>(but >= 0 and is_alive(kind, block, but)):
        return -1
    while True:
        slot = <int64_t>below(&here.stream, block.size)
        if slot != but and is_alive(kind, block, slot):
            return slot


cdef inline Food* in_diet(Kind* kind, int64_t index) noexcept nogil:
    cdef int64_t i
    for i in range(kind.foods):
        if kind.diet[i].index == index:
            return &kind.diet[i]
    return NULL


cdef inline int64_t hunt_deed(Here* here, int64_t index, int64_t slot) noexcept nogil:
    cdef Worker* worker = <Worker*>here
    cdef Kind* kind = kind_of(here, here.eater_kind)
    cdef Food* food = in_diet(kind, index)
    if food == NULL:
        return False
    look_again(worker.world, worker, here.location)
    return hunt(
        worker.world, worker, here.location, kind, here.eater_slot, food, slot, &here.stream
    )


cdef inline int64_t graze_deed(Here* here, int64_t plant) noexcept nogil:
    cdef Kind* kind = kind_of(here, here.eater_kind)
    cdef Food* food = in_diet(kind, here.species + plant)
    if food == NULL or not happens(&here.stream, food.chance) or kind.meal == 0:
        return 0
    cdef int64_t* mass = here.masses + here.location * here.plants + plant
    cdef int64_t* stomach = here.eater_slot + column_of(
        kind.arena, &kind.arena.blocks[here.location], kind.arena.columns - 1
    )
    cdef int64_t bite = min(mass[0], kind.meal - stomach[0])
    mass[0] -= bite
    stomach[0] += bite
    return bite


cdef inline void forage_deed(Here* here) noexcept nogil:
    cdef Worker* worker = <Worker*>here
    look_again(worker.world, worker, here.location)
    take_turn(
        worker.world, worker, here.location, kind_of(here, here.eater_kind), here.eater_slot,
        &here.stream,
    )


cdef inline void offer_deeds(Here* here) noexcept nogil:
    here.give_birth, here.move_by, here.kill = give_birth_deed, move_by_deed, kill_deed
    here.pick, here.hunt, here.graze, here.forage = pick_deed, hunt_deed, graze_deed, forage_deed
