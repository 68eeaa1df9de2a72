/* Extremely randomized trees: each candidate's threshold is uniform over the range of its column within the node.
 *
 * Sharp trees draw it between the values of two rows instead, and then move the winner to its column's best threshold.
 */
#include "random_splits_search.h"

enum { MOST_DEPTH = 100, FEWEST_SHARPENED = 24 };

typedef struct {
    int32_t *rows, *link;
    ptrdiff_t count;
    int depth;
} open_node;

static void fill_target_channels(split_search *search, int n_channels, ptrdiff_t count) {
    const uint32_t seed = random_bits(&search->random);
    const int32_t *rows = search->order;
    for (int c = 0; c < n_channels; c++) {
        float *channel = channel_of(search, c);
        for (ptrdiff_t i = 0; i < count; i++) channel[2 * (ptrdiff_t)rows[i]] = c ? 0 : search->weights[rows[i]];
        for (ptrdiff_t k = 0; c && k < search->n_outputs; k++) {
            const float part = mixing(seed, k, search->n_outputs, c, n_channels);
            const float *targets = search->targets + k * search->n_rows;
            for (ptrdiff_t i = 0; part && i < count; i++)
                channel[2 * (ptrdiff_t)rows[i]] += part * search->weights[rows[i]] * targets[rows[i]];
        }
    }
}

INLINE int is_pure(const split_search *search, open_node node) {
    for (ptrdiff_t i = 1; i < node.count; i++)
        for (ptrdiff_t k = 0; k < search->n_outputs; k++)
            if (search->targets[k * search->n_rows + node.rows[i]] != search->targets[k * search->n_rows + node.rows[0]])
                return 0;
    return 1;
}

/* Returns a bit for each lane whose threshold has rows on both sides. */
INLINE uint32_t draw_thresholds(split_search *search, ptrdiff_t block, open_node node, int sharp, float *thresholds,
                                float *usable) {
    const float *inputs = block_of(search, block);
    vf low[VECTORS], high[VECTORS];
    uint32_t any = 0;
    EACH_VECTOR low[v] = f_set(INFINITY), high[v] = f_set(-INFINITY);
    for (ptrdiff_t i = 0; i < node.count; i++) EACH_VECTOR {
        const vf x = f_load(inputs + (ptrdiff_t)node.rows[i] * BLOCK + v * F_LANES);
        low[v] = f_min(low[v], x), high[v] = f_max(high[v], x);
    }
    random_fractions(&search->random, thresholds);
    const float *pair[2] = {0};
    for (int i = 0; sharp && i < 2; i++) pair[i] = inputs + (ptrdiff_t)node.rows[random_below(&search->random, node.count)] * BLOCK;
    EACH_VECTOR {
        vf from = low[v], to = high[v];
        if (sharp) {
            const vf a = f_load(pair[0] + v * F_LANES), b = f_load(pair[1] + v * F_LANES);
            const mf differ = f_less(f_min(a, b), f_max(a, b));
            from = f_select(differ, f_min(a, b), from), to = f_select(differ, f_max(a, b), to);
        }
        const vf drawn = f_fma(f_load(thresholds + v * F_LANES), f_sub(to, from), from);
        const mf varies = f_less(low[v], high[v]);
        f_store(thresholds + v * F_LANES, f_select(f_less(drawn, high[v]), drawn, low[v]));
        f_store(usable + v * F_LANES, f_select(varies, f_set(1), f_zero()));
        any |= f_bits(varies);
    }
    return any;
}

/* The fall in squared error is proportional to (sum above - weight above * mean)^2 / (weight above * weight below). */
INLINE void node_gains(const split_search *search, int n_channels, open_node node, const float *inputs, int one_column,
                       const float *thresholds, float *gains) {
    float above[MOST_CHANNELS][BLOCK], total[MOST_CHANNELS] = {0};
    sum_channels(search, search->channels, n_channels, inputs, one_column, thresholds, node.rows, node.count, above, total);
    EACH_LANE gains[lane] = 0;
    for (int c = 1; c < n_channels; c++) EACH_LANE {
        const float surplus = above[c][lane] - above[0][lane] * (total[c] / total[0]);
        gains[lane] += surplus * surplus;
    }
    EACH_LANE gains[lane] /= above[0][lane] * (total[0] - above[0][lane]) + 1e-7f * total[0] * total[0];
}

INLINE candidate best_deep_split(split_search *search, int n_channels, open_node node, int sharp) {
    candidate best = {0, 0, -1, 0};
    ptrdiff_t block = random_below(&search->random, search->n_blocks), tried = 0;
    for (ptrdiff_t seen = 0; seen < search->n_blocks && tried < search->blocks_tried; seen++) {
        float thresholds[BLOCK], usable[BLOCK], gains[BLOCK];
        block = block + 1 < search->n_blocks ? block + 1 : 0;
        if (!draw_thresholds(search, block, node, sharp, thresholds, usable)) continue;
        tried++;
        node_gains(search, n_channels, node, block_of(search, block), 0, thresholds, gains);
        /* A split with no gain still counts: a later one may need it, as in exclusive or. */
        EACH_LANE gains[lane] = usable[lane] * (gains[lane] + 1e-20f);
        keep_best(search, block, thresholds, gains, &best);
    }
    return best;
}

