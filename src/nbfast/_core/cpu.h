/* Which of the kernels' instruction sets this CPU and its operating system can run.
 *
 * It asks the CPU itself. The compilers' built-ins need a runtime library, and some answer no where that is missing.
 */
#ifndef NBFAST_CPU_H
#define NBFAST_CPU_H

#if (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC)

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
static void read_cpuid(unsigned leaf, unsigned *words) { __cpuidex((int *)words, (int)leaf, 0); }
static unsigned saved_registers(void) { return (unsigned)_xgetbv(0); }
#else
static void read_cpuid(unsigned leaf, unsigned *words) {
    __asm__("cpuid" : "=a"(words[0]), "=b"(words[1]), "=c"(words[2]), "=d"(words[3]) : "a"(leaf), "c"(0));
}
static unsigned saved_registers(void) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0)); /* volatile, as it faults before its check */
    return low;
}
#endif

enum { CPUID_EAX, CPUID_EBX, CPUID_ECX };

static int cpuid_has(unsigned leaf, int word, unsigned bits) {
    unsigned words[4];
    read_cpuid(leaf & 0x80000000u, words); /* gives the last leaf of the basic or of the extended range */
    if (words[CPUID_EAX] < leaf) return 0;
    read_cpuid(leaf, words);
    return (words[word] & bits) == bits;
}

/* MSVC's /arch options let it emit more than the kernels spell out: BMI and LZCNT here, and AVX-512 CD below. */
static int has_avx2(void) {
    return cpuid_has(1, CPUID_ECX, 1u << 12 | 1u << 27 | 1u << 28) && /* FMA, OSXSAVE, AVX */
           (saved_registers() & 0x06) == 0x06 &&                      /* XMM and YMM */
           cpuid_has(7, CPUID_EBX, 1u << 3 | 1u << 5 | 1u << 8) &&    /* BMI1, AVX2, BMI2 */
           cpuid_has(0x80000001u, CPUID_ECX, 1u << 5);                /* LZCNT */
}

#if defined(__APPLE__)
/* Before 12.2, macOS loses the mask registers in a signal. Few Macs have AVX-512, so none uses it. */
#define has_avx512() 0
#else
static int has_avx512(void) {
    return has_avx2() && (saved_registers() & 0xE6) == 0xE6 && /* the mask and ZMM registers */
           cpuid_has(7, CPUID_EBX, 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31); /* F, DQ, CD, BW, VL */
}
#endif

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
