#include "rbf.h"

#include "vector.h"

/* All work goes in tiles of 4 rows by WIDTH columns, which stay in registers. */
#define WIDTH (2 * D_LANES)
#define ROWS(r, count) UNROLL for (int r = 0; r < (count); r++)
#define HALVES(h) UNROLL for (int h = 0; h < 2; h++)
#define TILE(r, h) ROWS(r, 4) HALVES(h)
typedef vd Tile[4][2];

INLINE ptrdiff_t fields_of(const Kernel *kernel) { return kernel->family == ANOVA ? 3 * kernel->d : kernel->d; }
INLINE const double *point(const Kernel *kernel, const double *points, ptrdiff_t at) {
    return points + at / PACK * fields_of(kernel) * PACK + at % PACK;
}

INLINE vd matern_polynomial(const Kernel *kernel, vd r) {
    return d_fma(d_fma(d_set(kernel->c / 3), r, d_set(kernel->b)), r, d_set(1));
}

/* exp(-|z - z'|) from the stored exp(z) and exp(-z) of one input, with no call of exp. */
INLINE vd decay_between(const double *row, const double *columns, ptrdiff_t next) {
    return d_min(d_mul(d_set(row[next]), d_load(columns + 2 * next)), d_mul(d_set(row[2 * next]), d_load(columns + next)));
}

/* The squared distances, or for ANOVA the kernel itself. */
INLINE void raw_tile(const Kernel *kernel, const double *rows, int count, const double *columns, Tile out) {
    if (kernel->family != ANOVA) {
        ROWS(r, count) HALVES(h) out[r][h] = d_zero();
        for (ptrdiff_t j = 0; j < kernel->d * PACK; j += PACK) ROWS(r, count) HALVES(h) {
            const vd difference = d_sub(d_load(columns + j + h * D_LANES), d_set(rows[j + r]));
            out[r][h] = d_fma(difference, difference, out[r][h]);
        }
        return;
    }
    ROWS(r, count) HALVES(h) out[r][h] = d_set(1);
    for (ptrdiff_t j = 0; j < kernel->d; j++, rows += PACK, columns += PACK) {
        const double a = kernel->a[j];
        ROWS(r, count) HALVES(h) {
            const vd distance = d_abs(d_sub(d_load(columns + h * D_LANES), d_set(rows[r])));
            const vd polynomial =
                d_fma(d_fma(d_set(a * kernel->c / 3), distance, d_set(a * kernel->b)), distance, d_set(a));
            const vd decay = decay_between(rows + r, columns + h * D_LANES, kernel->d * PACK);
            out[r][h] = d_mul(out[r][h], d_fma(polynomial, decay, d_set(1 - a)));
        }
    }
}

INLINE void finish_tile(const Kernel *kernel, int count, Tile tile) {
    if (kernel->family == GAUSSIAN) {
        ROWS(r, count) HALVES(h) tile[r][h] = d_exp(d_mul(tile[r][h], d_set(-0.5)));
    } else if (kernel->family == MATERN) {
        ROWS(r, count) HALVES(h) {
            const vd distance = d_min(d_sqrt(tile[r][h]), d_set(500));
            tile[r][h] = d_mul(matern_polynomial(kernel, distance), d_exp(d_sub(d_zero(), distance)));
        }
    }
}

INLINE void kernel_rows(const Kernel *kernel, const double *rows, int count, const double *centers, ptrdiff_t n_centers,
                        double *out, ptrdiff_t stride) {
    for (ptrdiff_t k = 0; k < n_centers; k += WIDTH) {
        Tile tile;
        raw_tile(kernel, rows, count, point(kernel, centers, k), tile);
        finish_tile(kernel, count, tile);
        ROWS(r, count) HALVES(h) d_store(out + r * stride + k + h * D_LANES, tile[r][h]);
    }
}

