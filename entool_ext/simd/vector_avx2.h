/* vector.h for AVX2 with FMA. */
#include <immintrin.h>

#define D_LANES 4
#define F_LANES 8
#define REGISTERS 16
typedef __m256d vd;
typedef __m256 vf;
typedef __m256d md;
typedef __m256 mf;

INLINE __m256i d_first(int n) { return _mm256_cmpgt_epi64(_mm256_set1_epi64x(n), _mm256_setr_epi64x(0, 1, 2, 3)); }
INLINE __m256i f_first(int n) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

#define OPERATIONS(p, T, V, s)                                                                      \
    INLINE V p##load(const T *at) { return _mm256_loadu_##s(at); }                                  \
    INLINE void p##store(T *at, V a) { _mm256_storeu_##s(at, a); }                                  \
    INLINE V p##load_first(const T *at, int n) { return _mm256_maskload_##s(at, p##first(n)); }     \
    INLINE void p##store_first(T *at, V a, int n) { _mm256_maskstore_##s(at, p##first(n), a); }     \
    INLINE V p##set(T x) { return _mm256_set1_##s(x); }                                             \
    INLINE V p##zero(void) { return _mm256_setzero_##s(); }                                         \
    INLINE V p##add(V a, V b) { return _mm256_add_##s(a, b); }                                      \
    INLINE V p##sub(V a, V b) { return _mm256_sub_##s(a, b); }                                      \
    INLINE V p##mul(V a, V b) { return _mm256_mul_##s(a, b); }                                      \
    INLINE V p##div(V a, V b) { return _mm256_div_##s(a, b); }                                      \
    INLINE V p##min(V a, V b) { return _mm256_min_##s(a, b); }                                      \
    INLINE V p##max(V a, V b) { return _mm256_max_##s(a, b); }                                      \
    INLINE V p##abs(V a) { return _mm256_andnot_##s(p##set((T)-0.0), a); }                          \
    INLINE V p##sqrt(V a) { return _mm256_sqrt_##s(a); }                                            \
    INLINE V p##fma(V a, V b, V c) { return _mm256_fmadd_##s(a, b, c); }                            \
    INLINE V p##fnma(V a, V b, V c) { return _mm256_fnmadd_##s(a, b, c); }                          \
    INLINE V p##less(V a, V b) { return _mm256_cmp_##s(a, b, _CMP_LT_OQ); }                         \
    INLINE V p##less_equal(V a, V b) { return _mm256_cmp_##s(a, b, _CMP_LE_OQ); }                   \
    INLINE V p##select(V m, V a, V b) { return _mm256_blendv_##s(b, a, m); }                        \
    INLINE V p##add_where(V m, V a, V b) { return _mm256_add_##s(a, _mm256_and_##s(m, b)); }        \
    INLINE unsigned p##bits(V m) { return (unsigned)_mm256_movemask_##s(m); }                       \
    INLINE V p##round(V a) { return _mm256_round_##s(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); }

OPERATIONS(d_, double, vd, pd)
OPERATIONS(f_, float, vf, ps)
#undef OPERATIONS

typedef __m256i vi;
INLINE vi i_load(const int32_t *at) { return _mm256_loadu_si256((const vi *)at); }
INLINE void i_store(int32_t *at, vi a) { _mm256_storeu_si256((vi *)at, a); }
INLINE vi i_count_where(mf m, vi a) { return _mm256_sub_epi32(a, _mm256_castps_si256(m)); } /* true is -1 */

INLINE double d_sum(vd a) {
    const __m128d half = _mm_add_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return _mm_cvtsd_f64(_mm_add_sd(half, _mm_unpackhi_pd(half, half)));
}
INLINE float f_sum(vf a) {
    const __m128 half = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    const __m128 quarter = _mm_add_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_add_ss(quarter, _mm_movehdup_ps(quarter)));
}

/* Adding 2^52 leaves the biased exponent in the lowest bits, from where a shift moves it into place. */
INLINE vd d_times_two_to(vd a, vd n) {
    const __m256i biased = _mm256_castpd_si256(d_add(n, d_set(4503599627370496.0 + 1023)));
    return d_mul(a, _mm256_castsi256_pd(_mm256_slli_epi64(biased, 52)));
}
INLINE vf f_times_two_to(vf a, vf n) {
    const __m256i biased = _mm256_castps_si256(f_add(n, f_set(8388608.f + 127)));
    return f_mul(a, _mm256_castsi256_ps(_mm256_slli_epi32(biased, 23)));
}
