/* One generation of a vector of cells, given their neighbours. See program.h. */
#include "program.h"
#include "vector.h"

/* The live cells among three in a line. Each line's sum serves the three squares that hold it. */
typedef struct {
    vec ones, twos;
} FN(Sum);

INLINE FN(Sum) FN(sum)(vec a, vec b, vec c) {
    FN(Sum) sum;
    FN(add)(a, b, c, &sum.ones, &sum.twos);
    return sum;
}

/* The count of all nine cells: ones + 2 * (twos + more_twos) + 4 * fours. */
typedef struct {
    vec ones, twos, more_twos, fours;
} FN(Count);

INLINE FN(Count) FN(count)(FN(Sum) a, FN(Sum) b, FN(Sum) c) {
    FN(Count) count;
    FN(add)(a.ones, b.ones, c.ones, &count.ones, &count.twos);
    FN(add)(a.twos, b.twos, c.twos, &count.more_twos, &count.fours);
    return count;
}

/* Three of the nine are alive, or four with the centre among them. */
INLINE vec FN(next_by_life)(FN(Count) n, vec centre) {
#if BACKEND == BACKEND_AVX512
    /* A shortest circuit, found by search. It also passes a count of 0, which has no centre. */
    const vec exactly_one = TERNARY(0x16, n.twos, n.more_twos, n.fours);
    const vec three_or_four = TERNARY(0x61, exactly_one, n.fours, n.ones);
    return TERNARY(0xE0, three_or_four, centre, n.ones);
#else
    const vec twos = n.twos ^ n.more_twos, fours = n.fours ^ (n.twos & n.more_twos);
    return (n.ones ^ fours) & (twos ^ fours) & (centre | n.ones);
#endif
}

/* The terms as vectors, to be set up once, outside the loop. */
typedef struct {
    vec term[20];
} FN(CountTerms);

INLINE void FN(load_count_terms)(FN(CountTerms) *terms, const Program *program) {
    UNROLLED for (int i = 0; i < 20; i++) terms->term[i] = FN(splat)(program->count_terms[i]);
}

INLINE vec FN(by_ones_and_centre)(const vec *term, vec ones, vec centre) {
    return FN(xor_and)(FN(xor_and)(term[0], term[1], centre),
                       FN(xor_and)(term[2], term[3], centre), ones);
}

INLINE vec FN(next_by_counts)(const FN(CountTerms) *terms, FN(Count) n, vec centre) {
    const vec *term = terms->term;
    const vec twos = n.twos ^ n.more_twos;
    const vec fours = FN(xor_and)(n.fours, n.twos, n.more_twos);
    const vec eights = LOGIC(0x80, n.fours, n.twos, n.more_twos, n.fours & (n.twos & n.more_twos));
    /* Terms 1 and 19 are left out: no cell is alive at a count of 0, and all are at 9. */
    const vec first = FN(xor_and)(term[0], FN(xor_and)(term[2], term[3], centre), n.ones);
    const vec last = FN(xor_and)(FN(xor_and)(term[16], term[17], centre), term[18], n.ones);
    const vec low = FN(xor_and)(first, FN(by_ones_and_centre)(term + 4, n.ones, centre), twos);
    const vec high = FN(xor_and)(FN(by_ones_and_centre)(term + 8, n.ones, centre),
                                 FN(by_ones_and_centre)(term + 12, n.ones, centre), twos);
    return FN(xor_and)(FN(xor_and)(low, high, fours), last, eights);
}

/* Horner's scheme over three cells: `part[i]` multiplies those of (a, b, c) that are set in i. */
INLINE vec FN(fold)(const vec part[8], vec a, vec b, vec c) {
    const vec low = FN(xor_and)(FN(xor_and)(part[0], part[1], c), FN(xor_and)(part[2], part[3], c), b);
    const vec high = FN(xor_and)(FN(xor_and)(part[4], part[5], c), FN(xor_and)(part[6], part[7], c), b);
    return FN(xor_and)(low, high, a);
}

/* `cell` is the square in reading order, from NW to SE. */
INLINE vec FN(next_by_table)(const Program *program, const vec cell[9]) {
    const vec factor[4] = {FN(splat)(~(uint64_t)0), cell[8], cell[7], cell[7] & cell[8]};
    vec of_last_two[16], of_last_five[16], part[8];
    of_last_two[0] = FN(splat)(0);
    UNROLLED for (int bit = 0; bit < 4; bit++) {
        UNROLLED for (int i = 0; i < 1 << bit; i++)
            of_last_two[(1 << bit) + i] = of_last_two[i] ^ factor[bit];
    }
    UNROLLED for (int group = 0; group < 16; group++) {
        UNROLLED for (int i = 0; i < 8; i++) part[i] = of_last_two[program->table_terms[8 * group + i]];
        of_last_five[group] = FN(fold)(part, cell[4], cell[5], cell[6]);
    }
    return FN(xor_and)(FN(fold)(of_last_five, cell[1], cell[2], cell[3]),
                       FN(fold)(of_last_five + 8, cell[1], cell[2], cell[3]), cell[0]);
}

/* Finish a Generations step. `next` is what the rule gave for the cells that are `alive`.
 * Advances the `planes` vectors of `decay`, lowest bit first, and returns the live cells. */
INLINE vec FN(next_with_decay)(uint64_t states, int planes, vec *decay, vec alive, vec next) {
    vec dying = FN(splat)(0), expired = FN(splat)(~(uint64_t)0);
    for (int bit = 0; bit < planes; bit++) {
        dying |= decay[bit];
        /* No count passes the last, so one that has all of its bits is the last. */
        expired &= decay[bit] | FN(splat)(((states - 2) >> bit & 1) - 1);
    }
    vec carry = dying | (alive & ~next);
    for (int bit = 0; bit < planes; bit++) {
        const vec old = decay[bit];
        decay[bit] = (old ^ carry) & ~expired;
        carry &= old;
    }
    return next & ~dying;
}
