/* Calls of any ploidy and alleles. A file spells its calls in few ways, so each spelling is parsed
 * once, and after that a call costs one look-up by its raw bytes. */
#include <stdlib.h>

#include "simd/platform.h"
#include "vcf_parser.h"

enum { N_SPELLINGS = 1 << VCF_SPELLING_BITS, LARGEST_ALLELE = 99999999 };

static bool ends_call(char c) { return c == '\t' || c == ':' || c == '\n' || c == '\r'; }
static bool is_separator(char c) { return c == '/' || c == '|'; }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Make sure that `code_of_state` has an entry for every state so far. */
static int cover_states(vcf_parser *parser)
{
    const uint32_t zero = 0;
    size_t bytes = (VCF_FIRST_GENOTYPE + parser->out->genotypes.count) * sizeof zero;
    while (parser->code_of_state.size < bytes)
        if (pgr_buffer_append(&parser->code_of_state, &zero, sizeof zero)) return PGR_ERR_MEMORY;
    return PGR_OK;
}

static int parse_call(vcf_parser *parser, int64_t sample, uint32_t *state)
{
    const char *at = parser->cells[sample];
    uint32_t alleles[PGR_VCF_MAX_PLOIDY], n_known = 0, ploidy = 0;
    do {
        at += is_separator(*at); /* since VCF 4.4 the first allele may state its phase too */
        if (++ploidy > PGR_VCF_MAX_PLOIDY) return vcf_fault(parser, PGR_VCF_PLOIDY, sample, 0);
        if (*at == '.') {
            at++;
            continue;
        }
        if (!is_digit(*at)) return vcf_fault(parser, PGR_VCF_CALL, sample, 0);
        uint32_t allele = 0, place = n_known++;
        for (; is_digit(*at); at++)
            allele = PGR_MIN(10 * allele + (uint32_t)(*at - '0'), (uint32_t)LARGEST_ALLELE);
        for (; place && alleles[place - 1] > allele; place--) alleles[place] = alleles[place - 1];
        alleles[place] = allele;
    } while (is_separator(*at));
    while (*at == ' ') at++;
    if (!ends_call(*at)) return vcf_fault(parser, PGR_VCF_CALL, sample, 0);
    if (n_known < ploidy) {
        *state = n_known ? VCF_HALF_CALL : VCF_MISSING;
        return PGR_OK;
    }
    int status = pgr_lists_index(&parser->out->genotypes, alleles, ploidy, state);
    if (status) return status;
    *state += VCF_FIRST_GENOTYPE;
    return cover_states(parser);
}

/* The lowest set bit marks the first byte that is a colon, or a control character such as tab. */
PGR_INLINE uint64_t call_ends(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101u, colons = word ^ ones * ':';
    return (((colons - ones) & ~colons) | ((word - ones * 14) & ~word)) & ones * 0x80;
}

/* Overwrite what follows the end of the call. The result is never zero. */
PGR_INLINE uint64_t up_to_end(uint64_t word)
{
    const uint64_t ends = call_ends(word);
    return word | ~(ends ^ (ends - 1));
}

/* The spelling of a call, without its state. The words are zero if the call is too long. */
PGR_INLINE vcf_spelling spelling_at(const char *call)
{
    const uint64_t first = pgr_load_word(call);
    if (call_ends(first)) return (vcf_spelling){.words = {up_to_end(first), 0}};
    const uint64_t second = pgr_load_word(call + 8);
    if (call_ends(second)) return (vcf_spelling){.words = {first, up_to_end(second)}};
    return (vcf_spelling){0};
}

PGR_INLINE bool is_same(vcf_spelling a, vcf_spelling b)
{
    return a.words[0] == b.words[0] && a.words[1] == b.words[1];
}

PGR_INLINE size_t home_slot(vcf_spelling spelling)
{
    const uint64_t hash = (spelling.words[0] + 3 * spelling.words[1]) * 0x9e3779b97f4a7c15u;
    return (size_t)(hash >> (64 - VCF_SPELLING_BITS));
}

static int look_up(vcf_parser *parser, int64_t sample, uint32_t *state)
{
    vcf_spelling wanted = spelling_at(parser->cells[sample]);
    if (!wanted.words[0]) return parse_call(parser, sample, state);
    if (2 * parser->n_spellings == N_SPELLINGS) {
        memset(parser->spellings, 0, N_SPELLINGS * sizeof wanted);
        parser->n_spellings = 0;
    }
    for (size_t slot = home_slot(wanted);; slot++) {
        vcf_spelling *known = &parser->spellings[slot % N_SPELLINGS];
        if (!known->words[0]) {
            int status = parse_call(parser, sample, &wanted.state);
            if (status) return status;
            *known = wanted;
            parser->n_spellings++;
        }
        if (is_same(*known, wanted)) {
            known->line_stamp = parser->line_stamp;
            *state = known->state;
            return PGR_OK;
        }
    }
}

