/* Gives portable names to two instructions that C lacks.
 *
 * prefetch    starts loading the cache line at an address, and never faults
 * lowest_bit  returns the position of the lowest set bit of a number that is not 0
 */
#ifndef NBFAST_BITS_H
#define NBFAST_BITS_H

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#if defined(_M_ARM64)
#define prefetch(p) __prefetch(p)
#else
#define prefetch(p) _mm_prefetch((const char *)(p), _MM_HINT_T0)
#endif
static __forceinline int lowest_bit(unsigned long long bits) {
    unsigned long position;
    _BitScanForward64(&position, bits);
    return (int)position;
}
#else
#define prefetch(p) __builtin_prefetch(p, 0, 3)
#define lowest_bit __builtin_ctzll
#endif

#endif
