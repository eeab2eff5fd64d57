"""HashLife: the future of a square's centre, from the remembered futures of smaller squares.

A node of level L determines its centre for up to 2**(L - 2) generations. Going that far is a
*leap*: nine overlapping squares of level L - 1 leap, and then the four made of their results do.
A *hop* goes n mod 2**(L - 2) generations: the nine leap only if n has that bit set, and the four
hop. So any n takes one pass, and not one for each of its bits.

The recursion never allocates or collects. When it runs out of room or time it unwinds, pinning the
nodes it was working on, and is started again. All that it had finished is remembered.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from cpython.time cimport monotonic
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from cellsim.life.quadtree.store cimport (
    LEAF_LEVEL, LEAF_SIDE, MARGIN, MOST_PLANES, UNKNOWN, Id, Node, Pool, Store, Tree,
    hash_leaf, hash_node, home_slot, intern_leaf, intern_node, leaf_at, node_at, prefetch,
)
from cellsim.life.quadtree.trees cimport check_depth, cropped, expanded

from cellsim.errors import LimitError


cdef extern from "hashlife.h" nogil:
    ctypedef struct Program:
        uint64_t decay_planes
    ctypedef void (*LeafStepper)(
        const Program *, const uint32_t *const *, int, uint32_t *
    ) noexcept nogil
    LeafStepper leaf_stepper(int backend)

cdef enum:
    BASE_LEVEL = LEAF_LEVEL + 1
    BASE_GENERATIONS = 16
    PINS_PER_LEVEL = 13
    NODES_PER_CLOCK = 512
    # A smaller count of generations is its own label. Larger ones are numbered from here.
    LARGE = 1 << 30
    MOST_LABELS = 1 << 14

cdef double SLICE_SECONDS = 0.05

cdef struct Hop:
    uint32_t label  # 0 if the hop is of no generations
    bint leaps_first

cdef struct Run:
    Pool nodes
    Pool leaves
    Program program
    LeafStepper step_leaves
    Hop *hops  # by level
    Id *pins
    size_t pin_count
    int until_clock
    double deadline
    # Working space is here and not on the stack, where there would be a copy for every level.
    uint32_t scratch[MOST_PLANES * LEAF_SIDE]
    const uint32_t *four_leaves[4]
    Id grid[16]


cdef inline bint has_room(const Run *run) noexcept nogil:
    return (
        run.nodes.capacity - run.nodes.count >= MARGIN
        and run.leaves.capacity - run.leaves.count >= MARGIN
    )


cdef inline bint has_time(Run *run) noexcept nogil:
    run.until_clock -= 1
    if run.until_clock > 0:
        return True
    run.until_clock = NODES_PER_CLOCK
    return monotonic() < run.deadline


cdef Id unwind(Run *run, const Id *squares, int count) noexcept nogil:
    memcpy(run.pins + run.pin_count, squares, count * sizeof(Id))
    run.pin_count += count
    return UNKNOWN


cdef inline Id step_base(Run *run, const Id *quarters, int generations) noexcept nogil:
    cdef const uint32_t **leaves = run.four_leaves
    cdef int i
    for i in range(4):
        leaves[i] = leaf_at(&run.leaves, quarters[i])
    run.step_leaves(&run.program, leaves, generations, run.scratch)
    return intern_leaf(&run.leaves, run.scratch, hash_leaf(run.scratch, run.leaves.item_size))


cdef inline Id join(Run *run, const Id *quarters) noexcept nogil:
    if not quarters[0] | quarters[1] | quarters[2] | quarters[3]:
        return 0
    return intern_node(&run.nodes, quarters, hash_node(quarters))


cdef inline Id centre(Run *run, const Id *quarters, int level) noexcept nogil:
    """Return the centre, as it is now, of the square of this level with these quarters."""
    cdef Id inner[4]
    cdef int i
    if not quarters[0] | quarters[1] | quarters[2] | quarters[3]:
        return 0
    if level == BASE_LEVEL:
        return step_base(run, quarters, 0)
    for i in range(4):
        inner[i] = node_at(&run.nodes, quarters[i]).quarters[3 - i]
    return join(run, inner)


cdef inline void take_four(Id *quarters, const Id *corner, int width) noexcept nogil:
    quarters[0], quarters[1] = corner[0], corner[1]
    quarters[2], quarters[3] = corner[width], corner[width + 1]


cdef inline void join_all(Run *run, const Id *quarters, int count, Id *squares) noexcept nogil:
    """Join `count` sets of quarters, asking for all their slots before waiting for any."""
    cdef uint64_t codes[5]
    cdef const Id *four
    cdef int i
    for i in range(count):
        codes[i] = hash_node(quarters + 4 * i)
        prefetch(run.nodes.slots + home_slot(&run.nodes, codes[i]))
    for i in range(count):
        four = quarters + 4 * i
        if four[0] | four[1] | four[2] | four[3]:
            squares[i] = intern_node(&run.nodes, four, codes[i])
        else:
            squares[i] = 0


cdef inline void sixteenths(Run *run, const Node *node, Id *grid) noexcept nogil:
    cdef const Id *quarters
    cdef int i, corner
    for i in range(4):
        quarters = node_at(&run.nodes, node.quarters[i]).quarters
        corner = 8 * (i >> 1) + 2 * (i & 1)
        grid[corner], grid[corner + 1] = quarters[0], quarters[1]
        grid[corner + 4], grid[corner + 5] = quarters[2], quarters[3]


cdef inline void overlapping_nine(Run *run, const Node *node, Id *nine) noexcept nogil:
    cdef Id grid[16]
    cdef Id quarters[20]
    cdef Id between[5]
    sixteenths(run, node, grid)
    take_four(quarters, grid + 1, 4)
    take_four(quarters + 4, grid + 4, 4)
    take_four(quarters + 8, grid + 5, 4)
    take_four(quarters + 12, grid + 6, 4)
    take_four(quarters + 16, grid + 9, 4)
    join_all(run, quarters, 5, between)
    nine[0], nine[1], nine[2] = node.quarters[0], between[0], node.quarters[1]
    nine[3], nine[4], nine[5] = between[1], between[2], between[3]
    nine[6], nine[7], nine[8] = node.quarters[2], between[4], node.quarters[3]


cdef inline void overlapping_four(Run *run, const Id *nine, Id *four) noexcept nogil:
    cdef Id quarters[16]
    cdef int i
    for i in range(4):
        take_four(quarters + 4 * i, nine + 3 * (i >> 1) + (i & 1), 3)
    join_all(run, quarters, 4, four)


cdef inline bint leap_all(
    Run *run, const Id *squares, int count, int level, Id *futures
) noexcept nogil:
    """Find the leap of each square, and return whether there is room to join the results."""
    cdef int i
    for i in range(count):
        futures[i] = node_at(&run.nodes, squares[i]).leap
        if futures[i] == UNKNOWN:
            futures[i] = leap(run, node_at(&run.nodes, squares[i]), level)
            if futures[i] == UNKNOWN:
                return False
    return has_room(run)


cdef Id leap(Run *run, Node *node, int level) noexcept nogil:
    """Work out and remember a node's leap, or return UNKNOWN to unwind."""
    cdef Id parts[PINS_PER_LEVEL]
    cdef Id futures[9]
    if not has_room(run):
        return UNKNOWN
    if level == BASE_LEVEL:
        node.leap = step_base(run, node.quarters, BASE_GENERATIONS)
        return node.leap
    overlapping_nine(run, node, parts)
    if not leap_all(run, parts, 9, level - 1, futures):
        return unwind(run, parts, 9)
    overlapping_four(run, futures, parts + 9)
    if not leap_all(run, parts + 9, 4, level - 1, futures) or not has_time(run):
        return unwind(run, parts, PINS_PER_LEVEL)
    node.leap = join(run, futures)
    return node.leap


