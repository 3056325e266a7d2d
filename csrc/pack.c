#include "pack.h"

#define PGR_BODY "pack_body.h"
#include "simd/each_path.h"

void pgr_transpose_bits(pgr_simd simd, const uint8_t *bits, int64_t n_rows, int64_t n_columns,
                        uint8_t *transposed)
{
    PGR_DISPATCH(simd, transpose_bits)(bits, n_rows, n_columns, transposed);
}

void pgr_count_row_bits(pgr_simd simd, const uint8_t *bits, int64_t n_rows, int64_t row_bytes,
                        int64_t *counts)
{
    PGR_DISPATCH(simd, count_row_bits)(bits, n_rows, row_bytes, counts);
}

void pgr_bed_to_planes(pgr_simd simd, const uint8_t *bed, int64_t n_markers, int64_t n_samples,
                       uint8_t *planes)
{
    if (n_samples > 0) PGR_DISPATCH(simd, bed_to_planes)(bed, n_markers, n_samples, planes);
}

typedef struct {
    const char *start;
    size_t size;
} field;

enum { BIM_FIELDS = 6 };

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

/* Returns how many fields the line has, and keeps the first BIM_FIELDS. */
static int64_t split_fields(const char *at, const char *end, field fields[BIM_FIELDS])
{
    for (int64_t count = 0;; count++) {
        while (at < end && is_blank(*at)) at++;
        if (at == end) return count;
        const char *start = at;
        while (at < end && !is_blank(*at)) at++;
        if (count < BIM_FIELDS) fields[count] = (field){start, (size_t)(at - start)};
    }
}

static char *append(char *out, field text, char ending)
{
    memcpy(out, text.start, text.size);
    out[text.size] = ending;
    return out + text.size + 1;
}

static field allele(field text)
{
    return text.size == 1 && text.start[0] == '0' ? (field){".", 1} : text;
}

int pgr_bim_to_sites(const char *bim, int64_t size, char *sites, int64_t *sites_size,
                     int64_t *n_lines)
{
    const char *const end = bim + size;
    char *out = sites;
    for (*n_lines = 0; bim < end; ++*n_lines) {
        const char *newline = memchr(bim, '\n', (size_t)(end - bim));
        field fields[BIM_FIELDS];
        int64_t count = split_fields(bim, newline ? newline : end, fields);
        bim = newline ? newline + 1 : end;
        if (count == 0) continue;
        /* The third column, the map position, may be left out. */
        if (count != BIM_FIELDS && count != BIM_FIELDS - 1) return PGR_ERR_INPUT;
        out = append(out, fields[0], '\t');
        out = append(out, fields[count - 3], '\t');
        out = append(out, fields[1], '\t');
        out = append(out, allele(fields[count - 1]), '\t');
        out = append(out, allele(fields[count - 2]), '\n');
    }
    *sites_size = out - sites;
    return PGR_OK;
}
