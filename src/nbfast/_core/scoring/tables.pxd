from contract cimport Tables


cdef class BlockTables:
    cdef Tables tables
    cdef list owners  # of the memory that `tables` points into
    cdef const double* plan_bias

    cdef const double* numbers(self, table, tuple shape) except NULL
    cdef void* scratch(self, Py_ssize_t rows, Py_ssize_t columns) except NULL
    cdef int set_given(self, firsts, weights) except -1
    cdef int refresh(self) except -1
    cdef bint set_terms_at_zero(self, Py_ssize_t feature, double* terms) noexcept
    cdef void set_zero_bias(self) noexcept
    cdef int make_room_for_zeros(self) except -1


cdef BlockTables tables_for(plan, bint is_live)
cdef BlockTables tables_among_others(block, bias, prior)
