/* Part of neighbours.c: Euclidean search by blocked products, for points that the tree cannot prune.
 *
 * |p - q|^2 = |p|^2 - 2 p.q + |q|^2, in single precision and about a nearby origin, is off by less than
 * slack (|p|^2 + |q|^2). Rounding the coordinates contributes 4 u, |p|^2 contributes dim u, and the sum of products
 * 2 (dim + 1) u, with u = FLT_EPSILON / 2; slack is (4 dim + 32) u. So each pair has a lower and an upper bound, and a
 * point is a candidate while its lower bound is within the k-th least upper bound. The few that remain are measured
 * exactly. A query with more candidates than there is room for (a tight cluster, duplicates) goes back to the tree,
 * which is good at just those.
 *
 * Bounds leave out |q|^2, which is the same for all points.
 */
enum { TILE_VECTORS = 2, TILE_QUERIES = TILE_VECTORS * F_LANES, TILE_POINTS = REGISTERS / 4 };
#define UNDERFLOW_SLACK 1e-30f

typedef struct {
    float lower;
    int32_t slot;
} Candidate;

typedef struct {
    Search *search;
    const Queries *queries;
    const double *origin;
    double gain;
    float slack;
    ptrdiff_t room;
    float *packed;         /* [tile][dim][TILE_QUERIES]: -2 q */
    float *leaf;           /* [dim][LEAF] */
    float *margins;        /* [query]: the share of q in the width of its bounds */
    float *thresholds;     /* [query]; NaN once it has gone back to the tree, and for padding */
    float *uppers;         /* [query][1 + k]: minus infinity, then the k least upper bounds in order */
    Candidate *candidates; /* [query][room] */
    ptrdiff_t *held;       /* [query] */
} Filter;

/* Visiting a node or leaf costs about as much as the products with six leaves. One query alone may be unlucky, so it
 * decides only if it cost as much as the products would for two. */
static int products_pay(const Search *s, ptrdiff_t answered, ptrdiff_t waiting) {
    const Tree *const tree = s->tree;
    const int possible = tree->norm == EUCLIDEAN && s->k <= MOST_SORTED && tree->count < INT32_MAX && tree->dim < 1000000;
    return possible && tree->dim > 4 && waiting >= 16 && tree->count > 24 * s->k &&
           6 * s->visits > (answered < 2 ? 2 : answered) * tree->children[0];
}

/* The origin is one of the queries, and the gain brings every coordinate within 1 of it. */
static void choose_frame(Filter *f) {
    const Tree *const tree = f->search->tree;
    const double *const root = tree->boxes + tree->first_node[tree->levels - 1] * tree->dim * 2 * FAN;
    double reach = DBL_MIN;
    f->origin = f->queries->points + f->queries->chosen[f->queries->count / 2] * tree->dim;
    for (ptrdiff_t at = 0; at < tree->dim * 2 * FAN; at++) {
        const double gap = fabs(root[at] - f->origin[at / (2 * FAN)]);
        if (at % FAN < tree->children[tree->levels - 1] && gap > reach) reach = gap;
    }
    for (ptrdiff_t at = 0; at < f->queries->count; at++)
        for (ptrdiff_t j = 0; j < tree->dim; j++) {
            const double gap = fabs(f->queries->points[f->queries->chosen[at] * tree->dim + j] - f->origin[j]);
            if (gap > reach) reach = gap;
        }
    f->gain = 1 / reach;
}

static void pack_queries(Filter *f, ptrdiff_t padded) {
    const ptrdiff_t dim = f->search->tree->dim, k = f->search->k;
    for (ptrdiff_t at = 0; at < padded; at++) {
        const int real = at < f->queries->count;
        const double *const point = real ? f->queries->points + f->queries->chosen[at] * dim : f->origin;
        float *const column = f->packed + at / TILE_QUERIES * dim * TILE_QUERIES + at % TILE_QUERIES;
        float square = 0;
        for (ptrdiff_t j = 0; j < dim; j++) {
            const float x = (float)((point[j] - f->origin[j]) * f->gain);
            column[j * TILE_QUERIES] = -2 * x;
            square += x * x;
        }
        f->margins[at] = 2 * f->slack * square + UNDERFLOW_SLACK;
        f->thresholds[at] = real ? INFINITY : NAN;
        f->held[at] = 0;
        for (ptrdiff_t i = 0; i <= k; i++) f->uppers[at * (k + 1) + i] = i ? INFINITY : -INFINITY;
    }
}

