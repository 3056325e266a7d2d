"""Pairwise counts: csrc/pairs.h."""

from libc.stdint cimport int32_t, int64_t, uint8_t

from pgrfast._kernels.core cimport PGR_ERR_MEMORY, check, chosen_simd, pgr_simd, require

cdef extern from "pairs.h" nogil:
    ctypedef enum pgr_pairs_mode:
        PGR_PAIRS_SEPARATED
        PGR_PAIRS_BOTH_INSIDE

    ctypedef struct pgr_cut_calls:
        const uint8_t *planes
        int64_t n_planes
        int64_t stride
        const int32_t *rules
        const int64_t *rule_starts

    ctypedef struct pgr_pairs

    pgr_pairs *pgr_pairs_new(pgr_simd, int64_t, int64_t)
    void pgr_pairs_free(pgr_pairs *)
    int pgr_pairs_start(pgr_pairs *, pgr_pairs_mode, int64_t, int64_t, bint)
    int pgr_pairs_add(
        pgr_pairs *, const pgr_cut_calls *, const pgr_cut_calls *, const int32_t *, int64_t
    )
    void pgr_pairs_finish(pgr_pairs *, double, double *)


cdef pgr_cut_calls cut_calls(
    const uint8_t[:, :] planes,
    int64_t n_samples,
    const int32_t[::1] rules,
    const int64_t[::1] starts,
    int64_t n_kinds,
) except *:
    require(planes.shape[1] == (n_samples + 7) // 8, "a byte per 8 samples")
    require(planes.shape[1] < 2 or planes.strides[1] == 1, "contiguous planes")
    require(n_kinds <= starts.shape[0], "a rule for each kind")
    return pgr_cut_calls(&planes[0, 0], planes.shape[0], planes.strides[0], &rules[0], &starts[0])


cdef class PairCounter:
    cdef pgr_pairs *pairs
    cdef int64_t n_rows, n_columns

    def __cinit__(self, int64_t max_rows, int64_t max_columns):
        self.pairs = pgr_pairs_new(chosen_simd(), max_rows, max_columns)
        if self.pairs == NULL:
            check(PGR_ERR_MEMORY)

    def __dealloc__(self):
        pgr_pairs_free(self.pairs)

    def start(self, int64_t n_rows, int64_t n_columns, bint symmetric, bint both_inside):
        cdef pgr_pairs_mode mode = PGR_PAIRS_BOTH_INSIDE if both_inside else PGR_PAIRS_SEPARATED
        cdef int status
        with nogil:
            status = pgr_pairs_start(self.pairs, mode, n_rows, n_columns, symmetric)
        check(status)
        self.n_rows, self.n_columns = n_rows, n_columns

    def add(self, row_planes, row_rules, column_planes, column_rules, kinds):
        cdef const int32_t[::1] kind_of = kinds
        require(kinds.min(initial=0) >= 0, "kinds from 0")
        cdef int64_t n_kinds = kinds.max(initial=-1) + 1
        cdef pgr_cut_calls rows = cut_calls(
            row_planes, self.n_rows, row_rules.rules, row_rules.starts, n_kinds
        )
        cdef pgr_cut_calls columns = cut_calls(
            column_planes, self.n_columns, column_rules.rules, column_rules.starts, n_kinds
        )
        cdef int status
        with nogil:
            status = pgr_pairs_add(self.pairs, &rows, &columns, &kind_of[0], kind_of.shape[0])
        check(status)

    def finish(self, double weight, double[:, ::1] sums):
        require(sums.shape[0] == self.n_rows and sums.shape[1] == self.n_columns, "a cell a pair")
        with nogil:
            pgr_pairs_finish(self.pairs, weight, &sums[0, 0])