/* Fill `states` from `sample` on, for as long as the line has had each spelling before. */
static int64_t read_seen_calls(const vcf_parser *parser, int64_t sample)
{
    const char *const *const cells = parser->cells;
    const vcf_spelling *const spellings = parser->spellings;
    const int64_t n_samples = parser->options->n_samples;
    const uint32_t line = parser->line_stamp;
    uint32_t *const states = parser->states;
    for (; sample < n_samples; sample++) {
        const vcf_spelling wanted = spelling_at(cells[sample]);
        const vcf_spelling *known = &spellings[home_slot(wanted)];
        if (!is_same(*known, wanted) || known->line_stamp != line) break;
        states[sample] = known->state;
    }
    return sample;
}

/* Fill `states`, and list the distinct ones in `shown`. */
static int read_states(vcf_parser *parser, uint32_t *n_shown)
{
    const int64_t n_samples = parser->options->n_samples;
    parser->line_stamp++;
    for (int64_t sample = 0; (sample = read_seen_calls(parser, sample)) < n_samples; sample++) {
        int status = look_up(parser, sample, &parser->states[sample]);
        if (status) return status;
        uint32_t state = parser->states[sample], *is_shown = parser->code_of_state.data;
        if (!is_shown[state]) parser->shown[(*n_shown)++] = state;
        is_shown[state] = 1;
    }
    if (((uint32_t *)parser->code_of_state.data)[VCF_HALF_CALL])
        for (int64_t sample = 0; sample < n_samples; sample++)
            parser->out->n_half_calls += parser->states[sample] == VCF_HALF_CALL;
    return PGR_OK;
}

static int compare_genotypes(const void *left, const void *right)
{
    const vcf_genotype *a = left, *b = right;
    for (uint32_t k = 0; k < PGR_MIN(a->ploidy, b->ploidy); k++)
        if (a->alleles[k] != b->alleles[k]) return a->alleles[k] < b->alleles[k] ? -1 : 1;
    return (a->ploidy > b->ploidy) - (a->ploidy < b->ploidy);
}

static vcf_genotype genotype_of(const vcf_parser *parser, uint32_t state)
{
    const uint32_t *values = parser->out->genotypes.values.data;
    const uint32_t *starts = parser->out->genotypes.starts.data;
    const uint32_t index = state - VCF_FIRST_GENOTYPE;
    return (vcf_genotype){values + starts[index], starts[index + 1] - starts[index], index, 0};
}

static int first_unlisted_allele(vcf_parser *parser, int64_t largest, int64_t n_alt_alleles)
{
    for (int64_t sample = 0;; sample++) {
        uint32_t state = parser->states[sample];
        if (state >= VCF_FIRST_GENOTYPE && vcf_last_allele(genotype_of(parser, state)) > largest)
            return vcf_fault(parser, PGR_VCF_ALLELE, sample, n_alt_alleles);
    }
}

static void write_code_bytes(vcf_parser *parser, int n_planes)
{
    const uint32_t *code_of_state = parser->code_of_state.data, *states = parser->states;
    const int64_t n_samples = parser->options->n_samples;
    for (int shift = 0; shift < n_planes; shift += 8) {
        uint8_t *bytes = parser->code_bytes[shift / 8];
        for (int64_t sample = 0; sample < n_samples; sample++)
            bytes[sample] = (uint8_t)(code_of_state[states[sample]] >> shift);
    }
}

int pgr_vcf_code_calls(vcf_parser *parser, int64_t n_alt_alleles, int *n_planes)
{
    uint32_t n_shown = 0, n_genotypes = 0;
    int status = cover_states(parser);
    if (!status) status = read_states(parser, &n_shown);
    if (status) return status;

    vcf_genotype *const sorted = parser->sorted;
    const int64_t largest = vcf_largest_allele(n_alt_alleles);
    for (uint32_t k = 0; k < n_shown; k++) {
        if (parser->shown[k] < VCF_FIRST_GENOTYPE) continue;
        sorted[n_genotypes] = genotype_of(parser, parser->shown[k]);
        if (vcf_last_allele(sorted[n_genotypes++]) > largest)
            return first_unlisted_allele(parser, largest, n_alt_alleles);
    }
    qsort(sorted, n_genotypes, sizeof *sorted, compare_genotypes);
    status = pgr_vcf_add_coding(parser, n_genotypes, n_planes);
    if (status) return status;

    uint32_t *code_of_state = parser->code_of_state.data;
    uint32_t *code_of_genotype = code_of_state + VCF_FIRST_GENOTYPE;
    code_of_state[VCF_MISSING] = code_of_state[VCF_HALF_CALL] = 0;
    for (uint32_t k = 0; k < n_genotypes; k++) code_of_genotype[sorted[k].index] = sorted[k].code;
    write_code_bytes(parser, *n_planes);
    for (uint32_t k = 0; k < n_genotypes; k++) code_of_genotype[sorted[k].index] = 0;
    return PGR_OK;
}
