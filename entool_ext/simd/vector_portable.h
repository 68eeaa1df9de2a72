/* vector.h in plain C: loops over 16 bytes, which compilers may map to SSE2 or the like. */
#define D_LANES 2
#define F_LANES 4
#define REGISTERS 16
typedef struct { double lane[D_LANES]; } vd;
typedef struct { float lane[F_LANES]; } vf;
typedef struct { int64_t lane[D_LANES]; } md;
typedef struct { int32_t lane[F_LANES]; } mf;

#define EACH(R, L, value) { R r; for (int i = 0; i < L; i++) r.lane[i] = (value); return r; }
#define A a.lane[i]
#define B b.lane[i]

/* `whole` is the power of two from which on T holds only whole numbers. */
#define OPERATIONS(p, T, V, M, L, Bits, root, magnitude, whole, bias, mantissa)                     \
    INLINE V p##load(const T *at) { V r; memcpy(&r, at, sizeof r); return r; }                      \
    INLINE void p##store(T *at, V a) { memcpy(at, &a, sizeof a); }                                  \
    INLINE V p##load_first(const T *at, int n) EACH(V, L, i < n ? at[i] : 0)                        \
    INLINE void p##store_first(T *at, V a, int n) { for (int i = 0; i < L; i++) if (i < n) at[i] = A; } \
    INLINE V p##set(T x) EACH(V, L, x)                                                              \
    INLINE V p##zero(void) EACH(V, L, 0)                                                            \
    INLINE V p##add(V a, V b) EACH(V, L, A + B)                                                     \
    INLINE V p##sub(V a, V b) EACH(V, L, A - B)                                                     \
    INLINE V p##mul(V a, V b) EACH(V, L, A * B)                                                     \
    INLINE V p##div(V a, V b) EACH(V, L, A / B)                                                     \
    INLINE V p##min(V a, V b) EACH(V, L, A < B ? A : B)                                             \
    INLINE V p##max(V a, V b) EACH(V, L, A > B ? A : B)                                             \
    INLINE V p##abs(V a) EACH(V, L, magnitude(A))                                                   \
    INLINE V p##sqrt(V a) EACH(V, L, root(A))                                                       \
    INLINE V p##fma(V a, V b, V c) EACH(V, L, A * B + c.lane[i])                                    \
    INLINE V p##fnma(V a, V b, V c) EACH(V, L, c.lane[i] - A * B)                                   \
    INLINE M p##less(V a, V b) EACH(M, L, A < B ? -1 : 0)                                           \
    INLINE M p##less_equal(V a, V b) EACH(M, L, A <= B ? -1 : 0)                                    \
    INLINE V p##select(M m, V a, V b) EACH(V, L, m.lane[i] ? A : B)                                 \
    INLINE V p##add_where(M m, V a, V b) EACH(V, L, A + (m.lane[i] ? B : 0))                        \
    INLINE unsigned p##bits(M m) {                                                                  \
        unsigned bits = 0;                                                                          \
        for (int i = 0; i < L; i++) bits |= (unsigned)m.lane[i] & 1u << i;                          \
        return bits;                                                                                \
    }                                                                                               \
    INLINE T p##sum(V a) { T total = 0; for (int i = 0; i < L; i++) total += A; return total; }     \
    INLINE V p##round(V a) { return p##sub(p##add(a, p##set(whole / 2 * 3)), p##set(whole / 2 * 3)); } \
    INLINE V p##times_two_to(V a, V n) {                                                            \
        Bits biased[L];                                                                             \
        n = p##add(n, p##set(whole + bias));                                                        \
        memcpy(biased, &n, sizeof n);                                                               \
        for (int i = 0; i < L; i++) biased[i] <<= mantissa;                                         \
        memcpy(&n, biased, sizeof n);                                                               \
        return p##mul(a, n);                                                                        \
    }

OPERATIONS(d_, double, vd, md, D_LANES, uint64_t, sqrt, fabs, 4503599627370496.0, 1023, 52)
OPERATIONS(f_, float, vf, mf, F_LANES, uint32_t, sqrtf, fabsf, 8388608.f, 127, 23)
#undef OPERATIONS

typedef struct { int32_t lane[F_LANES]; } vi;
INLINE vi i_load(const int32_t *at) { vi r; memcpy(&r, at, sizeof r); return r; }
INLINE void i_store(int32_t *at, vi a) { memcpy(at, &a, sizeof a); }
INLINE vi i_count_where(mf m, vi a) EACH(vi, F_LANES, A - m.lane[i]) /* true is -1 */
#undef EACH
#undef A
#undef B
