"""Distances between all pairs of windows of a series. simd/matrix_profile.h explains the arrays."""

from libc.float cimport FLT_EPSILON
from libc.math cimport INFINITY, NAN, fabs, sqrt
from libc.stdint cimport int64_t

import numpy as np

include "dispatch.pxi"

cdef extern from "matrix_profile.h" nogil:
    enum: ROWS

    ctypedef struct Windows:
        const double* values
        const double* means
        const double* steps
        const double* scales

    ctypedef struct Tile:
        Py_ssize_t window, channels, n_rows
        Windows rows, columns
        const double* positions
        const double* trivial
        double* top
        double* left
        double* column_least
        double* row_least
        double* row_steps

    ctypedef struct Block:
        Py_ssize_t first, count
        Windows windows
        double* least
        float* samples
        float* levels
        float* halves
        float* limits

    ctypedef struct Screen:
        Py_ssize_t window, stride, pieces
        Block rows, columns
        const double* trivial
        float* tails

    int band_width "ET_PICK(band_width)"()
    Py_ssize_t screen_band "ET_PICK(screen_band)"(const Screen*, Py_ssize_t)
    int lane_count "ET_PICK(lane_count)"()
    void start_diagonal "ET_PICK(start_diagonal)"(const Tile*, Py_ssize_t, Py_ssize_t)
    void follow_diagonals "ET_PICK(follow_diagonals)"(const Tile*, Py_ssize_t, Py_ssize_t)

cdef enum:
    STRIP = 768  # columns times lanes that go through all rows together: 24 KiB for one channel, within the first cache
    BETWEEN_CHECKPOINTS = 30_000_000  # vector steps, some hundredths of a second

cdef double LARGEST_SAMPLE = 1e12, LEAST_MARGIN = 1e-30  # sums of products stay clear of single precision's two ends


cdef require(bint condition):
    if not condition:
        raise ValueError("The arrays of this matrix profile do not fit together.")


def lanes():
    """How many blocks of columns `join` takes at once."""
    return lane_count()


def moments(const double[:, ::1] values not None, Py_ssize_t window):
    """For each window and channel, the mean less the first value, and the sum of squares about the mean.

    Each window is summed afresh: a running sum would remember a spike. A flat window gives exact zeros.
    """
    cdef Py_ssize_t count = values.shape[0] - window + 1, channels = values.shape[1], i, k
    require(window > 0 and count > 0 and channels > 0)
    cdef double[:, ::1] means = np.zeros((count, channels)), squares = np.zeros((count, channels))
    cdef const double* x = &values[0, 0]
    cdef double* mean = &means[0, 0]
    cdef double* square = &squares[0, 0]
    cdef double deviation
    with nogil:
        for k in range(window):
            for i in range(count * channels):
                mean[i] += x[i + k * channels] - x[i]
        for i in range(count * channels):
            mean[i] /= window
        for k in range(window):
            for i in range(count * channels):
                deviation = x[i + k * channels] - x[i] - mean[i]
                square[i] += deviation * deviation
    return np.asarray(means), np.asarray(squares)


def block_starts(const double[::1] energies not None, double fall):
    """Marks each window that follows a NaN, or has less than `fall` times the greatest energy since the last mark."""
    cdef unsigned char[::1] marks = np.zeros(energies.shape[0], np.uint8)
    cdef double peak = NAN
    cdef Py_ssize_t i
    with nogil:
        for i in range(energies.shape[0]):
            if not energies[i] >= fall * peak:
                marks[i] = 1
                peak = energies[i]
            elif energies[i] > peak:
                peak = energies[i]
    return np.asarray(marks).view(bool)


cdef class Side:
    """The windows of one side of the matrix. Each array is flat in all but its first axis."""

    cdef Windows windows
    cdef Py_ssize_t count, window, width
    cdef tuple borrowed

    def __cinit__(
        self, const double[:, ::1] values not None, const double[:, ::1] means, const double[:, ::1] steps not None,
        const double[:, ::1] scales, Py_ssize_t n_lanes,
    ):
        self.count = steps.shape[0]
        self.window = values.shape[0] - self.count + 1
        self.width = values.shape[1]
        require(self.count > 0 and self.window > 0 and self.width > 0 and steps.shape[1] == 2 * self.width)
        self.windows.values = &values[0, 0]
        self.windows.steps = &steps[0, 0]
        if means is not None:
            require(means.shape[0] == self.count and means.shape[1] == self.width)
            self.windows.means = &means[0, 0]
        if scales is not None:
            require(means is not None and scales.shape[0] == self.count and scales.shape[1] == n_lanes)
            self.windows.scales = &scales[0, 0]
        self.borrowed = (values, means, steps, scales, n_lanes)


