# A large island does not fit in the cache, and a location's animals are in dozens of places, which
# is more than the processor's own prefetcher follows. It also drops prefetches that come in a
# burst. So the next location's cache lines are listed, and fetched a few with each turn to eat.

from libc.stdint cimport int64_t, uint64_t, uintptr_t

from cellsim.island.engine._kernels.herd cimport Arena, Block, column_of
from cellsim._native.machine cimport lowest_set, prefetch, prefetch_early
from cellsim.island.engine._kernels.world cimport MOST_LINES, Kind, Worker, World


cdef enum:
    LINES_A_TURN = 4


cdef inline int64_t list_lines(
    uintptr_t* lines, int64_t listed, const void* start, int64_t size
) noexcept nogil:
    cdef int64_t i, count = min(size // 64 + 2, MOST_LINES - listed)
    for i in range(count):
        lines[listed + i] = <uintptr_t>start + 64 * <uintptr_t>i
    return listed + count


cdef inline void look_ahead(World* world, Worker* worker, int64_t location) noexcept nogil:
    # The typical size, unlike the true one, gives loops whose ends can be predicted.
    cdef Kind* kind
    cdef Block* block
    cdef int64_t i, column, listed = 0
    for i in range(world.species_alive if location + 2 < world.locations else 0):
        kind = world.alive[i]
        block = &kind.arena.blocks[location]
        prefetch_early(block + 2)
        listed = list_lines(worker.lines, listed, kind.arena.ages + block.start, 4 * kind.typical)
        for column in range(kind.arena.columns):
            listed = list_lines(
                worker.lines, listed, column_of(kind.arena, block, column), 8 * kind.typical
            )
    worker.lines_listed, worker.lines_fetched = listed, 0


cdef inline void fetch_some(Worker* worker, int64_t count) noexcept nogil:
    cdef int64_t i, end = min(worker.lines_fetched + count, worker.lines_listed)
    for i in range(worker.lines_fetched, end):
        prefetch_early(<void*>worker.lines[i])
    worker.lines_fetched = end


cdef inline void fetch_scattered(World* world, Worker* worker, int64_t word) noexcept nogil:
    # The sparse species' animals in 64 locations. Their waits for memory then overlap.
    cdef Arena* arena
    cdef Block* block
    cdef uint64_t bits
    cdef int64_t i, column
    # Without this, gcc drops the call, as one that does nothing but prefetch.
    worker.word_fetched = word
    for i in range(world.species_alive):
        arena = world.alive[i].arena
        bits = arena.occupied[word] & world.wanted[word] if world.alive[i].is_sparse else 0
        while bits:
            block = &arena.blocks[64 * word + lowest_set(bits)]
            prefetch(arena.ages + block.start)
            for column in range(arena.columns):
                prefetch(column_of(arena, block, column))
            bits &= bits - 1
