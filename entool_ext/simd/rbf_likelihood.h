/* The marginal likelihood of a block and its gradient; part of rbf.c.
 *
 * The factor C = U'U, V = inverse(U') and inverse(C) = V'V are all sums of products of two rows, so one tile routine
 * serves them. Matrices are stored as strips of WIDTH columns, which makes both of its streams contiguous.
 */
#define AT(matrix, i, j) ((matrix) + (j) / WIDTH * n * WIDTH + (i) * WIDTH + (j) % WIDTH)
#define LINEAR(i, j) (block->linear + (j) / PACK * n * PACK + (i) * PACK + (j) % PACK)

/* tile[r] -= the sum over k of left[k][r] right[k] */
INLINE void subtract_products(Tile tile, const double *left, const double *right, ptrdiff_t count) {
    for (ptrdiff_t k = 0; k < count * WIDTH; k += WIDTH)
        TILE(r, h) tile[r][h] = d_fnma(d_set(left[k + r]), d_load(right + k + h * D_LANES), tile[r][h]);
}

INLINE void store_tile(double *at, Tile tile) { TILE(r, h) d_store(at + r * WIDTH + h * D_LANES, tile[r][h]); }
INLINE void load_tile(const double *at, Tile tile) { TILE(r, h) tile[r][h] = d_load(at + r * WIDTH + h * D_LANES); }

/* Forward substitution among the four rows of a stored tile. With `pivots`, they are found on the way. */
INLINE void substitute(double *rows, const double *triangle, double *reciprocals, int pivots) {
    ROWS(r, 4) {
        HALVES(h) {
            vd row = d_load(rows + r * WIDTH + h * D_LANES);
            ROWS(q, r) row = d_fnma(d_set(triangle[q * WIDTH + r]), d_load(rows + q * WIDTH + h * D_LANES), row);
            d_store(rows + r * WIDTH + h * D_LANES, row);
        }
        if (pivots) reciprocals[r] = 1 / sqrt(triangle[r * WIDTH + r]);
        HALVES(h) {
            double *at = rows + r * WIDTH + h * D_LANES;
            d_store(at, d_mul(d_load(at), d_set(reciprocals[r])));
        }
    }
}

/* The upper triangle of the covariance. Padding is the identity. */
static void fill_covariance(const Kernel *given, const Block *block, double *C) {
    const Kernel copy = *given, *kernel = &copy;
    const ptrdiff_t n = block->n;
    for (ptrdiff_t j = 0; j < n; j += WIDTH)
        for (ptrdiff_t i = 0; i < j + WIDTH; i += 4) {
            Tile tile;
            raw_tile(kernel, point(kernel, block->points, i), 4, point(kernel, block->points, j), tile);
            store_tile(AT(block->kept, i, j), tile);
            finish_tile(kernel, 4, tile);
            TILE(r, h) tile[r][h] = d_fma(d_set(block->trend), d_load(LINEAR(i + r, j) + h * D_LANES),
                                          d_add(tile[r][h], d_set(block->offset)));
            store_tile(AT(C, i, j), tile);
        }
    for (ptrdiff_t i = 0; i < block->n_live; i++) *AT(C, i, i) += block->noise[i];
    for (ptrdiff_t j = block->n_live; j < n; j++)
        for (ptrdiff_t i = 0; i <= j; i++) *AT(C, i, j) = i == j;
}

/* alpha = V'V y */
static void solve(const double *V, ptrdiff_t n, const double *y, double *half, double *alpha) {
    for (ptrdiff_t i = 0; i < n; i++) {
        vd sum = d_zero();
        for (ptrdiff_t j = 0; j <= i; j += WIDTH)
            HALVES(h) sum = d_fma(d_load(AT(V, i, j) + h * D_LANES), d_load(y + j + h * D_LANES), sum);
        half[i] = d_sum(sum);
    }
    for (ptrdiff_t j = 0; j < n; j += WIDTH) {
        vd sums[2] = {d_zero(), d_zero()};
        for (ptrdiff_t i = j; i < n; i++)
            HALVES(h) sums[h] = d_fma(d_load(AT(V, i, j) + h * D_LANES), d_set(half[i]), sums[h]);
        HALVES(h) d_store(alpha + j + h * D_LANES, sums[h]);
    }
}

