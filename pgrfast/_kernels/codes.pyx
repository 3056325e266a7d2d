"""Dosage, codes and bit planes: csrc/codes.h."""

import numpy as np

from libc.stdint cimport int8_t, int64_t, uint8_t, uint16_t

from pgrfast._kernels.core cimport chosen_simd, pgr_simd, require

cdef extern from "codes.h" nogil:
    ctypedef enum pgr_number:
        PGR_INT8
        PGR_INT64
        PGR_FLOAT32
        PGR_FLOAT64

    void pgr_pack_codes(
        pgr_simd, const uint8_t *, int64_t, int64_t, const int64_t *, int, uint8_t *
    )
    void pgr_unpack_codes(
        pgr_simd, const uint8_t *, int64_t, int64_t, const int64_t *, int, uint8_t *
    )
    int pgr_dosage_to_codes(pgr_simd, const void *, pgr_number, int64_t, uint8_t *)

ctypedef fused number:
    int8_t
    int64_t
    float
    double

ctypedef fused code:
    uint8_t
    uint16_t


cdef int require_planes(
    const uint8_t[:, ::1] planes, const int64_t[::1] first_plane, int64_t n_columns, int low_bit
) except -1:
    require(n_columns >= 0 and planes.shape[1] == (n_columns + 7) // 8, "a byte per 8 columns")
    require(len(first_plane) > 0 and low_bit >= 0, "a first plane and a bit")
    cdef bint inside = True
    cdef Py_ssize_t row
    for row in range(first_plane.shape[0]):
        inside &= 0 <= first_plane[row] <= planes.shape[0]
    return require(inside, "planes within the matrix")


def pack_codes(
    const uint8_t[:, ::1] codes, const int64_t[::1] first_plane, int low_bit, uint8_t[:, ::1] planes
):
    cdef int64_t n_rows = codes.shape[0], n_columns = codes.shape[1]
    require_planes(planes, first_plane, n_columns, low_bit)
    require(first_plane.shape[0] == n_rows + 1, "a first plane per row")
    cdef pgr_simd simd = chosen_simd()
    with nogil:
        pgr_pack_codes(
            simd, &codes[0, 0], n_rows, n_columns, &first_plane[0], low_bit, &planes[0, 0]
        )


def unpack_codes(
    const uint8_t[:, ::1] planes, int64_t n_columns, const int64_t[::1] first_plane, int low_bit
):
    require_planes(planes, first_plane, n_columns, low_bit)
    cdef int64_t n_rows = first_plane.shape[0] - 1
    codes = np.empty((n_rows, n_columns), np.uint8)
    cdef uint8_t[:, ::1] out = codes
    cdef pgr_simd simd = chosen_simd()
    with nogil:
        pgr_unpack_codes(
            simd, &planes[0, 0], n_rows, n_columns, &first_plane[0], low_bit, &out[0, 0]
        )
    return codes


def dosage_to_codes(const number[:, :] dosage):
    cdef int64_t row, n_rows = dosage.shape[0], n_columns = dosage.shape[1]
    require(n_rows == 0 or n_columns < 2 or dosage.strides[1] == sizeof(number), "rows in a piece")
    codes = np.empty((n_rows, n_columns), np.uint8)
    cdef uint8_t[:, ::1] out = codes
    cdef pgr_number kind = (
        PGR_INT8 if number is int8_t
        else PGR_INT64 if number is int64_t
        else PGR_FLOAT32 if number is float
        else PGR_FLOAT64
    )
    cdef pgr_simd simd = chosen_simd()
    cdef int largest = 0
    with nogil:
        for row in range(n_rows):
            largest = max(
                largest, pgr_dosage_to_codes(simd, &dosage[row, 0], kind, n_columns, &out[row, 0])
            )
    return codes, largest


def look_up(
    const code[:, ::1] codes, const float[::1] values, const int64_t[::1] starts, float[:, ::1] out
):
    """out[r, c] = values[starts[r] + codes[r, c]], or the last value if that is past it."""
    cdef int64_t row, last = values.shape[0] - 1, n_columns = codes.shape[1]
    require(codes.shape[0] == starts.shape[0] == out.shape[0], "a start per row")
    require(out.shape[1] == n_columns, "a place per code")
    require(np.all((np.asarray(starts) >= 0) & (np.asarray(starts) <= last)), "starts of values")
    with nogil:
        for row in range(codes.shape[0]):
            look_up_row(
                &codes[row, 0], n_columns, &values[starts[row]], last - starts[row], &out[row, 0]
            )


cdef inline void look_up_row(
    const code *codes, int64_t count, const float *values, int64_t last, float *out
) noexcept nogil:
    cdef int64_t at
    for at in range(count):
        out[at] = values[min(codes[at], last)]
