# Lists the slots of a block that pass some test, without a branch for each. The test first writes
# a byte for every slot, in a loop that compilers vectorise. One multiplication then gathers eight
# of those bytes into eight bits, and a table gives the positions of the set ones.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset


cdef enum:
    # `sift` reads and writes up to this many items past the end.
    OVERRUN = 8
    # In a smaller block, a plain loop is quicker.
    WORTH_SIFTING = 32


cdef struct Sieve:
    int32_t positions[256][8]
    uint8_t counts[256]


cdef inline uint64_t gathered(const uint8_t* flags) noexcept nogil:
    cdef uint64_t eight = 0
    memcpy(&eight, flags, 8)
    return eight * 0x0102040810204080ULL >> 56


cdef inline void weave(Sieve* sieve) noexcept nogil:
    # Built through `gathered` itself, so that byte order does not matter.
    cdef uint8_t flags[8]
    cdef int pattern, bit
    cdef uint64_t entry
    memset(sieve, 0, sizeof(Sieve))
    for pattern in range(256):
        for bit in range(8):
            flags[bit] = pattern >> bit & 1
        entry = gathered(flags)
        for bit in range(8):
            if flags[bit]:
                sieve.positions[entry][sieve.counts[entry]] = bit
                sieve.counts[entry] += 1


cdef inline int64_t sift(
    const Sieve* sieve, uint8_t* flags, int64_t size, int32_t label, int32_t* slots
) noexcept nogil:
    # Writes `label` plus the position of each set flag, and returns how many there are.
    cdef int32_t found[8]
    cdef uint64_t entry
    cdef int64_t i, count = 0
    cdef uint8_t* end = flags + size
    memset(end, 0, OVERRUN)
    while flags < end:
        entry = gathered(flags)
        for i in range(8):
            found[i] = sieve.positions[entry][i] + label
        memcpy(slots + count, found, sizeof(found))
        count += sieve.counts[entry]
        flags += 8
        label += 8
    return count
