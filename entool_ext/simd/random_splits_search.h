/* What deep and oblivious trees share: random numbers, sums over a block of candidates, and moving rows to their side.
 *
 * A search sees each row as an even number of channels: its weight, and then its weighted targets.
 */
#ifndef ET_RANDOM_SPLITS_SEARCH_H
#define ET_RANDOM_SPLITS_SEARCH_H

#include "random_splits.h"
#include "vector.h"

#define VECTORS (BLOCK / F_LANES)
#define EACH_LANE for (int lane = 0; lane < BLOCK; lane++)
#define EACH_VECTOR UNROLL for (int v = 0; v < VECTORS; v++)

typedef struct {
    float gain, threshold;
    ptrdiff_t block;
    int lane;
} candidate;

INLINE uint32_t scrambled(uint32_t x) {
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return x ^ x >> 16;
}

INLINE uint32_t random_bits(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 32);
}

INLINE ptrdiff_t random_below(uint64_t *state, ptrdiff_t end) {
    return (ptrdiff_t)((uint64_t)random_bits(state) * (uint64_t)end >> 32);
}

/* Somewhere from `low` to just below `high`, so that many trees together pass smoothly from one to the other. */
INLINE float random_between(uint64_t *state, float low, float high) {
    const float between = low + (0.05f + 0.9f * (float)(random_bits(state) >> 8) / 16777216.f) * (high - low);
    return between < high ? between : low;
}

INLINE void random_fractions(uint64_t *state, float *fractions) {
    const uint32_t seed = random_bits(state);
    EACH_LANE fractions[lane] = (float)(int32_t)(scrambled(seed + 0x9e3779b9u * (uint32_t)lane) >> 8) / 16777216.f;
}

/* Fills `order` by random strides through the training rows, which keeps them in the order of memory. */
INLINE ptrdiff_t draw_rows(split_search *search) {
    const uint64_t end = (uint64_t)search->n_training << 16, one = 1 << 16;
    const uint64_t slack = 2 * (end / (uint64_t)search->n_drawn - one);
    uint64_t random = search->random, at = (uint64_t)random_bits(&random) * (one + slack / 2) >> 32;
    ptrdiff_t count = 0;
    for (; at < end; at += one + ((random_bits(&random) >> 16) * slack >> 16)) search->order[count++] = search->rows[at >> 16];
    search->random = random;
    return count;
}

/* How much of an output goes into a channel. More outputs than channels are mixed with signs that `seed` draws. */
INLINE float mixing(uint32_t seed, ptrdiff_t output, ptrdiff_t n_outputs, int channel, int n_channels) {
    if (n_outputs < n_channels) return output == channel - 1;
    return scrambled(seed + (uint32_t)(output * MOST_CHANNELS + channel)) & 1 ? 1.f : -1.f;
}

INLINE const float *block_of(const split_search *search, ptrdiff_t block) {
    return search->blocks + block * search->n_rows * BLOCK;
}

INLINE float *channel_of(const split_search *search, int channel) {
    return search->channels + channel / 2 * 2 * search->n_rows + channel % 2;
}

/* above[c][lane] sums channel c over the rows that exceed the lane's threshold, and total[c] over all, for c = 0, 1.
 * With `one_column`, the inputs start at one lane of a block, and that column serves every lane. */
INLINE void sum_pair(const float *inputs, int one_column, const float *thresholds, const float *pairs, const int32_t *rows,
                     ptrdiff_t count, float (*above)[BLOCK], float *total) {
    vf cut[VECTORS], first[VECTORS], second[VECTORS];
    float first_total = 0, second_total = 0;
    EACH_VECTOR cut[v] = f_load(thresholds + v * F_LANES), first[v] = second[v] = f_zero();
    for (ptrdiff_t i = 0; i < count; i++) {
        const float *row = inputs + (ptrdiff_t)rows[i] * BLOCK, *pair = pairs + (ptrdiff_t)rows[i] * 2;
        const vf a = f_set(pair[0]), b = f_set(pair[1]);
        first_total += pair[0], second_total += pair[1];
        EACH_VECTOR {
            const mf exceeds = f_less(cut[v], one_column ? f_set(*row) : f_load(row + v * F_LANES));
            first[v] = f_add_where(exceeds, first[v], a), second[v] = f_add_where(exceeds, second[v], b);
        }
    }
    EACH_VECTOR f_store(above[0] + v * F_LANES, first[v]), f_store(above[1] + v * F_LANES, second[v]);
    total[0] = first_total, total[1] = second_total;
}

INLINE void sum_channels(const split_search *search, const float *channels, int n_channels, const float *inputs,
                         int one_column, const float *thresholds, const int32_t *rows, ptrdiff_t count,
                         float (*above)[BLOCK], float *total) {
    for (int c = 0; c < n_channels; c += 2)
        sum_pair(inputs, one_column, thresholds, channels + c * search->n_rows, rows, count, above + c, total + c);
}

/* Lanes that lose their draw keep a trace of their gain, so that one of them wins where no other lane can split. */
INLINE void keep_best(split_search *search, ptrdiff_t block, const float *thresholds, float *gains, candidate *best) {
    float draws[BLOCK];
    random_fractions(&search->random, draws);
    EACH_LANE gains[lane] *= draws[lane] < search->chances[block * BLOCK + lane] ? 1.f : 1e-6f;
    float top = best->gain;
    int winner = -1;
    EACH_LANE winner = gains[lane] > top ? lane : winner, top = gains[lane] > top ? gains[lane] : top;
    if (winner >= 0) *best = (candidate){top, thresholds[winner], block, winner};
}

/* For thresholds of one column. Of equal gains a random one, so that the trees share out what the rows leave open. */
INLINE void keep_best_threshold(split_search *search, const float *thresholds, const float *gains, candidate *best) {
    const int start = (int)random_below(&search->random, BLOCK);
    EACH_LANE {
        const int at = (start + lane) % BLOCK;
        if (gains[at] > best->gain) best->gain = gains[at], best->threshold = thresholds[at];
    }
}

/* Moves the rows at or below the threshold to the front, and counts them. Both sides keep their order. */
INLINE ptrdiff_t partition(const split_search *search, candidate split, int32_t *rows, ptrdiff_t count) {
    const float *inputs = block_of(search, split.block) + split.lane;
    int32_t *spare = search->spare;
    ptrdiff_t n_high = 0;
    for (ptrdiff_t i = 0; i < count; i++) {
        const int32_t row = rows[i];
        rows[i - n_high] = spare[n_high] = row;
        n_high += inputs[(ptrdiff_t)row * BLOCK] > split.threshold;
    }
    memcpy(rows + count - n_high, spare, (size_t)n_high * sizeof *rows);
    return count - n_high;
}

#endif
