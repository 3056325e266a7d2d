/* Every SIMD path must give each cell the same spelling.
 *
 * The first four bytes are the separator and the numbers of lead fields, cells and trail fields. */
#include "cells.h"

#include "fuzz.h"

enum { N_SETTINGS = 4 };

static int tokenize(pgr_simd simd, const char *text, int64_t size, const pgr_row_format *format,
                    int64_t *spellings, pgr_cells *cells)
{
    const int64_t max_rows = pgr_max_rows(size, format);
    *cells = (pgr_cells){
        .tokens = malloc((size_t)(max_rows * format->n_cells) * sizeof *cells->tokens),
        .lines = malloc((size_t)max_rows * sizeof *cells->lines),
        .text = malloc((size_t)size + 1),
        .spellings = spellings,
    };
    const int status = pgr_tokenize(simd, text, size, format, cells);
    assert(status == PGR_OK || status == PGR_ERR_INPUT);
    assert(cells->n_rows <= max_rows && cells->text_size <= size + 1);
    for (int64_t k = 0; k < cells->n_spellings; k++)
        assert(spellings[2 * k] >= 0 && spellings[2 * k + 1] >= 0 &&
               spellings[2 * k] + spellings[2 * k + 1] <= size);
    for (int64_t k = 0; k < cells->n_rows * format->n_cells; k++)
        assert(cells->tokens[k] < cells->n_spellings);
    if (!status)
        assert(count_of('\n', cells->text, cells->text_size) ==
               cells->n_rows * (format->lead + format->trail));
    return status;
}

static void release(pgr_cells *cells)
{
    free(cells->tokens);
    free(cells->lines);
    free(cells->text);
}

static void check_same(const char *text, int64_t n_cells, const pgr_cells *a, const pgr_cells *b)
{
    assert(a->n_rows == b->n_rows && a->n_lines == b->n_lines && a->text_size == b->text_size);
    assert(same_bytes(a->text, b->text, (size_t)a->text_size));
    for (int64_t k = 0; k < a->n_rows * n_cells; k++) {
        const int64_t *one = a->spellings + 2 * a->tokens[k];
        const int64_t *other = b->spellings + 2 * b->tokens[k];
        assert(one[1] == other[1] && same_bytes(text + one[0], text + other[0], (size_t)one[1]));
    }
}

/* With one table that changes nothing, the codes are the tokens. */
static void check_translation(const pgr_cells *cells, int64_t n_columns, bool by_column)
{
    const int64_t n_rows = cells->n_rows, n_tokens = cells->n_spellings;
    const size_t n_markers = (size_t)(by_column ? n_columns : n_rows);
    const size_t n_bytes = (size_t)(n_rows * n_columns) * sizeof(uint16_t);
    uint8_t *seen = calloc(n_markers, (size_t)n_tokens);
    int32_t *table_of = calloc(n_markers, sizeof *table_of);
    uint16_t *table = malloc((size_t)n_tokens * sizeof *table), *codes = malloc(n_bytes);
    for (int64_t token = 0; token < n_tokens; token++) table[token] = (uint16_t)token;
    assert(!pgr_mark_tokens(cells->tokens, n_rows, n_columns, by_column, n_tokens, seen));
    assert(seen[cells->tokens[0]]);
    assert(!pgr_translate_tokens(cells->tokens, n_rows, n_columns, by_column, n_tokens, table,
                                 table_of, codes));
    assert(same_bytes(codes, cells->tokens, n_bytes));
    free(seen);
    free(table_of);
    free(table);
    free(codes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int64_t spellings[2][2 * PGR_MAX_SPELLINGS];
    if (size < N_SETTINGS) return -1;
    const pgr_row_format format = {
        .separator = ",\t; |"[data[0] % 5],
        .lead = data[1] % 4,
        .n_cells = 1 + data[2],
        .trail = data[3] % 4,
    };
    char *text = as_lines(data + N_SETTINGS, size - N_SETTINGS);
    const int64_t n_bytes = (int64_t)size - N_SETTINGS + 1;
    pgr_cells expected, cells;
    const int status = tokenize(PGR_SIMD_PORTABLE, text, n_bytes, &format, spellings[0], &expected);
    for (pgr_simd simd = PGR_SIMD_PORTABLE + 1; simd < PGR_SIMD_COUNT; simd++) {
        if (!can_run(simd)) continue;
        assert(tokenize(simd, text, n_bytes, &format, spellings[1], &cells) == status);
        check_same(text, format.n_cells, &expected, &cells);
        release(&cells);
    }
    if (expected.n_rows) check_translation(&expected, format.n_cells, data[3] & 4);
    release(&expected);
    free(text);
    return 0;
}
