/* The codes that a marker's genotypes get. vcf.h states the rule. */
#include "simd/platform.h"
#include "vcf_parser.h"

int pgr_vcf_add_dosage_coding(vcf_parser *parser, int ploidy)
{
    pgr_vcf_markers *out = parser->out;
    uint32_t index = parser->dosage_codings[ploidy] - 1;
    if (!parser->dosage_codings[ploidy]) {
        uint32_t alleles[PGR_VCF_MAX_PLOIDY] = {0}, coding[PGR_VCF_MAX_PLOIDY + 1];
        int status = PGR_OK;
        for (int dosage = 0; dosage <= ploidy && !status; dosage++) {
            if (dosage) alleles[ploidy - dosage] = 1;
            status = pgr_lists_index(&out->genotypes, alleles, (uint32_t)ploidy, &coding[dosage]);
        }
        if (!status) status = pgr_lists_index(&out->codings, coding, (uint32_t)ploidy + 1, &index);
        if (status) return status;
        parser->dosage_codings[ploidy] = index + 1;
    }
    return pgr_buffer_append(&out->coding_ids, &index, sizeof index);
}

static int code_by_dosage(vcf_parser *parser, uint32_t n_genotypes, uint32_t ploidy)
{
    for (vcf_genotype *genotype = parser->sorted; n_genotypes--; genotype++) {
        genotype->code = 1;
        for (uint32_t copy = 0; copy < ploidy; copy++) genotype->code += genotype->alleles[copy];
    }
    parser->likely_ploidy = (int)ploidy;
    return pgr_vcf_add_dosage_coding(parser, (int)ploidy);
}

static int code_by_rank(vcf_parser *parser, uint32_t n_genotypes)
{
    uint32_t *coding = parser->shown, index;
    if (n_genotypes > PGR_VCF_MAX_GENOTYPES) return vcf_fault(parser, PGR_VCF_GENOTYPES, 0, 0);
    for (uint32_t k = 0; k < n_genotypes; k++) {
        parser->sorted[k].code = k + 1;
        coding[k] = parser->sorted[k].index;
    }
    int status = pgr_lists_index(&parser->out->codings, coding, n_genotypes, &index);
    return status ? status : pgr_buffer_append(&parser->out->coding_ids, &index, sizeof index);
}

int pgr_vcf_add_coding(vcf_parser *parser, uint32_t n_genotypes, int *n_planes)
{
    const uint32_t ploidy = n_genotypes ? parser->sorted[0].ploidy : 2;
    bool by_dosage = true;
    for (uint32_t k = 0; k < n_genotypes; k++)
        by_dosage &= parser->sorted[k].ploidy == ploidy && vcf_last_allele(parser->sorted[k]) <= 1;
    *n_planes = 0;
    for (uint32_t top = by_dosage ? ploidy + 1 : n_genotypes; top; top >>= 1) ++*n_planes;
    return by_dosage ? code_by_dosage(parser, n_genotypes, ploidy)
                     : code_by_rank(parser, n_genotypes);
}
