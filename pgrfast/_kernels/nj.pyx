"""Neighbour joining and the subtree vote: csrc/nj.h and csrc/subtree_vote.h."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t

from pgrfast._kernels.core cimport PGR_ERR_INPUT, check, chosen_simd, pgr_simd, require

cdef extern from "nj.h" nogil:
    ctypedef struct pgr_nj_job:
        const void *distances
        bint is_double
        int32_t n
        const int32_t *ranks
        int32_t *parents
        double *lengths

    ctypedef struct pgr_nj:
        pass

    int pgr_nj_new(pgr_simd, const pgr_nj_job *, double *, pgr_nj **)
    void pgr_nj_inspect(pgr_nj *, int32_t, int32_t)
    int pgr_nj_arrange(pgr_nj *, int32_t *)
    void pgr_nj_load(pgr_nj *, int32_t, int32_t)
    int32_t pgr_nj_join(pgr_nj *, int64_t)
    void pgr_nj_free(pgr_nj *)

cdef extern from "subtree_vote.h" nogil:
    ctypedef struct pgr_ballot:
        pass

    ctypedef struct pgr_subtree_plan:
        int32_t n_leaves
        int32_t n_ballots
        const int32_t *ring
        const int32_t *first_ballot
        const pgr_ballot *ballots

    int pgr_subtree_vote(const pgr_subtree_plan *, const int32_t *, int64_t, int32_t, int32_t *)


cdef class Joining:
    cdef pgr_nj *state
    cdef int32_t n
    cdef const uint8_t[:, ::1] cells
    cdef double[::1] workspace
    cdef readonly object parents, lengths

    def __cinit__(self, distances, const int32_t[::1] ranks):
        n = self.n = ranks.shape[0]
        require(n >= 3 and distances.shape == (n, n), "a square matrix of 3 or more ranked rows")
        require(distances.dtype in (np.float32, np.float64), "float32 or float64")
        self.cells = distances.view(np.uint8)
        self.workspace = np.empty(<int64_t>n * (n - 1) // 2)  # NumPy asks for huge pages
        self.parents, self.lengths = np.empty(2 * n - 2, np.int32), np.empty(2 * n - 2)
        cdef int32_t[::1] parents = self.parents
        cdef double[::1] lengths = self.lengths
        cdef pgr_nj_job job = pgr_nj_job(
            &self.cells[0, 0], distances.itemsize == 8, n, &ranks[0], &parents[0], &lengths[0]
        )
        check(pgr_nj_new(chosen_simd(), &job, &self.workspace[0], &self.state))

    def __dealloc__(self):
        pgr_nj_free(self.state)

    def inspect(self, slice rows):
        cdef int32_t begin, end
        begin, end, _ = rows.indices(self.n)
        with nogil:
            pgr_nj_inspect(self.state, begin, end)

    def arrange(self):
        cdef int32_t bad_row = -1
        cdef int status
        with nogil:
            status = pgr_nj_arrange(self.state, &bad_row)
        return bad_row if status == PGR_ERR_INPUT else None

    def load(self, slice rows):
        cdef int32_t begin, end
        begin, end, _ = rows.indices(self.n)
        with nogil:
            pgr_nj_load(self.state, begin, end)

    def join(self, int64_t effort):
        cdef int32_t left
        with nogil:
            left = pgr_nj_join(self.state, effort)
        return left


def subtree_vote(
    const int32_t[::1] ring,
    const int32_t[::1] first_ballot,
    const int32_t[:, ::1] ballots,
    const int32_t[:, ::1] labels,
    int32_t[:, ::1] calls,
):
    cdef int32_t n = ring.shape[0], n_classes = np.max(labels, initial=-1) + 1
    require(n == first_ballot.shape[0] == labels.shape[1] == calls.shape[1], "a column per leaf")
    require(labels.shape[0] == calls.shape[0], "a row of calls per row of labels")
    require(ballots.shape[1] == 3, "a start, a size and a wider ballot")
    cdef pgr_subtree_plan plan = pgr_subtree_plan(
        n, ballots.shape[0], &ring[0], &first_ballot[0], <const pgr_ballot *>&ballots[0, 0]
    )
    cdef int status
    with nogil:
        status = pgr_subtree_vote(&plan, &labels[0, 0], labels.shape[0], n_classes, &calls[0, 0])
    check(status)
