/* One vocabulary for the vectors of every level.
 *
 * vd holds D_LANES doubles and vf holds F_LANES floats; md and mf are their comparison masks. Every operation exists
 * with the prefix d_ and f_:
 *   load(p) store(p, a)                       unaligned
 *   load_first(p, n) store_first(p, a, n)     0 <= n <= lanes; the other lanes read as zero
 *   set(x) zero() add sub mul div abs sqrt exp
 *   min(a, b) max(a, b)                       b where either is NaN
 *   fma(a, b, c) = a b + c                    fnma(a, b, c) = c - a b
 *   less(a, b) less_equal(a, b)               masks, false for NaN
 *   select(m, a, b) = m ? a : b               add_where(m, a, b) = m ? a + b : a
 *   bits(m)                                   bit i is lane i
 *   sum(a)
 * vi holds F_LANES counts, with i_load(p), i_store(p, a) and i_count_where(m, a) = m ? a + 1 : a for an mf.
 * REGISTERS says how many vectors a tile may keep live.
 */
#ifndef ET_VECTOR_H
#define ET_VECTOR_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "dispatch.h"

/* exp rounds by adding a large number and taking it away again, and several kernels mark cells with NaN. Both would fail
 * silently under these settings. */
#if FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "entool's kernels need each operation rounded to its type, which the x87 of 32-bit x86 does not do. Use a 64-bit Python."
#elif defined(__FAST_MATH__) || defined(_M_FP_FAST)
#error "entool's kernels need IEEE arithmetic. Remove -ffast-math, -Ofast or /fp:fast from the compiler's flags."
#endif

#ifdef _MSC_VER
#include <intrin.h>
#define INLINE static __forceinline
#define RESTRICT __restrict
#define UNROLL
INLINE int lowest_bit(unsigned bits) { unsigned long at; _BitScanForward(&at, bits); return (int)at; }
#else
#define INLINE static inline __attribute__((always_inline))
#define RESTRICT __restrict__
#define UNROLL _Pragma("GCC unroll 32")
INLINE int lowest_bit(unsigned bits) { return __builtin_ctz(bits); }
#endif

#if defined(__AVX512F__)
#include "vector_avx512.h"
#elif defined(__AVX2__)
#include "vector_avx2.h"
#elif ET_ARM64
#include "vector_neon.h"
#else
#include "vector_portable.h"
#endif

/* exp(x) = 2^n exp(r) with n = round(x / ln 2) and Taylor's series for |r| <= ln(2) / 2. x is clamped so that the
 * result stays a normal number: subnormal ones are a hundred times slower on some processors. */
INLINE vd d_exp(vd x) {
    static const double inverse_factorials[] = {1. / 39916800, 1. / 3628800, 1. / 362880, 1. / 40320, 1. / 5040,
                                                1. / 720, 1. / 120, 1. / 24, 1. / 6, 1. / 2, 1., 1.};
    x = d_min(d_max(x, d_set(-700)), d_set(700));
    const vd n = d_round(d_mul(x, d_set(1.4426950408889634)));
    const vd r = d_fnma(n, d_set(1.90821492927058770002e-10), d_fnma(n, d_set(6.93147180369123816490e-01), x));
    vd series = d_set(1. / 479001600);
    UNROLL for (int i = 0; i < 12; i++) series = d_fma(series, r, d_set(inverse_factorials[i]));
    return d_times_two_to(series, n);
}

INLINE vf f_exp(vf x) {
    static const float inverse_factorials[] = {1.f / 120, 1.f / 24, 1.f / 6, 1.f / 2, 1.f, 1.f};
    x = f_min(f_max(x, f_set(-80)), f_set(80));
    const vf n = f_round(f_mul(x, f_set(1.44269504f)));
    const vf r = f_fnma(n, f_set(-2.12194440e-4f), f_fnma(n, f_set(0.693359375f), x));
    vf series = f_set(1.f / 720);
    UNROLL for (int i = 0; i < 6; i++) series = f_fma(series, r, f_set(inverse_factorials[i]));
    return f_times_two_to(series, n);
}

#endif
