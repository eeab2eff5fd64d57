/* A rule, compiled to what the kernels run. program.py writes it.
 *
 * Life has an ending of its own. Any other rule is a polynomial over GF(2), a sum (xor) of
 * products (and), whose coefficients are the program: one step of Horner's scheme is a single
 * three-input instruction, and the time does not depend on the rule.
 *
 * Generations rules keep `decay_planes` more bits per cell: the binary number state - 1 for a dying
 * cell, and 0 for a live or a dead one.
 */
#ifndef CELLSIM_PROGRAM_H
#define CELLSIM_PROGRAM_H

#include <stdint.h>

enum { PROGRAM_LIFE, PROGRAM_COUNTS, PROGRAM_TABLE };
enum { MOST_DECAY_PLANES = 8 };

typedef struct {
    uint64_t kind;
    uint64_t states;
    uint64_t decay_planes;
    /* Five parts of two terms. With n the count of all nine cells, the parts multiply 1, bit 1 of
     * n, n >= 4, those two together, and n >= 8. The second term of each also multiplies bit 0 of
     * n. A term's two bits are the coefficients of 1 and of the centre. The centre's is always 0
     * in the first term and in the last. */
    uint8_t count_terms[16];
    /* Term i multiplies the cells that are set in i << 2, of NW = 256 to SE = 1. Its four bits
     * are the coefficients of 1, SE, S and S * SE. */
    uint8_t table_terms[128];
} Program;

#endif
