/* Which instruction sets this machine can run. */
#ifndef CELLSIM_CPU_H
#define CELLSIM_CPU_H

#include "_native/backends.h"

#if defined(CELLSIM_X86)
#include <cpuid.h>

/* Whether the CPU has AVX and these `features` of CPUID's leaf 7, and the OS saves these `registers`
   of XCR0. __builtin_cpu_supports needs a runtime library, which Zig lacks on Windows. */
static inline int x86_has(unsigned features, unsigned registers) {
    const unsigned avx = bit_OSXSAVE | bit_AVX | bit_POPCNT;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & avx) != avx) return 0;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & registers) != registers) return 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & features) == features;
}
#endif

/* Slow in a virtual machine, so ask once. */
static inline int cpu_runs(int backend) {
#if defined(CELLSIM_X86)
    const unsigned avx2 = bit_AVX2 | bit_BMI | bit_BMI2, ymm = 0x06, zmm = 0xE6;
    if (backend == BACKEND_AVX2) return x86_has(avx2, ymm);
#ifdef CELLSIM_SIMDE
    if (backend == BACKEND_AVX512) return 1;
#endif
    if (backend == BACKEND_AVX512)
        return x86_has(avx2 | bit_AVX512F | bit_AVX512BW | bit_AVX512VL, zmm);
    if (backend == BACKEND_SSE2) return 1;
#elif defined(CELLSIM_ARM)
    if (backend == BACKEND_NEON) return 1;
#endif
    return backend == BACKEND_PORTABLE;
}

#endif
