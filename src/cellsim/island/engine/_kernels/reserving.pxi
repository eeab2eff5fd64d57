# The working memory of a pass, which later passes reuse.

@cython.internal
cdef class Workspace(Description):
    cdef Sieve sieve
    cdef Worker* workers
    cdef int64_t threads
    cdef int64_t* admissions  # pairs of species and band
    cdef dict buffers
    cdef list herds
    cdef int64_t* events  # the ledger's
    cdef bint grows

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
        return <char*><bytes>buffer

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

    cdef int64_t _slots_in_use(self, int64_t index) except -1:
        # At most: those who have died in this tick may still have theirs.
        cdef int64_t event, slots = (<Herd>self.herds[index]).population
        for event in range(1, EVENTS):
            slots += self.events[event * self.world.species + index]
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
            kind.is_sparse = animals <= SPARSE * world.locations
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
        return slots

    cdef int _reserve_again(self, Kind* kind) except -1:
        cdef int64_t thread, animals = self._slots_in_use(kind.index)
        for thread in range(self.threads):
            animals += self.workers[thread].tally[kind.tally + <int>BORN]
        return (<Herd>self.herds[kind.index]).reserve(self._most_growth(kind, animals))

    cdef void _want(self, Kind* kind) noexcept:
        cdef uint64_t* wanted = self.world.wanted
        cdef const uint64_t* occupied = kind.arena.occupied
        cdef int64_t word
        for word in range(bitmap_words(self.world.locations)):
            wanted[word] |= occupied[word]

    cdef void _choose_locations(self) noexcept:
        cdef World* world = &self.world
        cdef int64_t i
        cdef bint for_everyone = False, everywhere = False
        memset(world.wanted, 0, 8 * bitmap_words(world.locations))
        for i in range(world.step_count):
            if world.steps[i].stage == SPECIES_STEP:
                self._want(world.steps[i].kind)
            elif world.steps[i].stage == PLACE_STEP:
                everywhere = True
            elif world.steps[i].stage != GROW_STEP:
                for_everyone = True
        world.gathers = False
        for i in range(world.species_alive):
            world.gathers |= world.alive[i].is_sparse
            if for_everyone:
                self._want(world.alive[i])
        # Who jumps while eating breeds by the food that stood where it lands.
        if world.eats and world.jumps:
            everywhere, world.gathers = True, False
        if everywhere:
            fill_bitmap(world.wanted, world.locations)

    cdef int _seat_workers(self, int64_t slots, int64_t scratch_bytes) except -1:
        cdef int64_t i, species = self.world.species, foods = species + self.world.plants
        cdef int64_t numbers = species * self.row + 2 * foods + 2
        cdef int64_t size = 8 * numbers + species * (sizeof(Group) + sizeof(Kind*)) + PADDING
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
            worker.word_fetched = -1
            worker.tally = <int64_t*>(memory + i * size)
            worker.present = worker.tally + species * self.row
            worker.odds = worker.present + foods
            worker.groups = <Group*>(worker.tally + numbers)
            worker.kinds = <Kind**>(worker.groups + species)
            worker.kind_count = self.world.species_alive
            memcpy(worker.kinds, self.world.alive, worker.kind_count * sizeof(Kind*))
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
