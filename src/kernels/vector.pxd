# Declares the primitives of vector.h, and builds loads, e^x and log x on them.
#
# A vector holds LANES doubles, and a lane is the place of one of them. vector.h describes the primitives. It also makes
# `inline` mandatory, so a function that must stay out of line belongs in a .pxi file and not in a .pxd file.

from libc.stdint cimport int32_t


cdef extern from "vector.h" nogil:
    enum:
        LANES
        TILE
        CAN_PICK

    ctypedef struct vec:
        pass
    ctypedef struct pvec:
        pass
    ctypedef struct vmask:
        pass
    ctypedef struct vtail:
        pass

    vec vset(double x)
    vec vload(const double* source)
    vec vload_once(const double* source)
    void vstore(double* target, vec a)
    vec vadd(vec a, vec b)
    vec vsub(vec a, vec b)
    vec vmul(vec a, vec b)
    vec vdiv(vec a, vec b)
    vec vfma(vec a, vec b, vec c)  # c + a * b
    vec vfnma(vec a, vec b, vec c)  # c - a * b
    vec vmax(vec a, vec b)
    vec vmin(vec a, vec b)
    vec vor(vec a, vec b)  # a | b, on the bits
    vec vabs(vec a)
    vec vfloor(vec a)
    vmask vle(vec a, vec b)
    vmask vand(vmask m, vmask n)
    bint vall(vmask m)
    vec vselect(vmask m, vec if_true, vec if_false)
    vtail vtail_of(Py_ssize_t n)
    vec vload_tail(const double* source, vtail tail)
    void vstore_int(int32_t* target, vec a)
    vec vpow2(vec a)
    vec vbiased(vec a)
    vec vfrom_int64(vec a)
    vec vpick(const double* list, vec code)
    pvec as_floats(vec a)
    vec as_lanes(pvec a)
    pvec padd(pvec a, pvec b)
    pvec pfma(pvec a, pvec b, pvec c)
    vec pjoin(vec a, vec b)
    vec pzip(vec a, vec b)
    vec psum(pvec a)
    void vtranspose(vec* square)
    void prefetch(const void* address)


cdef inline vec load_some(const double* source, Py_ssize_t n) noexcept nogil:
    """Load at most n values, and fill the other lanes with zeros, which every rule accepts."""
    return vload(source) if n >= LANES else vload_tail(source, vtail_of(n)) if n > 0 else vset(0)


cdef inline double first_lane(vec a) noexcept nogil:
    """Return the value in a vector's first lane."""
    cdef double lanes[LANES]
    vstore(lanes, a)
    return lanes[0]


cdef inline vec vexponent_bias() noexcept nogil:
    """Return 2^52 + 1023, the offset of the exponents that `vpow2` takes and `vbiased` returns."""
    return vset(4503599627370496.0 + 1023)


cdef inline vec vexp(vec x) noexcept nogil:
    """Return e^x for x <= 0, to about two ulps, and 0 for NaN or a result too small to be a normal number."""
    # Adding 1.5 * 2^52 rounds x / ln 2 to an integer n, which lands in the low bits with the exponent's bias.
    cdef vec shift = vset(6755399441055744.0 + 1023)
    cdef vmask normal = vle(vset(-708), x)
    x = vselect(normal, x, vset(0))
    cdef vec shifted = vfma(x, vset(1.4426950408889634), shift)
    cdef vec n = vsub(shifted, shift)
    # ln 2 is split so that n times its leading part is exact.
    cdef vec r = vfnma(n, vset(2.3190468138462996e-17 + (0.6931471805599453 - 0.693145751953125)),
                       vfnma(n, vset(0.693145751953125), x))
    # The even and odd terms of Taylor's series are summed apart, so that the CPU can overlap them.
    cdef vec square = vmul(r, r), even = vset(1.0 / 479001600), odd = vset(1.0 / 39916800)
    even, odd = vfma(even, square, vset(1.0 / 3628800)), vfma(odd, square, vset(1.0 / 362880))
    even, odd = vfma(even, square, vset(1.0 / 40320)), vfma(odd, square, vset(1.0 / 5040))
    even, odd = vfma(even, square, vset(1.0 / 720)), vfma(odd, square, vset(1.0 / 120))
    even, odd = vfma(even, square, vset(1.0 / 24)), vfma(odd, square, vset(1.0 / 6))
    even, odd = vfma(even, square, vset(0.5)), vfma(odd, square, vset(1))
    cdef vec series = vfma(even, r, odd)
    series = vfma(series, r, vset(1))
    return vselect(normal, vmul(series, vpow2(shifted)), vset(0))


cdef inline vec vlog(vec x) noexcept nogil:
    """Return log x for x from 1e-307 to 1e307, to a few ulps."""
    # x = 2^n * m with m from sqrt(1/2) to sqrt(2), and log m = 2 atanh(s) with s = (m - 1) / (m + 1).
    cdef vec n = vsub(vbiased(vmul(x, vset(1.4142135623730951))), vexponent_bias())
    cdef vec m = vmul(x, vpow2(vsub(vexponent_bias(), n)))
    cdef vec s = vdiv(vsub(m, vset(1)), vadd(m, vset(1)))
    cdef vec square = vmul(s, s), series = vset(2.0 / 19)
    cdef int power
    for power in range(17, 0, -2):
        series = vfma(series, square, vset(2.0 / power))
    return vfma(n, vset(0.6931471805599453), vmul(series, s))
