"""Nearest neighbours and votes: csrc/neighbors.h."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t

from pgrfast._kernels.core cimport PGR_ERR_MEMORY, check, chosen_simd, pgr_simd, require

cdef extern from "neighbors.h" nogil:
    ctypedef struct pgr_nearest

    ctypedef struct pgr_tile:
        const double *distances
        int64_t stride, first_row, n_rows, first_column, n_columns

    enum:
        PGR_OFFER_SKIP_SELF
        PGR_OFFER_MIRROR

    ctypedef enum pgr_vote_rule:
        PGR_VOTE_PLURALITY
        PGR_VOTE_MAJORITY
        PGR_VOTE_ALL_BUT_ONE

    pgr_nearest *pgr_nearest_new(pgr_simd, int64_t, int64_t, double, int64_t)
    void pgr_nearest_free(pgr_nearest *)
    int pgr_nearest_offer(pgr_nearest *, const pgr_tile *, const uint8_t *, int)
    void pgr_nearest_offsets(pgr_nearest *, int64_t *)
    void pgr_nearest_read(const pgr_nearest *, int32_t *, double *)
    int pgr_vote(
        const int64_t *, const int32_t *, int64_t, const int32_t *, int64_t, int64_t, int32_t,
        pgr_vote_rule, int32_t *,
    )

cdef dict VOTE_RULES = {
    "plurality": PGR_VOTE_PLURALITY,
    "majority": PGR_VOTE_MAJORITY,
    "all but one": PGR_VOTE_ALL_BUT_ONE,
}


cdef class NearestCollector:
    cdef pgr_nearest *nearest
    cdef int64_t n_queries
    cdef const uint8_t[::1] allowed
    cdef int flags

    def __cinit__(
        self, int64_t n_queries, allowed, int64_t k, double tolerance, bint skip_self,
        int64_t max_bytes,
    ):
        self.n_queries, self.allowed = n_queries, allowed.view(np.uint8)
        self.flags = PGR_OFFER_SKIP_SELF * skip_self
        self.nearest = pgr_nearest_new(chosen_simd(), n_queries, k, tolerance, max_bytes)
        if self.nearest == NULL:
            check(PGR_ERR_MEMORY)

    def __dealloc__(self):
        pgr_nearest_free(self.nearest)

    def offer(self, const double[:, ::1] distances, int64_t row, int64_t column, bint mirror):
        cdef int64_t n_rows = distances.shape[0], n_columns = distances.shape[1]
        require(column + n_columns <= self.allowed.shape[0], "columns that are candidates")
        require(not mirror or row + n_rows <= self.allowed.shape[0], "rows that are candidates")
        cdef pgr_tile tile = pgr_tile(&distances[0, 0], n_columns, row, n_rows, column, n_columns)
        cdef int status, flags = self.flags | PGR_OFFER_MIRROR * mirror
        with nogil:
            status = pgr_nearest_offer(self.nearest, &tile, &self.allowed[0], flags)
        check(status)

    def finish(self):
        cdef int64_t[::1] offsets = np.empty(self.n_queries + 1, np.int64)
        with nogil:
            pgr_nearest_offsets(self.nearest, &offsets[0])
        cdef int32_t[::1] indices = np.empty(offsets[self.n_queries], np.int32)
        cdef double[::1] distances = np.empty(offsets[self.n_queries])
        with nogil:
            pgr_nearest_read(self.nearest, &indices[0], &distances[0])
        return offsets.base, indices.base, distances.base


def vote(offsets, const int32_t[::1] voters, labels, str rule):
    cdef const int64_t[::1] starts = offsets
    cdef const int32_t[:, ::1] sets = labels
    cdef int64_t n_queries = starts.shape[0] - 1
    require(n_queries >= 0 and starts[0] >= 0, "offsets from 0")
    require((np.diff(offsets) >= 0).all() and starts[n_queries] <= len(voters), "rising offsets")
    cdef int32_t n_classes = labels.max(initial=-1) + 1
    cdef int32_t[:, ::1] winners = np.empty((sets.shape[0], n_queries), np.int32)
    cdef pgr_vote_rule chosen = VOTE_RULES[rule]
    cdef int status
    with nogil:
        status = pgr_vote(
            &starts[0], &voters[0], n_queries, &sets[0, 0], sets.shape[0], sets.shape[1],
            n_classes, chosen, &winners[0, 0],
        )
    check(status)
    return winners.base
