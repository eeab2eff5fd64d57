# A stream's key is found by taking the tick-th output of SplitMix64 under the seed, the step-th
# output under that, and so on through species and location.

from libc.math cimport ceil, ldexp
from libc.stdint cimport int64_t, uint64_t

from cellsim._native.machine cimport high_product
from cellsim._native.splitmix cimport branch, draw


cdef inline uint64_t below(uint64_t* state, uint64_t bound) noexcept nogil:
    # Lemire's method: exactly uniform, and it almost never divides. What is certain takes no draw.
    if bound == 1:
        return 0
    cdef uint64_t bits = draw(state)
    while bits * bound < bound and bits * bound < (0 - bound) % bound:
        bits = draw(state)
    return high_product(bits, bound)


cdef inline bint happens(uint64_t* state, uint64_t threshold) noexcept nogil:
    # A threshold is a chance times 2**53, rounded up, so this is `random() < chance`.
    return threshold >> 53 != 0 or draw(state) >> 11 < threshold


cdef inline uint64_t many_happen(
    uint64_t* state, uint64_t threshold, uint64_t undecided
) noexcept nogil:
    # `happens` for each bit of `undecided` at once. A draw gives each of them the next binary
    # digit of its random number, and decides the half whose digit differs from the chance's.
    cdef uint64_t bits, digit, digits = threshold << 11, happened = 0
    if threshold >> 53:
        return undecided
    while undecided and digits:
        digit = 0 - (digits >> 63)
        bits = draw(state)
        happened |= undecided & digit & ~bits
        undecided &= ~(bits ^ digit)
        digits <<= 1
    return happened


cdef inline uint64_t threshold_of(double chance) noexcept nogil:
    return <uint64_t>ceil(ldexp(chance, 53))


cdef inline uint64_t lowest_bits(int64_t count) noexcept nogil:
    return ~0ULL >> (64 - min(count, 64))


cdef class Stream:
    cdef uint64_t state
