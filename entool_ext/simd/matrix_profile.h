/* The least distances in one tile of the matrix of all pairs of windows.
 *
 * The rows are consecutive windows. Each lane of a vector has a run of consecutive windows of its own as columns, so a
 * step along a diagonal never moves a value between lanes. A short lane ends in NaN, which no minimum takes.
 */
#include "dispatch.h"

enum { ROWS = 8 }; /* that share each load of a column; their cells take half of AVX2's registers */

typedef struct {
    const double *values; /* [sample][channel] */
    const double *means;  /* [window][channel], less the window's first value; NULL if windows keep their level */
    const double *steps;  /* [window][channel][f, g]: what leads to this window from the one before */
    const double *scales; /* [window]: one over its norm; NULL unless correlations are wanted */
} Windows;

/* A cell is a sum of squared differences, or with scales a sum of products, which is recorded as minus the correlation.
 * Every array of `columns`, and those marked *, has the lanes as a further, last axis. */
typedef struct {
    ptrdiff_t window, channels, n_rows;
    Windows rows, columns;
    const double *positions; /* [column]* */
    const double *trivial;   /* [row][first, past the last] positions that the row must not match, or NULL */
    double *top, *left;      /* [column]*, [row]*: the cells from which the diagonals go on */
    double *column_least;    /* [column]* */
    double *row_least;       /* [row], or NULL if it is not wanted */
    double *row_steps;       /* [channel][ROWS][f, g]*: room to work in */
} Tile;

ET_DECLARE(int, lane_count, (void));
/* Sum one cell of the first row or the first column from the samples. */
ET_DECLARE(void, start_diagonal, (const Tile *, ptrdiff_t row, ptrdiff_t column));
/* All other cells of these columns. `left` moves from column `first - 1` to column `stop - 1`. */
ET_DECLARE(void, follow_diagonals, (const Tile *, ptrdiff_t first, ptrdiff_t stop));

/* One side of a tile of one channel, for matrix_profile_screen.h. There are no lanes. Core p starts at sample p, and
 * lies in windows p - stride + 1 to p. The floats of the columns reach a band's width further at both ends. */
typedef struct {
    ptrdiff_t first, count; /* the position of the first window, and the number of windows */
    Windows windows;
    double *least;  /* [window]; for the rows, NULL if it is not wanted */
    float *samples; /* less a constant */
    float *levels;  /* [core]: its mean times the root of its length; 0 if windows keep their level */
    float *halves;  /* [core]: half of its sum of squares about that level, less a margin for all rounding */
    float *limits;  /* [core]: half of the greatest minimum of its windows */
} Block;

typedef struct {
    ptrdiff_t window, stride, pieces; /* a core has `pieces` times `stride` samples */
    Block rows, columns;
    const double *trivial; /* as in a tile */
    float *tails;          /* [pieces + 1][band]: room to work in, which ends in a row of zeros */
} Screen;

ET_DECLARE(int, band_width, (void));
/* Lower the minima by the band of diagonals from column - row = `diagonal` on. Returns how many bounds failed. */
ET_DECLARE(ptrdiff_t, screen_band, (const Screen *, ptrdiff_t diagonal));
