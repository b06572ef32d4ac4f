# Reads one row of Python values into doubles. Each function returns False for a row that it does not understand.

import numpy as np

cimport cython
cimport numpy as cnp
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.long cimport PyLong_Check
from libc.math cimport INFINITY, isnan

from contract cimport Matrix
from nbfast._core.arrays cimport look_up
from nbfast._core.reading.cell_readers cimport CellReader
from nbfast._core.views cimport require, view_csr

cnp.import_array()

cdef enum:
    LONGEST_SPELLING = 64
    MOST_SPELLINGS = 256  # of each column

numpy_integers = frozenset([np.dtype(code).type for code in np.typecodes["AllInteger"]])
csr_types = set()  # filled as SciPy's CSR classes are met, since SciPy is never imported
cdef set known_csr_types = csr_types


cdef tuple csr_parts(source, Matrix* X, bint allow_1d):
    """Describe a SciPy CSR matrix in X. Return what must outlive the view, or None for anything else."""
    if type(source) not in known_csr_types:
        return None
    cdef tuple shape = source.shape
    if len(shape) != 2 and not (allow_1d and len(shape) == 1):
        return None
    parts = (source.data, source.indices, source.indptr, shape[len(shape) - 1])
    return parts if view_csr(parts, X) and X.rows == (shape[0] if len(shape) == 2 else 1) else None


@cython.final
cdef class RowReader:
    """Reads a dict by `keys`, or a sequence of `width` values by `positions`. A dict may lack the `optional` keys.

    Each column's encoder says what its cells mean. A number among the encoder's `plain_numbers`, a value among its
    `codes`, or one that its `reader` takes, is read here. `encoder.cell` decides on any other, and its answers for
    short strings are remembered. With `other_keys`, a dict that has any further key is declined.
    """

    def __cinit__(self, keys, positions, Py_ssize_t width, encoders, optional, other_keys=None):
        cdef Py_ssize_t j
        self.other_keys = None if other_keys is None else tuple(other_keys)
        self.spellings = tuple([{} for _ in keys])
        self.keys = tuple(keys)
        self.positions = tuple(positions)
        self.width = width
        self.encoders = tuple(encoders)
        self.optional = tuple(optional)
        self.codes = tuple([encoder.codes for encoder in self.encoders])
        self.readers = tuple([<CellReader?>encoder.reader if encoder.reader else None for encoder in self.encoders])
        self.when_missing = tuple([encoder.cell(None) for encoder in self.encoders])
        require(len(self.keys) == len(self.positions) == len(self.encoders) == len(self.optional))
        require(all([type(position) is int and 0 <= position < width for position in self.positions]))
        require(all([known is None or type(known) is dict for known in self.codes]))
        self.memory = bytearray(len(self.keys) * sizeof(Allowed))
        self.allowed = <Allowed*><char*>self.memory
        for j in range(len(self.keys)):
            rule = self.encoders[j].plain_numbers
            if rule is None or self.codes[j] is not None or self.readers[j] is not None:
                self.allowed[j] = Allowed(
                    low=INFINITY, high=-INFINITY, whole=False, reads_points=False, first=self.features
                )
            else:
                self.allowed[j] = Allowed(
                    low=rule.low, high=rule.high, whole=rule.whole, reads_points=self.encoders[j].reads_points,
                    first=self.features,
                )
            self.features += 1 if self.readers[j] is None else (<CellReader>self.readers[j]).width

    cdef bint read(self, source, double* out, Py_ssize_t n) except -1:
        """Fill n doubles from one row."""
        cdef Py_ssize_t j
        cdef tuple cells
        if n != self.features:
            return False
        if type(source) is dict:
            return self.read_dict(<dict>source, out)
        if cnp.PyArray_CheckExact(source) and source.ndim == 1 and source.dtype.char in "dlq?OU":
            source = source.tolist()
        if not is_sequence(source):
            return False
        cells = tuple(source)  # an encoder could run code that shortens a list
        if len(cells) != self.width:
            return False
        for j in range(len(self.keys)):
            if not self.read_cell(j, cells[<Py_ssize_t>self.positions[j]], out + self.allowed[j].first):
                return False
        return True

    cdef bint read_dict(self, dict row, double* out) except -1:
        """Fill the features from a dict."""
        cdef Py_ssize_t found = 0, j
        for j in range(len(self.keys)):
            value = look_up(row, self.keys[j], self)
            if value is not self:
                found += 1
            elif self.optional[j] is True:
                value = None
            else:
                return False
            if type(value) is float and is_allowed(self.allowed + j, PyFloat_AS_DOUBLE(value)):  # the commonest cell
                out[self.allowed[j].first] = PyFloat_AS_DOUBLE(value)
            elif not self.read_cell(j, value, out + self.allowed[j].first):
                return False
        if self.other_keys is None or found == len(row):
            return True
        return found + sum([key in row for key in self.other_keys]) == len(row)

    cdef int forget_spellings(self) except -1:
        """Drop the remembered answers, as a live model's codes have changed."""
        for remembered in self.spellings:
            if remembered:
                (<dict>remembered).clear()
        return 0

    cdef bint read_cell(self, Py_ssize_t j, value, double* out) except -1:
        """Encode one cell of column j."""
        cdef bint is_number
        cdef const Allowed* allowed = self.allowed + j
        known = self.codes[j]
        if self.readers[j] is not None:
            return read_features(<CellReader>self.readers[j], self.encoders[j], value, out)
        if known is None:
            is_number = read_number(value, out) or (allowed.reads_points and read_digits(value, out))
            if is_number and is_allowed(allowed, out[0]):
                return True
        elif type(value) is str or PyLong_Check(value) or PyFloat_Check(value) or type(value) in numpy_integers:
            code = look_up(<dict>known, value, None)
            if code is not None:
                out[0] = <Py_ssize_t>code  # through an integer, so that no Python float is made
                return True
        if is_gap(value):
            number = self.when_missing[j]
        elif type(value) is not str or len(<str>value) > LONGEST_SPELLING:
            number = self.encoders[j].cell(value)
        elif (number := look_up(<dict>self.spellings[j], value, None)) is None:
            if len(<dict>self.spellings[j]) >= MOST_SPELLINGS:
                (<dict>self.spellings[j]).clear()
            number = (<dict>self.spellings[j])[value] = self.encoders[j].cell(value)
        if number is None:
            return False
        out[0] = number
        return True