void ET_NAME(rbf_matrix)(const Kernel *given, const double *points, ptrdiff_t start, ptrdiff_t stop,
                         const double *centers, ptrdiff_t n_centers, double *out, ptrdiff_t stride) {
    const Kernel copy = *given, *kernel = &copy; /* which no store can alias */
    ptrdiff_t i = start;
    for (; i + 4 <= stop; i += 4)
        kernel_rows(kernel, point(kernel, points, i), 4, centers, n_centers, out + (i - start) * stride, stride);
    for (; i < stop; i++)
        kernel_rows(kernel, point(kernel, points, i), 1, centers, n_centers, out + (i - start) * stride, stride);
}

INLINE double dot(const double *a, const double *b, ptrdiff_t n) {
    vd sums[2] = {d_zero(), d_zero()};
    for (ptrdiff_t k = 0; k < n; k += WIDTH)
        HALVES(h) sums[h] = d_fma(d_load(a + k + h * D_LANES), d_load(b + k + h * D_LANES), sums[h]);
    return d_sum(d_add(sums[0], sums[1]));
}

void ET_NAME(rbf_evaluate)(const Kernel *kernel, const double *points, ptrdiff_t n_points, const double *centers,
                           ptrdiff_t n_centers, const double *amplitudes, ptrdiff_t n_outputs, double *work,
                           double *out) {
    for (ptrdiff_t start = 0; start < n_points; start += 4) {
        const ptrdiff_t stop = start + 4 < n_points ? start + 4 : n_points;
        ET_NAME(rbf_matrix)(kernel, points, start, stop, centers, n_centers, work, n_centers);
        for (ptrdiff_t i = start; i < stop; i++)
            for (ptrdiff_t o = 0; o < n_outputs; o++)
                out[i * n_outputs + o] = dot(work + (i - start) * n_centers, amplitudes + o * n_centers, n_centers);
    }
}

void ET_NAME(rbf_moved)(const Kernel *given, const double *squares, const double *before, const double *after,
                        ptrdiff_t n_points, const double *centers, ptrdiff_t n_centers, const double *amplitudes,
                        ptrdiff_t n_outputs, double *work, double *out) {
    const Kernel copy = *given, *kernel = &copy;
    for (ptrdiff_t i = 0; i < n_points; i++, before += kernel->d, after += kernel->d) {
        for (ptrdiff_t k = 0; k < n_centers; k += WIDTH) {
            Tile tile;
            HALVES(h) {
                vd square = d_load(squares + i * n_centers + k + h * D_LANES);
                for (ptrdiff_t j = 0; j < kernel->d; j++) {
                    const vd center = d_load(centers + j * n_centers + k + h * D_LANES);
                    const vd from = d_sub(center, d_set(before[j])), to = d_sub(center, d_set(after[j]));
                    square = d_fma(to, to, d_fnma(from, from, square));
                }
                tile[0][h] = d_max(square, d_zero());
            }
            finish_tile(kernel, 1, tile);
            HALVES(h) d_store(work + k + h * D_LANES, tile[0][h]);
        }
        for (ptrdiff_t o = 0; o < n_outputs; o++) out[i * n_outputs + o] = dot(work, amplitudes + o * n_centers, n_centers);
    }
}

void ET_NAME(rbf_pack)(const Kernel *kernel, const double *Z, ptrdiff_t n_rows, double *points) {
    const ptrdiff_t d = kernel->d, size = d * PACK;
    for (ptrdiff_t start = 0; start < n_rows; start += PACK, points += fields_of(kernel) * PACK) {
        for (ptrdiff_t j = 0; j < d; j++)
            for (int i = 0; i < PACK; i++) points[j * PACK + i] = start + i < n_rows ? Z[(start + i) * d + j] : 0;
        if (kernel->family != ANOVA) continue;
        for (ptrdiff_t k = 0; k < size; k += D_LANES) { /* clamped so that products of two exponentials stay normal */
            const vd z = d_min(d_max(d_load(points + k), d_set(-300)), d_set(300)), up = d_exp(z);
            d_store(points + k, z);
            d_store(points + size + k, up);
            d_store(points + 2 * size + k, d_div(d_set(1), up));
        }
    }
}

#include "rbf_likelihood.h"
