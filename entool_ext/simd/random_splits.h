/* Trees whose splits are the best of some random ones. A block of 32 candidates is judged in one pass over the rows. */
#ifndef ET_RANDOM_SPLITS_H
#define ET_RANDOM_SPLITS_H

#include "dispatch.h"

enum { BLOCK = 32, MOST_CHANNELS = 8, MOST_OBLIVIOUS_DEPTH = 10 };

typedef struct {
    ptrdiff_t n_rows, n_blocks, n_outputs;
    const float *blocks;    /* [block][row][lane]: the inputs. A column may fill several lanes */
    const int32_t *columns; /* [block][lane]: the column in each lane */
    const float *chances;   /* [block][lane]: how often the lane may compete */
    const float *targets;   /* [output][row] */
    const float *weights;   /* [row] */
    const int32_t *rows;    /* those that train */
    ptrdiff_t n_training;
    ptrdiff_t blocks_tried; /* for each split */
    ptrdiff_t n_drawn;      /* about so many rows choose the splits of a tree */
    uint64_t random;
    int32_t *order, *spare; /* scratch, n_training each */
    float *channels;        /* scratch, [MOST_CHANNELS / 2][row][2] */
} split_search;

/* Laid out as trees.pyx describes. A tree needs room for n_training more splits and leaves. */
typedef struct {
    int32_t n_splits, n_leaves;
    int32_t *splits;
    float *thresholds;
    double *means, *masses;
} deep_trees;

/* All nodes of one level share a split, so the answers to `depth` questions are the binary digits of a leaf's number. */
typedef struct {
    ptrdiff_t n_trees, n_outputs;
    int depth;
    int32_t *columns;  /* [tree][level] */
    float *thresholds; /* [tree][level] */
    float *values;     /* [tree][output][leaf] */
} oblivious_trees;

/* For the logistic loss one output is the log odds of two classes, and several go through softmax. */
enum { SQUARED_LOSS, LOGISTIC_LOSS, POISSON_LOSS };

typedef struct {
    int loss;
    float rate;
    float penalty, split_penalty; /* added to the curvature when setting leaves, and when choosing splits */
    const float *inputs; /* [column][row] */
    const float *cuts;   /* [block][cut][lane]: the thresholds to draw from */
    ptrdiff_t n_cuts;
    const float *ranked; /* [column][rank]: sorted inputs, among which each split's threshold is then moved to the best */
    ptrdiff_t n_ranks;   /* 0 keeps the drawn thresholds */
    float *scores;   /* [output][row], of all rows */
    float *pulls;    /* scratch, [output + 1][row][2]: curvature and negative gradient */
    int32_t *leaves; /* scratch, [row] */
} booster;

/* Appends one extremely randomized tree and returns its root. Nodes of fewer than `least_split` rows become leaves. */
ET_DECLARE(int32_t, grow_deep_tree, (split_search *search, ptrdiff_t least_split, int sharp, deep_trees *trees));

/* Fills `trees` by Newton boosting, and adds them to the scores. */
ET_DECLARE(void, boost_oblivious_trees, (split_search *search, booster *state, oblivious_trees *trees));

/* Adds the trees to sums[output][row]. The inputs are [column][row]. */
ET_DECLARE(void, add_oblivious_trees, (const oblivious_trees *trees, ptrdiff_t n_rows, const float *inputs, double *sums));

#endif
