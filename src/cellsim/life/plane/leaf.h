/* The bottom of HashLife: step a square of four leaves, and keep its centre. A template.
 *
 * The 64 rows are 64-bit words, held as 8 lines of 8: word k of line i is row 8k + i. The rows above
 * and below a line are then the lines next to it, and only the first and last need their words
 * moved along. What lies outside the square does not matter, since in 16 generations it cannot
 * reach the centre. A leaf is in the same order, as 8 lines of 4 half-width words.
 */
#include "life/rule/rule.h"

#undef PER_LINE
#define PER_LINE (8 / WORDS)

typedef struct {
    vec line[8][PER_LINE];
} FN(Square);

/* WORDS half-width words, each in the low half of a word. */
INLINE vec FN(widen)(const uint32_t *from) {
#if WORDS == 1
    return *from;
#elif BACKEND == BACKEND_AVX2
    return (vec)_mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)from));
#elif BACKEND == BACKEND_AVX512 && !defined(CELLSIM_SIMDE)
    return (vec)_mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)from));
#else
    vec words = {0};
    UNROLLED for (int k = 0; k < WORDS; k++) words[k] = from[k];
    return words;
#endif
}

INLINE vec FN(side_by_side)(const uint32_t *west, const uint32_t *east) {
    return FN(widen)(west) | FN(widen)(east) << 32;
}

INLINE void FN(join_leaves)(FN(Square) *square, const uint32_t *const leaves[4], int plane) {
    const uint32_t *nw = leaves[0] + 32 * plane, *ne = leaves[1] + 32 * plane;
    const uint32_t *sw = leaves[2] + 32 * plane, *se = leaves[3] + 32 * plane;
#if WORDS == 8
    UNROLLED for (int i = 0; i < 8; i += 2) {
        const vec north = FN(side_by_side)(nw + 4 * i, ne + 4 * i);
        const vec south = FN(side_by_side)(sw + 4 * i, se + 4 * i);
        square->line[i][0] = SHUFFLE(north, south, 0, 1, 2, 3, 8, 9, 10, 11);
        square->line[i + 1][0] = SHUFFLE(north, south, 4, 5, 6, 7, 12, 13, 14, 15);
    }
#else
    UNROLLED for (int i = 0; i < 8; i++) {
        UNROLLED for (int k = 0; k < 4; k += WORDS) {
            square->line[i][k / WORDS] = FN(side_by_side)(nw + 4 * i + k, ne + 4 * i + k);
            square->line[i][(k + 4) / WORDS] = FN(side_by_side)(sw + 4 * i + k, se + 4 * i + k);
        }
    }
#endif
}

/* Rows 16 to 47 are words 2 to 5 of each line. */
INLINE void FN(cut_centre)(const FN(Square) *square, uint32_t *leaf) {
#if WORDS >= 4
    typedef uint32_t halves __attribute__((vector_size(4 * WORDS)));
    UNROLLED for (int i = 0; i < 8; i += WORDS / 4) {
#if WORDS == 8
        const vec rows = SHUFFLE(square->line[i][0], square->line[i + 1][0], 2, 3, 4, 5, 10, 11, 12, 13);
#else
        const vec rows = SHUFFLE(square->line[i][0], square->line[i][1], 2, 3, 4, 5);
#endif
        const halves centre = __builtin_convertvector(rows >> 16, halves);
        memcpy(leaf + 4 * i, &centre, sizeof centre);
    }
#else
    for (int i = 0; i < 8; i++) {
        uint64_t rows[8];
        memcpy(rows, square->line[i], sizeof rows);
        for (int k = 0; k < 4; k++) leaf[4 * i + k] = (uint32_t)(rows[k + 2] >> 16);
    }
#endif
}

/* Not inlined: it is long, and is used in every line. */
static TARGET void FN(row_by_table)(const Program *program, const vec rows[3], vec *next) {
    vec cell[9];
    UNROLLED for (int i = 0; i < 3; i++) {
        cell[3 * i] = rows[i] << 1;
        cell[3 * i + 1] = rows[i];
        cell[3 * i + 2] = rows[i] >> 1;
    }
    *next = FN(next_by_table)(program, cell);
}

