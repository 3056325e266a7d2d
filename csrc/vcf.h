/* The data lines of a VCF as bit planes.
 *
 * A marker whose calls have one ploidy and only the alleles 0 and 1 is coded as dosage + 1. Any
 * other marker numbers the genotypes that it shows, in rising order. Code 0 is a missing call. */
#ifndef PGR_VCF_H
#define PGR_VCF_H

#include "core.h"

#define PGR_VCF_MAX_PLOIDY 254
#define PGR_VCF_MAX_GENOTYPES 65535 /* at one site */

typedef struct {
    int64_t n_samples;  /* 1 or more */
    const char *header; /* the #CHROM line without its line end; joined files repeat it */
    int64_t header_size;
    int64_t min_depth; /* calls with fewer reads become missing; 0 for no limit */
    int64_t *reads;    /* NULL, or a total per sample to which each call's reads are added */
} pgr_vcf_options;

typedef enum {
    PGR_VCF_COLUMNS,   /* the line has `found` columns */
    PGR_VCF_HEADER,    /* a second #CHROM line differs from the first */
    PGR_VCF_CALL,      /* the GT of `sample` is no list of alleles */
    PGR_VCF_ALLELE,    /* the GT of `sample` is past the `found` alleles of ALT */
    PGR_VCF_PLOIDY,    /* the GT of `sample` is past PGR_VCF_MAX_PLOIDY */
    PGR_VCF_GENOTYPES, /* the site is past PGR_VCF_MAX_GENOTYPES */
} pgr_vcf_cause;

typedef struct {
    pgr_vcf_cause cause;
    int64_t line_start; /* in bytes */
    int64_t sample, found;
} pgr_vcf_fault;

typedef struct {
    void *data;
    size_t size, capacity; /* in bytes */
} pgr_buffer;

/* Lists of uint32_t, each distinct one once. List k is values[starts[k]:starts[k + 1]]. */
typedef struct {
    pgr_buffer values, starts;
    uint32_t count, n_slots, *slots;
} pgr_lists;

typedef struct {
    pgr_buffer planes;     /* ceil(n_samples / 8) bytes each; a marker's low bit comes first */
    pgr_buffer sites;      /* the first five columns of each marker's line */
    pgr_buffer coding_ids; /* a uint32_t per marker, which indexes `codings` */
    pgr_lists codings;     /* indices of `genotypes`, in the order of their codes */
    pgr_lists genotypes;   /* allele indices, rising */
    int64_t n_lines;       /* passed, so after a fault it is that line's number from 0 */
    int64_t n_comments;    /* lines that start with one # */
    int64_t n_without_gt;  /* lines that give no marker */
    int64_t n_with_depth;  /* markers with DP or AD, if depth was asked about */
    int64_t n_half_calls, n_shallow_calls;
    pgr_vcf_fault fault; /* set with PGR_ERR_INPUT */
} pgr_vcf_markers;

/* Parse whole lines; `text` is empty or ends with a newline, and needs no padding. Whatever the
 * status, release `markers` afterwards. */
int pgr_vcf_parse(pgr_simd simd, const char *text, int64_t size, const pgr_vcf_options *options,
                  pgr_vcf_markers *markers);
void pgr_vcf_release(pgr_vcf_markers *markers);

#endif
