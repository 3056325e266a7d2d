"""Bit matrices and PLINK files: csrc/pack.h."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t

from pgrfast._kernels.core cimport chosen_simd, pgr_simd, require

cdef extern from "pack.h" nogil:
    void pgr_transpose_bits(pgr_simd, const uint8_t *, int64_t, int64_t, uint8_t *)
    void pgr_count_row_bits(pgr_simd, const uint8_t *, int64_t, int64_t, int64_t *)
    void pgr_bed_to_planes(pgr_simd, const uint8_t *, int64_t, int64_t, uint8_t *)
    int pgr_bim_to_sites(const char *, int64_t, char *, int64_t *, int64_t *)


def transpose_bits(const uint8_t[:, ::1] bits, int64_t n_columns):
    require(n_columns >= 0 and bits.shape[1] == (n_columns + 7) // 8, "a byte per 8 columns")
    transposed = np.empty((n_columns, (bits.shape[0] + 7) // 8), np.uint8)
    cdef uint8_t[:, ::1] out = transposed
    cdef pgr_simd simd = chosen_simd()
    with nogil:
        pgr_transpose_bits(simd, &bits[0, 0], bits.shape[0], n_columns, &out[0, 0])
    return transposed


def count_row_bits(const uint8_t[:, ::1] bits):
    counts = np.empty(bits.shape[0], np.int64)
    cdef int64_t[::1] out = counts
    cdef pgr_simd simd = chosen_simd()
    with nogil:
        pgr_count_row_bits(simd, &bits[0, 0], bits.shape[0], bits.shape[1], &out[0])
    return counts


def bed_to_planes(const uint8_t[:, ::1] bed, int64_t n_samples):
    require(n_samples >= 0 and bed.shape[1] == (n_samples + 3) // 4, "a byte per 4 samples")
    planes = np.empty((2 * bed.shape[0], (n_samples + 7) // 8), np.uint8)
    cdef uint8_t[:, ::1] out = planes
    cdef pgr_simd simd = chosen_simd()
    with nogil:
        pgr_bed_to_planes(simd, &bed[0, 0], bed.shape[0], n_samples, &out[0, 0])
    return planes


def bim_to_sites(bytes bim not None):
    cdef int64_t size = len(bim), sites_size = 0, n_lines = 0
    cdef const char *text = bim
    cdef uint8_t[::1] out = np.empty(size + 1, np.uint8)
    cdef int status
    with nogil:
        status = pgr_bim_to_sites(text, size, <char *>&out[0], &sites_size, &n_lines)
    return None if status else (<char *>&out[0])[:sites_size], n_lines
