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
