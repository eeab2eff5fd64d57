/* Which instruction sets this build has, and which of them this machine can run. */
#ifndef CELLSIM_BACKENDS_H
#define CELLSIM_BACKENDS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Numbered as NAMES in backend.py. */
#define BACKEND_PORTABLE 0
#define BACKEND_SSE2 1
#define BACKEND_AVX2 2
#define BACKEND_AVX512 3
#define BACKEND_NEON 4

#if defined(__GNUC__) && defined(__x86_64__)
#define CELLSIM_X86 1
#include <immintrin.h>
#ifdef CELLSIM_SIMDE /* AVX-512 in software, to test it on a CPU that lacks it. */
#include <simde/x86/avx512/ternarylogic.h>
#endif
#elif defined(__GNUC__) && defined(__aarch64__) && !defined(__AARCH64EB__)
#define CELLSIM_ARM 1
#endif

static inline int backend_usable(int backend) {
#if defined(CELLSIM_X86)
    /* The compiler's test also asks whether the OS saves the registers. */
    if (backend == BACKEND_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
               __builtin_cpu_supports("bmi2");
#ifdef CELLSIM_SIMDE
    if (backend == BACKEND_AVX512) return 1;
#endif
    if (backend == BACKEND_AVX512)
        return backend_usable(BACKEND_AVX2) && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512vl");
    if (backend == BACKEND_SSE2) return 1;
#elif defined(CELLSIM_ARM)
    if (backend == BACKEND_NEON) return 1;
#endif
    return backend == BACKEND_PORTABLE;
}

/* The copy of a template's function FN(name) that was compiled for `backend`. */
#if defined(CELLSIM_X86)
#define FOR_BACKEND(name, backend)                \
    ((backend) == BACKEND_AVX512 ? name##_avx512  \
     : (backend) == BACKEND_AVX2 ? name##_avx2    \
     : (backend) == BACKEND_SSE2 ? name##_sse2    \
                                 : name##_portable)
#elif defined(CELLSIM_ARM)
#define FOR_BACKEND(name, backend) ((backend) == BACKEND_NEON ? name##_neon : name##_portable)
#else
#define FOR_BACKEND(name, backend) ((void)(backend), name##_portable)
#endif

#endif
