/* Compiles the kernel's one loop again for newer x86 processors, and chooses at run time.
   It is the same integer code, so the results are the same. Only the instructions differ. */
#ifndef CELLSIM_ISLAND_TARGETS_H
#define CELLSIM_ISLAND_TARGETS_H

#include <stdint.h>

typedef int (*ChunkRunner)(void *world, void *worker, int64_t chunk, int stages);

/* Defined in tick.pyx. */
static int run_chunk(void *world, void *worker, int64_t chunk, int stages);

#if defined(__GNUC__) && defined(__x86_64__) && !defined(_WIN32)

#define RUNNER(name, features)                                                    \
    __attribute__((target(features), flatten)) static int name(                   \
        void *world, void *worker, int64_t chunk, int stages) {                   \
        return run_chunk(world, worker, chunk, stages);                           \
    }
RUNNER(run_chunk_avx2, "avx2,bmi,bmi2")
RUNNER(run_chunk_avx512, "avx2,bmi,bmi2,avx512f,avx512bw,avx512vl")

/* `level` is the most that may be used: 0 for the baseline, 1 for AVX2, 2 for AVX-512. */
static ChunkRunner best_runner(int level) {
    /* These also check that the operating system saves the registers. */
    if (level < 1 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
        !__builtin_cpu_supports("bmi2"))
        return run_chunk;
    if (level < 2 || !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512vl"))
        return run_chunk_avx2;
    return run_chunk_avx512;
}

#else

static ChunkRunner best_runner(int level) {
    (void)level;
    return run_chunk;
}

#endif
#endif
