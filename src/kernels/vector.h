/* Defines vectors of LANES doubles. This is the only code that differs between instruction sets.
 *
 * vec      LANES doubles; loads and stores need no alignment
 * vmask    the result of a comparison, false for NaN
 * vtail    selects the first 1..LANES doubles; vload_tail gives zeros past them, and touches no memory there
 * vpow2    2^n, from a double whose low bits hold n + 1023
 * vbiased  the reverse: 2^52 + the exponent field of a positive double
 * vpick    list[code % 16] in each lane, where CAN_PICK; only AVX-512 does that in one instruction
 * vfrom_int64  the nearest double to each lane's bits as an int64
 * TILE     classes that a panel scores at once, to fill the registers without spilling
 *
 * For the screen, a lane holds a pair of floats in place of a double, and is moved about as one:
 * pvec     the same bits as floats, for arithmetic; as_floats and as_lanes convert
 * pjoin    the doubles of a and then those of b, as floats
 * pzip     lane i is (a[i], b[i])
 * psum     the sum of each pair, as a double
 */
#ifndef NBFAST_VECTOR_H
#define NBFAST_VECTOR_H

#include <math.h>
#include <stdint.h>

#include "bits.h"

/* The kernels pass constants to inline functions to specialise loops, so inlining is not optional. */
#undef CYTHON_INLINE
#if defined(_MSC_VER) && !defined(__clang__)
#define CYTHON_INLINE __forceinline
#else
#define CYTHON_INLINE inline __attribute__((always_inline))
#endif

#if defined(NBFAST_AVX512)
#include <immintrin.h>
#define LANES 8
#define TILE 4
typedef __m512d vec;
typedef __mmask8 vmask;
typedef __mmask8 vtail;
#define vset _mm512_set1_pd
#define vload _mm512_loadu_pd
#define vstore _mm512_storeu_pd
#define vadd _mm512_add_pd
#define vsub _mm512_sub_pd
#define vmul _mm512_mul_pd
#define vdiv _mm512_div_pd
#define vfma _mm512_fmadd_pd
#define vfnma _mm512_fnmadd_pd
#define vmax _mm512_max_pd
#define vmin _mm512_min_pd
#define vor _mm512_or_pd
#define vabs _mm512_abs_pd
#define vfloor(a) _mm512_roundscale_pd(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#define vle(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ)
#define vand _kand_mask8
#define vall(m) ((m) == 0xFF)
#define vselect(m, a, b) _mm512_mask_blend_pd(m, b, a)
#define vtail_of(n) ((vtail)((1u << (n)) - 1))
#define vload_tail(p, t) _mm512_maskz_loadu_pd(t, p)
#define vstore_int(p, a) _mm256_storeu_si256((__m256i *)(p), _mm512_cvttpd_epi32(a))
#define vpow2(a) _mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(a), 52))
#define vbiased(a) vor(_mm512_castsi512_pd(_mm512_srli_epi64(_mm512_castpd_si512(a), 52)), vset(0x1p52))
#define vfrom_int64(a) _mm512_cvtepi64_pd(_mm512_castpd_si512(a))
#define CAN_PICK 1
#define vpick(list, code) _mm512_permutex2var_pd(vload(list), _mm512_cvttpd_epi64(code), vload((list) + 8))
typedef __m512 pvec;
#define as_floats _mm512_castpd_ps
#define as_lanes _mm512_castps_pd
#define padd _mm512_add_ps
#define pfma _mm512_fmadd_ps
#define pjoin(a, b) as_lanes(_mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(a)), _mm512_cvtpd_ps(b), 1))
static CYTHON_INLINE vec pzip(vec a, vec b) {
    __m512i order = _mm512_setr_epi32(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    return as_lanes(_mm512_permutexvar_ps(order, as_floats(pjoin(a, b))));
}
static CYTHON_INLINE vec psum(pvec a) {
    __m512i sums = _mm512_castps_si512(padd(a, _mm512_movehdup_ps(a)));
    return _mm512_cvtps_pd(_mm256_castsi256_ps(_mm512_cvtepi64_epi32(sums)));
}
static CYTHON_INLINE void vtranspose(vec *v) {
    vec pairs[8], quads[8];
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm512_unpacklo_pd(v[i], v[i + 1]);
        pairs[i + 1] = _mm512_unpackhi_pd(v[i], v[i + 1]);
    }
    for (int i = 0; i < 4; i++) {
        int at = i / 2 * 4 + i % 2;
        quads[at] = _mm512_shuffle_f64x2(pairs[at], pairs[at + 2], 0x88);
        quads[at + 2] = _mm512_shuffle_f64x2(pairs[at], pairs[at + 2], 0xDD);
    }
    for (int i = 0; i < 4; i++) {
        v[i] = _mm512_shuffle_f64x2(quads[i], quads[i + 4], 0x88);
        v[i + 4] = _mm512_shuffle_f64x2(quads[i], quads[i + 4], 0xDD);
    }
}

