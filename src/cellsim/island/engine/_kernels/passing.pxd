# A pass takes each location through several steps at once, so that it is fetched from memory once.

from libc.stdint cimport int32_t, int64_t

from cellsim.island.engine._kernels.eating cimport eat, grow
from cellsim.island.engine._kernels.fetching cimport fetch_some, look_ahead
from cellsim.island.engine._kernels.herd cimport Block
from cellsim.island.engine._kernels.leaving cimport end_step, move, open_roads
from cellsim.island.engine._kernels.lifecycle cimport breed, grow_older, live, welcome
from cellsim.island.engine._kernels.stream cimport branch, shuffle
from cellsim.island.engine._kernels.world cimport (
    AGE_STEP, BREED_STEP, EAT_STEP, GROW_STEP, MOST_LINES, MOVE_STEP, PLACE_STEP, SPECIES_STEP,
    Step, Worker, World, bit_of, call, is_alive, next_occupied, note_takers,
)


cdef inline int take_turns(Worker* worker, Step* step, int64_t location) except -1 nogil:
    # Returns whether there was anyone.
    cdef Block* block = &step.kind.arena.blocks[location]
    cdef int64_t i, count = block.size
    if count == 0:
        return 0
    for i in range(count):
        worker.turns[i] = <int32_t>i
    worker.here.stream = branch(step.key, location)
    shuffle(worker.turns, count, &worker.here.stream)
    worker.here.eater_kind = step.kind.index if step.eats else -1
    for i in range(count):
        if is_alive(step.kind, block, worker.turns[i]):
            worker.here.eater_slot = worker.turns[i]
            call(worker, step.routine, worker.turns[i], -1, -1)
    worker.here.eater_kind = -1
    return 1


cdef inline int run_step(
    World* world, Worker* worker, Step* step, int64_t location, int64_t chunk
) except -1 nogil:
    if step.stage == GROW_STEP:
        grow(world, location, location + 1)
        return 0
    worker.step = step
    if step.stage == PLACE_STEP:
        worker.here.stream = branch(step.key, location)
        call(worker, step.routine, -1, -1, -1)
    elif step.stage == SPECIES_STEP:
        if not take_turns(worker, step, location) and not world.departs:
            return 0
    elif world.species_alive == 0:
        return 0
    else:
        if step.calls:
            note_takers(world, worker, location)
        if step.stage == EAT_STEP:
            eat(world, worker, location)
            fetch_some(worker, MOST_LINES)
        elif step.stage == BREED_STEP:
            breed(world, worker, location)
        elif step.stage == AGE_STEP:
            if step.calls:
                live(world, worker, location)
            grow_older(world, worker, location)
        elif step.stage == MOVE_STEP:
            return move(world, worker, location, chunk)
        else:
            welcome(world, worker, location)
    if world.occupied != NULL and not world.occupied[location >> 6] & bit_of(location):
        return 0
    if step.calls or (step.sweeps and step.stage != AGE_STEP):
        end_step(world, worker, location, chunk)
    return 0


cdef inline void open_tick(World* world, int64_t location) noexcept nogil:
    cdef Block* block
    cdef int64_t i, slots = 0
    for i in range(world.species_alive):
        block = &world.alive[i].arena.blocks[location]
        block.born = block.began = 0
        slots += block.size
    if world.occupied != NULL and slots == 0:
        world.occupied[location >> 6] &= ~bit_of(location)


cdef inline int pass_over(World* world, Worker* worker, int64_t chunk) except -1 nogil:
    cdef int64_t i, location = chunk * world.chunk_size, ahead
    cdef int64_t end = min(location + world.chunk_size, world.locations)
    if world.departs:
        open_roads(world, chunk, location, end)
    while True:
        if world.skips:
            ahead = next_occupied(world, location, end)
            if world.grows_plants:
                grow(world, location, ahead)
            location = ahead
        if location == end:
            return 0
        worker.here.location = location
        if world.crowded:
            look_ahead(world, worker, location + 1)
            if not world.eats:
                fetch_some(worker, MOST_LINES)
        if world.opens_tick and (world.counts_births or world.occupied != NULL):
            open_tick(world, location)
        for i in range(world.step_count):
            run_step(world, worker, &world.steps[i], location, chunk)
        location += 1
