from contract cimport Kernels


cdef const Kernels* kernels  # of the instruction set in use