cdef Id hop(Run *run, Id square, int level) noexcept nogil:
    """Return a node's centre after its level's hop, or UNKNOWN to unwind."""
    cdef Node *node = node_at(&run.nodes, square)
    cdef uint32_t label = run.hops[level].label
    if not square or (label and node.hop_label == label):
        return node.hop
    if not has_room(run):
        return UNKNOWN
    if not label:
        return centre(run, node.quarters, level)
    cdef Id future
    if level == BASE_LEVEL:
        future = step_base(run, node.quarters, label)
    else:
        future = hop_in_parts(run, node, level)
    if future != UNKNOWN:
        node.hop, node.hop_label = future, label
    return future


cdef inline Id hop_in_parts(Run *run, const Node *node, int level) noexcept nogil:
    cdef Id parts[PINS_PER_LEVEL]
    cdef Id futures[9]
    cdef Id *grid = run.grid
    cdef Id quarters[4]
    cdef int i
    if run.hops[level].leaps_first:
        overlapping_nine(run, node, parts)
        if not leap_all(run, parts, 9, level - 1, futures):
            return unwind(run, parts, 9)
    else:
        sixteenths(run, node, grid)
        for i in range(9):
            take_four(quarters, grid + 4 * (i // 3) + i % 3, 4)
            parts[i] = futures[i] = centre(run, quarters, level - 1)
    overlapping_four(run, futures, parts + 9)
    for i in range(4):
        futures[i] = hop(run, parts[9 + i], level - 1)
        if futures[i] == UNKNOWN:
            return unwind(run, parts, PINS_PER_LEVEL)
    if not has_room(run) or not has_time(run):
        return unwind(run, parts, PINS_PER_LEVEL)
    return join(run, futures)


@cython.final
@cython.auto_pickle(False)
cdef class Stepper:
    """Runs one rule on the trees of one store, whose remembered futures are then that rule's."""

    cdef Store store
    cdef Run run
    cdef dict labels
    # `run.hops` is for this many generations, below this level.
    cdef object planned
    cdef int planned_levels

    def __cinit__(self, Store store not None, bytes program not None, int backend):
        if len(program) != sizeof(Program):
            raise ValueError("this is not a compiled rule")
        memcpy(&self.run.program, <const char *>program, sizeof(Program))
        if self.run.program.decay_planes + 1 != <uint64_t>store.planes:
            raise ValueError("the store does not suit the rule")
        self.store = store
        self.run.step_leaves = leaf_stepper(backend)
        self.labels = {}

    def __dealloc__(self):
        PyMem_RawFree(self.run.hops)
        PyMem_RawFree(self.run.pins)

    def advance(self, Tree tree not None, n: int, bint patient=True) -> Tree | None:
        """Return the tree `n` generations on. Unless `patient`, give up after a moment."""
        if tree.store is not self.store:
            raise ValueError("the tree is from another store")
        if not tree.root:
            return tree
        check_depth(n.bit_length())
        # Cells spread by at most n, so the result, half as wide as the start, will hold them all.
        cdef int level = max(tree.level, n.bit_length() + 1) + 2
        cdef Tree start = self.store.retrying(lambda: expanded(tree, level))
        self.plan(n, level + 1)

        cdef Run *run = &self.run
        cdef Id future = UNKNOWN
        run.pin_count = 0
        run.deadline = monotonic() + SLICE_SECONDS
        while future == UNKNOWN:
            self.store.make_room(run.pins, run.pin_count)
            if monotonic() >= run.deadline:
                PyErr_CheckSignals()
                if not patient:
                    return None
                run.deadline = monotonic() + SLICE_SECONDS
            run.nodes, run.leaves = self.store.nodes, self.store.leaves
            run.pin_count, run.until_clock = 0, NODES_PER_CLOCK
            with nogil:
                future = hop(run, start.root, level)
            self.store.nodes, self.store.leaves = run.nodes, run.leaves
        cdef Tree result = self.store.tree(future, level - 1)
        return self.store.retrying(lambda: cropped(result))

    cdef int plan(self, n, int levels) except -1:
        if levels <= self.planned_levels and n == self.planned:
            return 0
        self.planned_levels = 0
        self.run.hops = <Hop *>resized(self.run.hops, levels * sizeof(Hop))
        self.run.pins = <Id *>resized(self.run.pins, levels * PINS_PER_LEVEL * sizeof(Id))
        cdef size_t place
        if len(self.labels) > MOST_LABELS:
            self.labels.clear()
            for place in range(self.store.nodes.count):
                node_at(&self.store.nodes, <Id>place).hop_label = 0

        cdef int level
        for level in range(BASE_LEVEL, levels):
            generations = n & ((<object>1 << (level - 2)) - 1)
            self.run.hops[level].leaps_first = generations >> (level - 3)
            if generations >= LARGE:
                generations = self.labels.setdefault(generations, LARGE + len(self.labels))
            self.run.hops[level].label = generations
        self.planned, self.planned_levels = n, levels
        return 0


cdef void *resized(void *block, size_t size) except NULL:
    block = PyMem_RawRealloc(block, size)
    if not block:
        raise LimitError("the system has no memory left to step the plane; free some")
    return block
