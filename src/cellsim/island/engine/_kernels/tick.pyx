# cython: auto_pickle=False
"""Runs one pass over the island. kernel.py says which, and on how many threads."""

import numpy as np

from cellsim._support.memory import require_memory
from cellsim.errors import LimitError

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_Occurred
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memcpy, memset

from cellsim._native.machine cimport claim
from cellsim.island.engine._kernels.arriving cimport admit, mark_targets
from cellsim.island.engine._kernels.deeds cimport offer_deeds
from cellsim.island.engine._kernels.herd cimport Arena, Block, Herd
from cellsim.island.engine._kernels.leaving cimport SPARE_PLACES
from cellsim.island.engine._kernels.passing cimport pass_over
from cellsim.island.engine._kernels.sieve cimport OVERRUN, Sieve, weave
from cellsim.island.engine._kernels.site cimport KernelSite
from cellsim.island.engine._kernels.stream cimport branch, threshold_of
from cellsim.island.engine._kernels.world cimport (
    ADMITTING, AGE_STEP, BEARING, BORN, BREED_STEP, BREEDING, CAUSES, EAT_STEP, EATING,
    GROW_STEP, LIVING, MOST_WORDS, MOVE_STEP, MOVING, PAIRING, PLACE_STEP, SPECIES_STEP,
    WELCOME_STEP, Food, Group, Here, Kind, PlantKind, Program, Road, Step, Stretch, Worker, World,
    bit_of, next_occupied,
)

from cellsim.island.config.classes import Method
from cellsim.island.engine.state import Event


cdef extern from "Python.h":
    int check_signals "PyErr_CheckSignals"()


cdef extern from "targets.h":
    ctypedef int (*ChunkRunner)(void*, void*, int64_t) except -1 nogil
    const int BACKEND_AVX512
    ChunkRunner runner_for(int backend)


cdef enum:
    CHUNKS_PER_THREAD = 32
    # Keeps the threads' scratch lists off each other's cache lines.
    PADDING = 128
    # The key of the one buffer that must be all 0 when a pass begins.
    JUMPS = -6
    # Some milliseconds of a compiled method's work.
    TANK = 1 << 20


# The ledger's rows for the columns of a tally.
cdef tuple FIRST_ROWS = (int(Event.born), int(Event.starved), int(Event.aged))
cdef int EATEN = Event.eaten, REMOVED = Event.removed


class GaveUpError(Exception):
    """A compiled method met something that only Python can do. The argument is its number."""


class NoRoomError(Exception):
    """There were more births than the pass had room for."""


cdef void* address(array) except NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


include "describing.pxi"
include "reserving.pxi"


cdef int64_t ask(
    Worker* worker, int64_t routine, int64_t slot, int64_t first, int64_t second
) except -1 with gil:
    cdef Ticker ticker = <Ticker>worker.world.ticker
    cdef KernelSite site = ticker.site
    cdef bint own_step = worker.step.stage == SPECIES_STEP
    site.world, site.worker, site.location = worker.world, worker, worker.here.location
    site.stream.state = worker.here.stream
    try:
        return ticker.call(site, routine, own_step, slot, first, second)
    finally:
        worker.here.stream = site.stream.state
        site.world = NULL


cdef int breathe(Here* here) noexcept nogil:
    cdef Worker* worker = <Worker*>here
    cdef int failed = claim(&worker.world.stopped, 0) != 0
    here.fuel = TANK
    if worker.hears_signals and not failed:
        with gil:
            # A handler's exception stays set, for `fail` to pass on.
            failed = check_signals()
    return failed


cdef int fail(Worker* worker, int64_t routine) except -1 with gil:
    if PyErr_Occurred():
        return -1
    raise NoRoomError() if worker.short_of_room else GaveUpError(routine)


cdef int extend_arena(Worker* worker, Kind* kind) except -1 with gil:
    if worker.world.programs != NULL:
        raise NoRoomError()
    cdef Herd herd = (<Ticker>worker.world.ticker).herds[kind.index]
    return herd.reserve(kind.arena.length + 16)