double ET_NAME(rbf_factor)(const Kernel *kernel, const Block *block) {
    const ptrdiff_t n = block->n;
    double *U = block->scratch, *V = block->inverse, *reciprocals = U + n * n, log_determinant = 0;
    Tile tile;
    fill_covariance(kernel, block, U);
    for (ptrdiff_t j = 0; j < n; j += WIDTH)
        for (ptrdiff_t i = 0; i < j + WIDTH; i += 4) {
            load_tile(AT(U, i, j), tile);
            subtract_products(tile, AT(U, 0, i), AT(U, 0, j), i);
            store_tile(AT(U, i, j), tile);
            substitute(AT(U, i, j), AT(U, i, i), reciprocals + i, i >= j);
        }
    for (ptrdiff_t i = 0; i < n; i++) log_determinant -= 2 * log(reciprocals[i]);
    if (!isfinite(log_determinant)) return NAN;

    for (ptrdiff_t j = 0; j < n; j += WIDTH)
        for (ptrdiff_t i = j; i < n; i += 4) {
            TILE(r, h) tile[r][h] = d_zero();
            subtract_products(tile, AT(U, j, i), AT(V, j, j), i - j);
            store_tile(AT(V, i, j), tile);
            if (i < j + WIDTH) ROWS(r, 4) *AT(V, i + r, i + r) += 1;
            substitute(AT(V, i, j), AT(U, i, i), reciprocals + i, 0);
        }
    for (ptrdiff_t o = 0; o < block->n_outputs; o++) solve(V, n, block->y + o * n, reciprocals, block->alpha + o * n);
    return log_determinant;
}

/* m'(r) / exp(-r) */
INLINE vd matern_slope(const Kernel *kernel, vd r) {
    return d_fma(d_fma(d_set(-kernel->c / 3), r, d_set(2 * kernel->c / 3 - kernel->b)), r, d_set(kernel->b - 1));
}

/* The upper triangle of W = outputs inverse(C) - precision alpha alpha', for which d loss = sum(W dC) / 2. */
static void fill_sensitivity(const Block *block, double precision, double *W) {
    const ptrdiff_t n = block->n;
    for (ptrdiff_t j = 0; j < n; j += WIDTH)
        for (ptrdiff_t i = 0; i < j + WIDTH; i += 4) {
            Tile tile;
            TILE(r, h) tile[r][h] = d_zero();
            subtract_products(tile, AT(block->inverse, j, i), AT(block->inverse, j, j), n - j);
            TILE(r, h) tile[r][h] = d_mul(tile[r][h], d_set(-(double)block->n_outputs));
            for (const double *alpha = block->alpha; alpha < block->alpha + block->n_outputs * n; alpha += n)
                TILE(r, h) tile[r][h] = d_fnma(d_set(precision * alpha[i + r]), d_load(alpha + j + h * D_LANES), tile[r][h]);
            store_tile(AT(W, i, j), tile);
        }
    for (ptrdiff_t i = block->n_live; i < n; i++) *AT(W, i, i) = 0;
}

/* Multiplies W by k'(r) / r, or for ANOVA by k, and collects the gradients that need W itself. The squares on the
 * diagonal hold both orders of a pair, so they count half. */
static void chain_through_kernel(const Kernel *given, const Block *block, double *W, double *by_shape) {
    const Kernel copy = *given, *kernel = &copy;
    const ptrdiff_t n = block->n;
    vd by_b = d_zero(), by_c = d_zero(), by_trend = d_zero();
    for (ptrdiff_t j = 0; j < n; j += WIDTH)
        for (ptrdiff_t i = 0; i < j + WIDTH; i++) HALVES(h) {
            const vd w = d_load(AT(W, i, j) + h * D_LANES), counted = d_mul(w, d_set(i < j ? 1 : 0.5));
            vd factor = d_load(AT(block->kept, i, j) + h * D_LANES);
            by_trend = d_fma(counted, d_load(LINEAR(i, j) + h * D_LANES), by_trend);
            if (kernel->family == GAUSSIAN) {
                factor = d_sub(d_zero(), d_exp(d_mul(factor, d_set(-0.5))));
            } else if (kernel->family == MATERN) {
                const vd r = d_min(d_sqrt(factor), d_set(500)), decay = d_exp(d_sub(d_zero(), r));
                const vd first = d_mul(d_mul(counted, decay), r);
                by_b = d_add(by_b, first);
                by_c = d_fma(first, r, by_c);
                factor = d_select(d_less(d_zero(), r), d_div(d_mul(matern_slope(kernel, r), decay), r), d_zero());
            }
            d_store(AT(W, i, j) + h * D_LANES, d_mul(kernel->family == ANOVA ? counted : w, factor));
        }
    by_shape[0] += d_sum(by_b);
    by_shape[1] += d_sum(by_c) / 3;
    by_shape[2] += d_sum(by_trend);
}

