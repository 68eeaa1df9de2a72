#include "mlp.h"

#include "vector.h"

#define TILE_ROWS 6
#define TILE_VECTORS (REGISTERS / 8)

/* Runs the statements for each vector of n floats. They read and write with GET and PUT, which mask the last one. */
#define GET(p) (lanes == F_LANES ? f_load((p) + at) : f_load_first((p) + at, lanes))
#define PUT(p, a) (lanes == F_LANES ? f_store((p) + at, a) : f_store_first((p) + at, a, lanes))
#define EACH_VECTOR(n, ...)                                                        \
    do {                                                                           \
        ptrdiff_t at = 0;                                                          \
        for (; at + F_LANES <= (n); at += F_LANES) { const int lanes = F_LANES; __VA_ARGS__ } \
        if (at < (n)) { const int lanes = (int)((n) - at); __VA_ARGS__ }           \
    } while (0)

typedef struct {
    ptrdiff_t k, a_row, a_column, b_stride, c_stride;
} layout;

/* A block of the product that stays in registers. Each vector has `lanes` columns. */
INLINE void tile(const int rows, const int vectors, const int lanes, layout s, const float *a, const float *b, float *c) {
    vf sums[TILE_ROWS][TILE_VECTORS], of_b[TILE_VECTORS];
    UNROLL for (int i = 0; i < rows; i++) UNROLL for (int v = 0; v < vectors; v++) sums[i][v] = f_zero();
    for (ptrdiff_t j = 0; j < s.k; j++, a += s.a_column, b += s.b_stride) {
        UNROLL for (int v = 0; v < vectors; v++) {
            const int at = v * F_LANES;
            of_b[v] = GET(b);
        }
        UNROLL for (int i = 0; i < rows; i++) {
            const vf of_a = f_set(a[i * s.a_row]);
            UNROLL for (int v = 0; v < vectors; v++) sums[i][v] = f_fma(of_a, of_b[v], sums[i][v]);
        }
    }
    UNROLL for (int i = 0; i < rows; i++) UNROLL for (int v = 0; v < vectors; v++) {
        const int at = v * F_LANES;
        PUT(c + i * s.c_stride, sums[i][v]);
    }
}

INLINE void panel(const int vectors, const int lanes, ptrdiff_t m, layout s, const float *a, const float *b, float *c) {
    ptrdiff_t i = 0;
    for (; i + TILE_ROWS <= m; i += TILE_ROWS) tile(TILE_ROWS, vectors, lanes, s, a + i * s.a_row, b, c + i * s.c_stride);
    for (; i + 2 <= m; i += 2) tile(2, vectors, lanes, s, a + i * s.a_row, b, c + i * s.c_stride);
    if (i < m) tile(1, vectors, lanes, s, a + i * s.a_row, b, c + i * s.c_stride);
}

INLINE float dot(ptrdiff_t n, const float *x, const float *y) {
    vf sum = f_zero();
    EACH_VECTOR(n, sum = f_fma(GET(x), GET(y), sum););
    return f_sum(sum);
}

INLINE void blend(ptrdiff_t n, float a, const float *x, float b, float *y) {
    EACH_VECTOR(n, PUT(y, f_fma(f_set(a), GET(x), f_mul(f_set(b), GET(y)))););
}

