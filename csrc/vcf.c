/* A line's calls are read by the first of three routes that fits them:
 *   1. biallelic calls of the ploidy that the last line had (vcf_dosage_body.h);
 *   2. calls of one or two one-digit alleles (vcf_short_body.h);
 *   3. anything else, by looking each call up (vcf_calls.c).
 * The first two work on vectors: straight from the text if the cells are bare calls of one width,
 * and else from copies of the cells' starts, which a scan for tabs finds. All give the same result,
 * and only the last one reports faults in calls. */
#include <stdlib.h>

#include "simd/platform.h"
#include "vcf_parser.h"

enum { ALT = 4, FORMAT = 8, FIRST_SAMPLE = 9 }; /* columns */
enum { CELL_SLACK = 72, LARGEST_DEPTH = 999999999 };

static const uint32_t UNSURE_DEPTH = UINT32_MAX;
static const char MISSING_CALL[16] = ".\t";

/* Which fields of a cell matter; -1 if there is none. */
typedef struct {
    int64_t call, depth;
} format_keys;

static format_keys read_format(const vcf_parser *parser, const char *key, const char *end)
{
    int64_t call = -1, total_depth = -1, allele_depths = -1;
    const bool needs_depth = parser->options->min_depth > 0 || parser->options->reads;
    for (int64_t index = 0; key < end && (call < 0 || needs_depth); index++) {
        const char *key_end = key;
        while (key_end < end && *key_end != ':') key_end++;
        if (key_end - key == 2) {
            if (call < 0 && !memcmp(key, "GT", 2)) call = index;
            if (!memcmp(key, "DP", 2)) total_depth = index;
            if (!memcmp(key, "AD", 2)) allele_depths = index;
        }
        if (key_end - key == 3 && !memcmp(key, "LAD", 3) && allele_depths < 0) /* VCF 4.5 */
            allele_depths = index;
        key = key_end + 1;
    }
    return (format_keys){call, !needs_depth ? -1 : total_depth < 0 ? allele_depths : total_depth};
}

/* The reads in a DP or AD field. What is no number, such as ".", counts as none. */
PGR_INLINE uint32_t sum_of_numbers(const char *at)
{
    int64_t sum = 0;
    do {
        int64_t number = 0;
        for (; *at >= '0' && *at <= '9'; at++)
            number = PGR_MIN(10 * number + (*at - '0'), LARGEST_DEPTH);
        sum = PGR_MIN(sum + number, LARGEST_DEPTH);
        at += *at == '.';
    } while (*at++ == ',');
    return (uint32_t)sum;
}

/* The same from the field's first four bytes, or UNSURE_DEPTH if it may go on past one number of up
 * to three digits. It has no branch, so a loop over it becomes vector code. */
PGR_INLINE uint32_t short_number(uint32_t bytes)
{
    uint32_t number = 0;
    PGR_UNROLL
    for (int k = 0; k < 3; k++) {
        const uint32_t digit = (bytes & 0xff) - '0', is_digit = -(uint32_t)(digit < 10);
        number += is_digit & (9 * number + digit);
        bytes ^= is_digit & (bytes ^ bytes >> 8);
    }
    const uint32_t next = bytes & 0xff;
    return number | -(uint32_t)((next != ':') & (next != '\t'));
}

static int64_t count_alleles(const char *alt)
{
    int64_t count = !(alt[0] == '.' && alt[1] == '\t');
    for (; *alt != '\t'; alt++) count += *alt == ',';
    return count;
}

static bool is_blank(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r')) at++;
    return at == end;
}

static int wrong_columns(vcf_parser *parser, const char *end)
{
    int64_t count = 1;
    for (const char *at = parser->line; at < end; at++) count += *at == '\t';
    return vcf_fault(parser, PGR_VCF_COLUMNS, 0, count);
}

static int add_site(pgr_buffer *sites, const char *line, const char *end)
{
    if (pgr_buffer_append(sites, line, (size_t)(end - line))) return PGR_ERR_MEMORY;
    ((char *)sites->data)[sites->size - 1] = '\n';
    return PGR_OK;
}

/* The first `width` bytes of 64 cells, side by side. */
PGR_INLINE void copy_calls(char *restrict copies, const char *const *cells, int width)
{
    PGR_UNROLL
    for (int k = 0; k < 64; k++) memcpy(copies + k * width, cells[k], (size_t)width);
}

/* Move `plane_words` to the output, which has room for them. */
PGR_INLINE void add_plane_words(vcf_parser *parser, int n_planes)
{
    const int64_t n_words = PGR_CEIL_DIV(parser->options->n_samples, 64);
    const size_t plane_bytes = (size_t)parser->plane_bytes;
    pgr_buffer *planes = &parser->out->planes;
    for (int bit = 0; bit < n_planes; bit++, planes->size += plane_bytes)
        memcpy((char *)planes->data + planes->size, parser->plane_words + bit * n_words,
               plane_bytes);
}

