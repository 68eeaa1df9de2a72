/* A tile of rows goes forward and back while it is in the cache. Lanes are rows, so layers of any width fill them. */
#include "perceptron.h"
#include "vector.h"

#define VECTORS 4
#define TILE (VECTORS * F_LANES)
#define EACH_VECTOR UNROLL for (int v = 0; v < VECTORS; v++)
#define AT(array, unit) ((array) + (unit) * TILE + v * F_LANES)

/* exp(-a^2) + 0.02 a */
INLINE void bump(vf a, float *value, float *slope) {
    const vf bell = f_exp(f_max(f_fnma(a, a, f_zero()), f_set(-30)));
    f_store(value, f_fma(a, f_set(0.02f), bell));
    f_store(slope, f_fnma(f_add(a, a), bell, f_set(0.02f)));
}

/* tanh(a) + 0.05 a */
INLINE void sigmoid(vf a, float *value, float *slope) {
    const vf tanh_a = f_sub(f_set(1), f_div(f_set(2), f_add(f_exp(f_add(a, a)), f_set(1))));
    f_store(value, f_fma(a, f_set(0.05f), tanh_a));
    f_store(slope, f_fnma(tanh_a, tanh_a, f_set(1.05f)));
}

INLINE void forward(const float *layer, ptrdiff_t n_in, ptrdiff_t n_out, int hidden, const float *in, float *out,
                    float *slopes) {
    for (ptrdiff_t unit = 0; unit < n_out; unit++) {
        vf sum[VECTORS];
        EACH_VECTOR sum[v] = f_set(layer[unit]);
        for (ptrdiff_t i = 0; i < n_in; i++) {
            const vf weight = f_set(layer[(i + 1) * n_out + unit]);
            EACH_VECTOR sum[v] = f_fma(weight, f_load(AT(in, i)), sum[v]);
        }
        if (!hidden) {
            EACH_VECTOR f_store(AT(out, unit), sum[v]);
        } else if (unit % 2 == 0) {
            EACH_VECTOR bump(sum[v], AT(out, unit), AT(slopes, unit));
        } else {
            EACH_VECTOR sigmoid(sum[v], AT(out, unit), AT(slopes, unit));
        }
    }
}

/* Adds this tile's share to the lanes of the layer's gradient. */
INLINE void accumulate(float *lanes, ptrdiff_t n_in, ptrdiff_t n_out, const float *in, const float *deltas) {
    for (ptrdiff_t unit = 0; unit < n_out; unit++) {
        vf delta[VECTORS], sum = f_load(lanes + unit * F_LANES);
        EACH_VECTOR delta[v] = f_load(AT(deltas, unit));
        EACH_VECTOR sum = f_add(sum, delta[v]);
        f_store(lanes + unit * F_LANES, sum);
        for (ptrdiff_t i = 0; i < n_in; i++) {
            float *at = lanes + ((i + 1) * n_out + unit) * F_LANES;
            sum = f_load(at);
            EACH_VECTOR sum = f_fma(delta[v], f_load(AT(in, i)), sum);
            f_store(at, sum);
        }
    }
}

/* Turns the slopes of the layer's inputs into their deltas. */
INLINE void backward(const float *layer, ptrdiff_t n_in, ptrdiff_t n_out, const float *deltas, float *slopes) {
    for (ptrdiff_t i = 0; i < n_in; i++) {
        vf sum[VECTORS];
        EACH_VECTOR sum[v] = f_zero();
        for (ptrdiff_t unit = 0; unit < n_out; unit++) {
            const vf weight = f_set(layer[(i + 1) * n_out + unit]);
            EACH_VECTOR sum[v] = f_fma(weight, f_load(AT(deltas, unit)), sum[v]);
        }
        EACH_VECTOR f_store(AT(slopes, i), f_mul(sum[v], f_load(AT(slopes, i))));
    }
}

