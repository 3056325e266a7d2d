/* Short calls: one or two alleles of one digit each, as at multi-allelic sites and on sex
 * chromosomes. The text becomes a bit mask of samples for each allele in each of the two places,
 * and the carriers of a genotype follow from those by logic, 64 samples at a time. */
#ifndef VCF_SHORT_WIDTH
#define VCF_SHORT_WIDTH 4 /* with the character that ends the call */

PGR_INLINE uint64_t carriers(const vcf_allele_masks *masks, vcf_genotype genotype)
{
    const uint32_t low = genotype.alleles[0], high = vcf_last_allele(genotype);
    if (genotype.ploidy == 1) return masks->first[low] & masks->haploid;
    return (masks->first[low] & masks->second[high]) | (masks->first[high] & masks->second[low]);
}

/* Fill `sorted` with the genotypes that `allele_masks` shows. Their alleles go in `room`. */
static int list_short_genotypes(vcf_parser *parser, uint32_t n_alleles, uint32_t room[][2],
                                uint32_t *n_genotypes)
{
    const int64_t n_words = PGR_CEIL_DIV(parser->options->n_samples, 64);
    *n_genotypes = 0;
    for (uint32_t low = 0; low < n_alleles; low++) {
        /* In rising order: `low` alone, and then with each allele from itself on. */
        for (uint32_t turn = 0; turn <= n_alleles - low; turn++) {
            uint32_t *alleles = room[*n_genotypes];
            alleles[0] = low;
            alleles[1] = low + turn - 1;
            vcf_genotype genotype = {.alleles = alleles, .ploidy = turn ? 2 : 1};
            int64_t word = 0;
            while (word < n_words && !carriers(&parser->allele_masks[word], genotype)) word++;
            if (word == n_words) continue;
            int status =
                pgr_lists_index(&parser->out->genotypes, alleles, genotype.ploidy, &genotype.index);
            if (status) return status;
            parser->sorted[(*n_genotypes)++] = genotype;
        }
    }
    return PGR_OK;
}

/* Add the coding and the planes of the marker in `allele_masks`. */
static int add_short_calls(vcf_parser *parser, int n_alleles)
{
    const int64_t n_words = PGR_CEIL_DIV(parser->options->n_samples, 64);
    uint32_t alleles[VCF_DIGITS * (VCF_DIGITS + 3) / 2][2], n_genotypes;
    int n_planes;
    int status = list_short_genotypes(parser, (uint32_t)n_alleles, alleles, &n_genotypes);
    if (!status) status = pgr_vcf_add_coding(parser, n_genotypes, &n_planes);
    if (status) return status;
    memset(parser->plane_words, 0, (size_t)(n_planes * n_words) * sizeof *parser->plane_words);
    for (uint32_t k = 0; k < n_genotypes; k++) {
        const vcf_genotype genotype = parser->sorted[k];
        for (uint32_t bits = genotype.code; bits; bits &= bits - 1) {
            uint64_t *restrict plane = parser->plane_words + pgr_lowest_bit(bits) * n_words;
            for (int64_t word = 0; word < n_words; word++)
                plane[word] |= carriers(&parser->allele_masks[word], genotype);
        }
    }
    add_plane_words(parser, n_planes);
    return PGR_OK;
}
#endif

/* Read the `used` ones of 64 calls, in place or copied as for read_group. Returns how many are half
 * calls, or -1 if one is no short call. */
PGR_HELPER int PGR_ON(mask_group)(const char *calls, bool in_place, int n_alleles, uint64_t used,
                                  uint64_t ends_line, vcf_allele_masks *masks)
{
    enum { PARTS = 64 / VEC_BYTES };
    vec columns[PARTS][VCF_WIDEST_CALL];
    uint64_t separated = 0, ended = ends_line, haploid = 0, dots[2] = {0}, known[2] = {0};
    PGR_UNROLL
    for (int part = 0, shift = 0; part < PARTS; part++, shift += VEC_BYTES) {
        vec *column = columns[part];
        PGR_ON(split_columns)(calls + shift * VCF_SHORT_WIDTH, VCF_SHORT_WIDTH, column);
        separated |= bytes_bits(PGR_ON(either)(column[1], '/', '|')) << shift;
        ended |= bytes_bits(in_place ? bytes_equal(column[3], '\t') : PGR_ON(ends_call)(column[3]))
                 << shift;
        if (!in_place) haploid |= bytes_bits(PGR_ON(ends_call)(column[1])) << shift;
        dots[0] |= bytes_bits(bytes_equal(column[0], '.')) << shift;
        dots[1] |= bytes_bits(bytes_equal(column[2], '.')) << shift;
    }
    const uint64_t diploid = used & separated & ended;
    for (int allele = 0; allele < n_alleles; allele++) {
        uint64_t first = 0, second = 0;
        PGR_UNROLL
        for (int part = 0, shift = 0; part < PARTS; part++, shift += VEC_BYTES) {
            first |= bytes_bits(bytes_equal(columns[part][0], (char)('0' + allele))) << shift;
            second |= bytes_bits(bytes_equal(columns[part][2], (char)('0' + allele))) << shift;
        }
        known[0] |= masks->first[allele] = used & first;
        known[1] |= masks->second[allele] = diploid & second;
    }
    masks->haploid = haploid;
    const uint64_t understood = (known[0] | dots[0]) & (haploid | known[1] | (diploid & dots[1]));
    return used & ~understood ? -1 : pgr_popcount(diploid & (known[0] ^ known[1]));
}

/* Fill `allele_masks` from the calls in place at `text`, or else from `cells`. Gives up, with
 * nothing changed, at a call of another kind. */
PGR_HELPER bool PGR_ON(mask_calls)(vcf_parser *parser, const char *text, bool in_place,
                                   int n_alleles)
{
    const int64_t n_samples = parser->options->n_samples;
    int64_t n_half_calls = 0;
    for (int64_t first = 0; first < n_samples; first += 64) {
        char copies[64 * VCF_SHORT_WIDTH];
        if (!in_place) copy_calls(copies, parser->cells + first, VCF_SHORT_WIDTH);
        const bool is_last = n_samples - first <= 64;
        const uint64_t used = is_last ? ~0ull >> (-n_samples & 63) : ~0ull;
        const int found = PGR_ON(mask_group)(
            in_place ? text + first * VCF_SHORT_WIDTH : copies, in_place, n_alleles, used,
            in_place && is_last ? used ^ used >> 1 : 0, &parser->allele_masks[first / 64]);
        if (found < 0) return false;
        n_half_calls += found;
    }
    parser->out->n_half_calls += n_half_calls;
    return true;
}

/* Try a line of nothing but diploid short calls, from `text` up to `end`. */
PGR_KERNEL bool PGR_ON(mask_bare_calls)(vcf_parser *parser, const char *text, const char *end,
                                        int n_alleles)
{
    return end + 1 - text == VCF_SHORT_WIDTH * parser->options->n_samples &&
           PGR_ON(mask_calls)(parser, text, true, n_alleles);
}

/* Try `cells` as short calls. */
PGR_KERNEL bool PGR_ON(mask_cell_calls)(vcf_parser *parser, int n_alleles)
{
    return PGR_ON(mask_calls)(parser, NULL, false, n_alleles);
}
