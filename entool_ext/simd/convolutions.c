/* Lanes are kernels, so a recording may have any length and any gaps. Outputs are pooled while they are in the cache. */
#include "convolutions.h"
#include "vector.h"

#define VECTORS (BANK / F_LANES)
#define TOGETHER (8 / VECTORS) /* times, so that eight sums take turns and none waits for its own last term */
#define STRETCH 64             /* times between convolving and pooling */
#define EACH_VECTOR UNROLL for (int v = 0; v < VECTORS; v++)
#define EACH_TIME UNROLL for (int j = 0; j < TOGETHER; j++)
#define AT(array, row) ((array) + (row) * BANK + v * F_LANES)

/* z[i] = sum_k weights[k] signal[times[first + i] + (k - 4) dilation], as (STRETCH, BANK). Returns how many there are. */
static int convolve(const Sweep *sweep, ptrdiff_t first, const float *RESTRICT weights, float *RESTRICT z) {
    const int count = sweep->n_times - first < STRETCH ? (int)(sweep->n_times - first) : STRETCH;
    const ptrdiff_t dilation = sweep->dilation;
    for (int i = 0; i < count; i += TOGETHER) {
        const float *middle[TOGETHER];
        vf sums[TOGETHER][VECTORS];
        EACH_TIME {
            middle[j] = sweep->signal + sweep->times[first + (i + j < count ? i + j : i)];
            EACH_VECTOR sums[j][v] = f_zero();
        }
        UNROLL for (int k = 0; k < TAPS; k++) EACH_TIME {
            const vf tap = f_set(middle[j][(k - TAPS / 2) * dilation]);
            EACH_VECTOR sums[j][v] = f_fma(tap, f_load(AT(weights, k)), sums[j][v]);
        }
        EACH_TIME EACH_VECTOR f_store(AT(z, i + j), sums[j][v]);
    }
    return count;
}

void ET_NAME(shares_above)(const Sweep *sweep, const float *weights, const float *biases, float *out) {
    float z[STRETCH * BANK];
    int32_t counts[BIASES * BANK] = {0};
    for (ptrdiff_t first = 0; first < sweep->n_times; first += STRETCH) {
        const int count = convolve(sweep, first, weights, z);
        for (int v = 0; v < VECTORS; v++) {
            vi above[BIASES];
            UNROLL for (int b = 0; b < BIASES; b++) above[b] = i_load(AT(counts, b));
            for (int i = 0; i < count; i++) UNROLL for (int b = 0; b < BIASES; b++)
                above[b] = i_count_where(f_less(f_load(AT(biases, b)), f_load(AT(z, i))), above[b]);
            UNROLL for (int b = 0; b < BIASES; b++) i_store(AT(counts, b), above[b]);
        }
    }
    for (int i = 0; i < BIASES * BANK; i++) out[i] = (float)counts[i] / (float)sweep->n_times;
}

void ET_NAME(runs_above)(const Sweep *sweep, const float *weights, const float *biases, float *out) {
    const vf zero = f_zero(), one = f_set(1), n = f_set((float)sweep->n_times);
    const float middle = (sweep->length - 1) / 2;
    float z[STRETCH * BANK];
    vf share[VECTORS], excess[VECTORS], time[VECTORS], run[VECTORS], longest[VECTORS];
    EACH_VECTOR share[v] = excess[v] = time[v] = run[v] = longest[v] = zero;
    for (ptrdiff_t first = 0; first < sweep->n_times; first += STRETCH) {
        const int count = convolve(sweep, first, weights, z);
        for (int i = 0; i < count; i++) {
            const vf now = f_set((float)sweep->times[first + i] - middle);
            EACH_VECTOR {
                const vf over = f_sub(f_load(AT(z, i)), f_load(AT(biases, 0)));
                const mf above = f_less(zero, over);
                share[v] = f_add_where(above, share[v], one);
                excess[v] = f_add_where(above, excess[v], over);
                time[v] = f_add_where(above, time[v], now);
                run[v] = f_select(above, f_add(run[v], one), zero);
                longest[v] = f_max(longest[v], run[v]);
            }
        }
    }
    EACH_VECTOR {
        const vf some = f_max(share[v], one);
        f_store(AT(out, 0), f_div(share[v], n));
        f_store(AT(out, 1), f_div(excess[v], some));
        f_store(AT(out, 2), f_div(time[v], f_mul(some, f_set(sweep->length))));
        f_store(AT(out, 3), f_div(longest[v], n));
    }
}

/* A rival must lead by this, or rounding would decide the contests of a flat stretch. Signals have about the size 1. */
#define LEAST_LEAD 1e-5f

void ET_NAME(contests)(const Sweep *sweep, const float *weights, float *out) {
    float z[RIVALS][STRETCH * BANK], most[STRETCH * F_LANES], least[STRETCH * F_LANES];
    memset(out, 0, 2 * RIVALS * BANK * sizeof *out);
    for (ptrdiff_t first = 0; first < sweep->n_times; first += STRETCH) {
        int count = 0;
        for (int r = 0; r < RIVALS; r++) count = convolve(sweep, first, weights + r * TAPS * BANK, z[r]);
        for (int v = 0; v < VECTORS; v++) {
            for (int i = 0; i < count; i++) {
                vf high = f_set(LEAST_LEAD), low = f_set(-LEAST_LEAD);
                UNROLL for (int r = 0; r < RIVALS; r++) {
                    high = f_max(high, f_load(AT(z[r], i)));
                    low = f_min(low, f_load(AT(z[r], i)));
                }
                f_store(most + i * F_LANES, high);
                f_store(least + i * F_LANES, low);
            }
            for (int r = 0; r < RIVALS; r++) {
                vf won = f_zero(), lost = f_zero();
                for (int i = 0; i < count; i++) {
                    const vf own = f_load(AT(z[r], i));
                    won = f_add_where(f_less_equal(f_load(most + i * F_LANES), own), won, own);
                    lost = f_add_where(f_less_equal(own, f_load(least + i * F_LANES)), lost, f_set(1));
                }
                f_store(AT(out, r), f_add(f_load(AT(out, r)), won));
                f_store(AT(out, RIVALS + r), f_add(f_load(AT(out, RIVALS + r)), lost));
            }
        }
    }
    for (int i = 0; i < 2 * RIVALS * BANK; i++) out[i] /= (float)sweep->n_times;
}
