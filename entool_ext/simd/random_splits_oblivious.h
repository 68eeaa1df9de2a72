/* Newton boosting of oblivious trees. Some rows choose a tree's splits, and all training rows set its leaves. */
#include "random_splits_search.h"

enum { MOST_LEAVES = 1 << MOST_OBLIVIOUS_DEPTH, SKETCH_CHANNELS = 4, TILE = 256, FINEST_STRIDE = 4 };

#define LEAST_LOG_ODDS -20.f /* keeps the squares of gradients clear of subnormal numbers, which are slow */
#define LONGEST_STEP 4.f     /* in log odds: Newton's step overshoots for rows that are confidently wrong */
#define LONGEST_LOG_STEP 2.f /* the same for a rate that is far too low */
#define INHERITED 0.7f       /* the penalty draws a node's step to this share of its parent's, not to 0 */

INLINE void find_leaves(const oblivious_trees *trees, ptrdiff_t tree, const float *inputs, ptrdiff_t stride,
                        ptrdiff_t count, int32_t *RESTRICT leaves) {
    for (ptrdiff_t i = 0; i < count; i++) leaves[i] = 0;
    for (ptrdiff_t at = tree * trees->depth; at < (tree + 1) * trees->depth; at++) {
        const float *column = inputs + trees->columns[at] * stride, threshold = trees->thresholds[at];
        for (ptrdiff_t i = 0; i < count; i++) leaves[i] = 2 * leaves[i] + (column[i] > threshold);
    }
}

INLINE void add_to_rows(const oblivious_trees *trees, ptrdiff_t n_rows, const float *inputs, ptrdiff_t count, double *sums) {
    int32_t leaves[TILE];
    for (ptrdiff_t tree = 0; tree < trees->n_trees; tree++) {
        find_leaves(trees, tree, inputs, n_rows, count, leaves);
        for (ptrdiff_t k = 0; k < trees->n_outputs; k++) {
            const float *values = trees->values + ((tree * trees->n_outputs + k) << trees->depth);
            for (ptrdiff_t i = 0; i < count; i++) sums[k * n_rows + i] += values[leaves[i]];
        }
    }
}

/* One row waits for memory: each tree's leaf is in a cache line of its own. Finding many first lets the loads overlap. */
static void add_to_one_row(const oblivious_trees *trees, const float *row, double *sums) {
    const ptrdiff_t depth = trees->depth, n_outputs = trees->n_outputs;
    int32_t leaves[TILE];
    for (ptrdiff_t first = 0; first < trees->n_trees; first += TILE) {
        const ptrdiff_t count = trees->n_trees - first < TILE ? trees->n_trees - first : TILE;
        for (ptrdiff_t i = 0; i < count; i++) find_leaves(trees, first + i, row, 1, 1, leaves + i);
        for (ptrdiff_t k = 0; k < n_outputs; k++) {
            double sum = sums[k];
            for (ptrdiff_t i = 0; i < count; i++) sum += trees->values[(((first + i) * n_outputs + k) << depth) + leaves[i]];
            sums[k] = sum;
        }
    }
}

void ET_NAME(add_oblivious_trees)(const oblivious_trees *trees, ptrdiff_t n_rows, const float *inputs, double *sums) {
    if (n_rows == 1) add_to_one_row(trees, inputs, sums);
    else for (ptrdiff_t at = 0; at < n_rows; at += TILE)
        add_to_rows(trees, n_rows, inputs + at, n_rows - at < TILE ? n_rows - at : TILE, sums + at);
}

/* The probabilities of up to F_LANES rows, [output][row]. One output competes with a score of 0. */
INLINE void softmax_of_rows(const float *scores, ptrdiff_t n_outputs, ptrdiff_t stride, int count, float *p) {
    vf top = f_set(n_outputs == 1 ? 0 : -INFINITY);
    for (ptrdiff_t k = 0; k < n_outputs; k++) top = f_max(top, f_load_first(scores + k * stride, count));
    vf total = n_outputs == 1 ? f_exp(f_max(f_sub(f_zero(), top), f_set(LEAST_LOG_ODDS))) : f_zero();
    for (ptrdiff_t k = 0; k < n_outputs; k++) {
        const vf odds = f_exp(f_max(f_sub(f_load_first(scores + k * stride, count), top), f_set(LEAST_LOG_ODDS)));
        f_store(p + k * (stride + BLOCK), odds);
        total = f_add(total, odds);
    }
    for (float *at = p; at < p + n_outputs * (stride + BLOCK); at += stride + BLOCK) f_store(at, f_div(f_load(at), total));
}

