# Turns one cell of a table into several features: a date into its parts, and a text into its terms.

from datetime import datetime

import numpy as np

cimport cython
from cpython.datetime cimport (
    PyDate_Check,
    PyDateTime_Check,
    datetime_hour,
    datetime_minute,
    datetime_second,
    import_datetime,
)
from libc.math cimport NAN, isnan
from libc.stdint cimport int64_t

from nbfast._core.text.text_scorer cimport TextScorer
from nbfast._core.text.texts cimport Texts
from nbfast._core.text.tokenizer cimport Text, view_text
from nbfast._core.views cimport require

import_datetime()

cdef object from_iso = datetime.fromisoformat

cdef enum:
    DAY = 86_400
    EPOCH = 719_163  # the ordinal of 1970-01-01


cdef class CellReader:
    """Gives `width` numbers for a cell."""

    cdef bint read(self, value, double* out) except -1:
        """Fill `out`, or return False for a value that is missing, or that Python must look at first."""
        return False

    cdef bint read_gap(self, double* out) except -1:
        """Fill `out` for a missing value."""
        cdef Py_ssize_t i
        for i in range(self.width):
            out[i] = NAN
        return True


@cython.final
cdef class CellKeeper(CellReader):
    """Keeps cells of one type as they are, until a family has learnt them. It gives each one's place among them."""

    def __cinit__(self, type kind not None, bint keeps_blanks):
        self.width = 1
        self.cells = []
        self.kind = kind
        self.keeps_blanks = keeps_blanks

    cdef bint read(self, value, double* out) except -1:
        if not isinstance(value, self.kind) or not (self.keeps_blanks or is_text(value)):
            return False
        out[0] = len(self.cells)
        self.cells.append(value)
        return True

    @cython.boundscheck(True)
    cdef object cell(self, double place):
        """Return the cell at a place, or None for NaN."""
        return None if isnan(place) else self.cells[<Py_ssize_t>place]

    cdef int forget(self) except -1:
        """Let go of the cells."""
        del self.cells[:]
        return 0


@cython.final
cdef class CalledReader(CellReader):
    """Gives the numbers that a function returns for a cell, and for None. It declines what that returns None for."""

    cdef object function

    def __cinit__(self, Py_ssize_t width, function):
        require(width > 0)
        self.width = width
        self.function = function

    cdef bint read(self, value, double* out) except -1:
        cdef const double[:] numbers = self.function(value)
        cdef Py_ssize_t i
        if numbers is None:
            return False
        require(numbers.shape[0] == self.width)
        for i in range(self.width):
            out[i] = numbers[i]
        return True

    cdef bint read_gap(self, double* out) except -1:
        return self.read(None, out)


@cython.final
cdef class DateReader(CellReader):
    """Gives the weekday from 0 for Monday, the hour and the month from 0, by the value's own clock.

    With a width of 4 it also gives the seconds since 1970 in UTC, where a value without a zone counts as UTC.
    """

    def __cinit__(self, Py_ssize_t width):
        require(width in (3, 4))
        self.width = width

    cdef bint read(self, value, double* out) except -1:
        cdef double offset = 0
        if type(value) is str:
            if len(<str>value) > 10 and (<str>value)[10] in "+-" and "T" not in <str>value:
                return False  # the zone of a day, which Python would take for its time
            try:
                value = from_iso(value)
            except ValueError:
                return False
        if not PyDate_Check(value) or value != value:  # pandas' NaT is a datetime too
            return False
        cdef int64_t seconds = (<int64_t>value.toordinal() - EPOCH) * DAY
        if PyDateTime_Check(value):
            seconds += 3600 * datetime_hour(value) + 60 * datetime_minute(value) + datetime_second(value)
            if self.width == 4 and (zone := value.utcoffset()) is not None:
                offset = zone.total_seconds()
        set_parts(seconds, seconds - offset, self.width, out)
        return True

    def read_values(self, list values not None):
        """Return the parts of each value, (values, width), with NaN where `read` declines it."""
        cdef double[:, ::1] parts = np.full((len(values), self.width), np.nan)
        cdef Py_ssize_t i
        for i, value in enumerate(values[:parts.shape[0]]):
            self.read(value, &parts[i, 0])
        return np.asarray(parts)

    def read_clocks(self, const double[::1] local not None, const double[::1] universal not None):
        """Return the parts, (rows, width), of times that are given as seconds since 1970. NaN stays NaN."""
        cdef double[:, ::1] parts = np.full((local.shape[0], self.width), np.nan)
        cdef Py_ssize_t i
        require(local.shape[0] == universal.shape[0])
        with nogil:
            for i in range(local.shape[0]):
                if -1e18 < local[i] < 1e18:
                    set_parts(<int64_t>local[i], universal[i], self.width, &parts[i, 0])
        return np.asarray(parts)


cdef inline bint is_text(value) except -1:
    """Return whether a value is a plain string that is not blank."""
    return type(value) is str and len(<str>value) > 0 and not (<str>value).isspace()


cdef inline int64_t remainder(int64_t number, int64_t divisor) noexcept nogil:
    """Return the remainder that is not negative."""
    return (number % divisor + divisor) % divisor


cdef inline void set_parts(int64_t local, double instant, Py_ssize_t width, double* out) noexcept nogil:
    """Set the parts of a time that is so many seconds after the start of 1970 by its own clock."""
    cdef int64_t of_day = remainder(local, DAY), days = (local - of_day) // DAY
    # The calendar repeats every 400 years. Counted from 1 March 2000, each leap day ends its year.
    cdef int64_t of_era = remainder(days - 11_017, 146_097)
    cdef int64_t year = (of_era - of_era // 1460 + of_era // 36_524 - of_era // 146_096) // 365
    cdef int64_t of_year = of_era - 365 * year - year // 4 + year // 100
    out[0] = remainder(days + 3, 7)
    out[1] = of_day // 3600
    out[2] = ((5 * of_year + 2) // 153 + 2) % 12
    if width == 4:
        out[3] = instant


@cython.final
cdef class TextReader(CellReader):
    """Gives a text's term in each class under a block of tokens that is not dense, perhaps less their mean."""

    cdef TextScorer scorer
    cdef bint is_centred

    def __cinit__(self, block, bint is_centred):
        require(not block.is_dense)
        self.scorer = TextScorer(block)
        self.width = len(block.formula.bias)
        self.is_centred = is_centred

    cdef int set_terms(self, Text text, double* terms) except -1 nogil:
        """Set the terms of a prepared text."""
        cdef double total = 0
        cdef Py_ssize_t c
        self.scorer.set_terms(text, terms)
        if self.is_centred:
            for c in range(self.width):
                total += terms[c]
            for c in range(self.width):
                terms[c] -= total / self.width
        return 0

    cdef bint read(self, value, double* out) except -1:
        if not is_text(value):
            return False
        prepared = self.scorer.analyzer.prepared(value)
        self.scorer.expect(len(prepared))
        self.set_terms(view_text(prepared), out)
        return True

    def read_into(self, double[:, ::1] terms not None, strings):
        """Fill (strings, classes) with the terms of some strings, without the GIL."""
        cdef Texts texts = Texts(self.scorer.analyzer, strings)
        cdef Py_ssize_t i
        require(terms.shape[0] == texts.count and terms.shape[1] == self.width)
        self.scorer.expect(texts.characters)
        with nogil:
            for i in range(texts.count):
                self.set_terms(texts.views[i], &terms[i, 0])
