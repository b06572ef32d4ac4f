/* Which of the kernels' instruction sets this CPU and its operating system can run. */
#ifndef NBFAST_CPU_H
#define NBFAST_CPU_H

#if defined(_M_X64) && !defined(_M_ARM64EC)
#include <intrin.h>

static int cpuid_has(int leaf, int word, unsigned bits) {
    int words[4];
    __cpuid(words, 0);
    if (words[0] < leaf) return 0;
    __cpuidex(words, leaf, 0);
    return ((unsigned)words[word] & bits) == bits;
}

/* FMA, OSXSAVE and AVX; the system saves the XMM and YMM registers; AVX2. */
static int has_avx2(void) {
    return cpuid_has(1, 2, 1u << 12 | 1u << 27 | 1u << 28) && (_xgetbv(0) & 0x06) == 0x06 && cpuid_has(7, 1, 1u << 5);
}

/* The system saves the mask and ZMM registers; AVX-512 F, DQ, BW and VL. */
static int has_avx512(void) {
    return has_avx2() && (_xgetbv(0) & 0xE6) == 0xE6 && cpuid_has(7, 1, 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31);
}

#elif defined(__x86_64__)
/* The built-ins check XGETBV as well as CPUID. */
#define has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define has_avx512() \
    (has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && \
     __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))

#else
#define has_avx2() 0
#define has_avx512() 0
#endif

#if defined(__aarch64__) || defined(_M_ARM64)
#define has_neon() 1
#else
#define has_neon() 0
#endif

#endif