/* The rates exp(score) of up to F_LANES rows, in the same layout. */
INLINE void rates_of_rows(const float *scores, ptrdiff_t n_outputs, ptrdiff_t stride, int count, float *rates) {
    for (ptrdiff_t k = 0; k < n_outputs; k++) {
        const vf below_top = f_min(f_load_first(scores + k * stride, count), f_set(-LEAST_LOG_ODDS));
        f_store(rates + k * (stride + BLOCK), f_exp(f_max(below_top, f_set(LEAST_LOG_ODDS))));
    }
}

static void find_pulls(const split_search *search, booster *state) {
    const ptrdiff_t n = search->n_rows, n_outputs = search->n_outputs;
    float *means = state->pulls + 2 * n * n_outputs;
    for (ptrdiff_t i = 0; state->loss != SQUARED_LOSS && i < n; i += F_LANES) {
        const int count = n - i < F_LANES ? (int)(n - i) : F_LANES;
        if (state->loss == LOGISTIC_LOSS) softmax_of_rows(state->scores + i, n_outputs, n, count, means + i);
        else rates_of_rows(state->scores + i, n_outputs, n, count, means + i);
    }
    for (ptrdiff_t k = 0; k < n_outputs; k++) {
        const float *w = search->weights, *y = search->targets + k * n;
        const float *z = state->loss == SQUARED_LOSS ? state->scores + k * n : means + k * (n + BLOCK);
        float *RESTRICT pulls = state->pulls + 2 * k * n;
        if (state->loss == LOGISTIC_LOSS)
            for (ptrdiff_t i = 0; i < n; i++) pulls[2 * i] = w[i] * z[i] * (1 - z[i]), pulls[2 * i + 1] = w[i] * (y[i] - z[i]);
        else if (state->loss == POISSON_LOSS)
            for (ptrdiff_t i = 0; i < n; i++) pulls[2 * i] = w[i] * z[i], pulls[2 * i + 1] = w[i] * (y[i] - z[i]);
        else
            for (ptrdiff_t i = 0; i < n; i++) pulls[2 * i] = w[i], pulls[2 * i + 1] = w[i] * (y[i] - z[i]);
    }
}

/* Several outputs choose splits by their mean curvature and three mixtures of their gradients. */
static void sketch_pulls(split_search *search, const booster *state) {
    const ptrdiff_t n = search->n_rows, n_outputs = search->n_outputs;
    const uint32_t seed = random_bits(&search->random);
    float *RESTRICT first = channel_of(search, 0), *RESTRICT second = channel_of(search, 2);
    memset(search->channels, 0, (size_t)n * SKETCH_CHANNELS * sizeof(float));
    for (ptrdiff_t k = 0; k < n_outputs; k++) {
        const float *pulls = state->pulls + 2 * k * n;
        float parts[SKETCH_CHANNELS] = {1.f / (float)n_outputs};
        for (int c = 1; c < SKETCH_CHANNELS; c++) parts[c] = mixing(seed, k, n_outputs, c, SKETCH_CHANNELS);
        for (ptrdiff_t i = 0; i < 2 * n; i += 2) {
            first[i] += parts[0] * pulls[i], first[i + 1] += parts[1] * pulls[i + 1];
            second[i] += parts[2] * pulls[i + 1], second[i + 1] += parts[3] * pulls[i + 1];
        }
    }
}

/* Adds what splitting one node gains. A node with the gradient G and the curvature H is worth G^2 / (H + penalty). */
INLINE void add_gains(int n_channels, float (*above)[BLOCK], const float *total, float penalty, float *gains) {
    float whole = 0;
    for (int c = 1; c < n_channels; c++) whole += total[c] * total[c] / (total[0] + penalty);
    EACH_VECTOR {
        vf high = f_zero(), low = f_zero();
        for (int c = 1; c < n_channels; c++) {
            const vf part = f_load(above[c] + v * F_LANES), rest = f_sub(f_set(total[c]), part);
            high = f_fma(part, part, high), low = f_fma(rest, rest, low);
        }
        const vf mass = f_load(above[0] + v * F_LANES);
        high = f_div(high, f_add(mass, f_set(penalty)));
        low = f_div(low, f_add(f_abs(f_sub(f_set(total[0]), mass)), f_set(penalty)));
        f_store(gains + v * F_LANES, f_add(f_load(gains + v * F_LANES), f_sub(f_add(high, low), f_set(whole))));
    }
}