/* Apply the rule to the live cells of one vector of each line, between `above` and `below`. */
INLINE void FN(step_strip)(const Program *program, int kind, const FN(CountTerms) *terms,
                           FN(Square) *alive, int v, vec above, vec below) {
    vec centre = alive->line[0][v];
    FN(Sum) upper = FN(sum)(above << 1, above >> 1, above);
    FN(Sum) middle = FN(sum)(centre << 1, centre >> 1, centre);
    UNROLLED for (int i = 0; i < 8; i++) {
        const vec under = i < 7 ? alive->line[i + 1][v] : below;
        const FN(Sum) lower = FN(sum)(under << 1, under >> 1, under);
        if (kind == PROGRAM_LIFE) {
            alive->line[i][v] = FN(next_by_life)(FN(count)(upper, middle, lower), centre);
        } else if (kind == PROGRAM_COUNTS) {
            alive->line[i][v] = FN(next_by_counts)(terms, FN(count)(upper, middle, lower), centre);
        } else {
            const vec rows[3] = {above, centre, under};
            FN(row_by_table)(program, rows, &alive->line[i][v]);
        }
        above = centre, centre = under;
        upper = middle, middle = lower;
    }
}

INLINE void FN(step_alive)(const Program *program, int kind, const FN(CountTerms) *terms,
                           FN(Square) *alive) {
    vec above[PER_LINE], below[PER_LINE];
    UNROLLED for (int v = 0; v < PER_LINE; v++) {
        above[v] = FN(one_word_back)(alive->line[7][v ? v - 1 : v], alive->line[7][v]);
        below[v] = FN(one_word_on)(alive->line[0][v], alive->line[0][v + 1 < PER_LINE ? v + 1 : v]);
    }
    for (int v = 0; v < PER_LINE; v++) FN(step_strip)(program, kind, terms, alive, v, above[v], below[v]);
}

/* `kind` and `has_decay` are constants, so that each use keeps only the code that it needs. */
INLINE void FN(run_square)(const Program *program, int kind, int has_decay,
                           const uint32_t *const leaves[4], int generations, uint32_t *centre) {
    const int planes = has_decay ? (int)program->decay_planes : 0;
    FN(Square) alive, decay[MOST_DECAY_PLANES];
    FN(CountTerms) terms;
    FN(load_count_terms)(&terms, program);
    FN(join_leaves)(&alive, leaves, 0);
    for (int plane = 0; plane < planes; plane++) FN(join_leaves)(decay + plane, leaves, 1 + plane);

    for (int generation = 0; generation < generations; generation++) {
        if (!planes) {
            FN(step_alive)(program, kind, &terms, &alive);
            continue;
        }
        FN(Square) next = alive;
        FN(step_alive)(program, kind, &terms, &next);
        for (int i = 0; i < 8; i++) {
            for (int v = 0; v < PER_LINE; v++) {
                vec bits[MOST_DECAY_PLANES];
                for (int plane = 0; plane < planes; plane++) bits[plane] = decay[plane].line[i][v];
                alive.line[i][v] = FN(next_with_decay)(program->states, planes, bits,
                                                       alive.line[i][v], next.line[i][v]);
                for (int plane = 0; plane < planes; plane++) decay[plane].line[i][v] = bits[plane];
            }
        }
    }
    FN(cut_centre)(&alive, centre);
    for (int plane = 0; plane < planes; plane++) FN(cut_centre)(decay + plane, centre + 32 * (1 + plane));
}

/* Write the leaf at the centre of these four, 0 to 16 generations on. */
static TARGET void FN(step_leaves)(const Program *program, const uint32_t *const leaves[4],
                                   int generations, uint32_t *centre) {
    if (program->kind == PROGRAM_TABLE)
        FN(run_square)(program, PROGRAM_TABLE, 1, leaves, generations, centre);
    else if (program->decay_planes)
        FN(run_square)(program, PROGRAM_COUNTS, 1, leaves, generations, centre);
    else if (program->kind == PROGRAM_COUNTS)
        FN(run_square)(program, PROGRAM_COUNTS, 0, leaves, generations, centre);
    else
        FN(run_square)(program, PROGRAM_LIFE, 0, leaves, generations, centre);
}
