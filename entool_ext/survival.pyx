"""Sums over the rows at risk: those of Cox's partial likelihood, and Harrell's concordant pairs."""

from libc.stdint cimport int64_t

import numpy as np


cdef class EfronSums:
    """`places` numbers each row's time among the distinct ones. `event_places` are those of the events, in order, and
    `fractions` say how much of the events at its own time each leaves out.
    """

    cdef const int64_t[::1] places, event_places
    cdef const unsigned char[::1] events
    cdef const double[::1] fractions

    def __cinit__(
        self,
        const int64_t[::1] places not None,
        const unsigned char[::1] events not None,
        const int64_t[::1] event_places not None,
        const double[::1] fractions not None,
    ):
        if places.shape[0] != events.shape[0] or event_places.shape[0] != fractions.shape[0]:
            raise ValueError("Each row needs a place and an event, and each event a place and a fraction.")
        check_below(places, places.shape[0])
        check_below(event_places, places.shape[0])
        self.places, self.events, self.event_places, self.fractions = places, events, event_places, fractions

    def against(self, const double[:, ::1] values not None):
        """From (columns, rows) to (columns, events): the sum over the rows that the event is set against."""
        cdef Py_ssize_t n = self.places.shape[0], column, i
        if values.shape[1] != n:
            raise ValueError(f"values must have {n} rows on their last axis.")
        result = np.empty((values.shape[0], self.fractions.shape[0]))
        cdef double[:, ::1] sums = result, by_time = np.empty((2, n))
        with nogil:
            for column in range(values.shape[0]):
                by_time[:, :] = 0
                for i in range(n):
                    by_time[0, self.places[i]] += values[column, i]
                    by_time[1, self.places[i]] += values[column, i] * self.events[i]
                for i in reversed(range(n - 1)):
                    by_time[0, i] += by_time[0, i + 1]
                for i in range(sums.shape[1]):
                    sums[column, i] = by_time[0, self.event_places[i]] - self.fractions[i] * by_time[1, self.event_places[i]]
        return result

    def while_at_risk(self, const double[::1] values not None):
        """The transpose: for each row, the sum of one value for each event that is set against it."""
        cdef Py_ssize_t n = self.places.shape[0], i
        if values.shape[0] != self.fractions.shape[0]:
            raise ValueError("values must have one number for each event.")
        result = np.empty(n)
        cdef double[::1] sums = result
        cdef double[:, ::1] by_time = np.zeros((2, n))
        for i in range(values.shape[0]):
            by_time[0, self.event_places[i]] += values[i]
            by_time[1, self.event_places[i]] += values[i] * self.fractions[i]
        for i in range(1, n):
            by_time[0, i] += by_time[0, i - 1]
        for i in range(n):
            sums[i] = by_time[0, self.places[i]] - self.events[i] * by_time[1, self.places[i]]
        return result


cdef check_below(const int64_t[::1] numbers, Py_ssize_t end):
    cdef Py_ssize_t i
    for i in range(numbers.shape[0]):
        if not 0 <= numbers[i] < end:
            raise ValueError(f"{numbers[i]} is no place among {end} rows.")


# Fenwick's tree of partial sums over the ranks of the risks, with which the pairs take n log n.


cdef inline double sum_below(const double* tree, Py_ssize_t rank) noexcept nogil:
    cdef double total = 0
    while rank > 0:
        total += tree[rank]
        rank &= rank - 1
    return total


cdef inline void add_at(double* tree, Py_ssize_t size, Py_ssize_t rank, double weight) noexcept nogil:
    rank += 1
    while rank <= size:
        tree[rank] += weight
        rank += rank & -rank


def pairs(
    const int64_t[::1] ranks not None,
    const int64_t[::1] tiers not None,
    const unsigned char[::1] events not None,
    const double[:, ::1] weights not None,
):
    """For each of the (weightings, rows): the weight of the concordant pairs, and that of the comparable ones.

    The rows come longest survivor first. An event is compared with all rows before its own run of equal `tiers`, and is
    concordant with those of a lower rank. Equal ranks count half.
    """
    cdef Py_ssize_t n = ranks.shape[0], at, i, first
    if not n == tiers.shape[0] == events.shape[0] == weights.shape[1]:
        raise ValueError("ranks, tiers, events and weights need the same rows.")
    check_below(ranks, n)
    result = np.zeros((2, weights.shape[0]))
    cdef double[:, ::1] sums = result
    cdef double[::1] tree = np.empty(n + 1)
    cdef double entered, lower
    with nogil:
        for at in range(weights.shape[0]):
            tree[:] = 0
            entered = 0
            first = 0
            for i in range(n):
                while first < i and tiers[first] != tiers[i]:
                    add_at(&tree[0], n, ranks[first], weights[at, first])
                    entered += weights[at, first]
                    first += 1
                if events[i]:
                    lower = (sum_below(&tree[0], ranks[i]) + sum_below(&tree[0], ranks[i] + 1)) / 2
                    sums[0, at] += weights[at, i] * lower
                    sums[1, at] += weights[at, i] * entered
    return result
