/* Kernel matrices, their products with amplitudes, and the marginal likelihood of a block of rows. */
#include "dispatch.h"

/* Points come packed as (packs, fields, PACK). The fields are the d coordinates z, and for ANOVA also exp(z), exp(-z). */
#define PACK 16

/* With m(r) = exp(-r) (1 + b r + c r^2 / 3), a mixture of the Matern functions of order 1/2, 3/2 and 5/2:
 *   GAUSSIAN  exp(-|z - z'|^2 / 2)
 *   MATERN    m(|z - z'|)
 *   ANOVA     the product over the inputs of 1 - a + a m(|z - z'|), which holds interactions of every order */
enum { GAUSSIAN, MATERN, ANOVA };

typedef struct {
    int family;
    ptrdiff_t d;
    double b, c;
    const double *a;
} Kernel;

/* The covariance of a block is kernel + offset + trend F F' + diag(noise). Every array is padded to n rows. */
typedef struct {
    ptrdiff_t n, n_live, n_outputs;
    const double *points;
    const double *y; /* (outputs, n) */
    const double *noise;
    double offset, trend;
    const double *linear; /* F F', (packs, n, PACK) */
    double *alpha;        /* (outputs, n): the inverse covariance times y */
    double *inverse;      /* n n: the inverse of the Cholesky factor */
    double *kept;         /* n n: what the gradient needs of the kernel, and then its scratch space */
    double *scratch;      /* n (n + 1), which blocks may share */
} Block;

/* Rows [start, stop) of the kernel matrix; start is a multiple of 4. out has rows of n_centers, a multiple of PACK. */
ET_DECLARE(void, rbf_matrix,
           (const Kernel *kernel, const double *points, ptrdiff_t start, ptrdiff_t stop, const double *centers,
            ptrdiff_t n_centers, double *out, ptrdiff_t stride));

/* out (rows, outputs) = K amplitudes'. work holds 4 n_centers. */
ET_DECLARE(void, rbf_evaluate,
           (const Kernel *kernel, const double *points, ptrdiff_t n_points, const double *centers, ptrdiff_t n_centers,
            const double *amplitudes, ptrdiff_t n_outputs, double *work, double *out));

/* The same outputs from the (points, n_centers) squared distances, after kernel->d of the coordinates moved from
 * `before` to `after`, both (points, d). `centers` is (d, n_centers), and work holds n_centers. Not for ANOVA. */
ET_DECLARE(void, rbf_moved,
           (const Kernel *kernel, const double *squares, const double *before, const double *after, ptrdiff_t n_points,
            const double *centers, ptrdiff_t n_centers, const double *amplitudes, ptrdiff_t n_outputs, double *work,
            double *out));

/* Returns the log determinant of the covariance, or NaN if it is not positive definite. */
ET_DECLARE(double, rbf_factor, (const Kernel *kernel, const Block *block));

/* After rbf_factor: the gradient of (outputs log det + precision y' alpha) / 2.
 * by_z is (d, n), by_noise is n, and by_shape gains those by b, c, trend, and each a. */
ET_DECLARE(void, rbf_gradient,
           (const Kernel *kernel, const Block *block, double precision, double *by_z, double *by_noise,
            double *by_shape));

/* Packs the (rows, d) coordinates. */
ET_DECLARE(void, rbf_pack, (const Kernel *kernel, const double *Z, ptrdiff_t n_rows, double *points));
