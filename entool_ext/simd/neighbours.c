/* Walking the tree.
 *
 * A distance is always summed over the coordinates in order, from differences, and without fused multiply-add. So every
 * level gives the same bits, and the distance to a box, summed in the same way, never exceeds that to a point in it.
 * "Sum" is what the norm accumulates: the distance, or for the Euclidean norm its square.
 */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#elif defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#endif

#include <float.h>
#include <stdlib.h>

#include "neighbours.h"
#include "vector.h"

/* Up to this k the best are kept sorted. Beyond it they pile up, and are sorted whenever there are 2 k. */
enum { MOST_SORTED = 256 };

typedef struct {
    double distance;
    int64_t row;
} Neighbour;

typedef struct {
    const Tree *tree;
    const double *point;
    int64_t first_excluded, last_excluded;
    Neighbour worst; /* only what comes before this is wanted */
    double limit;    /* no larger sum can come before it */
    Neighbour *best;
    ptrdiff_t k, held, visits;
    const double *radii; /* if given, neighbours are only counted */
    int64_t *counts;
    ptrdiff_t n_radii;
} Search;

INLINE ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
INLINE unsigned first_bits(ptrdiff_t count, int most) { return (1u << smaller(count, most)) - 1; }
INLINE double distance_of(int norm, double sum) { return norm == EUCLIDEAN ? sqrt(sum) : sum; }
INLINE int before(Neighbour a, Neighbour b) {
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
}
static int compare(const void *a, const void *b) {
    return before(*(const Neighbour *)b, *(const Neighbour *)a) - before(*(const Neighbour *)a, *(const Neighbour *)b);
}

INLINE vd accumulate(int norm, vd sum, vd gap) {
    if (norm == EUCLIDEAN) return d_add(sum, d_mul(gap, gap));
    if (norm == MANHATTAN) return d_add(sum, d_abs(gap));
    if (norm == MAXIMUM) return d_max(sum, d_abs(gap));
    return d_add_where(d_less(d_zero(), d_abs(gap)), sum, d_set(1));
}

/* The sums to a leaf's points, or to the boxes of a node's children. Returns the bits of those within the limit. */
INLINE unsigned sums_in_norm(int norm, int boxes, const Search *s, const double *block, double *sums) {
    const int vectors = (boxes ? FAN : LEAF) / D_LANES;
    vd sum[LEAF / D_LANES];
    UNROLL for (int v = 0; v < vectors; v++) sum[v] = d_zero();
    for (ptrdiff_t j = 0; j < s->tree->dim; j++, block += boxes ? 2 * FAN : LEAF) {
        const vd x = d_set(s->point[j]);
        UNROLL for (int v = 0; v < vectors; v++) {
            vd nearest = d_load(block + v * D_LANES);
            if (boxes) nearest = d_min(d_max(x, nearest), d_load(block + FAN + v * D_LANES));
            sum[v] = accumulate(norm, sum[v], d_sub(nearest, x));
        }
    }
    unsigned within = 0;
    UNROLL for (int v = 0; v < vectors; v++) {
        d_store(sums + v * D_LANES, sum[v]);
        within |= d_bits(d_less_equal(sum[v], d_set(s->limit))) << v * D_LANES;
    }
    return within;
}

INLINE unsigned sums_to(int boxes, const Search *s, const double *block, double *sums) {
    switch (s->tree->norm) {
    case EUCLIDEAN: return sums_in_norm(EUCLIDEAN, boxes, s, block, sums);
    case MANHATTAN: return sums_in_norm(MANHATTAN, boxes, s, block, sums);
    case MAXIMUM: return sums_in_norm(MAXIMUM, boxes, s, block, sums);
    default: return sums_in_norm(HAMMING, boxes, s, block, sums);
    }
}

/* Several squares share one root, and ties are between roots: the limit leaves room for all of them. */
INLINE void set_worst(Search *s, Neighbour worst) {
    s->worst = worst;
    s->limit = s->tree->norm == EUCLIDEAN ? worst.distance * worst.distance * (1 + 4 * DBL_EPSILON) : worst.distance;
}

