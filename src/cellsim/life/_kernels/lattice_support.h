/* What lattice.pyx cannot say in Cython: the choice of a back end, and atomic counters. */
#include "layout.h"

#define TEMPLATE "rows.h"
#include "each_backend.h"

#define step_rows(backend, ...) FOR_BACKEND(step_rows, backend)(__VA_ARGS__)
#define close_row(backend, ...) FOR_BACKEND(close_row, backend)(__VA_ARGS__)

#ifdef _WIN32
#include <windows.h>
#define yield_core() SwitchToThread()
#else
#include <sched.h>
#define yield_core() sched_yield()
#endif

/* Returns the value before the addition. */
static inline int64_t add_atomically(int64_t *counter, int64_t amount) {
#ifdef _MSC_VER
    return InterlockedExchangeAdd64(counter, amount);
#else
    return __atomic_fetch_add(counter, amount, __ATOMIC_ACQ_REL);
#endif
}

/* Add one to a counter if it holds `value`, and say whether it did. */
static inline int claim(int64_t *counter, int64_t value) {
#ifdef _MSC_VER
    return InterlockedCompareExchange64(counter, value + 1, value) == value;
#else
    return __sync_bool_compare_and_swap(counter, value, value + 1);
#endif
}

/* Return a counter once it is at least `value`. Waits are far shorter than a sleep, so this spins,
 * but lets any other thread have the core. */
static inline int64_t wait_until(int64_t *counter, int64_t value) {
    int64_t now;
    while ((now = add_atomically(counter, 0)) < value) yield_core();
    return now;
}
