# What the steps of a tick work on. A `World` is shared by all threads, and each thread has a
# `Worker` for its scratch lists and its tally. A species is a `Kind`; foods are numbered with the
# species first and the plants after them. Masses are milligrams, and chances are thresholds.
#
# Walkers wait in their species' `Road` between setting out and being admitted. The island is cut
# into chunks of neighbouring locations, which threads claim one by one, and each chunk fills a
# stretch of the road of its own. Reading the stretches in order meets the walkers in order of
# location, however many chunks there are, which is why threads cannot change the result.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t, uintptr_t

from cellsim.island.engine._kernels.herd cimport Arena
from cellsim.island.engine._kernels.sieve cimport Sieve


# These three repeat the numbering of the enums in model.py.
cdef enum Method:
    EAT, REPRODUCE, LIVE, CHOOSE_DIRECTION, CHOOSE_DISTANCE


cdef enum Draws:
    EATING, PAIRING, BREEDING, LIVING, MOVING, ADMITTING, DRAWS


cdef enum Event:
    BORN, EATEN, STARVED, AGED, ADDED, REMOVED, EVENTS


cdef enum:
    MOST_LINES = 1024


cdef struct Food:
    int64_t index
    int64_t weight
    int64_t portion  # the lesser of its weight and the eater's meal
    int64_t own_kind  # 1 if the eater is itself one of these
    uint64_t chance


cdef struct Stretch:
    int64_t start
    int64_t end


cdef struct Road:
    int32_t* targets
    # A walker's record is one word for its source, age and pack, and then its own words.
    int64_t* records
    int64_t* queue  # walkers bound for locations that cannot take them all
    int64_t used
    int64_t queued
    Stretch* chunks
    Stretch* refused  # for each band of destinations, its part of the queue
    int64_t bands
    int64_t bands_done


cdef struct Kind:
    Arena* arena
    Arena layout  # a copy, for a loop to hold in registers while other threads extend the arena
    int64_t index
    int64_t capacity
    int64_t speed
    int64_t meal
    int64_t burn
    int64_t litter
    int64_t nests
    int64_t pack_size
    uint32_t lifespan
    uint32_t maturity
    uint64_t breed_chance
    uint64_t move_chance
    int64_t first_id  # within the ids that one location may give out in a tick
    int64_t* newborn  # the words of a newborn
    Food* diet
    int64_t foods  # `diet` is padded to two with foods that have no odds
    uint8_t* passable  # by terrain; NULL if it can go anywhere
    int overrides  # a bit for each Method that Python answers
    uint64_t keys[6]  # this tick's, for each of the Draws
    int64_t typical  # the mean size of its blocks
    int64_t scratch  # where its part of each worker's lists starts
    Road road


cdef struct PlantKind:
    int64_t weight
    int64_t most
    int64_t* growth  # by terrain


# Calls one overridden method with the given random stream, and returns its answer.
ctypedef int64_t (*Ask)(
    void* asker, int64_t location, Method method, int64_t kind, int64_t slot, int64_t mate,
    uint64_t* state,
) except -1 nogil


cdef struct World:
    int64_t width
    int64_t height
    int64_t locations
    uint8_t* terrain
    Kind* kinds
    int64_t species
    Kind** alive  # the species that have any animals
    int64_t species_alive
    PlantKind* plant_kinds
    int64_t plants
    int64_t* masses  # (locations, plants)
    int64_t next_id
    int64_t ids_per_location
    int64_t chunk_size
    int64_t chunks
    Ask ask
    void* asker


cdef struct Group:
    # One species in the location that a worker is at.
    uint32_t* ages
    int64_t* stomachs
    int64_t size
    int64_t walkers


cdef struct Worker:
    int64_t* tally  # (species, EVENTS)
    int64_t* present  # by food
    int64_t* odds  # running totals over one diet
    Group* groups
    Sieve* sieve
    uint8_t* flags
    int32_t* turns
    int32_t* slots
    int32_t* targets
    int64_t lines_listed
    int64_t lines_fetched
    uintptr_t lines[MOST_LINES]  # of the next location


cdef inline bint overrides(Kind* kind, Method method) noexcept nogil:
    return kind.overrides >> <int>method & 1


cdef inline void record(Worker* worker, int64_t kind, Event event, int64_t count) noexcept nogil:
    worker.tally[kind * <int>EVENTS + <int>event] += count