#elif defined(NBFAST_AVX2)
#include <immintrin.h>
#define LANES 4
#define TILE 2
typedef __m256d vec;
typedef __m256d vmask;
typedef __m256i vtail;
#define vset _mm256_set1_pd
#define vload _mm256_loadu_pd
#define vstore _mm256_storeu_pd
#define vadd _mm256_add_pd
#define vsub _mm256_sub_pd
#define vmul _mm256_mul_pd
#define vdiv _mm256_div_pd
#define vfma _mm256_fmadd_pd
#define vfnma _mm256_fnmadd_pd
#define vmax _mm256_max_pd
#define vmin _mm256_min_pd
#define vor _mm256_or_pd
#define vabs(a) _mm256_andnot_pd(vset(-0.0), a)
#define vfloor _mm256_floor_pd
#define vle(a, b) _mm256_cmp_pd(a, b, _CMP_LE_OQ)
#define vand _mm256_and_pd
#define vall(m) (_mm256_movemask_pd(m) == 0xF)
#define vselect(m, a, b) _mm256_blendv_pd(b, a, m)
#define vtail_of(n) _mm256_cmpgt_epi64(_mm256_set1_epi64x(n), _mm256_setr_epi64x(0, 1, 2, 3))
#define vload_tail _mm256_maskload_pd
#define vstore_int(p, a) _mm_storeu_si128((__m128i *)(p), _mm256_cvttpd_epi32(a))
#define vpow2(a) _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(a), 52))
#define vbiased(a) vor(_mm256_castsi256_pd(_mm256_srli_epi64(_mm256_castpd_si256(a), 52)), vset(0x1p52))
/* Each half is exact as the low bits of a power of two, and only their sum rounds. 2^63 takes away the sign. */
static CYTHON_INLINE vec vfrom_int64(vec a) {
    vec low = _mm256_castps_pd(_mm256_blend_ps(_mm256_castpd_ps(a), _mm256_castpd_ps(vset(0x1p52)), 0xAA));
    vec high = _mm256_xor_pd(_mm256_castsi256_pd(_mm256_srli_epi64(_mm256_castpd_si256(a), 32)), vset(0x1p84 + 0x1p63));
    return vadd(vsub(high, vset(0x1p84 + 0x1p63 + 0x1p52)), low);
}
typedef __m256 pvec;
#define as_floats _mm256_castpd_ps
#define as_lanes _mm256_castps_pd
#define padd _mm256_add_ps
#define pfma _mm256_fmadd_ps
#define pjoin(a, b) as_lanes(_mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a)))
static CYTHON_INLINE vec pzip(vec a, vec b) {
    __m128 firsts = _mm256_cvtpd_ps(a), seconds = _mm256_cvtpd_ps(b);
    return as_lanes(_mm256_set_m128(_mm_unpackhi_ps(firsts, seconds), _mm_unpacklo_ps(firsts, seconds)));
}
static CYTHON_INLINE vec psum(pvec a) {
    return _mm256_cvtps_pd(_mm_hadd_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1)));
}
static CYTHON_INLINE void vtranspose(vec *v) {
    vec a = _mm256_unpacklo_pd(v[0], v[1]), b = _mm256_unpackhi_pd(v[0], v[1]);
    vec c = _mm256_unpacklo_pd(v[2], v[3]), d = _mm256_unpackhi_pd(v[2], v[3]);
    v[0] = _mm256_permute2f128_pd(a, c, 0x20);
    v[1] = _mm256_permute2f128_pd(b, d, 0x20);
    v[2] = _mm256_permute2f128_pd(a, c, 0x31);
    v[3] = _mm256_permute2f128_pd(b, d, 0x31);
}

