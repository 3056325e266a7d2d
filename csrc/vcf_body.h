#include "simd/bytes.h"

#include "vcf_dosage_body.h"
#include "vcf_short_body.h"

/* Note where a field starts after each tab from `at` up to `end`, and return how many. Stops soon
 * after `wanted`, and may write CELL_SLACK entries past it. */
PGR_HELPER int64_t PGR_ON(find_fields)(const char *at, const char *end, int64_t wanted,
                                       const char **starts)
{
    int64_t count = 0;
    for (; at < end && count < wanted; at += 64) {
        uint64_t tabs = bytes_find(at, '\t');
        if (end - at < 64) tabs &= (1ull << (end - at)) - 1;
        const char **next = starts + count;
        count += pgr_popcount(tabs);
        /* Four at a time, needed or not, so that the branch is predictable. */
        do {
            PGR_UNROLL
            for (int k = 0; k < 4; k++, tabs &= tabs - 1)
                *next++ = at + 1 + pgr_lowest_bit(tabs | 1ull << 63);
        } while (tabs);
    }
    return count;
}

/* The start of a cell's field by its index, or NULL if the cell ends before it. */
PGR_HELPER const char *PGR_ON(find_subfield)(const char *at, int64_t index)
{
    if (index == 0) return at;
    for (;; at += VEC_BYTES) {
        const vec bytes = vec_load(at);
        const uint64_t ends = bytes_bits(PGR_ON(either)(bytes, '\t', '\n'));
        uint64_t colons = bytes_bits(bytes_equal(bytes, ':')) & (ends - 1) & ~ends;
        for (; colons; colons &= colons - 1)
            if (--index == 0) return at + pgr_lowest_bit(colons) + 1;
        if (ends) return NULL;
    }
}

/* Fill `depths` from a field of `cells`. In separate loops, no step waits for the one before. */
PGR_KERNEL void PGR_ON(read_depths)(vcf_parser *parser, int64_t field)
{
    const int64_t n_samples = parser->options->n_samples;
    const char *const *const cells = parser->cells;
    uint32_t *restrict const depths = parser->depths;
    for (int64_t sample = 0; sample < n_samples; sample++) {
        const char *depth = PGR_ON(find_subfield)(cells[sample], field);
        memcpy(&depths[sample], depth ? depth : "0:::", sizeof *depths);
    }
    for (int64_t sample = 0; sample < n_samples; sample++)
        depths[sample] = short_number(depths[sample]);
    for (int64_t sample = 0; sample < n_samples; sample++)
        if (depths[sample] == UNSURE_DEPTH)
            depths[sample] = sum_of_numbers(PGR_ON(find_subfield)(cells[sample], field));
}

/* Move each of `cells` on to its GT, or to a missing call if it has too few reads. */
PGR_KERNEL void PGR_ON(select_calls)(vcf_parser *parser, format_keys keys)
{
    const pgr_vcf_options options = *parser->options;
    const char **const cells = parser->cells;
    const uint32_t *const depths = parser->depths;
    if (keys.depth >= 0) PGR_ON(read_depths)(parser, keys.depth);
    for (int64_t sample = 0; keys.call && sample < options.n_samples; sample++) {
        const char *call = PGR_ON(find_subfield)(cells[sample], keys.call);
        cells[sample] = call ? call : MISSING_CALL;
    }
    if (keys.depth < 0) return;
    for (int64_t sample = 0; options.reads && sample < options.n_samples; sample++)
        options.reads[sample] += depths[sample];
    int64_t n_shallow = 0;
    for (int64_t sample = 0; options.min_depth && sample < options.n_samples; sample++) {
        const char *const choices[] = {cells[sample], MISSING_CALL}; /* a branch would mispredict */
        const bool is_shallow = (depths[sample] < options.min_depth) & (*cells[sample] != '.');
        n_shallow += is_shallow;
        cells[sample] = choices[is_shallow];
    }
    parser->out->n_shallow_calls += n_shallow;
    parser->out->n_with_depth++;
}

