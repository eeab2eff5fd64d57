# The first half of step 5: animals choose their walks and go onto the road.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from cellsim.island.engine._kernels.herd cimport Block, as_dead, column_of, is_dead, take_out
from cellsim._native.machine cimport claim
from cellsim.island.engine._kernels.sieve cimport list_bits
from cellsim.island.engine._kernels.stream cimport below, branch, draw, lowest_bits, many_happen
from cellsim.island.engine._kernels.world cimport (
    CHOOSE_DIRECTION, CHOOSE_DISTANCE, MOVING, Kind, Stretch, Worker, World, overrides
)


cdef enum:
    STAY = 4  # after north, east, south and west


cdef struct Compass:
    int64_t strides[4]
    int64_t reach[4]  # how far one can walk


cdef inline int64_t label_walker(int64_t source, bint follows, uint32_t age) noexcept nogil:
    # `follows` says that it is in the same pack as the walker before it.
    return source << 32 | <int64_t>follows << 31 | age


cdef inline int64_t source_of(int64_t label) noexcept nogil:
    return label >> 32


cdef inline bint follows_on(int64_t label) noexcept nogil:
    return label >> 31 & 1


cdef inline uint32_t age_of(int64_t label) noexcept nogil:
    return <uint32_t>label & 0x7FFFFFFFU


