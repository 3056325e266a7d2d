"""Delimited text as tokens: csrc/cells.h."""

import numpy as np

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy

from pgrfast._kernels.core cimport (PGR_ERR_INPUT, PGR_ERR_LIMIT, check,
                                    chosen_simd, pgr_simd, require)

cdef extern from "cells.h" nogil:
    enum:
        PGR_MAX_SPELLINGS

    ctypedef struct pgr_row_format:
        int64_t lead, n_cells, trail
        char separator

    ctypedef struct pgr_cells:
        uint16_t *tokens
        int64_t *lines
        char *text
        int64_t *spellings
        int64_t n_rows, text_size, n_spellings, n_lines, n_fields

    int64_t pgr_max_rows(int64_t, const pgr_row_format *)
    int pgr_tokenize(pgr_simd, const char *, int64_t, const pgr_row_format *, pgr_cells *)
    int pgr_mark_tokens(const uint16_t *, int64_t, int64_t, bint, int64_t, uint8_t *)
    int pgr_translate_tokens(
        const uint16_t *, int64_t, int64_t, bint, int64_t, const uint16_t *, const int32_t *,
        uint16_t *)

MAX_SPELLINGS = PGR_MAX_SPELLINGS


cdef class Tokenized:
    cdef readonly object tokens, lines, text, spellings, bad_fields
    cdef readonly int64_t n_lines
    cdef readonly bint too_varied

    def __init__(
        self, const uint8_t[::1] data, str separator, int64_t lead, int64_t n_cells, int64_t trail
    ):
        require(lead >= 0 and n_cells >= 1 and trail >= 0, "a row has at least one cell")
        cdef pgr_row_format row = pgr_row_format(lead, n_cells, trail, ord(separator))
        cdef int64_t size = data.shape[0], max_rows = pgr_max_rows(size, &row)
        tokens, lines = np.empty((max_rows, n_cells), np.uint16), np.empty(max_rows, np.int64)
        cdef uint16_t[:, ::1] token_view = tokens
        cdef int64_t[::1] line_view = lines
        cdef uint8_t[::1] text = np.empty(size + 1, np.uint8)
        cdef int64_t[:, ::1] spans = np.empty((PGR_MAX_SPELLINGS, 2), np.int64)
        cdef pgr_cells cells = pgr_cells(
            &token_view[0, 0], &line_view[0], <char *>&text[0], &spans[0, 0], 0, 0, 0, 0, 0)
        cdef const char *start = <const char *>&data[0]
        cdef pgr_simd simd = chosen_simd()
        cdef int status
        with nogil:
            status = pgr_tokenize(simd, start, size, &row, &cells)
        if status != PGR_ERR_INPUT and status != PGR_ERR_LIMIT:
            check(status)
        self.tokens, self.lines = tokens[:cells.n_rows], lines[:cells.n_rows]
        self.text = cells.text[:cells.text_size]
        self.spellings = [
            start[spans[k, 0]:spans[k, 0] + spans[k, 1]] for k in range(cells.n_spellings)]
        self.n_lines = cells.n_lines
        self.bad_fields = cells.n_fields if status == PGR_ERR_INPUT else None
        self.too_varied = status == PGR_ERR_LIMIT


def mark_tokens(const uint16_t[:, ::1] tokens, bint by_column, int64_t n_tokens):
    seen = np.zeros((tokens.shape[by_column], n_tokens), np.uint8)
    cdef uint8_t[:, ::1] out = seen
    cdef int status
    with nogil:
        status = pgr_mark_tokens(
            &tokens[0, 0], tokens.shape[0], tokens.shape[1], by_column, n_tokens, &out[0, 0])
    check(status)
    return seen


def translate_tokens(
    const uint16_t[:, ::1] tokens,
    bint by_column,
    const uint16_t[:, ::1] tables,
    const int32_t[::1] table_of,
):
    require(table_of.shape[0] == tokens.shape[by_column], "a table for each marker")
    chosen = np.asarray(table_of)
    require(((chosen >= 0) & (chosen < tables.shape[0])).all(), "tables that exist")
    codes = np.empty((tokens.shape[0], tokens.shape[1]), np.uint16)
    cdef uint16_t[:, ::1] out = codes
    cdef int status
    with nogil:
        status = pgr_translate_tokens(
            &tokens[0, 0], tokens.shape[0], tokens.shape[1], by_column, tables.shape[1],
            &tables[0, 0], &table_of[0], &out[0, 0])
    check(status)
    return codes


def take_spans(const uint8_t[::1] text, const int64_t[::1] starts, const int64_t[::1] ends):
    require(starts.shape[0] == ends.shape[0], "an end for each start")
    first, last = np.asarray(starts), np.asarray(ends)
    require(((first >= 0) & (first <= last) & (last <= text.shape[0])).all(), "spans of the text")
    cdef bytes joined = PyBytes_FromStringAndSize(NULL, (last - first).sum())
    cdef char *out = joined
    cdef Py_ssize_t k
    with nogil:
        for k in range(starts.shape[0]):
            memcpy(out, &text[0] + starts[k], ends[k] - starts[k])
            out += ends[k] - starts[k]
    return joined
