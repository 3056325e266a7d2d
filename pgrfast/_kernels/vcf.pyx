"""VCF data lines: csrc/vcf.h."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from pgrfast._kernels.core cimport PGR_ERR_INPUT, check, chosen_simd, pgr_simd

cdef extern from "vcf.h" nogil:
    ctypedef struct pgr_vcf_options:
        int64_t n_samples
        const char *header
        int64_t header_size
        int64_t min_depth
        int64_t *reads

    ctypedef struct pgr_vcf_fault:
        int cause
        int64_t line_start, sample, found

    ctypedef struct pgr_buffer:
        void *data
        size_t size

    ctypedef struct pgr_lists:
        pgr_buffer values, starts
        uint32_t count

    ctypedef struct pgr_vcf_markers:
        pgr_buffer planes, sites, coding_ids
        pgr_lists codings, genotypes
        int64_t n_lines, n_comments, n_without_gt, n_with_depth, n_half_calls, n_shallow_calls
        pgr_vcf_fault fault

    int pgr_vcf_parse(pgr_simd, const char *, int64_t, const pgr_vcf_options *, pgr_vcf_markers *)
    void pgr_vcf_release(pgr_vcf_markers *)

cdef tuple CAUSES = ("columns", "header", "call", "allele", "ploidy", "genotypes")


cdef class ParsedLines:
    cdef readonly object planes, sites, coding_ids, codings, reads, fault
    cdef readonly int64_t n_lines, n_comments, n_without_gt, n_with_depth
    cdef readonly int64_t n_half_calls, n_shallow_calls


def parse_lines(
    const uint8_t[::1] text, int64_t n_samples, bytes header not None, int64_t min_depth,
    bint count_reads,
):
    cdef ParsedLines parsed = ParsedLines()
    cdef pgr_vcf_options options = pgr_vcf_options(n_samples, header, len(header), min_depth, NULL)
    cdef pgr_vcf_markers markers
    cdef pgr_simd simd = chosen_simd()
    cdef int64_t[::1] reads
    cdef int status
    if count_reads:
        reads = parsed.reads = np.zeros(n_samples, np.int64)
        options.reads = &reads[0]
    with nogil:
        status = pgr_vcf_parse(simd, <const char *>&text[0], text.shape[0], &options, &markers)
    try:
        parsed.n_lines = markers.n_lines
        if status == PGR_ERR_INPUT:
            line = bytes(text[markers.fault.line_start:]).partition(b"\n")[0]
            parsed.fault = (
                CAUSES[markers.fault.cause], line, markers.fault.sample, markers.fault.found
            )
        else:
            check(status)
            copy_markers(&markers, n_samples, parsed)
    finally:
        pgr_vcf_release(&markers)
    return parsed


cdef int copy_markers(pgr_vcf_markers *markers, int64_t n_samples, ParsedLines parsed) except -1:
    parsed.planes = as_array(markers.planes).reshape(-1, (n_samples + 7) // 8)
    parsed.sites = (<char *>markers.sites.data)[:markers.sites.size]
    parsed.coding_ids = as_array(markers.coding_ids).view(np.int32)
    genotypes = as_lists(markers.genotypes)
    parsed.codings = [
        tuple([genotypes[index] for index in coding]) for coding in as_lists(markers.codings)
    ]
    parsed.n_comments = markers.n_comments
    parsed.n_without_gt = markers.n_without_gt
    parsed.n_with_depth = markers.n_with_depth
    parsed.n_half_calls = markers.n_half_calls
    parsed.n_shallow_calls = markers.n_shallow_calls
    return 0


cdef object as_array(pgr_buffer buffer):
    array = np.empty(buffer.size, np.uint8)
    cdef uint8_t[::1] out = array
    if buffer.size:
        memcpy(&out[0], buffer.data, buffer.size)
    return array


cdef list as_lists(pgr_lists lists):
    cdef const uint32_t *values = <const uint32_t *>lists.values.data
    cdef const uint32_t *starts = <const uint32_t *>lists.starts.data
    cdef uint32_t index, at
    return [
        tuple([values[at] for at in range(starts[index], starts[index + 1])])
        for index in range(lists.count)
    ]