static void begin(Search *s, const Queries *queries, ptrdiff_t at, double radius) {
    const int64_t query = queries->chosen[at];
    const Neighbour edge = {radius, INT64_MAX};
    s->point = queries->points + query * s->tree->dim;
    s->first_excluded = queries->windows ? queries->windows[2 * query] : 0;
    s->last_excluded = queries->windows ? queries->windows[2 * query + 1] : -1;
    s->held = 0;
    set_worst(s, edge);
}

INLINE int excluded(const Search *s, ptrdiff_t slot) {
    return s->first_excluded <= s->last_excluded && s->first_excluded <= s->tree->stamps[slot] &&
           s->tree->stamps[slot] <= s->last_excluded;
}

static void sort_pile(Search *s) {
    qsort(s->best, (size_t)s->held, sizeof *s->best, compare);
    s->held = smaller(s->held, s->k);
    if (s->held == s->k) set_worst(s, s->best[s->k - 1]);
}

INLINE void offer(Search *s, Neighbour found) {
    if (!before(found, s->worst)) return;
    if (s->k > MOST_SORTED) {
        s->best[s->held++] = found;
        if (s->held == 2 * s->k) sort_pile(s);
        return;
    }
    Neighbour *const best = s->best;
    ptrdiff_t at = s->held < s->k ? s->held++ : s->k - 1;
    for (; at > 0 && before(found, best[at - 1]); at--) best[at] = best[at - 1];
    best[at] = found;
    if (s->held == s->k) set_worst(s, best[s->k - 1]);
}

/* The rows of the k best, in order; -1 and infinity where there are too few. */
static void finish(Search *s, int64_t *rows, double *distances) {
    if (s->k > MOST_SORTED) sort_pile(s);
    for (ptrdiff_t at = 0; at < s->k; at++) {
        rows[at] = at < s->held ? s->best[at].row : -1;
        distances[at] = at < s->held ? s->best[at].distance : INFINITY;
    }
}

INLINE int count_bits(unsigned bits) {
    bits -= bits >> 1 & 0x5555;
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
    bits = (bits + (bits >> 4)) & 0x0f0f;
    return (bits + (bits >> 8)) & 0x1f;
}

/* The radii ascend, so the first from the top that holds nothing ends the count. */
static void count_leaf(Search *s, ptrdiff_t leaf, const double *sums, unsigned within) {
    const int64_t *const stamps = s->tree->stamps + leaf * LEAF;
    vd distances[LEAF / D_LANES];
    UNROLL for (int v = 0; v < LEAF / D_LANES; v++) {
        distances[v] = d_load(sums + v * D_LANES);
        if (s->tree->norm == EUCLIDEAN) distances[v] = d_sqrt(distances[v]);
    }
    if (s->first_excluded <= s->last_excluded)
        for (int i = 0; i < smaller(LEAF, s->tree->count - leaf * LEAF); i++)
            within &= ~((unsigned)((s->first_excluded <= stamps[i]) & (stamps[i] <= s->last_excluded)) << i);
    for (ptrdiff_t r = s->n_radii - 1; r >= 0 && within; r--) {
        unsigned inside = 0;
        UNROLL for (int v = 0; v < LEAF / D_LANES; v++)
            inside |= d_bits(d_less_equal(distances[v], d_set(s->radii[r]))) << v * D_LANES;
        within &= inside;
        s->counts[r] += count_bits(within);
    }
}

INLINE void visit_leaf(Search *s, ptrdiff_t leaf) {
    const Tree *const tree = s->tree;
    double sums[LEAF];
    unsigned within = sums_to(0, s, tree->leaves + leaf * tree->dim * LEAF, sums);
    within &= first_bits(tree->count - leaf * LEAF, LEAF);
    s->visits++;
    if (s->radii) {
        if (within) count_leaf(s, leaf, sums, within);
        return;
    }
    for (; within; within &= within - 1) {
        const int i = lowest_bit(within);
        if (sums[i] > s->limit || excluded(s, leaf * LEAF + i)) continue;
        const Neighbour found = {distance_of(tree->norm, sums[i]), tree->rows[leaf * LEAF + i]};
        offer(s, found);
    }
}

INLINE unsigned near_children(const Search *s, int level, ptrdiff_t node, double *sums) {
    const Tree *const tree = s->tree;
    const double *const boxes = tree->boxes + (tree->first_node[level] + node) * tree->dim * 2 * FAN;
    return sums_to(1, s, boxes, sums) & first_bits(tree->children[level] - node * FAN, FAN);
}

