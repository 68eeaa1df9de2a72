/* The vector arithmetic of multilayer perceptrons. Matrices are stored by rows, `stride` numbers apart. */
#include "dispatch.h"

enum { MLP_SILU, MLP_RELU, MLP_TANH };

typedef struct {
    float keep_mean, keep_square; /* Adam's beta 1 and beta 2 */
    float gain, floor;            /* the step is gain * mean / (sqrt(square) + floor) */
} mlp_adam;

/* c (m x n) = a (m x k) b (k x n). a[i][j] is at a + i a_row + j a_column, so a can be read transposed. */
ET_DECLARE(void, mlp_product, (ptrdiff_t m, ptrdiff_t n, ptrdiff_t k, const float *a, ptrdiff_t a_row,
                               ptrdiff_t a_column, const float *b, ptrdiff_t b_stride, float *c, ptrdiff_t c_stride));

/* t (n x m) = a (m x n) transposed */
ET_DECLARE(void, mlp_transpose, (ptrdiff_t m, ptrdiff_t n, const float *a, ptrdiff_t a_stride, float *t,
                                 ptrdiff_t t_stride));

/* y = a x + b y */
ET_DECLARE(void, mlp_blend, (ptrdiff_t n, float a, const float *x, float b, float *y));

/* y *= x */
ET_DECLARE(void, mlp_multiply, (ptrdiff_t n, const float *x, float *y));

/* Replaces the units' sums by their outputs and stores the slopes, both times `factors`. */
ET_DECLARE(void, mlp_activate, (int activation, ptrdiff_t n, const float *factors, float *units, float *slopes));

/* Updates Adam's moments, and replaces the gradient by the step. */
ET_DECLARE(void, mlp_adam_step, (ptrdiff_t n, mlp_adam adam, float *gradient, float *mean, float *square));

/* Gram-Schmidt on the rows of an n x n matrix. */
ET_DECLARE(void, mlp_orthonormalize, (ptrdiff_t n, float *rows, ptrdiff_t stride));

/* One layer for one row in double precision. The last row of `weights` holds the biases. Linear if activation < 0. */
ET_DECLARE(void, mlp_layer, (int activation, ptrdiff_t n_in, ptrdiff_t n_out, const double *inputs,
                             const double *weights, double *outputs));

/* Unused weights decay into subnormal numbers, which some x86 processors handle a hundred times more slowly.
 * The first function makes this thread read them as zero, and the second restores the mode that it returned. */
#if ET_X86
#include <xmmintrin.h>
static inline unsigned mlp_flush_subnormals(void) {
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040);
    return mode;
}
static inline void mlp_restore_mode(unsigned mode) { _mm_setcsr(mode); }
#else
static inline unsigned mlp_flush_subnormals(void) { return 0; }
static inline void mlp_restore_mode(unsigned mode) { (void)mode; }
#endif