cdef inline void open_roads(World* world, int64_t chunk, int64_t first, int64_t end) noexcept nogil:
    # Claim a stretch long enough for everyone in the chunk, born or about to be.
    cdef Kind* kind
    cdef Block* block
    cdef int64_t i, location, young, total
    for i in range(world.species_alive):
        kind = world.alive[i]
        if kind.speed == 0:
            continue
        total = 0
        for location in range(first, end):
            block = &kind.arena.blocks[location]
            young = min(min(block.size // 2, kind.nests) * kind.litter, kind.capacity)
            total += block.size + max(young, block.coming)
        total = claim(&kind.road.used, total)
        kind.road.chunks[chunk] = Stretch(total, total)


cdef inline void stop_at_barriers(
    World* world, int64_t location, Kind* kind, Compass* compass
) noexcept nogil:
    cdef int64_t way, steps, limit
    for way in range(4):
        limit = min(compass.reach[way], kind.speed)
        steps = 0
        while (
            steps < limit
            and kind.passable[world.terrain[location + (steps + 1) * compass.strides[way]]]
        ):
            steps += 1
        compass.reach[way] = steps


cdef inline int64_t ask_walks(
    World* world, Worker* worker, int64_t location, Kind* kind, Compass* compass,
    int64_t leaders, uint64_t state,
) except -1 nogil:
    cdef uint32_t* ages = kind.arena.ages + kind.arena.blocks[location].start
    cdef int32_t* slots = worker.slots + kind.scratch
    cdef int64_t i, slot, way, distance, count = 0
    for i in range(leaders):
        slot = slots[i]
        if is_dead(ages[slot]):
            continue
        if overrides(kind, CHOOSE_DIRECTION):
            way = world.ask(world.asker, location, CHOOSE_DIRECTION, kind.index, slot, 0, &state)
        else:
            way = <int64_t>below(&state, 4)
        if way == STAY or is_dead(ages[slot]):
            continue
        if overrides(kind, CHOOSE_DISTANCE):
            distance = world.ask(
                world.asker, location, CHOOSE_DISTANCE, kind.index, slot, 0, &state
            )
        else:
            distance = 1 + <int64_t>below(&state, kind.speed)
        if distance <= compass.reach[way]:
            slots[count] = <int32_t>slot
            worker.targets[kind.scratch + count] = <int32_t>(
                location + distance * compass.strides[way]
            )
            count += 1
    return count


cdef inline int64_t plan_walks(
    World* world, Worker* worker, int64_t location, Kind* kind, Compass compass
) except -1 nogil:
    # Lists the pack leaders who go, and where to. An animal alone leads a pack of one.
    cdef Block* block = &kind.arena.blocks[location]
    cdef int32_t* slots = worker.slots + kind.scratch
    cdef int32_t* targets = worker.targets + kind.scratch
    cdef uint64_t state = branch(kind.keys[<int>MOVING], location), chance = kind.move_chance
    cdef int64_t i, way, distance, first, leaders = 0, count = 0
    cdef int64_t size = block.size, pack_size = kind.pack_size, speed = kind.speed
    cdef int64_t packs = size if pack_size == 1 else (size + pack_size - 1) // pack_size
    cdef uint64_t going
    for first in range(0, packs, 64):
        going = many_happen(&state, chance, lowest_bits(packs - first))
        leaders += list_bits(worker.sieve, going, first, slots + leaders)
    for i in range(leaders if pack_size > 1 else 0):
        slots[i] *= <int32_t>pack_size
    if kind.passable != NULL:
        stop_at_barriers(world, location, kind, &compass)
    if kind.overrides >> <int>CHOOSE_DIRECTION or block.living < size:
        return ask_walks(world, worker, location, kind, &compass, leaders, state)
    for i in range(leaders):
        way = <int64_t>(draw(&state) >> 62)
        distance = 1 + <int64_t>below(&state, speed)
        slots[count] = slots[i]
        targets[count] = <int32_t>(location + distance * compass.strides[way])
        count += distance <= compass.reach[way]
    return count


cdef inline void send_loners(
    Worker* worker, int64_t location, Kind* kind, Stretch* stretch
) noexcept nogil:
    cdef Block* block = &kind.arena.blocks[location]
    cdef int32_t* slots = worker.slots + kind.scratch
    cdef int32_t* targets = worker.targets + kind.scratch
    cdef int64_t i, column, columns = kind.arena.columns, count = worker.groups[kind.index].walkers
    cdef uint32_t* ages = kind.arena.ages + block.start
    cdef int64_t* ids = column_of(kind.arena, block, 0)
    cdef int64_t* last = column_of(kind.arena, block, columns - 1)
    cdef int64_t* words
    cdef int32_t* bound_for = kind.road.targets + stretch.end
    cdef int64_t* records = kind.road.records + stretch.end * (columns + 1)
    cdef int64_t* walker = records
    for i in range(count):
        bound_for[i] = targets[i]
        walker[0] = label_walker(location, False, ages[slots[i]])
        walker[1] = ids[slots[i]]
        walker[columns] = last[slots[i]]
        walker += columns + 1
    for column in range(1, columns - 1):
        words = column_of(kind.arena, block, column)
        for i in range(count):
            records[i * (columns + 1) + column + 1] = words[slots[i]]
    stretch.end += count
    take_out(kind.arena, block, slots, count)


cdef inline void send_packs(
    Worker* worker, int64_t location, Kind* kind, Stretch* stretch
) noexcept nogil:
    # The general way, which also clears away any whom an override killed during this step.
    cdef Block* block = &kind.arena.blocks[location]
    cdef int32_t* slots = worker.slots + kind.scratch
    cdef uint32_t* ages = kind.arena.ages + block.start
    cdef int64_t* walker
    cdef int64_t i, slot, column, first, gone = 0
    for i in range(worker.groups[kind.index].walkers):
        first = stretch.end
        for slot in range(slots[i], min(slots[i] + kind.pack_size, block.size)):
            if is_dead(ages[slot]):
                continue
            kind.road.targets[stretch.end] = worker.targets[kind.scratch + i]
            walker = kind.road.records + stretch.end * (kind.arena.columns + 1)
            walker[0] = label_walker(location, stretch.end > first, ages[slot])
            for column in range(kind.arena.columns):
                walker[column + 1] = column_of(kind.arena, block, column)[slot]
            ages[slot] = as_dead(ages[slot])
            stretch.end += 1
    for slot in range(block.size):
        slots[gone] = <int32_t>slot
        gone += is_dead(ages[slot])
    take_out(kind.arena, block, slots, gone)


cdef inline int set_out(
    World* world, Worker* worker, int64_t location, int64_t chunk
) except -1 nogil:
    cdef int64_t i, row = location // world.width, col = location % world.width
    cdef Kind* kind
    cdef Block* block
    cdef Compass compass
    compass.strides[:] = [-world.width, 1, world.width, -1]
    compass.reach[:] = [row, world.width - 1 - col, world.height - 1 - row, col]
    # Everyone chooses before anyone leaves, so that overrides see the whole location.
    for i in range(world.species_alive):
        kind = world.alive[i]
        worker.groups[kind.index].walkers = (
            plan_walks(world, worker, location, kind, compass) if kind.speed else 0
        )
    for i in range(world.species_alive):
        kind = world.alive[i]
        block = &kind.arena.blocks[location]
        if kind.pack_size > 1 or block.living < block.size:
            send_packs(worker, location, kind, &kind.road.chunks[chunk])
        elif kind.speed:
            send_loners(worker, location, kind, &kind.road.chunks[chunk])
    return 0