static void radial_gradient(const Kernel *kernel, const Block *block, const double *G, double *by_z) {
    const ptrdiff_t n = block->n, d = kernel->d;
    for (ptrdiff_t j = 0; j < n; j += WIDTH)
        for (ptrdiff_t first = 0; first < d; first += 4) {
            ptrdiff_t inputs[4];
            Tile sums, own;
            ROWS(r, 4) inputs[r] = first + r < d ? first + r : d - 1;
            TILE(r, h) {
                sums[r][h] = d_zero();
                own[r][h] = d_load(point(kernel, block->points, j) + inputs[r] * PACK + h * D_LANES);
            }
            vd totals[2] = {d_zero(), d_zero()};
            for (ptrdiff_t pack = 0; pack < n; pack += PACK) {
                const double *rows = block->points + pack * d, *g = AT(G, pack, j);
                for (int i = 0; i < PACK; i++, g += WIDTH) {
                    HALVES(h) totals[h] = d_add(totals[h], d_load(g + h * D_LANES));
                    TILE(r, h) sums[r][h] = d_fnma(d_set(rows[inputs[r] * PACK + i]), d_load(g + h * D_LANES), sums[r][h]);
                }
            }
            TILE(r, h) d_store(by_z + inputs[r] * n + j + h * D_LANES, d_fma(own[r][h], totals[h], sums[r][h]));
        }
}

/* G holds each pair of rows once. What a pair adds to its column's gradient it takes from its row's, and `by_row` keeps
 * a vector for each row, so that no lanes are summed in the inner loop. */
static void anova_gradient(const Kernel *given, const Block *block, const double *G, double *by_row, double *by_z,
                           double *by_shape) {
    const Kernel copy = *given, *kernel = &copy;
    const ptrdiff_t n = block->n, next = kernel->d * PACK;
    for (ptrdiff_t input = 0; input < kernel->d; input++, by_z += n) {
        const double a = kernel->a[input];
        vd by_a = d_zero(), by_b = d_zero(), by_c = d_zero();
        memset(by_row, 0, (size_t)n * D_LANES * sizeof *by_row);
        for (ptrdiff_t j = 0; j < n; j += D_LANES) {
            const double *columns = point(kernel, block->points, j) + input * PACK;
            vd by_column = d_zero();
            for (ptrdiff_t top = 0; top <= j; top += WIDTH) {
                const double *rows = point(kernel, block->points, top) + input * PACK, *g = AT(G, top, j);
                for (int i = 0; i < WIDTH; i++) {
                    const vd difference = d_sub(d_load(columns), d_set(rows[i])), r = d_abs(difference);
                    const vd decay = decay_between(rows + i, columns, next);
                    const vd m_less_1 = d_fma(matern_polynomial(kernel, r), decay, d_set(-1));
                    const vd others = d_div(d_load(g + i * WIDTH), d_fma(d_set(a), m_less_1, d_set(1)));
                    const vd weight = d_mul(others, decay), first = d_mul(weight, r);
                    /* difference * 1e30, cut to [-1, 1], is its sign */
                    const vd sign = d_min(d_max(d_mul(difference, d_set(1e30)), d_set(-1)), d_set(1));
                    const vd pull = d_mul(d_mul(weight, sign), matern_slope(kernel, r));
                    by_column = d_add(by_column, pull);
                    d_store(by_row + (top + i) * D_LANES, d_add(d_load(by_row + (top + i) * D_LANES), pull));
                    by_a = d_fma(others, m_less_1, by_a);
                    by_b = d_add(by_b, first);
                    by_c = d_fma(first, r, by_c);
                }
            }
            d_store(by_z + j, by_column);
        }
        for (ptrdiff_t i = 0; i < n; i++) by_z[i] = a * (by_z[i] - d_sum(d_load(by_row + i * D_LANES)));
        by_shape[0] += a * d_sum(by_b);
        by_shape[1] += a * d_sum(by_c) / 3;
        by_shape[3 + input] += d_sum(by_a);
    }
}

static void mirror_upper_triangle(double *G, ptrdiff_t n) {
    for (ptrdiff_t j = 0; j < n; j += WIDTH)
        for (ptrdiff_t i = 0; i < j; i += WIDTH) {
            const double *above = AT(G, i, j);
            double *below = AT(G, j, i);
            ROWS(r, WIDTH) ROWS(c, WIDTH) below[r * WIDTH + c] = above[c * WIDTH + r];
        }
}

void ET_NAME(rbf_gradient)(const Kernel *kernel, const Block *block, double precision, double *by_z, double *by_noise,
                           double *by_shape) {
    const ptrdiff_t n = block->n;
    double *W = block->scratch;
    fill_sensitivity(block, precision, W);
    for (ptrdiff_t i = 0; i < n; i++) by_noise[i] = *AT(W, i, i) / 2;
    chain_through_kernel(kernel, block, W, by_shape);
    if (kernel->family == ANOVA) {
        anova_gradient(kernel, block, W, block->kept, by_z, by_shape); /* `kept` has served by now */
    } else {
        mirror_upper_triangle(W, n);
        radial_gradient(kernel, block, W, by_z);
    }
}
