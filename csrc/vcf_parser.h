/* What the parts of the VCF parser share. Not for callers. */
#ifndef PGR_VCF_PARSER_H
#define PGR_VCF_PARSER_H

#include "vcf.h"

enum {
    /* Vector loads run up to 64 tetraploid cells past the end of a line. */
    VCF_OVERREAD = 64 * 8 + 64,
    VCF_SPELLING_BITS = 11,
    VCF_DIGITS = 10,
    VCF_VECTOR_PLANES = 7, /* the most that dosages or short calls take */
    /* A call's state is one of these, or VCF_FIRST_GENOTYPE + its index in `genotypes`. */
    VCF_MISSING = 0,
    VCF_HALF_CALL = 1,
    VCF_FIRST_GENOTYPE = 2
};

/* A GT of up to 15 characters that has been parsed before. An empty slot has zero words. */
typedef struct {
    uint64_t words[2];
    uint32_t state, line_stamp; /* of the last line that had it */
} vcf_spelling;

typedef struct {
    const uint32_t *alleles;
    uint32_t ploidy, index, code; /* the index is in `genotypes` */
} vcf_genotype;

/* Of 64 samples, those with each allele in each place of a short call. */
typedef struct {
    uint64_t first[VCF_DIGITS], second[VCF_DIGITS], haploid;
} vcf_allele_masks;

typedef struct {
    const pgr_vcf_options *options;
    pgr_vcf_markers *out;
    int64_t plane_bytes;
    const char *line;  /* the one being read */
    int likely_ploidy; /* that of the last marker which was coded by dosage */
    uint32_t dosage_codings[PGR_VCF_MAX_PLOIDY + 1]; /* by ploidy: index + 1, or 0 before use */

    /* By sample, with room for whole vectors. */
    const char **cells;
    uint64_t *plane_words; /* VCF_VECTOR_PLANES planes, a bit per sample */
    vcf_allele_masks *allele_masks;
    uint32_t *depths, *states;
    uint8_t *code_bytes[2]; /* low and high */

    uint32_t *shown; /* the distinct states of the line */
    vcf_genotype *sorted; /* its genotypes, rising */
    pgr_buffer code_of_state; /* uint32_t; zero between lines */
    vcf_spelling *spellings;
    int n_spellings;
    uint32_t line_stamp; /* counts from 1 */
} vcf_parser;

/* Room for `bytes` more at the end, which the caller then adds to `size`; NULL if there is none. */
void *pgr_buffer_reserve(pgr_buffer *buffer, size_t bytes);
int pgr_buffer_append(pgr_buffer *buffer, const void *data, size_t bytes);

int pgr_lists_index(pgr_lists *lists, const uint32_t *list, uint32_t length, uint32_t *index);
void pgr_lists_release(pgr_lists *lists);

static inline int vcf_fault(vcf_parser *parser, pgr_vcf_cause cause, int64_t sample, int64_t found)
{
    parser->out->fault = (pgr_vcf_fault){.cause = cause, .sample = sample, .found = found};
    return PGR_ERR_INPUT;
}

/* The specification's own conformance files call allele 1 where ALT is ".". */
static inline int64_t vcf_largest_allele(int64_t n_alt_alleles)
{
    return n_alt_alleles ? n_alt_alleles : 1;
}

static inline uint32_t vcf_last_allele(vcf_genotype genotype)
{
    return genotype.alleles[genotype.ploidy - 1];
}

/* Give each genotype in `sorted` its code, and record that as the next marker's coding. This
 * overwrites `shown`, and may move the values of `genotypes`. */
int pgr_vcf_add_coding(vcf_parser *parser, uint32_t n_genotypes, int *n_planes);

/* Record that the next marker is coded by dosage. */
int pgr_vcf_add_dosage_coding(vcf_parser *parser, int ploidy);

/* Code any calls at all, from `cells` to `code_bytes`, and record the marker's coding. */
int pgr_vcf_code_calls(vcf_parser *parser, int64_t n_alt_alleles, int *n_planes);

#endif