PGR_KERNEL int PGR_ON(read_any_calls)(vcf_parser *parser, int64_t n_alt_alleles)
{
    pgr_buffer *planes = &parser->out->planes;
    const size_t plane_bytes = (size_t)parser->plane_bytes;
    int n_planes, status = pgr_vcf_code_calls(parser, n_alt_alleles, &n_planes);
    for (int bit = 0; !status && bit < n_planes; bit++) {
        const uint8_t *codes = parser->code_bytes[bit / 8];
        uint8_t *plane = pgr_buffer_reserve(planes, plane_bytes + VEC_WORDS);
        if (!plane) return PGR_ERR_MEMORY;
        for (size_t at = 0; at < plane_bytes; at += VEC_WORDS) {
            uint64_t bits = bytes_bits(vec_shl(vec_load(codes + 8 * at), 7 - bit % 8));
            memcpy(plane + at, &bits, VEC_WORDS);
        }
        planes->size += plane_bytes;
    }
    return status;
}

/* Fill `cells`, and say whether the line has one per sample. */
PGR_KERNEL bool PGR_ON(find_cells)(vcf_parser *parser, const char *first, const char *end)
{
    const int64_t n_samples = parser->options->n_samples;
    const int64_t count = PGR_ON(find_fields)(first - 1, end, n_samples + 1, parser->cells);
    return count == n_samples ||
           (count > n_samples && is_blank(parser->cells[n_samples], end));
}

/* Add the coding and the planes of the cells from `first` up to `end`, by the first route that
 * fits them. */
PGR_KERNEL int PGR_ON(read_calls)(vcf_parser *parser, format_keys keys, int64_t n_alt_alleles,
                                  const char *first, const char *end)
{
    const int64_t n_samples = parser->options->n_samples;
    const int n_short = (int)PGR_MIN(vcf_largest_allele(n_alt_alleles) + 1, VCF_DIGITS);
    const bool is_call_first = keys.call == 0 && keys.depth < 0;
    if (is_call_first && PGR_ON(read_bare_dosages)(parser, first, end))
        return pgr_vcf_add_dosage_coding(parser, parser->likely_ploidy);
    if (is_call_first && PGR_ON(mask_bare_calls)(parser, first, end, n_short))
        return add_short_calls(parser, n_short);

    if (!PGR_ON(find_cells)(parser, first, end)) return wrong_columns(parser, end);
    if (!is_call_first) PGR_ON(select_calls)(parser, keys);
    for (int k = 0; k < (-n_samples & 63); k++) parser->cells[n_samples + k] = MISSING_CALL;
    if (PGR_ON(read_cell_dosages)(parser))
        return pgr_vcf_add_dosage_coding(parser, parser->likely_ploidy);
    if (PGR_ON(mask_cell_calls)(parser, n_short)) return add_short_calls(parser, n_short);
    return PGR_ON(read_any_calls)(parser, n_alt_alleles);
}

/* The parser's line, up to `end`, after which VCF_OVERREAD bytes can be read. */
PGR_KERNEL int PGR_ON(read_record)(vcf_parser *parser, const char *end)
{
    const char *const line = parser->line;
    pgr_vcf_markers *out = parser->out;
    const char *fields[FIRST_SAMPLE + 1 + CELL_SLACK];
    fields[0] = line;
    if (PGR_ON(find_fields)(line, end, FIRST_SAMPLE, fields + 1) < FIRST_SAMPLE)
        return wrong_columns(parser, end);
    const format_keys keys = read_format(parser, fields[FORMAT], fields[FIRST_SAMPLE] - 1);
    if (keys.call < 0) {
        out->n_without_gt++;
        const bool is_whole = PGR_ON(find_cells)(parser, fields[FIRST_SAMPLE], end);
        return is_whole ? PGR_OK : wrong_columns(parser, end);
    }
    if (!pgr_buffer_reserve(&out->planes, VCF_VECTOR_PLANES * (size_t)parser->plane_bytes))
        return PGR_ERR_MEMORY;
    int status =
        PGR_ON(read_calls)(parser, keys, count_alleles(fields[ALT]), fields[FIRST_SAMPLE], end);
    return status ? status : add_site(&out->sites, line, fields[ALT + 1]);
}
