/* The full-batch gradient of a network whose hidden units alternate between a bump and a sigmoid. */
#include "dispatch.h"

#define ROW_MULTIPLE 64 /* the rows are padded to this, which is a whole number of tiles at every level */
#define MOST_LANES 16

enum { SQUARED, ABSOLUTE, LOGISTIC, ONE_SIDED };

typedef struct {
    const float *inputs;  /* (sizes[0], n_rows) */
    const float *targets;
    const float *weights; /* of the rows in training */
    const float *judged;  /* of the rows in the held-out loss */
    ptrdiff_t n_rows;
    const int32_t *sizes; /* the inputs, the units of each hidden layer, and 1 */
    int n_layers;         /* one less than the length of sizes */
    ptrdiff_t n_parameters;
    int loss;
    float eps;
} Problem;

/* theta holds each layer's (1 + inputs, units) matrix, and last the offset. Writes minus the gradient of the training
 * loss to descent, and the training and held-out losses to losses. work holds MOST_LANES floats for each parameter and
 * 2 ROW_MULTIPLE for each entry that sizes counts. */
ET_DECLARE(void, perceptron_descent,
           (const Problem *problem, const float *theta, float *work, double *descent, double *losses));
