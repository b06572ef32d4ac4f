# Takes counts back, for unlearning.

from libc.math cimport floor


cdef inline double residue(double taken) noexcept nogil:
    """Return how much of a remainder may be rounding.

    The share is above the square root of float64's precision, so any larger remainder can be taken back in turn.
    """
    return 1e-7 * taken


cdef inline bint covers(double count, double taken) noexcept nogil:
    """Return whether so much can be taken from a count."""
    return count >= taken or (count >= taken - residue(taken) and count - taken != floor(count - taken))


cdef inline double less(double count, double taken) noexcept nogil:
    """Return what is left of a count that covers an amount, with rounding as zero. Whole numbers add up exactly."""
    cdef double left = count - taken
    return 0 if left <= 0 or (left <= residue(taken) and left != floor(left)) else left