/* The gains of 32 thresholds over a whole level. Node i holds order[ends[i - 1]] up to order[ends[i]]. */
INLINE void level_gains(const split_search *search, const booster *state, const ptrdiff_t *ends, int n_nodes,
                        const float *inputs, int one_column, const float *thresholds, float *gains) {
    float above[SKETCH_CHANNELS][BLOCK], total[SKETCH_CHANNELS] = {0};
    EACH_LANE gains[lane] = 0;
    for (ptrdiff_t node = 0, start = 0; node < n_nodes; start = ends[node++]) {
        const int32_t *rows = search->order + start;
        const ptrdiff_t count = ends[node] - start;
        if (search->n_outputs > 1) {
            sum_channels(search, search->channels, SKETCH_CHANNELS, inputs, one_column, thresholds, rows, count, above, total);
            add_gains(SKETCH_CHANNELS, above, total, state->split_penalty, gains);
        } else {
            sum_channels(search, state->pulls, 2, inputs, one_column, thresholds, rows, count, above, total);
            add_gains(2, above, total, state->split_penalty, gains);
        }
    }
}

INLINE candidate best_level(split_search *search, const booster *state, const ptrdiff_t *ends, int n_nodes) {
    candidate best = {0, INFINITY, 0, 0};
    ptrdiff_t block = random_below(&search->random, search->n_blocks);
    for (ptrdiff_t tried = 0; tried < search->blocks_tried; tried++) {
        block = block + 1 < search->n_blocks ? block + 1 : 0;
        const float *thresholds = state->cuts + (block * state->n_cuts + random_below(&search->random, state->n_cuts)) * BLOCK;
        float gains[BLOCK];
        level_gains(search, state, ends, n_nodes, block_of(search, block), 0, thresholds, gains);
        keep_best(search, block, thresholds, gains, &best);
    }
    return best;
}

/* The first rank whose value exceeds x, or n. */
INLINE ptrdiff_t rank_above(const float *ranked, ptrdiff_t n, float x) {
    ptrdiff_t low = 0;
    while (n > 1) {
        low += ranked[low + n / 2 - 1] <= x ? n / 2 : 0;
        n -= n / 2;
    }
    return low + (ranked[low] <= x);
}

/* Whether the ranks from `first` to `last` hold at most two values. */
INLINE int holds_one_step(const float *ranked, ptrdiff_t n, ptrdiff_t first, ptrdiff_t last) {
    const ptrdiff_t second = rank_above(ranked, n, ranked[first < 0 ? 0 : first]);
    return second == n || ranked[second] >= ranked[last < n ? last : n - 1];
}

/* The best threshold of the chosen column: 32 ranks spread over all, then 32 around the best, and so on. */
static float sharpened(split_search *search, const booster *state, const ptrdiff_t *ends, int n_nodes, candidate best) {
    const ptrdiff_t n = state->n_ranks, column = search->columns[best.block * BLOCK + best.lane];
    const float *ranked = state->ranked + column * n, *inputs = block_of(search, best.block) + best.lane;
    if (!(best.gain > 0) || holds_one_step(ranked, n, 0, n - 1)) return best.threshold;
    ptrdiff_t stride = (n + BLOCK - 1) / BLOCK, first = random_below(&search->random, stride);
    for (;;) {
        float thresholds[BLOCK], gains[BLOCK];
        EACH_LANE {
            const ptrdiff_t rank = first + lane * stride;
            thresholds[lane] = ranked[rank < 0 ? 0 : rank < n ? rank : n - 1];
        }
        level_gains(search, state, ends, n_nodes, inputs, 1, thresholds, gains);
        keep_best_threshold(search, thresholds, gains, &best);
        if (stride <= FINEST_STRIDE) break;
        stride = (stride + BLOCK - 1) / BLOCK;
        first = rank_above(ranked, n, best.threshold) - 1 - BLOCK / 2 * stride;
        if (holds_one_step(ranked, n, first, first + (BLOCK - 1) * stride)) break; /* as in a column of few values */
    }
    const ptrdiff_t next = rank_above(ranked, n, best.threshold);
    return next == 0 || next == n ? best.threshold : random_between(&search->random, ranked[next - 1], ranked[next]);
}