static void pack_leaf(Filter *f, ptrdiff_t leaf, float *RESTRICT squares) {
    const ptrdiff_t dim = f->search->tree->dim;
    const double *RESTRICT const points = f->search->tree->leaves + leaf * dim * LEAF;
    float *RESTRICT const packed = f->leaf;
    /* With plain loops, GCC runs its vectors along j and spends the time on shuffles. */
    for (ptrdiff_t j = 0; j < dim; j++) {
        double framed[LEAF];
        UNROLL for (int i = 0; i < LEAF; i += D_LANES)
            d_store(framed + i, d_mul(d_sub(d_load(points + j * LEAF + i), d_set(f->origin[j])), d_set(f->gain)));
        for (int i = 0; i < LEAF; i++) packed[j * LEAF + i] = (float)framed[i];
    }
    for (int i = 0; i < LEAF; i += F_LANES) {
        vf sum = f_zero();
        for (ptrdiff_t j = 0; j < dim; j++) sum = f_fma(f_load(packed + j * LEAF + i), f_load(packed + j * LEAF + i), sum);
        f_store(squares + i, sum);
    }
}

static void drop_outrun(Filter *f, ptrdiff_t at) {
    Candidate *const candidates = f->candidates + at * f->room;
    const float threshold = f->thresholds[at];
    ptrdiff_t kept = 0;
    for (ptrdiff_t i = 0; i < f->held[at]; i++) {
        const Candidate candidate = candidates[i];
        candidates[kept] = candidate;
        kept += candidate.lower <= threshold;
    }
    f->held[at] = kept;
}

INLINE void admit(Filter *f, ptrdiff_t at, ptrdiff_t slot, float lower, float square) {
    const Tree *const tree = f->search->tree;
    if (slot >= tree->count || f->held[at] == f->room) return;
    if (f->queries->windows) {
        const int64_t *const window = f->queries->windows + 2 * f->queries->chosen[at];
        if (window[0] <= tree->stamps[slot] && tree->stamps[slot] <= window[1]) return;
    }
    /* Insertion without a branch, from the top: u[i] = min(u[i], max(u[i - 1], upper)). */
    const ptrdiff_t k = f->search->k;
    float *const uppers = f->uppers + at * (k + 1);
    const vf upper = f_set(lower + 2 * f->slack * square);
    for (ptrdiff_t i = (k - 1) / F_LANES * F_LANES; i >= 0; i -= F_LANES) {
        const int n = (int)smaller(k - i, F_LANES);
        f_store_first(uppers + i + 1, f_min(f_load(uppers + i + 1), f_max(f_load(uppers + i), upper)), n);
    }
    f->thresholds[at] = uppers[k] + f->margins[at];
    const Candidate candidate = {lower, (int32_t)slot};
    f->candidates[at * f->room + f->held[at]++] = candidate;
    if (f->held[at] < f->room) return;
    drop_outrun(f, at);
    if (4 * f->held[at] > 3 * f->room) f->held[at] = f->room, f->thresholds[at] = NAN;
}

INLINE void filter_tile(Filter *f, ptrdiff_t first_query, ptrdiff_t first_slot, const float *squares) {
    const ptrdiff_t dim = f->search->tree->dim;
    const float *queries = f->packed + first_query * dim, *points = f->leaf + first_slot % LEAF;
    vf lower[TILE_POINTS][TILE_VECTORS];
    UNROLL for (int i = 0; i < TILE_POINTS; i++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) lower[i][v] = f_set(squares[i] * (1 - f->slack));
    for (ptrdiff_t j = 0; j < dim; j++, queries += TILE_QUERIES, points += LEAF)
        UNROLL for (int i = 0; i < TILE_POINTS; i++)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                lower[i][v] = f_fma(f_load(queries + v * F_LANES), f_set(points[i]), lower[i][v]);

    unsigned hits = 0;
    UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
        vf least = lower[0][v];
        UNROLL for (int i = 1; i < TILE_POINTS; i++) least = f_min(least, lower[i][v]);
        hits |= f_bits(f_less_equal(least, f_load(f->thresholds + first_query + v * F_LANES))) << v * F_LANES;
    }
    if (!hits) return;
    float spilled[TILE_POINTS][TILE_QUERIES];
    UNROLL for (int i = 0; i < TILE_POINTS; i++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) f_store(spilled[i] + v * F_LANES, lower[i][v]);
    for (; hits; hits &= hits - 1) {
        const int lane = lowest_bit(hits);
        unsigned near = 0;
        UNROLL for (int i = 0; i < TILE_POINTS; i++)
            near |= (unsigned)(spilled[i][lane] <= f->thresholds[first_query + lane]) << i;
        for (; near; near &= near - 1) {
            const int i = lowest_bit(near);
            admit(f, first_query + lane, first_slot + i, spilled[i][lane], squares[i]);
        }
    }
}