INLINE int nearest_child(const double *sums, unsigned children) {
    int nearest = lowest_bit(children);
    double least = sums[nearest];
    while (children &= children - 1) {
        const int child = lowest_bit(children);
        nearest = sums[child] < least ? child : nearest;
        least = sums[child] < least ? sums[child] : least;
    }
    return nearest;
}

static void visit_node(Search *s, int level, ptrdiff_t node) {
    const int64_t *const first_rows = s->tree->first_rows + (s->tree->first_node[level] + node) * FAN;
    double sums[FAN];
    s->visits++;
    for (unsigned waiting = near_children(s, level, node, sums); waiting;) {
        const int child = s->radii ? lowest_bit(waiting) : nearest_child(sums, waiting);
        if (sums[child] > s->limit) return;
        waiting &= ~(1u << child);
        /* A box that could only tie is skipped if all its rows are later. This keeps masses of duplicates cheap. */
        if (sums[child] >= s->limit * (1 - 16 * DBL_EPSILON)) {
            const Neighbour at_best = {distance_of(s->tree->norm, sums[child]), first_rows[child]};
            if (!before(at_best, s->worst)) continue;
        }
        if (level == 0) visit_leaf(s, node * FAN + child);
        else visit_node(s, level - 1, node * FAN + child);
    }
}

static void walk(Search *s) { visit_node(s, s->tree->levels - 1, 0); }

static ptrdiff_t home_leaf(const Search *s) {
    ptrdiff_t node = 0;
    double sums[FAN];
    for (int level = s->tree->levels - 1; level >= 0; level--)
        node = node * FAN + nearest_child(sums, near_children(s, level, node, sums) | 1);
    return node;
}

#include "neighbours_products.h"

void ET_NAME(find_leaves)(const Tree *tree, const Queries *queries, int64_t *leaves) {
    Search s = {tree};
    for (ptrdiff_t at = 0; at < queries->count; at++) {
        begin(&s, queries, at, INFINITY);
        leaves[queries->chosen[at]] = home_leaf(&s);
    }
}

/* The tree answers for as long as it prunes well, which depends on the points' own dimension and not on their number
 * of columns. Then products take over. The answers are the same either way. */
int ET_NAME(find_nearest)(const Tree *tree, const Queries *queries, ptrdiff_t k, int64_t *rows, double *distances) {
    Search s = {tree};
    s.k = k;
    if (!(s.best = malloc(2 * (size_t)k * sizeof *s.best))) return -1;
    Queries rest = *queries;
    for (; rest.count && !products_pay(&s, queries->count - rest.count, rest.count); rest.count--, rest.chosen++) {
        begin(&s, &rest, 0, INFINITY);
        walk(&s);
        finish(&s, rows + *rest.chosen * k, distances + *rest.chosen * k);
    }
    const int status = rest.count ? nearest_by_products(&s, &rest, rows, distances) : 0;
    free(s.best);
    return status;
}

void ET_NAME(count_within)(const Tree *tree, const Queries *queries, const double *radii, ptrdiff_t n_radii,
                           int64_t *counts) {
    Search s = {tree};
    s.n_radii = n_radii;
    for (ptrdiff_t at = 0; at < queries->count; at++) {
        s.radii = radii + queries->chosen[at] * n_radii;
        s.counts = counts + queries->chosen[at] * n_radii;
        memset(s.counts, 0, (size_t)n_radii * sizeof *s.counts);
        begin(&s, queries, at, s.radii[n_radii - 1]);
        walk(&s);
    }
}

int ET_NAME(list_within)(const Tree *tree, const Queries *queries, const double *radii, const int64_t *starts,
                         int64_t *rows, double *distances) {
    Search s = {tree};
    for (ptrdiff_t at = 0; at < queries->count; at++) {
        const int64_t query = queries->chosen[at];
        if (!(s.k = starts[query + 1] - starts[query])) continue;
        if (!(s.best = malloc(2 * (size_t)s.k * sizeof *s.best))) return -1;
        begin(&s, queries, at, radii[query]);
        walk(&s);
        finish(&s, rows + starts[query], distances + starts[query]);
        free(s.best);
    }
    return 0;
}
