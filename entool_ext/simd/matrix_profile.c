/* Cell (i, j) follows from cell (i - 1, j - 1) in a few operations, however long the window is:
 *   squared differences grow by (f_i - f_j) (g_i - g_j),
 *   products of centred values grow by f_i g_j + f_j g_i.
 */
#include "matrix_profile.h"
#include "vector.h"

enum { SUMS = 4 }; /* that take turns, so that none waits for its own last addition */

int ET_NAME(lane_count)(void) { return D_LANES; }

INLINE vd lanes_at(const double *array, ptrdiff_t at) { return d_load(array + at * D_LANES); }

INLINE vd unless_trivial(const Tile *tile, ptrdiff_t row, ptrdiff_t column, vd value) {
    const vd position = lanes_at(tile->positions, column);
    const vd from_first_on = d_select(d_less(position, d_set(tile->trivial[2 * row + 1])), d_set(HUGE_VAL), value);
    return d_select(d_less(position, d_set(tile->trivial[2 * row])), value, from_first_on);
}

/* Lower the minima by the cells of `count` rows in one column. Returns the greatest minimum of those rows. */
static double record(const Tile *tile, ptrdiff_t first_row, int count, ptrdiff_t column, const double *cells) {
    double greatest = -HUGE_VAL;
    for (ptrdiff_t row = first_row; row < first_row + count; row++) {
        vd value = lanes_at(cells, row - first_row);
        if (tile->rows.scales)
            value = d_mul(d_mul(value, d_set(-tile->rows.scales[row])), lanes_at(tile->columns.scales, column));
        if (tile->trivial) value = unless_trivial(tile, row, column, value);
        d_store(tile->column_least + column * D_LANES, d_min(value, lanes_at(tile->column_least, column)));
        if (!tile->row_least) continue;
        double lanes[D_LANES], least = tile->row_least[row];
        d_store(lanes, value);
        for (int lane = 0; lane < D_LANES; lane++) least = lanes[lane] < least ? lanes[lane] : least;
        tile->row_least[row] = least;
        greatest = least > greatest ? least : greatest;
    }
    return greatest;
}

/* First values come off before means do, so that a large offset costs no digits. In a product it is enough that one
 * factor sums to zero. */
INLINE vd add_term(vd sum, vd a, vd b, vd a_first, vd b_first, vd shift, int products) {
    if (products) return d_fma(d_sub(d_sub(a, a_first), shift), d_sub(b, b_first), sum);
    const vd difference = d_sub(d_sub(a, b), shift);
    return d_fma(difference, difference, sum);
}

INLINE vd summed_cell(const Tile *tile, ptrdiff_t row, ptrdiff_t column, int products) {
    const ptrdiff_t channels = tile->channels, end = tile->window * channels;
    vd sums[SUMS];
    UNROLL for (int s = 0; s < SUMS; s++) sums[s] = d_zero();
    for (ptrdiff_t c = 0; c < channels; c++) {
        const ptrdiff_t i = row * channels + c, j = column * channels + c;
        const double *a = tile->rows.values + i, *b = tile->columns.values + j * D_LANES;
        const vd a_first = d_set(a[0]), b_first = d_load(b);
        vd shift = tile->rows.means ? d_set(tile->rows.means[i]) : d_zero();
        if (tile->rows.means && !products)
            shift = d_add(d_sub(a_first, b_first), d_sub(shift, lanes_at(tile->columns.means, j)));
        ptrdiff_t k = 0;
        while (k + SUMS * channels <= end) {
            UNROLL for (int s = 0; s < SUMS; s++, k += channels)
                sums[s] = add_term(sums[s], d_set(a[k]), lanes_at(b, k), a_first, b_first, shift, products);
        }
        for (; k < end; k += channels)
            sums[0] = add_term(sums[0], d_set(a[k]), lanes_at(b, k), a_first, b_first, shift, products);
    }
    UNROLL for (int s = 1; s < SUMS; s++) sums[0] = d_add(sums[0], sums[s]);
    return sums[0];
}

void ET_NAME(start_diagonal)(const Tile *tile, ptrdiff_t row, ptrdiff_t column) {
    double *cell = column == 0 ? tile->left + row * D_LANES : tile->top + column * D_LANES;
    d_store(cell, tile->rows.scales ? summed_cell(tile, row, column, 1) : summed_cell(tile, row, column, 0));
    record(tile, row, 1, column, cell);
}

/* A group of rows on its way through the columns. It copies the pointers that every step needs, because the compiler
 * must assume that a store changes those in the tile. */
typedef struct {
    vd cells[ROWS], above;
    vd bound; /* no cell above it lowers the minimum of any of the rows */
    const double *row_steps, *column_steps, *column_least;
    double *top;
} Front;

