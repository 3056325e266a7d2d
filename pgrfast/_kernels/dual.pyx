"""Kernel machines along a series of costs: csrc/dual.h."""

import numpy as np

from libc.stdint cimport INT32_MAX, int8_t, int32_t, int64_t

from pgrfast._kernels.core cimport check, chosen_simd, pgr_simd, require

cdef extern from "dual.h" nogil:
    ctypedef enum pgr_loss:
        PGR_LOSS_HINGE
        PGR_LOSS_LOGISTIC

    ctypedef struct pgr_dual_path:
        pgr_loss loss
        int32_t n, n_costs
        const float *kernel
        const int8_t *signs
        const double *costs
        double tolerance
        double *coef
        double *fitted
        double *intercepts
        int32_t solved

    int pgr_dual_advance(pgr_simd, pgr_dual_path *, int64_t)


cdef class CostPath:
    cdef pgr_dual_path path
    cdef tuple inputs
    cdef readonly object coef, fitted, intercepts

    def __cinit__(
        self,
        const float[:, ::1] kernel not None,
        const int8_t[::1] signs not None,
        const double[::1] costs not None,
        bint logistic,
        double tolerance,
    ):
        cdef int64_t n = signs.shape[0], n_costs = costs.shape[0]
        require(kernel.shape[0] == kernel.shape[1] == n, "a kernel row and column per sign")
        require(0 < n and 0 < n_costs <= INT32_MAX, "a sample and a cost")
        self.inputs = kernel, signs, costs
        self.coef, self.fitted = np.zeros((n_costs, n)), np.zeros((n_costs, n))
        self.intercepts = np.zeros(n_costs)
        cdef double[:, ::1] coef = self.coef, fitted = self.fitted
        cdef double[::1] intercepts = self.intercepts
        self.path.loss = PGR_LOSS_LOGISTIC if logistic else PGR_LOSS_HINGE
        self.path.n, self.path.n_costs, self.path.tolerance = n, n_costs, tolerance
        self.path.kernel, self.path.signs, self.path.costs = &kernel[0, 0], &signs[0], &costs[0]
        self.path.coef, self.path.fitted = &coef[0, 0], &fitted[0, 0]
        self.path.intercepts = &intercepts[0]

    def advance(self, int64_t budget):
        cdef pgr_simd simd = chosen_simd()
        cdef int status
        with nogil:
            status = pgr_dual_advance(simd, &self.path, budget)
        check(status)
        return self.path.solved == self.path.n_costs
