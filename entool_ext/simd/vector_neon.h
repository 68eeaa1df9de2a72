/* vector.h for the NEON of 64-bit ARM. */
#include <arm_neon.h>

#define D_LANES 2
#define F_LANES 4
#define REGISTERS 32
typedef float64x2_t vd;
typedef float32x4_t vf;
typedef uint64x2_t md;
typedef uint32x4_t mf;

/* NEON's own min and max treat NaN otherwise than the other levels do, so these compare and select. */
#define OPERATIONS(p, T, V, M, s, u)                                                                \
    INLINE V p##load(const T *at) { return vld1q_##s(at); }                                         \
    INLINE void p##store(T *at, V a) { vst1q_##s(at, a); }                                          \
    INLINE V p##set(T x) { return vdupq_n_##s(x); }                                                 \
    INLINE V p##zero(void) { return vdupq_n_##s(0); }                                               \
    INLINE V p##add(V a, V b) { return vaddq_##s(a, b); }                                           \
    INLINE V p##sub(V a, V b) { return vsubq_##s(a, b); }                                           \
    INLINE V p##mul(V a, V b) { return vmulq_##s(a, b); }                                           \
    INLINE V p##div(V a, V b) { return vdivq_##s(a, b); }                                           \
    INLINE V p##min(V a, V b) { return vbslq_##s(vcltq_##s(a, b), a, b); }                          \
    INLINE V p##max(V a, V b) { return vbslq_##s(vcgtq_##s(a, b), a, b); }                          \
    INLINE V p##abs(V a) { return vabsq_##s(a); }                                                   \
    INLINE V p##sqrt(V a) { return vsqrtq_##s(a); }                                                 \
    INLINE V p##fma(V a, V b, V c) { return vfmaq_##s(c, a, b); }                                   \
    INLINE V p##fnma(V a, V b, V c) { return vfmsq_##s(c, a, b); }                                  \
    INLINE M p##less(V a, V b) { return vcltq_##s(a, b); }                                          \
    INLINE M p##less_equal(V a, V b) { return vcleq_##s(a, b); }                                    \
    INLINE V p##select(M m, V a, V b) { return vbslq_##s(m, a, b); }                                \
    INLINE V p##add_where(M m, V a, V b) {                                                          \
        return vaddq_##s(a, vreinterpretq_##s##_##u(vandq_##u(m, vreinterpretq_##u##_##s(b))));     \
    }                                                                                               \
    INLINE T p##sum(V a) { return vaddvq_##s(a); }                                                  \
    INLINE V p##round(V a) { return vrndnq_##s(a); }

OPERATIONS(d_, double, vd, md, f64, u64)
OPERATIONS(f_, float, vf, mf, f32, u32)
#undef OPERATIONS

/* NEON has no masked loads and stores, so part of a vector goes lane by lane. */
INLINE vd d_load_first(const double *at, int n) {
    if (n == D_LANES) return d_load(at);
    return n > 0 ? vld1q_lane_f64(at, d_zero(), 0) : d_zero();
}
INLINE vf f_load_first(const float *at, int n) {
    if (n == F_LANES) return f_load(at);
    vf a = f_zero();
    if (n > 0) a = vld1q_lane_f32(at, a, 0);
    if (n > 1) a = vld1q_lane_f32(at + 1, a, 1);
    if (n > 2) a = vld1q_lane_f32(at + 2, a, 2);
    return a;
}
INLINE void d_store_first(double *at, vd a, int n) {
    if (n == D_LANES) d_store(at, a);
    else if (n > 0) vst1q_lane_f64(at, a, 0);
}
INLINE void f_store_first(float *at, vf a, int n) {
    if (n == F_LANES) {
        f_store(at, a);
        return;
    }
    if (n > 0) vst1q_lane_f32(at, a, 0);
    if (n > 1) vst1q_lane_f32(at + 1, a, 1);
    if (n > 2) vst1q_lane_f32(at + 2, a, 2);
}

INLINE unsigned d_bits(md m) {
    static const uint64_t of_lane[] = {1, 2};
    return (unsigned)vaddvq_u64(vandq_u64(m, vld1q_u64(of_lane)));
}
INLINE unsigned f_bits(mf m) {
    static const uint32_t of_lane[] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(m, vld1q_u32(of_lane)));
}

typedef int32x4_t vi;
INLINE vi i_load(const int32_t *at) { return vld1q_s32(at); }
INLINE void i_store(int32_t *at, vi a) { vst1q_s32(at, a); }
INLINE vi i_count_where(mf m, vi a) { return vsubq_s32(a, vreinterpretq_s32_u32(m)); } /* true is -1 */

/* 2^n is the biased exponent, shifted into place. */
INLINE vd d_times_two_to(vd a, vd n) {
    return d_mul(a, vreinterpretq_f64_s64(vshlq_n_s64(vaddq_s64(vcvtq_s64_f64(n), vdupq_n_s64(1023)), 52)));
}
INLINE vf f_times_two_to(vf a, vf n) {
    return f_mul(a, vreinterpretq_f32_s32(vshlq_n_s32(vaddq_s32(vcvtq_s32_f32(n), vdupq_n_s32(127)), 23)));
}