cdef int extend_road(Worker* worker, Kind* kind) except -1 with gil:
    # A pass in Python has one chunk.
    if worker.world.programs != NULL:
        raise NoRoomError()
    cdef Ticker ticker = <Ticker>worker.world.ticker
    cdef Road old = kind.road
    cdef int64_t used = old.chunks[0].end
    _old_buffer = ticker.buffers.pop(2 * kind.index)
    ticker._pave(kind, 2 * old.length)
    memcpy(kind.road.records, old.records, 8 * used * (kind.arena.columns + 1))
    memcpy(kind.road.targets, old.targets, 4 * used)
    kind.road.chunks[0] = Stretch(0, used, kind.road.length)
    return 0


cdef int run_chunk "run_chunk"(void* world, void* worker, int64_t chunk) except -1 nogil:
    return pass_over(<World*>world, <Worker*>worker, chunk)


cdef class Ticker(Workspace):
    cdef readonly int backend
    cdef ChunkRunner run_chunk
    cdef int64_t next_task
    cdef int64_t admission_count  # negative until they are planned
    cdef list causes, rows  # for each column of a tally, its name and its row of a ledger
    cdef object state, outlook, ledger, call
    cdef KernelSite site

    def __init__(self, model, int backend):
        Description.__init__(self, model)
        self.backend, self.run_chunk = backend, runner_for(backend)
        weave(&self.sieve, wide=backend == BACKEND_AVX512)
        self.causes, self.buffers, self.site = [], {}, KernelSite()
        self.world.ticker, self.world.ask, self.world.fail = <void*>self, ask, fail
        self.world.extend_arena, self.world.extend_road = extend_arena, extend_road
        self.here.eater_kind, self.here.fuel, self.here.breathe = -1, TANK, breathe
        offer_deeds(&self.here)

    def begin(self, state, ledger, plan, int64_t tick, int64_t threads, int64_t slack, call):
        """Take hold of a state for one pass, and find the memory that it needs.

        `call` answers the methods, if the plan has no programs for them.
        """
        cdef World* world = &self.world
        cdef Here* here = &self.here
        cdef Herd herd
        cdef int64_t animals = 0
        self.state, self.herds, self.ledger, self.events = state, state.herds, ledger, ledger.events
        self.call, self.threads, self.grows = call, threads, plan.grows
        world.masses = here.masses = <int64_t*>address(state.masses)
        world.next_id, here.places, here.tick = state.next_id, <double*>address(state.places), tick
        world.departs, world.jumps, world.opens_tick = plan.departs, plan.jumps, plan.opens_tick
        world.slack = slack if self.grows else 1
        world.programs = NULL
        if call is None:
            world.programs = <const Program**><uintptr_t>address(plan.addresses)
        world.chunk_size = (world.locations - 1) // (threads * CHUNKS_PER_THREAD) + 1
        for herd in self.herds:
            animals += herd.population
        cdef bint is_sparse = animals <= world.locations
        if threads == 1:
            # Claiming the road a piece at a time brings a crowded island's blocks into the cache.
            world.chunk_size = world.locations if call or is_sparse else max(world.chunk_size, 256)
        if is_sparse:
            world.chunk_size = (world.chunk_size + 63) // 64 * 64
        world.chunks = (world.locations - 1) // world.chunk_size + 1
        self.admission_count, self.next_task, world.stopped = -1, 0, 0
        self._take_steps(plan.steps, state.tick_key())
        self._seat_workers(self._take_herds(is_sparse), plan.scratch_bytes)
        if plan.looks_around:
            self._look_out()

    cdef int _look_out(self) except -1:
        cdef World* world = &self.world
        cdef Here* here = &self.here
        cdef int64_t i, location
        cdef Block* blocks
        cdef int32_t* counts
        memset(<void*>here.counts_before, 0, 4 * world.species * world.locations)
        memcpy(<void*>here.masses_before, here.masses, 8 * world.locations * world.plants)
        memcpy(<void*>here.places_before, here.places, 8 * world.locations * here.place_columns)
        for i in range(world.species_alive):
            blocks = world.alive[i].arena.blocks
            counts = <int32_t*>here.counts_before + world.alive[i].index * world.locations
            location = next_occupied(world, 0, world.locations)
            while location < world.locations:
                counts[location] = blocks[location].living
                location = next_occupied(world, location + 1, world.locations)
        return 0

    def keep_outlook(self, outlook):
        """Take the arrays that each pass which looks around will fill."""
        self.outlook = outlook
        self.here.counts_before = <int32_t*>address(outlook.counts)
        self.here.masses_before = <int64_t*>address(outlook.masses)
        self.here.places_before = <double*>address(outlook.places)

    def forget_occupied(self):
        """Note that animals have come or gone by some other way than a pass."""
        self.world.occupied = NULL

    def stop(self):
        """Make every thread give up soon. The state is then of no use."""
        claim(&self.world.stopped, 1)

    def advance(self, int64_t thread):
        """Work on chunk after chunk, until none is left. Threads call this together."""
        cdef int64_t chunk
        with nogil:
            chunk = claim(&self.next_task, 1)
            while chunk < self.world.chunks and not claim(&self.world.stopped, 0):
                self.run_chunk(&self.world, &self.workers[thread], chunk)
                chunk = claim(&self.next_task, 1)

    def plan_admissions(self):
        """Cut the admitting into tasks, the largest first, so that threads finish together."""
        cdef Kind* kind
        cdef int64_t i, chunk, band, walkers, total = 0
        loads = []
        for i in range(self.world.species_alive):
            kind = self.world.alive[i]
            walkers = 0
            for chunk in range(self.world.chunks if kind.travels else 0):
                walkers += kind.road.chunks[chunk].end - kind.road.chunks[chunk].start
            if walkers:
                if self.grows:
                    self._reserve_again(kind)
                mark_targets(&self.world, kind)
                kind.layout = kind.arena[0]
                loads.append((walkers, kind.index))
                total += walkers
        self.next_task = self.admission_count = 0
        for walkers, i in sorted(loads, reverse=True):
            kind = &self.world.kinds[i]
            kind.road.bands = (walkers * self.threads - 1) // total + 1
            for band in range(kind.road.bands):
                self.admissions[2 * self.admission_count] = i
                self.admissions[2 * self.admission_count + 1] = band
                self.admission_count += 1

    def admit(self, int64_t thread):
        """Do admitting tasks until none is left. Threads call this together."""
        cdef int64_t task
        with nogil:
            task = claim(&self.next_task, 1)
            while task < self.admission_count:
                admit(
                    &self.world,
                    &self.world.kinds[self.admissions[2 * task]],
                    self.admissions[2 * task + 1],
                )
                task = claim(&self.next_task, 1)

    def finish(self):
        """Do what is left of the pass and the admitting, and enter the births and deaths.

        With no methods to call, nothing can interrupt this, so it makes any pass whole.
        """
        cdef int64_t i, thread, column, count
        cdef Kind* kind
        cdef Herd herd
        if self.admission_count < 0:
            self.advance(0)
            self.plan_admissions()
        self.admit(0)
        if len(self.causes) != <int>CAUSES + self.world.species + len(self.model.words):
            self.causes = ["", "starved", "aged", *self.model.kind_named, *self.model.words]
            self.rows = [*FIRST_ROWS, *[EATEN] * self.world.species]
            self.rows += [REMOVED] * len(self.model.words)
        cdef list causes = self.causes, rows = self.rows
        cdef dict deaths = <dict>self.ledger.deaths
        for i in range(self.world.species_alive):
            kind = self.world.alive[i]
            herd, name = self.herds[kind.index], causes[<int>CAUSES + kind.index]
            for column in range(min(len(causes), self.row)):
                count = 0
                for thread in range(self.threads):
                    count += self.workers[thread].tally[kind.tally + column]
                if count:
                    self.events[<int64_t>rows[column], kind.index] += count
                    herd.population += count if column == BORN else -count
                if count and column != BORN:
                    key = name, causes[column]
                    deaths[key] = deaths.get(key, 0) + count
        for thread in range(self.threads):
            self.ledger.rounds = max(self.ledger.rounds, self.workers[thread].rounds)

    def release(self, bint finished):
        """Let go of the state that `begin` took."""
        self.herds = self.state = self.ledger = self.call = None
        if not finished:
            self.world.occupied = NULL
            self.buffers.pop(JUMPS, None)