void ET_NAME(mlp_product)(ptrdiff_t m, ptrdiff_t n, ptrdiff_t k, const float *a, ptrdiff_t a_row, ptrdiff_t a_column,
                          const float *b, ptrdiff_t b_stride, float *c, ptrdiff_t c_stride) {
    /* A single column would fill one lane of each vector, so the vectors run along a instead. */
    if (n == 1 && a_column == 1 && b_stride == 1) {
        for (ptrdiff_t i = 0; i < m; i++) c[i * c_stride] = dot(k, a + i * a_row, b);
        return;
    }
    if (n == 1 && m > 1 && a_row == 1 && c_stride == 1) {
        ET_NAME(mlp_product)(1, m, k, b, 0, b_stride, a, a_column, c, m);
        return;
    }
    const layout s = {k, a_row, a_column, b_stride, c_stride};
    ptrdiff_t j = 0;
    for (; j + TILE_VECTORS * F_LANES <= n; j += TILE_VECTORS * F_LANES) panel(TILE_VECTORS, F_LANES, m, s, a, b + j, c + j);
    for (; j + 2 * F_LANES <= n; j += 2 * F_LANES) panel(2, F_LANES, m, s, a, b + j, c + j);
    for (; j + F_LANES <= n; j += F_LANES) panel(1, F_LANES, m, s, a, b + j, c + j);
    if (j < n) panel(1, (int)(n - j) % F_LANES, m, s, a, b + j, c + j);
}

INLINE void transpose_cells(ptrdiff_t m, ptrdiff_t n, const float *RESTRICT a, ptrdiff_t a_stride, float *RESTRICT t,
                            ptrdiff_t t_stride) {
    for (ptrdiff_t j = 0; j < n; j++)
        for (ptrdiff_t i = 0; i < m; i++) t[j * t_stride + i] = a[i * a_stride + j];
}

INLINE void transpose_4_by_4(const float *a, ptrdiff_t a_stride, float *t, ptrdiff_t t_stride) {
#if ET_X86
    __m128 rows[4];
    UNROLL for (int i = 0; i < 4; i++) rows[i] = _mm_loadu_ps(a + i * a_stride);
    _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
    UNROLL for (int j = 0; j < 4; j++) _mm_storeu_ps(t + j * t_stride, rows[j]);
#elif ET_ARM64
    float32x4x4_t rows;
    UNROLL for (int i = 0; i < 4; i++) rows.val[i] = f_load(a + i * a_stride);
    const float32x4x2_t even = vzipq_f32(rows.val[0], rows.val[2]), odd = vzipq_f32(rows.val[1], rows.val[3]);
    UNROLL for (int half = 0; half < 2; half++) {
        f_store(t + 2 * half * t_stride, vzip1q_f32(even.val[half], odd.val[half]));
        f_store(t + (2 * half + 1) * t_stride, vzip2q_f32(even.val[half], odd.val[half]));
    }
#else
    transpose_cells(4, 4, a, a_stride, t, t_stride);
#endif
}

/* In blocks, because cell by cell it is a tenth of the whole training. */
void ET_NAME(mlp_transpose)(ptrdiff_t m, ptrdiff_t n, const float *a, ptrdiff_t a_stride, float *t, ptrdiff_t t_stride) {
    const ptrdiff_t rows = m / 4 * 4, columns = n / 4 * 4;
    for (ptrdiff_t j = 0; j < columns; j += 4)
        for (ptrdiff_t i = 0; i < rows; i += 4)
            transpose_4_by_4(a + i * a_stride + j, a_stride, t + j * t_stride + i, t_stride);
    if (rows < m) transpose_cells(m - rows, columns, a + rows * a_stride, a_stride, t + rows, t_stride);
    if (columns < n) transpose_cells(m, n - columns, a + columns, a_stride, t + columns * t_stride, t_stride);
}

void ET_NAME(mlp_blend)(ptrdiff_t n, float a, const float *x, float b, float *y) { blend(n, a, x, b, y); }

void ET_NAME(mlp_multiply)(ptrdiff_t n, const float *x, float *y) { EACH_VECTOR(n, PUT(y, f_mul(GET(x), GET(y)));); }

