# cython: auto_pickle=False
"""Runs the steps of a tick over the island. engine.py says which, and on how many threads."""

import numpy as np

from cellsim._support.memory import require_memory
from cellsim.errors import LimitError

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from cellsim.island.engine._kernels.arriving cimport admit
from cellsim.island.engine._kernels.eating cimport eat, grow
from cellsim.island.engine._kernels.fetching cimport fetch_some, look_ahead
from cellsim.island.engine._kernels.herd cimport Herd
from cellsim.island.engine._kernels.leaving cimport open_roads, set_out
from cellsim.island.engine._kernels.lifecycle cimport breed, give_birth, grow_older, live
from cellsim._native.machine cimport claim
from cellsim.island.engine._kernels.sieve cimport OVERRUN, Sieve, weave
from cellsim.island.engine._kernels.site cimport KernelSite
from cellsim.island.engine._kernels.stream cimport branch, threshold_of
from cellsim.island.engine._kernels.world cimport (
    BORN, DRAWS, EVENTS, MOST_LINES, REPRODUCE,
    Food, Group, Kind, Method, PlantKind, Stretch, Worker, World, overrides,
)


cdef extern from "targets.h":
    ctypedef int (*ChunkRunner)(void*, void*, int64_t, int) except -1 nogil
    const int BACKEND_AVX512
    ChunkRunner runner_for(int backend)


# As `Stage` in model.py.
cdef enum:
    GROW = 1
    EAT = 2
    BREED = 4
    BIRTH = 8
    AGE = 16
    MOVE = 32


cdef enum:
    CHUNKS_PER_THREAD = 32
    # Keeps the threads' scratch lists off each other's cache lines.
    PADDING = 128


cdef void* address(array) except NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


cdef int64_t ask(
    void* asker, int64_t location, Method method, int64_t kind, int64_t slot, int64_t mate,
    uint64_t* state,
) except -1 with gil:
    cdef Ticker ticker = <Ticker>asker
    cdef KernelSite site = ticker.site
    site.world, site.worker, site.location = &ticker.world, ticker.workers, location
    site.stream.state = state[0]
    try:
        return ticker.call(site, <int>method, kind, slot, mate)
    finally:
        state[0] = site.stream.state
        site.world = NULL


cdef int run_chunk "run_chunk"(void* shared, void* own, int64_t chunk, int stages) except -1 nogil:
    cdef World* world = <World*>shared
    cdef Worker* worker = <Worker*>own
    cdef int64_t location, first = chunk * world.chunk_size
    cdef int64_t end = min(first + world.chunk_size, world.locations)
    if stages & MOVE:
        open_roads(world, chunk, first, end)
    for location in range(first, end):
        if stages & (EAT | AGE | MOVE):
            look_ahead(world, worker, location + 1)
        if stages & GROW:
            grow(world, location)
        if world.species_alive == 0:
            continue
        if stages & EAT:
            eat(world, worker, location)
        fetch_some(worker, MOST_LINES)
        if stages & BREED:
            breed(world, worker, location)
        if stages & BIRTH:
            give_birth(world, worker, location)
        if stages & AGE:
            live(world, location)
            grow_older(world, worker, location)
        if stages & MOVE:
            set_out(world, worker, location, chunk)
    return 0


