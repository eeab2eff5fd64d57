/* leaf.h, for each instruction set. */
#ifndef CELLSIM_HASHLIFE_H
#define CELLSIM_HASHLIFE_H

#define TEMPLATE "life/plane/leaf.h"
#include "_native/each_backend.h"

typedef void (*LeafStepper)(const Program *, const uint32_t *const *, int, uint32_t *);

static inline LeafStepper leaf_stepper(int backend) { return FOR_BACKEND(step_leaves, backend); }

#endif