/* The loss of outputs z for targets y, and minus its derivative. Positive targets are the class 1. */
INLINE vf loss_of(const Problem *problem, vf y, vf z, vf *pull) {
    const vf one = f_set(1), minus_one = f_set(-1), residual = f_sub(y, z);
    const vf side = f_select(f_less(f_zero(), problem->loss >= LOGISTIC ? y : residual), one, minus_one);
    if (problem->loss == LOGISTIC) {
        const vf margin = f_mul(side, z);
        float tail[F_LANES];
        f_store(tail, f_exp(f_sub(f_zero(), f_abs(margin))));
        for (int lane = 0; lane < F_LANES; lane++) tail[lane] = log1pf(tail[lane]);
        *pull = f_div(side, f_add(one, f_exp(f_min(margin, f_set(30)))));
        return f_sub(f_load(tail), f_min(margin, f_zero()));
    }
    const vf excess = f_max(f_sub(f_mul(side, residual), f_set(problem->eps)), f_zero());
    if (problem->loss == SQUARED) {
        *pull = f_mul(side, f_add(excess, excess));
        return f_mul(excess, excess);
    }
    *pull = f_select(f_less(f_zero(), excess), side, f_zero());
    return excess;
}

void ET_NAME(perceptron_descent)(const Problem *problem, const float *theta, float *work, double *descent,
                                 double *losses) {
    const int32_t *sizes = problem->sizes;
    const ptrdiff_t last = problem->n_parameters - 1;
    ptrdiff_t n_units = 0;
    for (int l = 0; l <= problem->n_layers; l++) n_units += sizes[l];
    float *lanes = work, *values = lanes + problem->n_parameters * F_LANES, *deltas = values + n_units * TILE;
    vf training = f_zero(), held_out = f_zero();
    memset(lanes, 0, problem->n_parameters * F_LANES * sizeof(float));

    for (ptrdiff_t row = 0; row < problem->n_rows; row += TILE) {
        for (ptrdiff_t i = 0; i < sizes[0]; i++)
            EACH_VECTOR f_store(AT(values, i), f_load(AT(problem->inputs + i * problem->n_rows + row, 0)));
        ptrdiff_t unit = 0, parameter = 0; /* the first of the layer's inputs, and of its parameters */
        for (int l = 0; l < problem->n_layers; l++) {
            const ptrdiff_t n_in = sizes[l], n_out = sizes[l + 1], next = (unit + n_in) * TILE;
            forward(theta + parameter, n_in, n_out, l + 1 < problem->n_layers, values + unit * TILE, values + next,
                    deltas + next);
            unit += n_in;
            parameter += (n_in + 1) * n_out;
        }
        for (int v = 0; v < VECTORS; v++) {
            vf pull;
            const vf z = f_add(f_load(AT(values, unit)), f_set(theta[last]));
            const vf loss = loss_of(problem, f_load(AT(problem->targets + row, 0)), z, &pull);
            const vf weight = f_load(AT(problem->weights + row, 0));
            training = f_fma(weight, loss, training);
            held_out = f_fma(f_load(AT(problem->judged + row, 0)), loss, held_out);
            f_store(AT(deltas, unit), f_mul(weight, pull));
        }
        for (int l = problem->n_layers - 1; l >= 0; l--) {
            const ptrdiff_t n_in = sizes[l], n_out = sizes[l + 1];
            const float *above = deltas + unit * TILE;
            unit -= n_in;
            parameter -= (n_in + 1) * n_out;
            accumulate(lanes + parameter * F_LANES, n_in, n_out, values + unit * TILE, above);
            if (l > 0) backward(theta + parameter, n_in, n_out, above, deltas + unit * TILE);
        }
    }
    for (ptrdiff_t p = 0; p < last; p++) descent[p] = f_sum(f_load(lanes + p * F_LANES));
    descent[last] = descent[last - 1 - sizes[problem->n_layers - 1]]; /* the offset acts as the output's bias does */
    losses[0] = f_sum(training);
    losses[1] = f_sum(held_out);
}