/* Splits every node, and returns how many there are then. Single rows are dropped, as they have no say any more. */
INLINE int split_level(split_search *search, candidate split, ptrdiff_t *ends, int n_nodes) {
    ptrdiff_t old_ends[MOST_LEAVES], kept = 0;
    int n_new = 0;
    memcpy(old_ends, ends, (size_t)n_nodes * sizeof *ends);
    for (ptrdiff_t node = 0, start = 0; node < n_nodes; start = old_ends[node++]) {
        const float *inputs = block_of(search, split.block) + split.lane;
        int32_t *low = search->order + kept, *high = search->spare;
        ptrdiff_t n_high = 0, count = old_ends[node] - start;
        for (ptrdiff_t i = 0; i < count; i++) {
            const int32_t row = search->order[start + i];
            low[i - n_high] = high[n_high] = row;
            n_high += inputs[(ptrdiff_t)row * BLOCK] > split.threshold;
        }
        if (count - n_high > 1) ends[n_new++] = kept += count - n_high;
        if (n_high > 1) {
            memcpy(search->order + kept, high, (size_t)n_high * sizeof *high);
            ends[n_new++] = kept += n_high;
        }
    }
    return n_new;
}

static void choose_splits(split_search *search, const booster *state, oblivious_trees *trees, ptrdiff_t tree) {
    ptrdiff_t ends[MOST_LEAVES];
    int n_nodes = 1;
    ends[0] = draw_rows(search);
    for (int level = 0; level < trees->depth; level++) {
        candidate best = best_level(search, state, ends, n_nodes);
        if (state->n_ranks) best.threshold = sharpened(search, state, ends, n_nodes, best);
        trees->columns[tree * trees->depth + level] = search->columns[best.block * BLOCK + best.lane];
        trees->thresholds[tree * trees->depth + level] = best.threshold;
        if (level + 1 < trees->depth) n_nodes = split_level(search, best, ends, n_nodes);
    }
}

/* Node i has the children 2 i and 2 i + 1, so the leaves start at n_leaves. */
static void set_leaves(const booster *state, ptrdiff_t n_rows, const float *pulls, int n_leaves, float *values) {
    float sums[2 * MOST_LEAVES][2], steps[2 * MOST_LEAVES];
    memset(sums + n_leaves, 0, (size_t)n_leaves * sizeof *sums);
    for (ptrdiff_t i = 0; i < n_rows; i++) {
        float pair[2], *leaf = sums[n_leaves + state->leaves[i]];
        for (int c = 0; c < 2; c++) pair[c] = leaf[c] + pulls[2 * i + c];
        memcpy(leaf, pair, sizeof pair);
    }
    for (int node = n_leaves - 1; node; node--)
        for (int c = 0; c < 2; c++) sums[node][c] = sums[2 * node][c] + sums[2 * node + 1][c];
    steps[0] = 0;
    for (int node = 1; node < 2 * n_leaves; node++)
        steps[node] = (sums[node][1] + INHERITED * state->penalty * steps[node / 2]) / (sums[node][0] + state->penalty);
    const float longest = state->loss == LOGISTIC_LOSS ? LONGEST_STEP : state->loss == POISSON_LOSS ? LONGEST_LOG_STEP : INFINITY;
    for (int leaf = 0; leaf < n_leaves; leaf++) {
        const float step = steps[n_leaves + leaf];
        values[leaf] = state->rate * (step > longest ? longest : step < -longest ? -longest : step);
    }
}

void ET_NAME(boost_oblivious_trees)(split_search *search, booster *state, oblivious_trees *trees) {
    const ptrdiff_t n = search->n_rows;
    for (ptrdiff_t tree = 0; tree < trees->n_trees; tree++) {
        find_pulls(search, state);
        if (search->n_outputs > 1) sketch_pulls(search, state);
        choose_splits(search, state, trees, tree);
        find_leaves(trees, tree, state->inputs, n, n, state->leaves);
        for (ptrdiff_t k = 0; k < search->n_outputs; k++) {
            float *values = trees->values + ((tree * search->n_outputs + k) << trees->depth);
            float *RESTRICT scores = state->scores + k * n;
            set_leaves(state, n, state->pulls + 2 * k * n, 1 << trees->depth, values);
            for (ptrdiff_t i = 0; i < n; i++) scores[i] += values[state->leaves[i]];
        }
    }
}
