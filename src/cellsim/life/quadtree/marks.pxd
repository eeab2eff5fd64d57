# The steps of garbage collection. It must not allocate, so it borrows the hash tables, which it
# rebuilds in any case: the first half for each item's new place, and the second for its mark.

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memmove

from cellsim.life.quadtree.store cimport LEAF_BIT, UNKNOWN, Id, Node, Pool, node_at


cdef inline uint8_t *marks_of(const Pool *pool) noexcept nogil:
    return <uint8_t *>(pool.slots + pool.capacity)


cdef inline uint8_t *mark_of(const Pool *nodes, const Pool *leaves, Id square) noexcept nogil:
    return marks_of(leaves if square & LEAF_BIT else nodes) + (square & ~LEAF_BIT)


cdef inline void mark(const Pool *nodes, const Pool *leaves, Id square, Id sweep) noexcept nogil:
    """Mark a square, and also its parts and futures if the sweep has passed it already."""
    if square == UNKNOWN or mark_of(nodes, leaves, square)[0]:
        return
    mark_of(nodes, leaves, square)[0] = 1
    if sweep < square < LEAF_BIT:
        mark_within(nodes, leaves, node_at(nodes, square), sweep)


cdef inline void mark_within(
    const Pool *nodes, const Pool *leaves, const Node *node, Id sweep
) noexcept nogil:
    cdef int i
    for i in range(4):
        mark(nodes, leaves, node.quarters[i], sweep)
    mark(nodes, leaves, node.leap, sweep)
    mark(nodes, leaves, node.hop, sweep)


cdef inline size_t count_marks(const Pool *pool) noexcept nogil:
    cdef const uint8_t *marks = marks_of(pool)
    cdef size_t place, total = 0
    for place in range(pool.count):
        total += marks[place]
    return total


cdef inline uint32_t close_gaps(
    Pool *pool, uint32_t start, uint32_t stop, uint32_t kept
) noexcept nogil:
    """Move a range's marked items down behind the `kept` ones, and return their new count."""
    cdef const uint8_t *marks = marks_of(pool)
    cdef size_t size = pool.item_size
    cdef uint32_t place
    for place in range(start, stop):
        if marks[place]:
            memmove(pool.items + kept * size, pool.items + place * size, size)
            pool.slots[place] = kept
            kept += 1
    return kept


cdef inline Id moved(const Pool *nodes, const Pool *leaves, Id square) noexcept nogil:
    """Return a square's id after `close_gaps`, or UNKNOWN if it is gone."""
    if square == UNKNOWN or not mark_of(nodes, leaves, square)[0]:
        return UNKNOWN
    if square & LEAF_BIT:
        return leaves.slots[square & ~LEAF_BIT] | LEAF_BIT
    return nodes.slots[square]


cdef inline void renumber(const Pool *nodes, const Pool *leaves, Node *node) noexcept nogil:
    cdef int i
    for i in range(4):
        node.quarters[i] = moved(nodes, leaves, node.quarters[i])
    node.leap = moved(nodes, leaves, node.leap)
    node.hop = moved(nodes, leaves, node.hop)
    if node.hop == UNKNOWN:
        node.hop = node.hop_label = 0
