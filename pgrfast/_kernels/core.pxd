cdef extern from "core.h" nogil:
    ctypedef enum pgr_simd:
        PGR_SIMD_COUNT

    enum:
        PGR_OK
        PGR_ERR_MEMORY
        PGR_ERR_ARGUMENT
        PGR_ERR_INPUT
        PGR_ERR_LIMIT


cdef int check(int status) except -1
cdef int require(bint condition, str what) except -1
cdef pgr_simd chosen_simd() except *