/* The best threshold of the chosen column: the values of 32 rows, then 32 steps between the best one's neighbours. */
static float sharpened_in_node(split_search *search, int n_channels, open_node node, candidate best) {
    const float *inputs = block_of(search, best.block) + best.lane;
    float thresholds[BLOCK], gains[BLOCK], low = -INFINITY, high = INFINITY;
    const ptrdiff_t offset = random_below(&search->random, node.count);
    EACH_LANE thresholds[lane] = inputs[(ptrdiff_t)node.rows[(lane * node.count + offset) / BLOCK] * BLOCK];
    node_gains(search, n_channels, node, inputs, 1, thresholds, gains);
    keep_best_threshold(search, thresholds, gains, &best);
    EACH_LANE {
        if (thresholds[lane] < best.threshold && thresholds[lane] > low) low = thresholds[lane];
        if (thresholds[lane] > best.threshold && thresholds[lane] < high) high = thresholds[lane];
    }
    if (node.count > 2 * BLOCK && low > -INFINITY && high < INFINITY) {
        EACH_LANE thresholds[lane] = low + (high - low) * ((float)lane + 0.5f) / BLOCK;
        node_gains(search, n_channels, node, inputs, 1, thresholds, gains);
        keep_best_threshold(search, thresholds, gains, &best);
    }
    low = -INFINITY, high = INFINITY;
    for (ptrdiff_t i = 0; i < node.count; i++) {
        const float x = inputs[(ptrdiff_t)node.rows[i] * BLOCK];
        const float sides[2][2] = {{x, INFINITY}, {-INFINITY, x}}, *side = sides[x > best.threshold]; /* no branch */
        low = side[0] > low ? side[0] : low, high = side[1] < high ? side[1] : high;
    }
    return low > -INFINITY && high < INFINITY ? random_between(&search->random, low, high) : NAN;
}

INLINE int32_t add_leaf(const split_search *search, open_node node, deep_trees *trees) {
    double mass = 0;
    for (ptrdiff_t i = 0; i < node.count; i++) mass += search->weights[node.rows[i]];
    for (ptrdiff_t k = 0; k < search->n_outputs; k++) {
        const float *targets = search->targets + k * search->n_rows;
        double sum = 0;
        for (ptrdiff_t i = 0; i < node.count; i++) sum += (double)search->weights[node.rows[i]] * targets[node.rows[i]];
        trees->means[trees->n_leaves * search->n_outputs + k] = sum / mass;
    }
    trees->masses[trees->n_leaves] = mass;
    return ~trees->n_leaves++;
}

int32_t ET_NAME(grow_deep_tree)(split_search *search, ptrdiff_t least_split, int sharp, deep_trees *trees) {
    const int n_channels = search->n_outputs < MOST_CHANNELS ? (int)search->n_outputs / 2 * 2 + 2 : MOST_CHANNELS;
    int32_t root = 0;
    open_node waiting[MOST_DEPTH + 1] = {{search->order, &root, draw_rows(search), 0}};
    fill_target_channels(search, n_channels, waiting[0].count);
    for (int n_waiting = 1; n_waiting;) {
        const open_node node = waiting[--n_waiting];
        candidate best = {0, 0, -1, 0};
        if (node.count >= least_split && node.depth < MOST_DEPTH && !is_pure(search, node))
            best = best_deep_split(search, n_channels, node, sharp);
        if (sharp && best.block >= 0 && node.count >= FEWEST_SHARPENED) {
            const float threshold = sharpened_in_node(search, n_channels, node, best);
            if (threshold == threshold) best.threshold = threshold; /* rounding can favour a split with an empty side */
        }
        const ptrdiff_t n_low = best.block < 0 ? 0 : partition(search, best, node.rows, node.count);
        if (n_low == 0 || n_low == node.count) {
            *node.link = add_leaf(search, node, trees);
            continue;
        }
        int32_t *split = trees->splits + 3 * (ptrdiff_t)trees->n_splits;
        split[0] = search->columns[best.block * BLOCK + best.lane];
        trees->thresholds[trees->n_splits] = best.threshold;
        *node.link = trees->n_splits++;
        waiting[n_waiting++] = (open_node){node.rows + n_low, split + 2, node.count - n_low, node.depth + 1};
        waiting[n_waiting++] = (open_node){node.rows, split + 1, n_low, node.depth + 1};
    }
    return root;
}
