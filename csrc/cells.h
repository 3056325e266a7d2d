/* Lines of delimited text as a matrix of tokens, one token per distinct spelling of a cell.
 *
 * A genotype file holds millions of cells but few spellings, so the caller can decide what each
 * spelling means once, and then translate the tokens. */
#ifndef PGR_CELLS_H
#define PGR_CELLS_H

#include "core.h"

enum { PGR_MAX_SPELLINGS = 65535 };

/* A row is `lead` text fields, `n_cells` cells (at least one) and `trail` text fields. */
typedef struct {
    int64_t lead, n_cells, trail;
    char separator; /* a space stands for any run of spaces and tabs */
} pgr_row_format;

typedef struct {
    /* The caller's arrays, for pgr_max_rows() rows. */
    uint16_t *tokens;   /* rows x n_cells */
    int64_t *lines;     /* each row's line, from 0 */
    char *text;         /* size + 1 bytes: the text fields, unquoted, trimmed and ending in \n */
    int64_t *spellings; /* PGR_MAX_SPELLINGS x 2: where each token's cell starts, and its size */

    int64_t n_rows, text_size, n_spellings;
    int64_t n_lines;  /* the lines passed, and so after an error the number of the bad one */
    int64_t n_fields; /* after PGR_ERR_INPUT: the bad line's fields, or -1 for an open quote */
} pgr_cells;

int64_t pgr_max_rows(int64_t size, const pgr_row_format *format);

/* Tokenize whole lines that end in \n or \r\n. Empty rows, and empty fields after a row's last,
 * are skipped. PGR_ERR_LIMIT means more than PGR_MAX_SPELLINGS spellings. */
int pgr_tokenize(pgr_simd simd, const char *input, int64_t size, const pgr_row_format *format,
                 pgr_cells *cells);

/* In the two functions below a marker is a row of `tokens`, or a column if `by_column`. They
 * return PGR_ERR_ARGUMENT if a token is n_tokens or more. */

/* Set seen[marker][token] to 1 for each token that a marker has. */
int pgr_mark_tokens(const uint16_t *tokens, int64_t n_rows, int64_t n_columns, bool by_column,
                    int64_t n_tokens, uint8_t *seen);

/* Write tables[table_of[marker]][token] for each token. A table has n_tokens entries. */
int pgr_translate_tokens(const uint16_t *tokens, int64_t n_rows, int64_t n_columns, bool by_column,
                         int64_t n_tokens, const uint16_t *tables, const int32_t *table_of,
                         uint16_t *codes);

#endif
