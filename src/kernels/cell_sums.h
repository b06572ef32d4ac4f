/* Eight 32-bit sums, to which runs of 16-bit cells are added.
 *
 * GCC turns the plain loop into vector code only in some surroundings, and a row takes half as long again without.
 */
#ifndef NBFAST_CELL_SUMS_H
#define NBFAST_CELL_SUMS_H

#include <stdint.h>

#if defined(NBFAST_AVX2) || defined(NBFAST_AVX512)
#include <immintrin.h>
typedef union { __m256i vector; int32_t lanes[8]; } cell_sums;

static inline void add_eight_cells(cell_sums *sums, const int16_t *cells) {
    sums->vector = _mm256_add_epi32(sums->vector, _mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)cells)));
}
#else
typedef struct { int32_t lanes[8]; } cell_sums;

static inline void add_eight_cells(cell_sums *sums, const int16_t *cells) {
    for (int i = 0; i < 8; i++) sums->lanes[i] += cells[i];
}
#endif

#endif