cdef inline bint is_gap(value) noexcept:
    """Return whether a value is None or NaN."""
    return value is None or (PyFloat_Check(value) and isnan(PyFloat_AS_DOUBLE(value)))


cdef inline bint read_features(CellReader reader, encoder, value, double* out) except -1:
    """Encode a cell that gives several features. One that the reader declines gets a second try, tidied."""
    if is_gap(value):
        return reader.read_gap(out)
    if reader.read(value, out):
        return True
    value = encoder.tidied(value)
    return reader.read_gap(out) if value is None else reader.read(value, out)


cdef inline bint read_digits(value, double* out) except -1:
    """Read text that is only up to 15 digits, with any minus sign and a decimal point between two of them."""
    cdef double digits = 0, scale = 0
    cdef Py_UCS4 character
    cdef Py_ssize_t length = len(<str>value) if type(value) is str else 0, i
    cdef bint is_negative = length > 1 and (<str>value)[0] == "-"
    if not 0 < length <= 15:
        return False
    for i in range(is_negative, length):
        character = (<str>value)[i]
        if character == "." and not scale and is_negative < i < length - 1:
            scale = 1
        elif "0" <= character <= "9":
            digits = 10 * digits + (<int>character - 48)
            scale = 10 * scale
        else:
            return False
    out[0] = (-digits if is_negative else digits) / (scale or 1)  # both are exact, so the quotient is rounded once
    return True
