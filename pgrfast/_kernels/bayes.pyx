"""Naive Bayes scores: csrc/bayes.h."""

import numpy as np

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

from pgrfast._kernels.core cimport check, chosen_simd, pgr_simd, require

cdef extern from "bayes.h" nogil:
    ctypedef enum pgr_bayes_model:
        PGR_BAYES_FREQUENCY
        PGR_BAYES_LAPLACE
        PGR_BAYES_GAUSSIAN

    ctypedef struct pgr_bayes_calls:
        const uint8_t *planes
        int64_t n_samples, n_markers
        const int32_t *levels
        const int32_t *halves
        const int64_t *first_half

    ctypedef struct pgr_bayes_groups:
        pgr_bayes_model model
        bint leave_out
        int64_t n_reference, n_groups
        const int8_t *members

    enum:
        PGR_BAYES_LANES

    int32_t pgr_bayes_scale(pgr_bayes_model)
    int pgr_bayes_add_scores(pgr_simd, const pgr_bayes_calls *, const pgr_bayes_groups *, int64_t *)

LANES = PGR_BAYES_LANES
_MODELS = {
    "frequency": PGR_BAYES_FREQUENCY, "laplace": PGR_BAYES_LAPLACE, "gaussian": PGR_BAYES_GAUSSIAN
}


def scale(str model):
    return pgr_bayes_scale(_MODELS[model])


def group_scores(
    const uint8_t[:, ::1] planes,
    const int32_t[::1] levels,
    const int32_t[::1] halves,
    const int64_t[::1] first_half,
    const int8_t[:, ::1] members,
    str model,
    bint leave_out,
    int64_t n_reference,
):
    cdef int64_t n = members.shape[0], m, n_planes = 0
    cdef int32_t rest
    require(planes.shape[1] == (n + 7) // 8, "a byte per 8 samples")
    require(0 <= n_reference <= n, "the reference among the samples")
    require(first_half.shape[0] == levels.shape[0], "dosages for each marker")
    for m in range(levels.shape[0]):
        rest = levels[m]
        require(rest > 0 and 0 <= first_half[m] < halves.shape[0] - rest, "a dosage per code")
        while rest:
            n_planes += 1
            rest >>= 1
    require(n_planes == planes.shape[0], "a plane per bit of each marker's largest code")

    scores = np.zeros((n, members.shape[1]), np.int64)
    cdef int64_t[:, ::1] out = scores
    cdef pgr_bayes_calls calls = pgr_bayes_calls(
        &planes[0, 0], n, levels.shape[0], &levels[0], &halves[0], &first_half[0]
    )
    cdef pgr_bayes_groups groups = pgr_bayes_groups(
        _MODELS[model], leave_out, n_reference, members.shape[1], &members[0, 0]
    )
    cdef pgr_simd simd = chosen_simd()
    cdef int status
    with nogil:
        status = pgr_bayes_add_scores(simd, &calls, &groups, &out[0, 0])
    check(status)
    return scores