#define PGR_BODY "vcf_body.h"
#include "simd/each_path.h"

static int skip_header_line(vcf_parser *parser, const char *line, const char *end)
{
    const pgr_vcf_options *options = parser->options;
    if (line[1] == '#') return PGR_OK;
    if (memcmp(line, "#CHROM", 6)) {
        parser->out->n_comments++;
        return PGR_OK;
    }
    const bool is_same = end - line >= options->header_size &&
                         !memcmp(line, options->header, (size_t)options->header_size) &&
                         is_blank(line + options->header_size, end);
    return is_same ? PGR_OK : vcf_fault(parser, PGR_VCF_HEADER, 0, 0);
}

/* Lines with VCF_OVERREAD readable bytes after them, which start `offset` into the text. */
static int read_lines(pgr_simd simd, vcf_parser *parser, const char *text, int64_t size,
                      int64_t offset)
{
    for (const char *line = text; line < text + size; parser->out->n_lines++) {
        const char *newline = memchr(line, '\n', (size_t)(text + size - line)), *end = newline;
        while (end > line && end[-1] == '\r') end--;
        parser->line = line;
        int status = is_blank(line, end) ? PGR_OK
                     : *line == '#'      ? skip_header_line(parser, line, end)
                                         : PGR_DISPATCH(simd, read_record)(parser, end);
        if (status) {
            parser->out->fault.line_start = offset + (line - text);
            return status;
        }
        line = newline + 1;
    }
    return PGR_OK;
}

/* The last lines are read from a padded copy. */
static int read_text(pgr_simd simd, vcf_parser *parser, const char *text, int64_t size)
{
    int64_t n_safe = PGR_MAX(size - VCF_OVERREAD, 0);
    while (n_safe && text[n_safe - 1] != '\n') n_safe--;
    int status = read_lines(simd, parser, text, n_safe, 0);
    if (status) return status;
    char *rest = calloc((size_t)(size - n_safe) + VCF_OVERREAD, 1);
    if (!rest) return PGR_ERR_MEMORY;
    memcpy(rest, text + n_safe, (size_t)(size - n_safe));
    status = read_lines(simd, parser, rest, size - n_safe, n_safe);
    free(rest);
    return status;
}

int pgr_vcf_parse(pgr_simd simd, const char *text, int64_t size, const pgr_vcf_options *options,
                  pgr_vcf_markers *markers)
{
    *markers = (pgr_vcf_markers){0};
    if (options->n_samples < 1 || options->n_samples > INT32_MAX) return PGR_ERR_ARGUMENT;
    if (size <= 0) return PGR_OK;
    if (text[size - 1] != '\n') return PGR_ERR_ARGUMENT;
    const size_t room = (size_t)options->n_samples + 1 + CELL_SLACK;
    vcf_parser parser = {
        .options = options,
        .out = markers,
        .plane_bytes = PGR_CEIL_DIV(options->n_samples, 8),
        .likely_ploidy = 2,
        .cells = malloc(room * sizeof *parser.cells),
        .plane_words = malloc(VCF_VECTOR_PLANES * (room / 64) * sizeof *parser.plane_words),
        .allele_masks = malloc(room / 64 * sizeof *parser.allele_masks),
        .depths = malloc(room * sizeof *parser.depths),
        .states = malloc(room * sizeof *parser.states),
        .code_bytes = {calloc(room, 1), calloc(room, 1)},
        .shown = malloc(room * sizeof *parser.shown),
        .sorted = malloc(room * sizeof *parser.sorted),
        .spellings = calloc(1 << VCF_SPELLING_BITS, sizeof *parser.spellings),
    };
    void *const scratch[] = {(void *)parser.cells, parser.plane_words,   parser.allele_masks,
                             parser.depths,        parser.states,        parser.shown,
                             parser.code_bytes[0], parser.code_bytes[1], parser.sorted,
                             parser.spellings};
    const size_t n_scratch = sizeof scratch / sizeof *scratch;
    /* Two bits for every four bytes is the most that diploid calls need. */
    int status = pgr_buffer_reserve(&markers->planes, (size_t)size / 16) ? PGR_OK : PGR_ERR_MEMORY;
    for (size_t k = 0; k < n_scratch; k++)
        if (!scratch[k]) status = PGR_ERR_MEMORY;
    if (!status) status = read_text(simd, &parser, text, size);
    for (size_t k = 0; k < n_scratch; k++) free(scratch[k]);
    free(parser.code_of_state.data);
    return status;
}

void pgr_vcf_release(pgr_vcf_markers *markers)
{
    free(markers->planes.data);
    free(markers->sites.data);
    free(markers->coding_ids.data);
    pgr_lists_release(&markers->codings);
    pgr_lists_release(&markers->genotypes);
    *markers = (pgr_vcf_markers){0};
}
