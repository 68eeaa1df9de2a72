/* vector.h for AVX-512. */
#include <immintrin.h>

#define D_LANES 8
#define F_LANES 16
#define REGISTERS 32
typedef __m512d vd;
typedef __m512 vf;
typedef __mmask8 md;
typedef __mmask16 mf;

#define OPERATIONS(p, T, V, M, s)                                                                           \
    INLINE V p##load(const T *at) { return _mm512_loadu_##s(at); }                                          \
    INLINE void p##store(T *at, V a) { _mm512_storeu_##s(at, a); }                                          \
    INLINE V p##load_first(const T *at, int n) { return _mm512_maskz_loadu_##s((M)((1u << n) - 1), at); }   \
    INLINE void p##store_first(T *at, V a, int n) { _mm512_mask_storeu_##s(at, (M)((1u << n) - 1), a); }    \
    INLINE V p##set(T x) { return _mm512_set1_##s(x); }                                                     \
    INLINE V p##zero(void) { return _mm512_setzero_##s(); }                                                 \
    INLINE V p##add(V a, V b) { return _mm512_add_##s(a, b); }                                              \
    INLINE V p##sub(V a, V b) { return _mm512_sub_##s(a, b); }                                              \
    INLINE V p##mul(V a, V b) { return _mm512_mul_##s(a, b); }                                              \
    INLINE V p##div(V a, V b) { return _mm512_div_##s(a, b); }                                              \
    INLINE V p##min(V a, V b) { return _mm512_min_##s(a, b); }                                              \
    INLINE V p##max(V a, V b) { return _mm512_max_##s(a, b); }                                              \
    INLINE V p##abs(V a) { return _mm512_abs_##s(a); }                                                      \
    INLINE V p##sqrt(V a) { return _mm512_sqrt_##s(a); }                                                    \
    INLINE V p##fma(V a, V b, V c) { return _mm512_fmadd_##s(a, b, c); }                                    \
    INLINE V p##fnma(V a, V b, V c) { return _mm512_fnmadd_##s(a, b, c); }                                  \
    INLINE M p##less(V a, V b) { return _mm512_cmp_##s##_mask(a, b, _CMP_LT_OQ); }                          \
    INLINE M p##less_equal(V a, V b) { return _mm512_cmp_##s##_mask(a, b, _CMP_LE_OQ); }                    \
    INLINE V p##select(M m, V a, V b) { return _mm512_mask_blend_##s(m, b, a); }                            \
    INLINE V p##add_where(M m, V a, V b) { return _mm512_mask_add_##s(a, m, a, b); }                        \
    INLINE unsigned p##bits(M m) { return m; }                                                              \
    INLINE T p##sum(V a) { return _mm512_reduce_add_##s(a); }                                               \
    INLINE V p##round(V a) { return _mm512_roundscale_##s(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC); } \
    INLINE V p##times_two_to(V a, V n) { return _mm512_scalef_##s(a, n); }

OPERATIONS(d_, double, vd, md, pd)
OPERATIONS(f_, float, vf, mf, ps)
#undef OPERATIONS

typedef __m512i vi;
INLINE vi i_load(const int32_t *at) { return _mm512_loadu_si512(at); }
INLINE void i_store(int32_t *at, vi a) { _mm512_storeu_si512(at, a); }
INLINE vi i_count_where(mf m, vi a) { return _mm512_mask_add_epi32(a, m, a, _mm512_set1_epi32(1)); }
