/* Compiles the kernel's one loop again for newer x86 processors, and chooses at run time.
   It is all integer arithmetic, so the results are the same. */
#ifndef CELLSIM_ISLAND_TARGETS_H
#define CELLSIM_ISLAND_TARGETS_H

#include "wide.h"

typedef int (*ChunkRunner)(void *world, void *worker, int64_t chunk, int stages);

/* Defined in tick.pyx. */
static int run_chunk(void *world, void *worker, int64_t chunk, int stages);

#if HAS_WIDE

#define RUNNER(name, features)                                                    \
    __attribute__((target(features), flatten)) static int name(                   \
        void *world, void *worker, int64_t chunk, int stages) {                   \
        return run_chunk(world, worker, chunk, stages);                           \
    }
RUNNER(run_chunk_avx2, "avx2,bmi,bmi2")
RUNNER(run_chunk_avx512, WIDE_FEATURES)

static const ChunkRunner RUNNERS[] = {run_chunk, run_chunk_avx2, run_chunk_avx512};

/* 0 for the baseline, 1 for AVX2, 2 for AVX-512. The checks cover the operating system too. */
static int best_level(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2"))
        return 0;
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") ? 2 : 1;
}

#else

static const ChunkRunner RUNNERS[] = {run_chunk};

static int best_level(void) { return 0; }

#endif
#endif
