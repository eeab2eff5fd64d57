# cython: auto_pickle=False
"""Runs one pass over the island. kernel.py says which, and on how many threads."""

import numpy as np

from cellsim._support.memory import require_memory
from cellsim.errors import LimitError

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_Occurred
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t, uintptr_t
from libc.string cimport memcpy, memset

from cellsim._native.machine cimport claim
from cellsim.island.engine._kernels.arriving cimport admit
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
    next_occupied,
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


cdef class Ticker:
    """A model in the kernel's terms, and the working memory that its ticks reuse."""

    cdef readonly int backend
    cdef World world
    cdef ChunkRunner run_chunk
    cdef Sieve sieve
    cdef Worker* workers
    cdef int64_t threads
    cdef int64_t next_task
    cdef int64_t* admissions  # pairs of species and band
    cdef int64_t admission_count  # negative until they are planned
    cdef list tables
    cdef list causes, rows  # for each column of a tally, its name and its row of a ledger
    cdef dict buffers
    cdef list herds
    cdef object model, state, outlook, ledger, call
    cdef Here here  # what every worker's starts as
    cdef int64_t[:, ::1] events
    cdef bint grows
    cdef int64_t row  # the length of a species' tally
    cdef KernelSite site

    def __init__(self, model, int backend):
        cdef World* world = &self.world
        cdef Here* here = &self.here
        cdef Kind* kind
        cdef int method
        self.backend, self.run_chunk = backend, runner_for(backend)
        weave(&self.sieve, wide=backend == BACKEND_AVX512)
        self.tables, self.causes, self.buffers, self.site = [], [], {}, KernelSite()
        world.width, world.height, world.locations = model.width, model.height, model.locations
        world.terrain = <uint8_t*>self._table(model.terrain, np.uint8)
        world.species, world.plants = len(model.kinds), len(model.plants)
        world.kinds = <Kind*>self._zeros(world.species * sizeof(Kind))
        world.alive = <Kind**>self._zeros(world.species * sizeof(Kind*))
        world.plant_kinds = <PlantKind*>self._zeros(world.plants * sizeof(PlantKind))
        world.ids_per_location = model.ids_per_location
        world.wraps, world.ticker, world.ask, world.fail = model.wraps, <void*>self, ask, fail
        world.extend_arena, world.extend_road = extend_arena, extend_road
        world.steps = <Step*>self._zeros((len(model.steps) + 1) * sizeof(Step))
        world.counts_births = (
            len(model.methods) or sum([step.stage == BREED_STEP for step in model.steps]) > 1
        )
        self.model, self.row = model, <int>CAUSES + world.species
        self.row += MOST_WORDS if model.methods else 0
        for source in model.kinds:
            self._describe(&world.kinds[<int64_t>source.index], source)
        for routine in model.methods:
            if routine.kind is not None and routine.name in routine.kind.overrides:
                kind, method = &world.kinds[<int64_t>routine.kind.index], Method[routine.name]
                kind.overrides |= 1 << method
                kind.routines[method] = routine.index
        for index, plant in enumerate(model.plants):
            world.plant_kinds[<int64_t>index] = PlantKind(
                plant.weight,
                <int64_t*>self._table(plant.most, np.int64),
                <int64_t*>self._table(plant.growth, np.int64),
            )
        here.width, here.height, here.locations = world.width, world.height, world.locations
        here.species, here.plants, here.wraps = world.species, world.plants, world.wraps
        here.terrain, here.place_columns = world.terrain, len(model.place.state)
        here.arenas = <Arena**>self._zeros(world.species * sizeof(Arena*))
        here.eater_kind, here.fuel, here.breathe = -1, TANK, breathe
        offer_deeds(here)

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
        kind.slot_limit, kind.tally = source.slot_limit, kind.index * self.row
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
            self.buffers[key] = buffer = PyBytes_FromStringAndSize(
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
        return slots + min(3 * animals + spare, every_block) if kind.travels else slots

    def begin(self, state, ledger, plan, int64_t tick, int64_t threads, int64_t slack, call):
        """Take hold of a state for one pass, and find the memory that it needs.

        `call` answers the methods, if the plan has no programs for them.
        """
        cdef World* world = &self.world
        cdef Here* here = &self.here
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
        if threads == 1:
            # Claiming the road a piece at a time brings a crowded island's blocks into the cache.
            whole = call or world.occupied != NULL
            world.chunk_size = world.locations if whole else max(world.chunk_size, 256)
        world.chunks = (world.locations - 1) // world.chunk_size + 1
        self.admission_count, self.next_task, world.stopped = -1, 0, 0
        self._take_steps(plan.steps, state.tick_key())
        self._seat_workers(self._take_herds(), plan.scratch_bytes)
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

    cdef int _take_steps(self, steps, uint64_t tick_key) except -1:
        cdef Step* step = self.world.steps
        cdef uint64_t key
        self.world.step_count, self.world.skips = len(steps), True
        self.world.eats = self.world.grows_plants = False
        for source in steps:
            step.stage, step.calls = source.stage, len(source.routines)
            step.sweeps, step.after_eating = source.sweeps, source.after_eating
            step.first_id = source.first_id
            key = source.key(tick_key) if source.path else tick_key
            # Who jumps while eating breeds by the food that stood where it lands.
            if step.stage == PLACE_STEP or (step.stage == EAT_STEP and self.world.jumps):
                self.world.skips = False
            if step.stage == GROW_STEP:
                self.world.grows_plants = True
            elif step.stage == EAT_STEP:
                self.world.eats = True
                self._give_keys(EATING, key)
            elif step.stage == BREED_STEP or step.stage == WELCOME_STEP:
                self._give_keys(PAIRING, key)
                self._give_keys(BREEDING, key)
                self._give_keys(BEARING, key)
            elif step.stage == AGE_STEP:
                self._give_keys(LIVING, key)
            elif step.stage == MOVE_STEP:
                self._give_keys(MOVING, key)
            elif step.stage == SPECIES_STEP or step.stage == PLACE_STEP:
                routine = source.routines[0]
                step.routine, step.eats = routine.index, routine.name == "eat"
                index = 0 if routine.kind is None else routine.kind.index
                step.kind = self.world.kinds + <int64_t>index
                step.key = branch(branch(key, LIVING), index)
            step += 1
        if self.world.departs:
            self._give_keys(ADMITTING, source.admitting_key(tick_key))
        return 0

    cdef void _give_keys(self, int purpose, uint64_t key) noexcept:
        cdef int64_t index
        for index in range(self.world.species):
            self.world.kinds[index].keys[purpose] = branch(branch(key, purpose), index)

    cdef int64_t _slots_in_use(self, int64_t index) except -1:
        # At most: those who have died in this tick may still have theirs.
        cdef int64_t event, slots = (<Herd>self.herds[index]).population
        for event in range(1, self.events.shape[0]):
            slots += self.events[event, index]
        return slots

    cdef int64_t _take_herds(self) except -1:
        # Returns the length of a worker's lists.
        cdef World* world = &self.world
        cdef Herd herd
        cdef Kind* kind
        cdef int64_t index, animals, everyone = 0, slots = PADDING
        world.species_alive = 0
        for index in range(world.species):
            herd, kind = self.herds[index], &world.kinds[index]
            kind.arena = self.here.arenas[index] = &herd.arena
            animals = self._slots_in_use(index)
            if animals == 0:
                continue
            world.alive[world.species_alive] = kind
            world.species_alive += 1
            if self.grows or world.jumps:
                # Births stop at the limit, and arrivals may follow them twice before a sweep.
                herd.allow(kind.slot_limit + 2 * kind.capacity)
            everyone += animals
            kind.typical = animals // world.locations
            kind.travels = world.departs and (kind.speed or world.jumps)
            animals += self._most_young(kind, animals)
            herd.reserve(self._most_growth(kind, animals * world.slack))
            kind.scratch = slots
            slots += OVERRUN + (herd.arena.most if self.grows else min(animals, herd.arena.most))
            if kind.travels:
                # `open_roads` may allow for young a second time.
                animals += self._most_young(kind, animals) + world.chunks * SPARE_PLACES
                self._pave(kind, animals * world.slack)
        world.crowded = everyone > 4 * world.locations
        if everyone > world.locations:
            world.occupied = NULL
        elif world.occupied == NULL:
            self._find_occupied()
        return slots

    cdef int _find_occupied(self) except -1:
        cdef World* world = &self.world
        cdef uint8_t* occupied = <uint8_t*>self._buffer(-7, world.locations)
        cdef Block* block
        cdef int64_t i, location
        memset(occupied, 0, world.locations)
        for i in range(world.species_alive):
            for location in range(world.locations):
                block = &world.alive[i].arena.blocks[location]
                # A visit clears what an earlier tick left in the others.
                if block.size or block.began or block.born:
                    occupied[location] = 1
        world.occupied = occupied
        return 0

    def forget_occupied(self):
        """Note that animals have come or gone by some other way than a pass."""
        self.world.occupied = NULL

    cdef int _seat_workers(self, int64_t slots, int64_t scratch_bytes) except -1:
        cdef int64_t i, species = self.world.species, foods = species + self.world.plants
        cdef int64_t numbers = species * self.row + 2 * foods + 2
        cdef int64_t size = 8 * numbers + species * sizeof(Group) + PADDING
        cdef char* memory = self._buffer(-1, self.threads * size)
        cdef int32_t* lists = <int32_t*>self._buffer(-4, 16 * slots * self.threads)
        cdef int64_t* jumps = NULL
        cdef Worker* worker
        scratch_bytes = (scratch_bytes // PADDING + 1) * PADDING
        cdef char* scratch = self._buffer(-5, self.threads * scratch_bytes)
        memset(memory, 0, self.threads * size)
        self.workers = <Worker*>self._buffer(-2, self.threads * sizeof(Worker))
        self.admissions = <int64_t*>self._buffer(-3, 16 * species * self.threads)
        if self.world.jumps:
            if len(self.buffers.get(JUMPS, ())) < 2 * slots * self.threads:
                self.buffers[JUMPS] = np.zeros(4 * slots * self.threads, np.int64)
            jumps = <int64_t*>address(self.buffers[JUMPS])
        for i in range(self.threads):
            worker = &self.workers[i]
            worker.here, worker.world, worker.sieve = self.here, &self.world, &self.sieve
            worker.here.scratch = scratch + i * scratch_bytes
            worker.short_of_room, worker.hears_signals = False, i == 0
            worker.rounds = worker.lines_listed = worker.lines_fetched = 0
            worker.tally = <int64_t*>(memory + i * size)
            worker.present = worker.tally + species * self.row
            worker.odds = worker.present + foods
            worker.groups = <Group*>(worker.tally + numbers)
            worker.turns = lists + 4 * i * slots
            worker.slots = lists + (4 * i + 1) * slots
            worker.targets = lists + (4 * i + 2) * slots
            worker.flags = <uint8_t*>(lists + (4 * i + 3) * slots)
            worker.jumps = jumps + 2 * i * slots if jumps else <int64_t*>lists
        return 0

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
        kind.road.length = walkers
        kind.road.used = kind.road.queued = kind.road.bands_done = 0
        return 0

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

    cdef int _reserve_again(self, Kind* kind) except -1:
        cdef int64_t thread, animals = self._slots_in_use(kind.index)
        for thread in range(self.threads):
            animals += self.workers[thread].tally[kind.tally + <int>BORN]
        return (<Herd>self.herds[kind.index]).reserve(self._most_growth(kind, animals))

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