cdef class Ticker:
    """A model in the kernel's terms, and the working memory that its ticks reuse."""

    cdef readonly int backend
    cdef World world
    cdef ChunkRunner run_chunk
    cdef Sieve sieve
    cdef Worker* workers
    cdef int64_t threads
    cdef int stages
    cdef int64_t next_task
    cdef int64_t* admissions  # pairs of species and band
    cdef int64_t admission_count  # negative until they are planned
    cdef list tables
    cdef dict buffers
    cdef list herds
    cdef object masses
    cdef object call
    cdef KernelSite site

    def __init__(self, model, int backend):
        cdef World* world = &self.world
        self.backend, self.run_chunk = backend, runner_for(backend)
        weave(&self.sieve, wide=backend == BACKEND_AVX512)
        self.tables, self.buffers, self.site = [], {}, KernelSite()
        world.width, world.height, world.locations = model.width, model.height, model.locations
        world.terrain = <uint8_t*>self._table(model.terrain, np.uint8)
        world.species, world.plants = len(model.kinds), len(model.plants)
        world.kinds = <Kind*>self._zeros(world.species * sizeof(Kind))
        world.alive = <Kind**>self._zeros(world.species * sizeof(Kind*))
        world.plant_kinds = <PlantKind*>self._zeros(world.plants * sizeof(PlantKind))
        world.ids_per_location = model.ids_per_location
        world.ask, world.asker = ask, <void*>self
        for source in model.kinds:
            self._describe(&world.kinds[<int64_t>source.index], source)
        for index, plant in enumerate(model.plants):
            world.plant_kinds[<int64_t>index] = PlantKind(
                plant.weight, plant.most, <int64_t*>self._table(plant.growth, np.int64)
            )

    cdef void* _table(self, values, dtype) except NULL:
        self.tables.append(np.ascontiguousarray(values, dtype))
        return address(self.tables[len(self.tables) - 1])

    cdef void* _zeros(self, int64_t size) except NULL:
        return self._table(np.zeros(size + 1, np.uint8), np.uint8)

    cdef int _describe(self, Kind* kind, source) except -1:
        traits = source.traits
        kind.index, kind.first_id = source.index, source.first_id
        kind.meal, kind.burn = source.meal, source.burn
        kind.capacity, kind.speed, kind.pack_size = traits.capacity, traits.speed, traits.pack_size
        kind.litter, kind.nests = traits.litter, traits.nests
        kind.lifespan, kind.maturity = traits.lifespan, traits.maturity
        kind.breed_chance = threshold_of(traits.breed_chance)
        kind.move_chance = threshold_of(traits.move_chance)
        kind.overrides = sum([1 << method for method in source.overrides])
        kind.newborn = <int64_t*>self._table(source.newborn, np.int64)
        if not all(source.passable):
            kind.passable = <uint8_t*>self._table(source.passable, np.uint8)
        kind.foods = len(source.diet)
        kind.diet = <Food*>self._zeros(max(kind.foods, 2) * sizeof(Food))
        for place, food in enumerate(source.diet):
            kind.diet[<int64_t>place] = Food(
                food.index, food.weight, food.portion, food.index == source.index,
                threshold_of(food.chance),
            )
        return 0

    cdef char* _buffer(self, int64_t key, int64_t size) except NULL:
        # Uninitialised, and kept from tick to tick. Most of it is for a worst case, and untouched.
        # NumPy would ask for huge pages, and the gaps would then take memory too.
        buffer = self.buffers.get(key)
        if buffer is None or len(buffer) < size + PADDING:
            self.buffers[key] = buffer = None
            require_memory(size // 4, "moving this many animals", "use a smaller island")
            self.buffers[key] = buffer = PyByteArray_FromStringAndSize(
                NULL, size + size // 4 + PADDING
            )
        return <char*>address(buffer)

    cdef int64_t _most_young(self, Kind* kind, int64_t population) noexcept:
        cdef int64_t places = min(population // 2, self.world.locations)
        cdef int64_t pairs = min(population // 2, places * kind.nests)
        return min(pairs * kind.litter, places * kind.capacity)

    cdef int64_t _most_growth(self, Kind* kind, int64_t animals) noexcept:
        # A block may move once for births. It may move again for arrivals, and then keeps room
        # for those who left it too. Each time it takes half as much again as it needs, plus 2.
        cdef int64_t spare = 2 * min(animals, self.world.locations)
        cdef int64_t every_block = self.world.locations * kind.arena.most
        cdef int64_t slots = min(animals + animals // 2 + spare, every_block)
        return slots + min(3 * animals + spare, every_block) if kind.speed else slots

    def copy_herds(self, list herds):
        """Return copies that already have the room that `prepare` will ask for."""
        cdef Herd herd
        cdef Kind* kind
        copies = []
        for herd in herds:
            kind = &self.world.kinds[len(copies)]
            kind.arena = &herd.arena
            copies.append(herd.copy(
                self._most_growth(kind, herd.population + self._most_young(kind, herd.population))
            ))
        return copies

    def begin(self, list herds, masses, uint64_t key, int64_t next_id, int64_t threads, call):
        """Take hold of a state. `key` is this tick's, and `call` answers overridden methods."""
        cdef World* world = &self.world
        cdef Herd herd
        cdef Kind* kind
        cdef int64_t index, draws
        self.herds, self.masses, self.call, self.threads = herds, masses, call, threads
        world.masses, world.next_id = <int64_t*>address(masses), next_id
        world.chunk_size = (world.locations - 1) // (threads * CHUNKS_PER_THREAD) + 1
        if threads == 1:
            world.chunk_size = max(world.chunk_size, 256)
        world.chunks = (world.locations - 1) // world.chunk_size + 1
        world.species_alive = 0
        for index in range(world.species):
            herd, kind = herds[index], &world.kinds[index]
            kind.arena = &herd.arena
            for draws in range(DRAWS):
                kind.keys[draws] = branch(branch(key, draws), index)
            kind.typical = herd.population // world.locations
            if herd.population:
                world.alive[world.species_alive] = kind
                world.species_alive += 1
        self.admission_count = -1
        self._seat_workers()
        self.prepare(False)

    cdef int _seat_workers(self) except -1:
        cdef int64_t i, species = self.world.species, foods = species + self.world.plants
        cdef int64_t numbers = species * <int>EVENTS + 2 * foods + 2
        cdef int64_t size = 8 * numbers + species * sizeof(Group) + PADDING
        cdef char* memory = self._buffer(-1, self.threads * size)
        cdef Worker* worker
        memset(memory, 0, self.threads * size)
        self.workers = <Worker*>self._buffer(-2, self.threads * sizeof(Worker))
        self.admissions = <int64_t*>self._buffer(-3, 16 * species * self.threads)
        for i in range(self.threads):
            worker = &self.workers[i]
            worker.tally = <int64_t*>(memory + i * size)
            worker.sieve = &self.sieve
            worker.lines_listed = worker.lines_fetched = 0
            worker.present = worker.tally + species * <int>EVENTS
            worker.odds = worker.present + foods
            worker.groups = <Group*>(worker.tally + numbers)
        return 0

    def prepare(self, bint bred):
        """Find all the memory that the rest of the tick can need.

        An overridden `reproduce` has no known bound, so this is done again once it has answered.
        """
        cdef World* world = &self.world
        cdef Herd herd
        cdef Kind* kind
        cdef int64_t i, location, young, animals, slots = PADDING
        for i in range(world.species_alive):
            kind = world.alive[i]
            herd = self.herds[kind.index]
            young = self._most_young(kind, herd.population)
            animals = herd.population + young
            if bred and overrides(kind, REPRODUCE):
                for location in range(world.locations):
                    animals += kind.arena.blocks[location].coming
            herd.reserve(self._most_growth(kind, animals))
            kind.layout = herd.arena
            kind.scratch = slots
            slots += min(animals, herd.arena.most) + OVERRUN
            # `open_roads` may allow for young a second time.
            self._pave(kind, animals + self._most_young(kind, animals) if kind.speed else 0)
        cdef int32_t* lists = <int32_t*>self._buffer(-4, 16 * slots * self.threads)
        for i in range(self.threads):
            self.workers[i].turns = lists + 4 * i * slots
            self.workers[i].slots = lists + (4 * i + 1) * slots
            self.workers[i].targets = lists + (4 * i + 2) * slots
            self.workers[i].flags = <uint8_t*>(lists + (4 * i + 3) * slots)

    cdef int _pave(self, Kind* kind, int64_t walkers) except -1:
        if walkers >= INT32_MAX:
            raise LimitError("a species that moves is limited to about 2 billion animals")
        cdef int64_t chunks = self.world.chunks, width = kind.arena.columns + 1
        cdef int64_t size = (chunks + self.threads) * sizeof(Stretch) + walkers * (8 * width + 4)
        kind.road.chunks = <Stretch*>self._buffer(2 * kind.index, size)
        kind.road.refused = kind.road.chunks + chunks
        kind.road.records = <int64_t*>(kind.road.refused + self.threads)
        kind.road.targets = <int32_t*>(kind.road.records + walkers * width)
        kind.road.queue = <int64_t*>self._buffer(2 * kind.index + 1, 24 * walkers)
        kind.road.used = kind.road.queued = kind.road.bands_done = 0
        return 0

    def start_pass(self, int stages):
        """Choose the stages of the next pass over the island."""
        self.next_task, self.stages = 0, stages

    def advance(self, int64_t thread):
        """Work on chunk after chunk, until none is left. Threads call this together."""
        cdef int64_t chunk
        with nogil:
            chunk = claim(&self.next_task, 1)
            while chunk < self.world.chunks:
                self.run_chunk(&self.world, &self.workers[thread], chunk, self.stages)
                chunk = claim(&self.next_task, 1)

    def plan_admissions(self):
        """Cut the admitting into tasks, the largest first, so that threads finish together."""
        cdef Kind* kind
        cdef int64_t i, chunk, band, walkers, total = 0
        loads = []
        for i in range(self.world.species_alive):
            kind = self.world.alive[i]
            walkers = 0
            for chunk in range(self.world.chunks if kind.speed else 0):
                walkers += kind.road.chunks[chunk].end - kind.road.chunks[chunk].start
            if walkers:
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

    def finish(self, int64_t[:, ::1] events):
        """Do what is left of the last pass and the admitting, and count births and deaths.

        Nothing can interrupt this, so it makes a tick whole after any exception in between.
        """
        cdef Herd herd
        cdef int64_t thread, kind, event, count
        if self.admission_count < 0:
            self.advance(0)
            self.plan_admissions()
        self.admit(0)
        for kind in range(self.world.species):
            herd = self.herds[kind]
            for thread in range(self.threads):
                for event in range(EVENTS):
                    count = self.workers[thread].tally[kind * <int>EVENTS + event]
                    events[event, kind] += count
                    herd.population += count if event == BORN else -count

    def release(self):
        """Let go of the state that `begin` took."""
        self.herds = self.masses = self.call = None