/* The activations in both precisions. With the sigmoid s: silu(z) = z s(z), and tanh(z) = 2 s(2 z) - 1. */
#define ACTIVATION(p, V)                                                                                      \
    INLINE V p##sigmoid(V z) { return p##div(p##set(1), p##add(p##set(1), p##exp(p##sub(p##zero(), z)))); }   \
    INLINE V p##activation(int activation, V z, V *slope) {                                                   \
        const V one = p##set(1);                                                                              \
        if (activation == MLP_RELU) {                                                                         \
            *slope = p##select(p##less(p##zero(), z), one, p##zero());                                        \
            return p##mul(z, *slope);                                                                         \
        }                                                                                                     \
        if (activation == MLP_TANH) {                                                                         \
            const V output = p##sub(p##mul(p##set(2), p##sigmoid(p##add(z, z))), one);                        \
            *slope = p##fnma(output, output, one);                                                            \
            return output;                                                                                    \
        }                                                                                                     \
        const V gate = p##sigmoid(z), output = p##mul(z, gate);                                               \
        *slope = p##fma(output, p##sub(one, gate), gate);                                                     \
        return output;                                                                                        \
    }
ACTIVATION(f_, vf)
ACTIVATION(d_, vd)

void ET_NAME(mlp_activate)(int activation, ptrdiff_t n, const float *factors, float *units, float *slopes) {
    EACH_VECTOR(n,
        vf slope;
        const vf factor = GET(factors), output = f_activation(activation, GET(units), &slope);
        PUT(units, f_mul(output, factor));
        PUT(slopes, f_mul(slope, factor));
    );
}

void ET_NAME(mlp_adam_step)(ptrdiff_t n, mlp_adam adam, float *gradient, float *mean, float *square) {
    EACH_VECTOR(n,
        const vf g = GET(gradient), g2 = f_mul(g, g);
        const vf m = f_fma(f_set(adam.keep_mean), f_sub(GET(mean), g), g);
        const vf v = f_fma(f_set(adam.keep_square), f_sub(GET(square), g2), g2);
        PUT(mean, m);
        PUT(square, v);
        PUT(gradient, f_div(f_mul(f_set(adam.gain), m), f_add(f_sqrt(v), f_set(adam.floor))));
    );
}

void ET_NAME(mlp_orthonormalize)(ptrdiff_t n, float *rows, ptrdiff_t stride) {
    for (ptrdiff_t i = 0; i < n; i++) {
        float *row = rows + i * stride;
        blend(n, 0, row, 1 / sqrtf(dot(n, row, row) + 1e-30f), row);
        for (float *later = row + stride; later < rows + n * stride; later += stride)
            blend(n, -dot(n, row, later), row, 1, later);
    }
}

INLINE void units(const int vectors, const int lanes, int activation, ptrdiff_t n_in, ptrdiff_t n_out,
                  const double *inputs, const double *weights, double *outputs) {
    vd sums[8], slope;
    UNROLL for (int v = 0; v < vectors; v++) sums[v] = d_zero();
    for (ptrdiff_t i = 0; i <= n_in; i++, weights += n_out) {
        const vd input = d_set(i < n_in ? inputs[i] : 1);
        UNROLL for (int v = 0; v < vectors; v++)
            sums[v] = d_fma(input, vectors > 1 ? d_load(weights + v * D_LANES) : d_load_first(weights, lanes), sums[v]);
    }
    UNROLL for (int v = 0; v < vectors; v++)
        d_store_first(outputs + v * D_LANES, activation < 0 ? sums[v] : d_activation(activation, sums[v], &slope), lanes);
}

void ET_NAME(mlp_layer)(int activation, ptrdiff_t n_in, ptrdiff_t n_out, const double *inputs, const double *weights,
                        double *outputs) {
    ptrdiff_t j = 0;
    for (; j + 8 * D_LANES <= n_out; j += 8 * D_LANES)
        units(8, D_LANES, activation, n_in, n_out, inputs, weights + j, outputs + j);
    for (; j + 4 * D_LANES <= n_out; j += 4 * D_LANES)
        units(4, D_LANES, activation, n_in, n_out, inputs, weights + j, outputs + j);
    for (; j < n_out; j += D_LANES)
        units(1, n_out - j < D_LANES ? (int)(n_out - j) : D_LANES, activation, n_in, n_out, inputs, weights + j, outputs + j);
}
