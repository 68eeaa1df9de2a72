/* Dilated convolutions of one signal with a bank of kernels, pooled over time. */
#include "dispatch.h"

#define TAPS 9
#define BANK 16  /* kernels side by side, which is a whole number of vectors at every level */
#define BIASES 8 /* of one kernel, for shares_above */
#define POOLED 4 /* the features of one kernel in runs_above */
#define RIVALS 8 /* the kernels of one contest */

typedef struct {
    const float *signal;  /* readable from 4 dilations before the first time to 4 after the last */
    const int32_t *times; /* where the middle tap lies, increasing */
    ptrdiff_t n_times, dilation;
    float length; /* of the recording */
} Sweep;

/* weights is (TAPS, BANK), and biases and out are (BIASES, BANK): the share of the outputs above each bias. */
ET_DECLARE(void, shares_above, (const Sweep *sweep, const float *weights, const float *biases, float *out));

/* With one bias for each kernel. out is (POOLED, BANK). Of the outputs above the bias: their share, their mean excess,
 * their mean time, and their longest run, the last two as shares of the recording. */
ET_DECLARE(void, runs_above, (const Sweep *sweep, const float *weights, const float *biases, float *out));

/* weights is (RIVALS, TAPS, BANK), and out (2, RIVALS, BANK): each rival's mean output, counted only where it is the
 * largest, and the share of the times at which it is the smallest. */
ET_DECLARE(void, contests, (const Sweep *sweep, const float *weights, float *out));