/* Few cells lower a minimum, so one comparison dismisses a whole column of the group. */
INLINE void advance(const Tile *tile, Front *front, ptrdiff_t row, int count, ptrdiff_t column, ptrdiff_t channels,
                    int products, int masked) {
    vd *cells = front->cells;
    UNROLL for (int r = count - 1; r > 0; r--) cells[r] = cells[r - 1];
    cells[0] = front->above;
    for (ptrdiff_t c = 0; c < channels; c++) {
        const ptrdiff_t j = 2 * (column * channels + c);
        const vd f = lanes_at(front->column_steps, j), g = lanes_at(front->column_steps, j + 1);
        UNROLL for (int r = count - 1; r >= 0; r--) {
            const ptrdiff_t i = 2 * (c * ROWS + r);
            const vd own_f = lanes_at(front->row_steps, i), own_g = lanes_at(front->row_steps, i + 1);
            cells[r] = products ? d_fma(f, own_g, d_fma(g, own_f, cells[r]))
                                : d_fma(d_sub(f, own_f), d_sub(g, own_g), cells[r]);
        }
    }
    front->above = lanes_at(front->top, column);
    d_store(front->top + column * D_LANES, cells[count - 1]);
    vd halves[2]; /* two short chains of minima finish sooner than one */
    UNROLL for (int r = count - 1; r >= 0; r--) {
        vd value = products ? d_mul(cells[r], d_set(-tile->rows.scales[row + r])) : cells[r];
        if (masked) value = unless_trivial(tile, row + r, column, value);
        halves[r % 2] = r + 2 >= count ? value : d_min(halves[r % 2], value);
    }
    vd least = count > 1 ? d_min(halves[0], halves[1]) : halves[0];
    if (products) least = d_mul(least, lanes_at(tile->columns.scales, column));
    if (d_bits(d_less(least, d_max(front->bound, lanes_at(front->column_least, column))))) {
        double held[ROWS * D_LANES];
        UNROLL for (int r = 0; r < count; r++) d_store(held + r * D_LANES, cells[r]);
        front->bound = d_set(record(tile, row, count, column, held));
    }
}

/* `count` rows from `row` on. `above` is the cell before the first of the row above. */
INLINE void follow_rows(const Tile *tile, ptrdiff_t row, int count, ptrdiff_t first, ptrdiff_t stop, vd above,
                        ptrdiff_t channels, int products, int masked) {
    Front front;
    front.above = above;
    front.row_steps = tile->row_steps;
    front.column_steps = tile->columns.steps;
    front.column_least = tile->column_least;
    front.top = tile->top;
    double bound = -HUGE_VAL;
    UNROLL for (int r = 0; r < count; r++) {
        front.cells[r] = lanes_at(tile->left, row + r);
        if (tile->row_least) bound = tile->row_least[row + r] > bound ? tile->row_least[row + r] : bound;
        for (ptrdiff_t c = 0; c < channels; c++) {
            const double *step = tile->rows.steps + 2 * ((row + r) * channels + c);
            double *spread = tile->row_steps + 2 * (c * ROWS + r) * D_LANES;
            d_store(spread, d_set(step[0]));
            d_store(spread + D_LANES, d_set(step[1]));
        }
    }
    front.bound = d_set(bound);
    ptrdiff_t column = first;
    /* After ROWS + 1 columns every cell is back in its register, so in the unrolled loop none has to be moved. */
    for (; count == ROWS && channels == 1 && !masked && column + ROWS < stop; column += ROWS + 1) {
        UNROLL for (int k = 0; k <= ROWS; k++) advance(tile, &front, row, count, column + k, 1, products, 0);
    }
    for (; column < stop; column++) advance(tile, &front, row, count, column, channels, products, masked);
    UNROLL for (int r = 0; r < count; r++) d_store(tile->left + (row + r) * D_LANES, front.cells[r]);
}

/* Whether a group of rows may have trivial matches among these columns. Masking them takes longer than all else. */
INLINE int meets_trivial(const Tile *tile, ptrdiff_t row, ptrdiff_t first, ptrdiff_t stop) {
    if (!tile->trivial) return 0;
    const vd from = d_set(tile->trivial[2 * row]), until = d_set(tile->trivial[2 * (row + ROWS - 1) + 1]);
    return (d_bits(d_less(lanes_at(tile->positions, first), until)) &
            d_bits(d_less_equal(from, lanes_at(tile->positions, stop - 1)))) != 0;
}

/* Constant arguments give each common case a loop of its own. */
INLINE void follow(const Tile *tile, ptrdiff_t first, ptrdiff_t stop, int products) {
    const ptrdiff_t channels = tile->channels;
    vd above = d_load(tile->left);
    d_store(tile->left, lanes_at(tile->top, stop - 1));
    ptrdiff_t row = 1;
    for (; row + ROWS <= tile->n_rows; row += ROWS) {
        const vd next = lanes_at(tile->left, row + ROWS - 1);
        if (meets_trivial(tile, row, first, stop))
            follow_rows(tile, row, ROWS, first, stop, above, channels, products, 1);
        else if (channels == 1) follow_rows(tile, row, ROWS, first, stop, above, 1, products, 0);
        else follow_rows(tile, row, ROWS, first, stop, above, channels, products, 0);
        above = next;
    }
    for (; row < tile->n_rows; row++) {
        const vd next = lanes_at(tile->left, row);
        follow_rows(tile, row, 1, first, stop, above, channels, products, tile->trivial != NULL);
        above = next;
    }
}

void ET_NAME(follow_diagonals)(const Tile *tile, ptrdiff_t first, ptrdiff_t stop) {
    if (tile->rows.scales) follow(tile, first, stop, 1);
    else follow(tile, first, stop, 0);
}

#include "matrix_profile_screen.h"