#elif defined(NBFAST_NEON)
#include <arm_neon.h>
#define LANES 2
#define TILE 4
typedef float64x2_t vec;
typedef uint64x2_t vmask;
typedef int vtail;
#define vset vdupq_n_f64
#define vload vld1q_f64
#define vstore vst1q_f64
#define vadd vaddq_f64
#define vsub vsubq_f64
#define vmul vmulq_f64
#define vdiv vdivq_f64
#define vfma(a, b, c) vfmaq_f64(c, a, b)
#define vfnma(a, b, c) vfmsq_f64(c, a, b)
#define vmax vmaxq_f64
#define vmin vminq_f64
#define vor(a, b) vreinterpretq_f64_u64(vorrq_u64(vreinterpretq_u64_f64(a), vreinterpretq_u64_f64(b)))
#define vabs vabsq_f64
#define vfloor vrndmq_f64
#define vle vcleq_f64
#define vand vandq_u64
#define vall(m) (vminvq_u32(vreinterpretq_u32_u64(m)) != 0)
#define vselect vbslq_f64
#define vtail_of(n) ((vtail)(n))
#define vload_tail(p, t) ((t) == 2 ? vld1q_f64(p) : vcombine_f64(vld1_f64(p), vdup_n_f64(0)))
#define vstore_int(p, a) vst1_s32(p, vmovn_s64(vcvtq_s64_f64(a)))
#define vpow2(a) vreinterpretq_f64_u64(vshlq_n_u64(vreinterpretq_u64_f64(a), 52))
#define vbiased(a) vor(vreinterpretq_f64_u64(vshrq_n_u64(vreinterpretq_u64_f64(a), 52)), vset(0x1p52))
#define vfrom_int64(a) vcvtq_f64_s64(vreinterpretq_s64_f64(a))
typedef float32x4_t pvec;
#define as_floats vreinterpretq_f32_f64
#define as_lanes vreinterpretq_f64_f32
#define padd vaddq_f32
#define pfma(a, b, c) vfmaq_f32(c, a, b)
#define pjoin(a, b) as_lanes(vcvt_high_f32_f64(vcvt_f32_f64(a), b))
static CYTHON_INLINE vec pzip(vec a, vec b) { return pjoin(vzip1q_f64(a, b), vzip2q_f64(a, b)); }
static CYTHON_INLINE vec psum(pvec a) { return vcvt_f64_f32(vget_low_f32(vpaddq_f32(a, a))); }
static CYTHON_INLINE void vtranspose(vec *v) {
    vec first = vzip1q_f64(v[0], v[1]);
    v[1] = vzip2q_f64(v[0], v[1]);
    v[0] = first;
}

#else /* Portable C, for any CPU. */
#define LANES 1
#define TILE 2
typedef double vec;
typedef int vmask;
typedef int vtail;
#define vset(x) ((double)(x))
#define vload(p) (*(p))
#define vstore(p, a) (*(p) = (a))
#define vadd(a, b) ((a) + (b))
#define vsub(a, b) ((a) - (b))
#define vmul(a, b) ((a) * (b))
#define vdiv(a, b) ((a) / (b))
#define vfma(a, b, c) ((a) * (b) + (c))
#define vfnma(a, b, c) ((c) - (a) * (b))
#define vabs fabs
#define vfloor floor
#define vle(a, b) ((a) <= (b))
#define vand(m, n) ((m) & (n))
#define vall(m) (m)
#define vtail_of(n) ((vtail)(n))
#define vload_tail(p, t) ((void)(t), *(p))
#define vstore_int(p, a) (*(p) = (int32_t)(a))
#define vtranspose(v) ((void)(v))
static CYTHON_INLINE vec vmax(vec a, vec b) { return a > b ? a : b; }
static CYTHON_INLINE vec vmin(vec a, vec b) { return a < b ? a : b; }
typedef struct { float first, second; } pvec;
typedef union { double number; uint64_t bits; pvec pair; } vbits;
/* This selects with bit operations, because a branch on the data would be mispredicted. */
static CYTHON_INLINE vec vselect(vmask m, vec a, vec b) {
    return (vbits){.bits = (vbits){b}.bits ^ (((vbits){a}.bits ^ (vbits){b}.bits) & (0 - (uint64_t)m))}.number;
}
#define vor(a, b) ((vbits){.bits = (vbits){a}.bits | (vbits){b}.bits}.number)
#define vpow2(a) ((vbits){.bits = (vbits){a}.bits << 52}.number)
#define vbiased(a) (0x1p52 + (double)((vbits){a}.bits >> 52))
#define vfrom_int64(a) ((double)(int64_t)(vbits){a}.bits)
#define as_floats(a) ((vbits){a}.pair)
#define as_lanes(a) ((vbits){.pair = a}.number)
#define pjoin(a, b) ((vbits){.pair = {(float)(a), (float)(b)}}.number)
#define pzip pjoin
static CYTHON_INLINE pvec padd(pvec a, pvec b) { return (pvec){a.first + b.first, a.second + b.second}; }
static CYTHON_INLINE pvec pfma(pvec a, pvec b, pvec c) {
    return (pvec){a.first * b.first + c.first, a.second * b.second + c.second};
}
static CYTHON_INLINE vec psum(pvec a) { return a.first + a.second; }
#endif

/* Loads a vector that is used several times. With AVX2, GCC would load it for each use, and loads then set the pace. */
static CYTHON_INLINE vec vload_once(const double *source) {
    vec loaded = vload(source);
#if defined(NBFAST_AVX2) && defined(__GNUC__)
    __asm__("" : "+x"(loaded));
#endif
    return loaded;
}

#ifndef CAN_PICK
#define CAN_PICK 0
#define vpick(list, code) ((void)(list), code)
#endif

#endif
