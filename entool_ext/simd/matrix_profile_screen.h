/* The screen, a part of matrix_profile.c.
 *
 * The `stride` windows of a group all hold the same core of samples, and two windows differ at least as much as their
 * cores. So one bound dismisses `stride` cells of a diagonal. The product of two cores is a sum over pieces of `stride`
 * samples, and each piece serves all cores that hold it: one multiplication for each cell, in single precision.
 */

enum { BAND_VECTORS = 8, BAND = BAND_VECTORS * F_LANES }; /* enough sums to hide the latency of a multiplication */

int ET_NAME(band_width)(void) { return BAND; }

INLINE double squared_distance(const Screen *screen, ptrdiff_t row, ptrdiff_t column) {
    const Windows *rows = &screen->rows.windows, *columns = &screen->columns.windows;
    const double *a = rows->values + row, *b = columns->values + column;
    const double shift = rows->means ? (a[0] - b[0]) + (rows->means[row] - columns->means[column]) : 0;
    vd sums[SUMS];
    UNROLL for (int s = 0; s < SUMS; s++) sums[s] = d_zero();
    ptrdiff_t k = 0;
    while (k + SUMS * D_LANES <= screen->window) {
        UNROLL for (int s = 0; s < SUMS; s++, k += D_LANES)
            sums[s] = add_term(sums[s], d_load(a + k), d_load(b + k), d_zero(), d_zero(), d_set(shift), 0);
    }
    UNROLL for (int s = 1; s < SUMS; s++) sums[0] = d_add(sums[0], sums[s]);
    double sum = d_sum(sums[0]);
    for (; k < screen->window; k++) sum += (a[k] - b[k] - shift) * (a[k] - b[k] - shift);
    return sum;
}

/* Lower the minima by the cells that a pair of cores failed to dismiss. */
static void measure(const Screen *screen, ptrdiff_t row_core, ptrdiff_t column_core) {
    const Block *rows = &screen->rows, *columns = &screen->columns;
    const ptrdiff_t nearer = row_core < column_core ? row_core : column_core;
    const ptrdiff_t back = nearer < screen->stride ? nearer : screen->stride - 1;
    const ptrdiff_t first = row_core - back, stop = row_core < rows->count ? row_core + 1 : rows->count;
    double cell = 0;
    for (ptrdiff_t i = first, j = column_core - back; i < stop && j < columns->count; i++, j++) {
        const double *a = rows->windows.steps + 2 * i, *b = columns->windows.steps + 2 * j;
        cell = i == first ? squared_distance(screen, i, j) : cell + (a[0] - b[0]) * (a[1] - b[1]);
        const double position = (double)(columns->first + j);
        if (screen->trivial && screen->trivial[2 * i] <= position && position < screen->trivial[2 * i + 1]) continue;
        if (cell < columns->least[j]) columns->least[j] = cell;
        if (rows->least && cell < rows->least[i]) rows->least[i] = cell;
    }
}

/* Bit k is set if the cores `row` and `column + k`, whose products are given, are too close to be dismissed. */
INLINE unsigned too_close(const Block *rows, ptrdiff_t row, const Block *columns, ptrdiff_t column, vf products) {
    const vf halves = f_add(f_set(rows->halves[row]), f_load(columns->halves + column));
    const vf bound = f_sub(f_fma(f_set(rows->levels[row]), f_load(columns->levels + column), halves), products);
    return f_bits(f_less(bound, f_max(f_set(rows->limits[row]), f_load(columns->limits + column))));
}

/* A core's sum is a head of this round of pieces plus a tail of the last round. Unlike a running sum it never
 * subtracts, so it carries no rounding error from samples outside the core. */
ptrdiff_t ET_NAME(screen_band)(const Screen *screen, ptrdiff_t diagonal) {
    const Block rows = screen->rows, columns = screen->columns;
    const ptrdiff_t stride = screen->stride, pieces = screen->pieces, lag = (pieces - 1) * stride;
    const ptrdiff_t skipped = diagonal + BAND > 0 ? 0 : (1 - diagonal - BAND) / stride * stride;
    const ptrdiff_t first = skipped + stride - 1;
    const ptrdiff_t stop = (rows.count < columns.count - diagonal ? rows.count : columns.count - diagonal) + stride - 1;
    float *tails = screen->tails, heads[BAND] = {0};
    ptrdiff_t slot = 0, measured = 0;
    for (ptrdiff_t piece = first; piece < stop + lag; piece += stride) {
        vf sums[BAND_VECTORS];
        UNROLL for (int v = 0; v < BAND_VECTORS; v++) sums[v] = f_zero();
        for (ptrdiff_t k = piece; k < piece + stride; k++) {
            const vf sample = f_set(rows.samples[k]);
            const float *others = columns.samples + (k + diagonal);
            UNROLL for (int v = 0; v < BAND_VECTORS; v++)
                sums[v] = f_fma(sample, f_load(others + v * F_LANES), sums[v]);
        }
        UNROLL for (int v = 0; v < BAND_VECTORS; v++) {
            f_store(tails + slot * BAND + v * F_LANES, sums[v]);
            sums[v] = f_add(sums[v], f_load(heads + v * F_LANES));
            f_store(heads + v * F_LANES, sums[v]);
        }
        slot++;
        const ptrdiff_t core = piece - lag;
        if (core >= first) {
            unsigned close[BAND_VECTORS], any = 0;
            UNROLL for (int v = 0; v < BAND_VECTORS; v++) {
                const vf products = f_add(sums[v], f_load(tails + slot * BAND + v * F_LANES));
                any |= close[v] = too_close(&rows, core, &columns, core + diagonal + v * F_LANES, products);
            }
            for (int v = 0; any && v < BAND_VECTORS; v++) {
                for (unsigned bits = close[v]; bits; bits &= bits - 1, measured++)
                    measure(screen, core, core + diagonal + v * F_LANES + lowest_bit(bits));
            }
        }
        if (slot < pieces) continue;
        UNROLL for (int v = 0; v < BAND_VECTORS; v++) sums[v] = f_zero();
        while (--slot > 0) {
            UNROLL for (int v = 0; v < BAND_VECTORS; v++) {
                sums[v] = f_add(sums[v], f_load(tails + slot * BAND + v * F_LANES));
                f_store(tails + slot * BAND + v * F_LANES, sums[v]);
            }
        }
        memset(heads, 0, sizeof heads);
    }
    return measured;
}