cdef Windows from_row(Windows windows, Py_ssize_t row, Py_ssize_t channels) noexcept nogil:
    windows.values += row * channels
    windows.steps += 2 * row * channels
    if windows.means:
        windows.means += row * channels
    if windows.scales:
        windows.scales += row
    return windows


cdef inline int spend(int64_t* spent, int64_t work, object checkpoint) except -1 nogil:
    spent[0] += work
    if spent[0] > BETWEEN_CHECKPOINTS:
        spent[0] = 0
        with gil:
            checkpoint()
    return 0


cdef int fill(
    const Tile* tile, Py_ssize_t n_columns, Py_ssize_t strip, int64_t* spent, object checkpoint
) except -1 nogil:
    cdef Py_ssize_t i, first = 1
    for i in range(n_columns):
        start_diagonal(tile, 0, i)
        spend(spent, tile.window * tile.channels, checkpoint)
    for i in range(1, tile.n_rows):
        start_diagonal(tile, i, 0)
        spend(spent, tile.window * tile.channels, checkpoint)
    while first < n_columns:
        follow_diagonals(tile, first, min(first + strip, n_columns))
        spend(spent, strip * tile.n_rows * tile.channels, checkpoint)
        first += strip
    return 0


def join(
    Side rows not None, const int64_t[:, ::1] blocks not None, Side columns not None,
    const double[:, ::1] positions not None, const double[:, ::1] trivial, double[::1] of_rows,
    double[:, ::1] of_columns not None, checkpoint,
):
    """Lower `of_columns`, and `of_rows` if given, to the least cells in the blocks [first, past the last] of rows.

    `positions` and both ends of `trivial` must not fall. `checkpoint` is called now and then, and may raise.
    """
    cdef Py_ssize_t n_lanes = lane_count(), longest = 1, block, first, stop
    require(rows.borrowed[4] == 1 and columns.borrowed[4] == n_lanes)
    require(columns.window == rows.window and columns.width == rows.width * n_lanes)
    require((rows.windows.means == NULL) == (columns.windows.means == NULL))
    require((rows.windows.scales == NULL) == (columns.windows.scales == NULL))
    require(positions.shape[0] == columns.count and positions.shape[1] == n_lanes and blocks.shape[1] == 2)
    require(trivial is None or (trivial.shape[0] == rows.count and trivial.shape[1] == 2))
    require(of_rows is None or of_rows.shape[0] == rows.count)
    require(of_columns.shape[0] == columns.count and of_columns.shape[1] == n_lanes)
    for block in range(blocks.shape[0]):
        require(0 <= blocks[block, 0] < blocks[block, 1] <= rows.count)
        longest = max(longest, blocks[block, 1] - blocks[block, 0])

    cdef double[:, ::1] top = np.empty((columns.count, n_lanes))
    cdef double[:, ::1] left = np.empty((longest, n_lanes)), row_steps = np.empty((2 * ROWS * rows.width, n_lanes))
    cdef Py_ssize_t strip = (ROWS + 1) * max(STRIP // (ROWS + 1) // columns.width, 8)  # whole unrolled loops
    cdef bint self_join = trivial is not None, both = of_rows is not None
    cdef int64_t spent = 0
    cdef Tile tile
    tile.window = rows.window
    tile.channels = rows.width
    tile.columns = columns.windows
    tile.positions = &positions[0, 0]
    tile.top = &top[0, 0]
    tile.left = &left[0, 0]
    tile.column_least = &of_columns[0, 0]
    tile.row_steps = &row_steps[0, 0]
    with nogil:
        for block in range(blocks.shape[0]):
            first, stop = blocks[block, 0], blocks[block, 1]
            tile.n_rows = stop - first
            tile.rows = from_row(rows.windows, first, tile.channels)
            tile.row_least = &of_rows[first] if both else NULL
            tile.trivial = &trivial[first, 0] if self_join else NULL
            fill(&tile, columns.count, strip, &spent, checkpoint)


cdef class Cores:
    """The windows of one channel, with the `moments` of the cores that `stride` of them share."""

    cdef Side side
    cdef Py_ssize_t stride, length
    cdef const double[:, ::1] means, squares

    def __cinit__(
        self, Side side not None, Py_ssize_t stride, const double[:, ::1] means not None,
        const double[:, ::1] squares not None,
    ):
        self.side, self.stride, self.means, self.squares = side, stride, means, squares
        self.length = side.count + side.window - means.shape[0]
        require(side.width == 1 and side.windows.scales == NULL and means.shape[1] == squares.shape[1] == 1)
        require(squares.shape[0] == means.shape[0] and 0 < stride <= self.length <= side.window - stride + 1)
        require(self.length % stride == 0)

    cdef bint describe(self, Block* block, double centre, float[:, ::1] room, Py_ssize_t padding) noexcept nogil:
        """Complete a block that has its place and minima. False if single precision cannot hold it."""
        cdef Py_ssize_t n_cores = block.count + self.stride - 1, p, i
        cdef double mean, about_mean, about_centre, limit
        # A product is rounded `stride` times in its piece, once for each piece, and under 16 times in all else, each
        # time by at most half an epsilon of the two cores' sums of squares.
        cdef double margin = (self.stride + self.length // self.stride + 16) * FLT_EPSILON / 2
        block.windows = from_row(self.side.windows, block.first, 1)
        block.samples, block.levels = &room[0, padding], &room[1, padding]
        block.halves, block.limits = &room[2, padding], &room[3, padding]
        for i in range(block.count + self.side.window - 1):
            if not fabs(block.windows.values[i] - centre) < LARGEST_SAMPLE:
                return False
            block.samples[i] = <float>(block.windows.values[i] - centre)
        for p in range(padding):
            block.halves[-1 - p] = block.halves[n_cores + p] = INFINITY
        for p in range(n_cores):
            mean = block.windows.values[p] - centre + self.means[block.first + p, 0]
            about_mean = self.squares[block.first + p, 0]
            about_centre = about_mean + self.length * mean * mean
            block.levels[p] = <float>(mean * sqrt(self.length) if block.windows.means else 0)
            block.halves[p] = <float>(
                (about_mean if block.windows.means else about_centre) / 2 - margin * about_centre - LEAST_MARGIN
            )
            limit = 0
            if block.least:
                for i in range(max(p - self.stride + 1, 0), min(p + 1, block.count)):
                    limit = max(limit, block.least[i])
            block.limits[p] = <float>(limit / 2) if 0 < limit else -INFINITY  # nothing beats an exact match
        return True


def screen(
    Cores rows not None, const int64_t[::1] row_block not None, Cores columns not None,
    const int64_t[::1] column_block not None, const double[:, ::1] trivial, double[::1] of_rows,
    double[::1] of_columns not None, double allowance, checkpoint,
):
    """Do as `join` for one pair of blocks, but skip cells that cannot lower a minimum. Returns whether it finished.

    It gives up once the cells that remain have cost more than `allowance` times what `join` would have spent.
    """
    require(rows.side.window == columns.side.window and rows.stride == columns.stride and rows.length == columns.length)
    require((rows.side.windows.means == NULL) == (columns.side.windows.means == NULL))
    require(row_block.shape[0] == column_block.shape[0] == 2)
    require(0 <= row_block[0] < row_block[1] <= rows.side.count)
    require(0 <= column_block[0] < column_block[1] <= columns.side.count == of_columns.shape[0])
    require(trivial is None or (trivial.shape[0] == rows.side.count and trivial.shape[1] == 2))
    require(of_rows is None or of_rows.shape[0] == rows.side.count)

    cdef Screen tile
    tile.window, tile.stride, tile.pieces = rows.side.window, rows.stride, rows.length // rows.stride
    tile.rows.first, tile.rows.count = row_block[0], row_block[1] - row_block[0]
    tile.columns.first, tile.columns.count = column_block[0], column_block[1] - column_block[0]
    tile.rows.least = &of_rows[tile.rows.first] if of_rows is not None else NULL
    tile.columns.least = &of_columns[tile.columns.first]
    tile.trivial = &trivial[tile.rows.first, 0] if trivial is not None else NULL
    cdef Py_ssize_t band = band_width(), diagonal = 1 - tile.rows.count, length
    cdef float[:, ::1] tails = np.zeros((tile.pieces + 1, band), np.float32)
    cdef float[:, ::1] row_room = np.zeros((4, tile.rows.count + tile.window), np.float32)
    cdef float[:, ::1] column_room = np.zeros((4, tile.columns.count + tile.window + 2 * band), np.float32)
    tile.tails = &tails[0, 0]
    # The margins grow with the distance from the centres, which must agree if levels count.
    cdef double centre = columns.side.windows.values[tile.columns.first + tile.columns.count // 2]
    cdef double row_centre = rows.side.windows.values[tile.rows.first + tile.rows.count // 2]
    cdef double credit = allowance * tile.rows.count * tile.columns.count / 8  # failures come in bursts
    cdef int64_t spent = 0, cost
    cdef bint paying
    with nogil:
        paying = rows.describe(&tile.rows, row_centre if rows.side.windows.means else centre, row_room, 0)
        paying = paying and columns.describe(&tile.columns, centre, column_room, band)
        while paying and diagonal < tile.columns.count:
            cost = screen_band(&tile, diagonal) * (tile.window + 8 * tile.stride)  # in cells of `join`
            length = min(tile.rows.count, tile.columns.count - diagonal) - max(-diagonal, 0)
            credit += allowance * band * length - cost
            paying = credit >= 0
            spend(&spent, (band * (length + tile.window) + cost) // 4, checkpoint)
            diagonal += band
    return paying
