# Steps 3 and 4: pairs breed, the young are born, and everyone ages.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from cellsim.island.engine._kernels.herd cimport Block, column_of, is_dead, make_room, take_out
from cellsim.island.engine._kernels.sieve cimport age_and_list
from cellsim.island.engine._kernels.stream cimport below, branch, happens
from cellsim.island.engine._kernels.world cimport (
    AGED, BORN, BREEDING, LIVE, LIVING, PAIRING, REPRODUCE, STARVED,
    Kind, Worker, World, overrides, record,
)


cdef inline int64_t find_breeders(
    Kind* kind, Block* block, int32_t* slots, int64_t enough
) noexcept nogil:
    cdef uint32_t* ages = kind.arena.ages + block.start
    cdef int64_t* stomachs = column_of(kind.arena, block, kind.arena.columns - 1)
    cdef int64_t slot, count = 0
    if kind.meal == 0 and not block.fed:
        return 0
    for slot in range(block.size):
        if count == enough:
            break
        slots[count] = <int32_t>slot
        # The dead have negative ages, when read with a sign.
        count += (<int32_t>ages[slot] >= <int32_t>kind.maturity) & (
            kind.meal == 0 or stomachs[slot] > kind.meal // 2
        )
    return count


cdef inline int64_t ask_pairs(
    World* world, Worker* worker, int64_t location, Kind* kind
) except -1 nogil:
    cdef Block* block = &kind.arena.blocks[location]
    cdef uint32_t* ages = kind.arena.ages + block.start
    cdef int32_t* slots = worker.slots
    cdef uint64_t pairing = branch(kind.keys[<int>PAIRING], location)
    cdef uint64_t state = branch(kind.keys[<int>BREEDING], location)
    cdef int64_t breeders = find_breeders(kind, block, slots, block.size)
    cdef int64_t i, j, young = 0, pairs = min(breeders // 2, kind.nests)
    for i in range(2 * pairs):
        j = i + <int64_t>below(&pairing, breeders - i)
        slots[i], slots[j] = slots[j], slots[i]
    for i in range(0, 2 * pairs, 2):
        if not is_dead(ages[slots[i]] | ages[slots[i + 1]]):
            young += world.ask(
                world.asker, location, REPRODUCE, kind.index, slots[i], slots[i + 1], &state
            )
    return young


cdef inline int64_t default_young(Worker* worker, int64_t location, Kind* kind) noexcept nogil:
    # Who the parents are changes nothing, so they are only counted, and only when that matters.
    cdef Block* block = &kind.arena.blocks[location]
    cdef uint64_t state = branch(kind.keys[<int>BREEDING], location)
    cdef uint64_t peek = state
    cdef int64_t litters = 0
    if kind.nests == 1 and not happens(&peek, kind.breed_chance):
        return 0
    for _ in range(find_breeders(kind, block, worker.slots, 2 * kind.nests) // 2):
        litters += happens(&state, kind.breed_chance)
    return litters * kind.litter


cdef inline int breed(World* world, Worker* worker, int64_t location) except -1 nogil:
    cdef Kind* kind
    cdef int64_t i, young
    for i in range(world.species_alive):
        kind = world.alive[i]
        if overrides(kind, REPRODUCE):
            young = ask_pairs(world, worker, location, kind)
        else:
            young = default_young(worker, location, kind)
        kind.arena.blocks[location].coming = <int32_t>min(young, kind.capacity)
    return 0


cdef inline void give_birth(World* world, Worker* worker, int64_t location) noexcept nogil:
    cdef Kind* kind
    cdef Block* block
    cdef uint32_t* ages
    cdef int64_t* words
    cdef int64_t i, j, column, young, word
    for i in range(world.species_alive):
        kind = world.alive[i]
        block = &kind.arena.blocks[location]
        young = min(block.coming, kind.capacity - block.living)
        block.coming = 0
        if young == 0:
            continue
        make_room(kind.arena, block, block.size + young)
        ages = kind.arena.ages + block.start + block.size
        words = column_of(kind.arena, block, 0) + block.size
        word = world.next_id + location * world.ids_per_location + kind.first_id
        for j in range(young):
            ages[j] = 0
            words[j] = word + j
        for column in range(1, kind.arena.columns):
            words = column_of(kind.arena, block, column) + block.size
            word = kind.newborn[column]
            for j in range(young):
                words[j] = word
        block.size += <int32_t>young
        block.living += <int32_t>young
        record(worker, kind.index, BORN, young)


cdef inline int live(World* world, int64_t location) except -1 nogil:
    cdef Kind* kind
    cdef Block* block
    cdef uint64_t state
    cdef int64_t i, slot
    for i in range(world.species_alive):
        kind = world.alive[i]
        if not overrides(kind, LIVE):
            continue
        block = &kind.arena.blocks[location]
        state = branch(kind.keys[<int>LIVING], location)
        for slot in range(block.size):
            if not is_dead(kind.arena.ages[block.start + slot]):
                world.ask(world.asker, location, LIVE, kind.index, slot, 0, &state)
    return 0


cdef inline void age_block(Worker* worker, Kind* kind, Block* block) noexcept nogil:
    # Those who are already dead look older than any lifespan, so one list holds all who go.
    cdef uint32_t* ages = kind.arena.ages + block.start
    cdef int64_t* stomachs = column_of(kind.arena, block, kind.arena.columns - 1)
    cdef int32_t* slots = worker.slots
    cdef int64_t i, gone, starved = 0, size = block.size
    gone = age_and_list(
        worker.sieve, worker.flags, ages, stomachs, size, kind.lifespan, kind.burn, slots
    )
    block.began = <int32_t>(size - gone)
    if gone == 0:
        return
    if kind.meal:
        for i in range(gone):
            starved += (stomachs[slots[i]] <= 0) & (not is_dead(ages[slots[i]]))
    record(worker, kind.index, STARVED, starved)
    record(worker, kind.index, AGED, gone - starved - (size - block.living))
    take_out(kind.arena, block, slots, gone)


cdef inline void grow_older(World* world, Worker* worker, int64_t location) noexcept nogil:
    cdef int64_t i
    for i in range(world.species_alive):
        age_block(worker, world.alive[i], &world.alive[i].arena.blocks[location])
