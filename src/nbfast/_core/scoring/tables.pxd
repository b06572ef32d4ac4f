from contract cimport Tables


cdef class BlockTables:
    cdef Tables tables
    cdef list owners  # of the memory that `tables` points into

    cdef const double* hold(self, table, tuple shape) except NULL
    cdef int set_given(self, firsts, weights) except -1
    cdef int set_always_scored(self, features) except -1


cdef BlockTables tables_for(plan)
cdef BlockTables tables_among_others(block, bias, prior)
