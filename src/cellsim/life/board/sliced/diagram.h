/* A rule as a binary decision diagram. diagram.py writes it.
 *
 * Each node chooses between two earlier results by one cell of the square, in reading order, and
 * the last gives the rule's. Results lie in slots, of which 0 is false and 1 is true. A node is
 * worked out for several vectors at once, so that reading it costs little.
 */
#ifndef CELLSIM_DIAGRAM_H
#define CELLSIM_DIAGRAM_H

#include <stdint.h>

enum { MOST_NODES = 78, DIAGRAM_SLOTS = 64 };

typedef struct {
    uint8_t cell, low, high, out;
} Node;

typedef struct {
    /* 0 if the rule has none. */
    uint8_t count;
    Node nodes[MOST_NODES];
} Diagram;

#endif
