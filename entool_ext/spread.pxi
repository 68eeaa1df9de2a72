from libc.float cimport DBL_EPSILON
from libc.math cimport fabs, sqrt

# Columns whose spread is this small beside their size differ only by rounding.
cdef double rounding = 8 * DBL_EPSILON


cdef inline double spread_of(double mean, double variance) noexcept nogil:
    """The standard deviation, which is exactly 0 for a constant column. NaN stays NaN."""
    return 0 if variance <= 0 or sqrt(variance) <= rounding * fabs(mean) else sqrt(variance)