/* Leaves come in the order of their kinship with the queries' own, so that thresholds fall early. */
static void filter_leaves(Filter *f, ptrdiff_t padded) {
    const ptrdiff_t n_leaves = f->search->tree->children[0];
    begin(f->search, f->queries, f->queries->count / 2, INFINITY);
    const ptrdiff_t home = home_leaf(f->search);
    for (ptrdiff_t step = 0; step < 2 * n_leaves; step++) {
        const ptrdiff_t leaf = home ^ step;
        if (leaf >= n_leaves) continue;
        float squares[LEAF];
        pack_leaf(f, leaf, squares);
        for (ptrdiff_t at = 0; at < padded; at += TILE_QUERIES)
            for (int i = 0; i < LEAF; i += TILE_POINTS) filter_tile(f, at, leaf * LEAF + i, squares + i);
    }
}

/* Four candidates at a time, because each sum is one long chain of additions. */
static void measure_candidates(Filter *f, ptrdiff_t at) {
    Search *const s = f->search;
    const ptrdiff_t dim = s->tree->dim;
    const Candidate *const candidates = f->candidates + at * f->room;
    drop_outrun(f, at);
    for (ptrdiff_t first = 0; first < f->held[at]; first += 4) {
        const double *points[4];
        double sums[4] = {0};
        UNROLL for (int i = 0; i < 4; i++) {
            const ptrdiff_t slot = candidates[smaller(first + i, f->held[at] - 1)].slot;
            points[i] = s->tree->leaves + slot / LEAF * dim * LEAF + slot % LEAF;
        }
        for (ptrdiff_t j = 0; j < dim; j++)
            UNROLL for (int i = 0; i < 4; i++) {
                const double gap = points[i][j * LEAF] - s->point[j];
                sums[i] += gap * gap;
            }
        for (int i = 0; i < smaller(4, f->held[at] - first); i++) {
            const Neighbour found = {sqrt(sums[i]), s->tree->rows[candidates[first + i].slot]};
            offer(s, found);
        }
    }
}

static int nearest_by_products(Search *s, const Queries *queries, int64_t *rows, double *distances) {
    const ptrdiff_t dim = s->tree->dim, k = s->k;
    const ptrdiff_t padded = (queries->count + TILE_QUERIES - 1) / TILE_QUERIES * TILE_QUERIES;
    Filter f = {s, queries};
    f.slack = (float)(2 * dim + 16) * FLT_EPSILON;
    f.room = 2 * k + 64;
    /* 16 floats to align the first load to a cache line, and as many that the last load may read past the end. */
    float *const floats = calloc((size_t)((padded + LEAF) * dim + padded * (k + 3) + 32), sizeof(float));
    f.candidates = malloc((size_t)(padded * f.room) * sizeof *f.candidates);
    f.held = malloc((size_t)padded * sizeof *f.held);
    const int ready = floats && f.candidates && f.held;
    if (ready) {
        f.packed = floats + (0 - (uintptr_t)floats) % 64 / sizeof(float);
        f.leaf = f.packed + padded * dim;
        f.margins = f.leaf + LEAF * dim;
        f.thresholds = f.margins + padded;
        f.uppers = f.thresholds + padded;
        choose_frame(&f);
        pack_queries(&f, padded);
        filter_leaves(&f, padded);
        for (ptrdiff_t at = 0; at < queries->count; at++) {
            begin(s, queries, at, INFINITY);
            if (f.held[at] == f.room) walk(s);
            else measure_candidates(&f, at);
            finish(s, rows + queries->chosen[at] * k, distances + queries->chosen[at] * k);
        }
    }
    free(floats);
    free(f.candidates);
    free(f.held);
    return ready ? 0 : -1;
}
