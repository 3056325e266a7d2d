/* Biallelic calls of ploidy 1, 2 or 4, a vector of samples at a time.
 *
 * Such a call and the character that ends it take 2 * ploidy bytes. Splitting a run of them into
 * even and odd bytes, again and again, gives a vector per character. */
#ifndef VCF_WIDEST_CALL
#define VCF_WIDEST_CALL 8
#define VCF_DOSAGE_PLANES(ploidy) ((ploidy) == 4 ? 3 : 2)

/* A bit per sample. */
typedef struct {
    uint64_t planes[3];
    uint64_t understood, half_calls;
    uint64_t tab_follows; /* at the place where a call of the full width ends */
} vcf_group;
#endif

PGR_HELPER void PGR_ON(split_columns)(const char *calls, int width, vec columns[VCF_WIDEST_CALL])
{
    vec parts[VCF_WIDEST_CALL];
    PGR_UNROLL
    for (int k = 0; k < width; k++) columns[k] = vec_load(calls + k * VEC_BYTES);
    PGR_UNROLL
    for (int round = 0; round < 3; round++) {
        if (1 << round >= width) break;
        PGR_UNROLL
        for (int k = 0; k < width / 2; k++) {
            parts[k] = bytes_even(columns[2 * k], columns[2 * k + 1]);
            parts[k + width / 2] = bytes_odd(columns[2 * k], columns[2 * k + 1]);
        }
        PGR_UNROLL
        for (int k = 0; k < width; k++) columns[k] = parts[k];
    }
}

PGR_HELPER vec PGR_ON(either)(vec bytes, char one, char other)
{
    return vec_or(bytes_equal(bytes, one), bytes_equal(bytes, other));
}

PGR_HELPER vec PGR_ON(ends_call)(vec bytes)
{
    return vec_or(PGR_ON(either)(bytes, '\t', ':'), PGR_ON(either)(bytes, '\n', '\r'));
}

/* Read 64 calls. `in_place` ones are the line's own text, so the caller checks how they end. The
 * others are copies of the start of each cell, and may be missing calls with fewer alleles. */
PGR_HELPER vcf_group PGR_ON(read_group)(const char *calls, int ploidy, bool in_place)
{
    const vec ones = vec_fill(EACH_BYTE(1)), all = vec_fill(~0ull);
    const int n_planes = VCF_DOSAGE_PLANES(ploidy);
    vcf_group group = {0};
    for (int first = 0; first < 64; first += VEC_BYTES) {
        vec columns[VCF_WIDEST_CALL], code = ones, missing = vec_fill(0);
        vec well_formed = all, only_digits = all, only_dots = all;
        PGR_ON(split_columns)(calls + first * 2 * ploidy, 2 * ploidy, columns);
        PGR_UNROLL
        for (int copy = 0; copy < ploidy; copy++) {
            const vec allele = columns[2 * copy], next = columns[2 * copy + 1];
            const vec digit = bytes_equal(vec_or(allele, ones), '1');
            const vec dot = bytes_equal(allele, '.');
            const vec ends = in_place ? all : PGR_ON(ends_call)(next);
            code = vec_add(code, vec_and(allele, ones));
            only_digits = vec_and(only_digits, digit);
            only_dots = vec_and(only_dots, dot);
            well_formed = vec_and(well_formed, vec_or(digit, dot));
            if (!in_place || copy == ploidy - 1)
                missing = vec_or(missing, vec_and(vec_and(well_formed, only_dots), ends));
            well_formed =
                vec_and(well_formed, copy < ploidy - 1 ? PGR_ON(either)(next, '/', '|') : ends);
        }
        code = vec_and(code, only_digits);
        PGR_UNROLL
        for (int bit = 0; bit < n_planes; bit++)
            group.planes[bit] |= bytes_bits(vec_shl(code, 7 - bit)) << first;
        group.understood |= bytes_bits(vec_or(well_formed, missing)) << first;
        const vec half_calls = vec_andnot(well_formed, vec_or(only_digits, missing));
        group.half_calls |= bytes_bits(half_calls) << first;
        if (in_place)
            group.tab_follows |= bytes_bits(bytes_equal(columns[2 * ploidy - 1], '\t')) << first;
    }
    return group;
}

/* Write the planes of the calls in place at `text`, or else of `cells`. Gives up, with
 * nothing changed, at a call of another kind. */
PGR_HELPER bool PGR_ON(read_dosages)(vcf_parser *parser, const char *text, int ploidy,
                                     bool in_place)
{
    const int n_planes = VCF_DOSAGE_PLANES(ploidy), width = 2 * ploidy;
    const int64_t n_samples = parser->options->n_samples;
    uint64_t *const words = parser->plane_words;
    uint64_t any_called = 0;
    const int64_t n_words = PGR_CEIL_DIV(n_samples, 64);
    int64_t n_half_calls = 0;
    for (int64_t first = 0; first < n_samples; first += 64) {
        char copies[64 * VCF_WIDEST_CALL];
        if (!in_place) copy_calls(copies, parser->cells + first, width);
        const char *calls = in_place ? text + first * width : copies;
        const vcf_group group = PGR_ON(read_group)(calls, ploidy, in_place);
        const bool is_last = n_samples - first <= 64;
        const uint64_t used = is_last ? ~0ull >> (-n_samples & 63) : ~0ull;
        if (used & ~group.understood) return false;
        if (in_place && used >> is_last & ~group.tab_follows) return false;
        n_half_calls += pgr_popcount(used & group.half_calls);
        for (int bit = 0; bit < n_planes; bit++)
            any_called |= words[bit * n_words + first / 64] = used & group.planes[bit];
    }
    if (!any_called && ploidy != 2) return false; /* a marker without calls counts as diploid */
    add_plane_words(parser, n_planes);
    parser->out->n_half_calls += n_half_calls;
    return true;
}

/* Try a line of nothing but calls of the likely ploidy, from `text` up to `end`. */
PGR_KERNEL bool PGR_ON(read_bare_dosages)(vcf_parser *parser, const char *text, const char *end)
{
    if (end + 1 - text != 2 * parser->likely_ploidy * parser->options->n_samples) return false;
    switch (parser->likely_ploidy) {
    case 1: return PGR_ON(read_dosages)(parser, text, 1, true);
    case 2: return PGR_ON(read_dosages)(parser, text, 2, true);
    case 4: return PGR_ON(read_dosages)(parser, text, 4, true);
    default: return false;
    }
}

/* Try `cells` as calls of the likely ploidy. */
PGR_KERNEL bool PGR_ON(read_cell_dosages)(vcf_parser *parser)
{
    switch (parser->likely_ploidy) {
    case 1: return PGR_ON(read_dosages)(parser, NULL, 1, false);
    case 2: return PGR_ON(read_dosages)(parser, NULL, 2, false);
    case 4: return PGR_ON(read_dosages)(parser, NULL, 4, false);
    default: return false;
    }
}
