#include "cells.h"

#include "simd/platform.h"

/* A cell of up to seven bytes is its own key, with its size plus one in the top byte. A longer
 * one's key is a hash with the top bit set. The key 0 marks a free slot. */
enum { SHORT_CELL = 7, SLOT_BITS = 17, N_SLOTS = 1 << SLOT_BITS };

typedef struct {
    uint64_t key;
    uint16_t token;
} slot;

typedef struct {
    const char *at, *end;
    char separator;
    bool exhausted; /* `at == end` may still leave an empty last field */
} cursor;

typedef struct {
    const char *start, *end;
} field;

typedef enum { FIELD, NO_FIELD, OPEN_QUOTE } outcome;

PGR_INLINE uint64_t short_key(uint64_t word, int64_t size)
{
    return (word & (((uint64_t)1 << 8 * size) - 1)) | (uint64_t)(size + 1) << 56;
}

PGR_INLINE size_t first_slot(uint64_t key) { return key * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS); }

/* The slot that holds the key, or the free one where it belongs. At most half are ever taken. */
static size_t find_slot(const slot *slots, uint64_t key)
{
    size_t index = first_slot(key);
    while (slots[index].key && slots[index].key != key) index = (index + 1) % N_SLOTS;
    return index;
}

#define PGR_BODY "cells_body.h"
#include "simd/each_path.h"

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

static bool is_separator(const cursor *line, char c)
{
    return c == line->separator || (c == '\t' && line->separator == ' ');
}

static outcome next_field(cursor *line, field *found)
{
    const char *at = line->at;
    if (line->separator == ' ') {
        while (at < line->end && is_separator(line, *at)) at++;
        line->exhausted = at == line->end;
    }
    if (line->exhausted) return NO_FIELD;
    found->start = at;
    while (at < line->end && *at == ' ') at++;
    /* A doubled quote closes the field and opens it again. */
    while (at < line->end && *at == '"') {
        at = memchr(at + 1, '"', (size_t)(line->end - at - 1));
        if (!at) return OPEN_QUOTE;
        at++;
    }
    while (at < line->end && !is_separator(line, *at)) at++;
    found->end = at;
    line->exhausted = at == line->end;
    line->at = at + !line->exhausted;
    return FIELD;
}

static field trimmed(field text)
{
    while (text.start < text.end && is_blank(*text.start)) text.start++;
    while (text.start < text.end && is_blank(text.end[-1])) text.end--;
    return text;
}

static void append_text(pgr_cells *cells, field text)
{
    text = trimmed(text);
    const bool quoted = text.end - text.start >= 2 && *text.start == '"' && text.end[-1] == '"';
    if (quoted) text = trimmed((field){text.start + 1, text.end - 1});
    char *out = cells->text + cells->text_size;
    for (const char *at = text.start; at < text.end; at++) {
        *out++ = *at;
        at += quoted && *at == '"' && at + 1 < text.end && at[1] == '"';
    }
    *out++ = '\n';
    cells->text_size = out - cells->text;
}

static bool rest_is_empty(const cursor *line)
{
    const char *at = line->at;
    while (at < line->end && (is_blank(*at) || *at == line->separator || *at == '"')) at++;
    return at == line->end;
}

static int64_t count_fields(cursor line)
{
    field unused;
    int64_t count = 0;
    outcome next;
    while ((next = next_field(&line, &unused)) == FIELD) count++;
    return next == OPEN_QUOTE ? -1 : count;
}

static uint64_t key_of(field cell)
{
    uint64_t word = 0;
    if (cell.end - cell.start <= SHORT_CELL) {
        memcpy(&word, cell.start, (size_t)(cell.end - cell.start));
        return short_key(word, cell.end - cell.start);
    }
    for (const char *at = cell.start; at < cell.end; at++) /* as in FNV-1a */
        word = (word ^ (uint8_t)*at) * 0x100000001b3;
    return word | (uint64_t)1 << 63;
}

/* The cell's token, a new one if need be; or -1 if there is no room. */
static int token_of(slot *slots, const char *input, field cell, pgr_cells *cells)
{
    const int64_t size = cell.end - cell.start;
    /* Long cells that share a hash take consecutive keys. */
    for (uint64_t key = key_of(cell);; key = (key + 1) | (uint64_t)1 << 63) {
        slot *found = &slots[find_slot(slots, key)];
        if (!found->key) {
            if (cells->n_spellings == PGR_MAX_SPELLINGS) return -1;
            cells->spellings[2 * cells->n_spellings] = cell.start - input;
            cells->spellings[2 * cells->n_spellings + 1] = size;
            *found = (slot){key, (uint16_t)cells->n_spellings++};
        }
        const int64_t *known = &cells->spellings[2 * found->token];
        if (known[1] == size && !memcmp(input + known[0], cell.start, (size_t)size))
            return found->token;
    }
}

static bool copy_fields(cursor *line, int64_t count, pgr_cells *cells)
{
    for (field text; count > 0; count--) {
        if (next_field(line, &text) != FIELD) return false;
        append_text(cells, text);
    }
    return true;
}

static int tokenize_row(pgr_simd simd, slot *slots, field input, cursor line,
                        const pgr_row_format *format, pgr_cells *cells)
{
    uint16_t *out = cells->tokens + cells->n_rows * format->n_cells;
    uint16_t *const out_end = out + format->n_cells;
    if (!copy_fields(&line, format->lead, cells)) return PGR_ERR_INPUT;
    for (;;) {
        out = PGR_DISPATCH(simd, known_cells)(slots, &line, input.end, out, out_end);
        if (out == out_end) break;
        field cell;
        if (next_field(&line, &cell) != FIELD) return PGR_ERR_INPUT;
        const int token = token_of(slots, input.start, cell, cells);
        if (token < 0) return PGR_ERR_LIMIT;
        *out++ = (uint16_t)token;
    }
    if (!copy_fields(&line, format->trail, cells) || !rest_is_empty(&line)) return PGR_ERR_INPUT;
    cells->lines[cells->n_rows++] = cells->n_lines;
    return PGR_OK;
}

int64_t pgr_max_rows(int64_t size, const pgr_row_format *format)
{
    /* Each field takes at least its separator; the extra row is for one that proves short. */
    return (size + 1) / (format->lead + format->n_cells + format->trail) + 1;
}

int pgr_tokenize(pgr_simd simd, const char *input, int64_t size, const pgr_row_format *format,
                 pgr_cells *cells)
{
    cells->n_rows = cells->text_size = cells->n_spellings = cells->n_lines = cells->n_fields = 0;
    if (size < 0 || format->lead < 0 || format->n_cells < 1 || format->trail < 0)
        return PGR_ERR_ARGUMENT;
    slot *slots = pgr_allocate(N_SLOTS, sizeof *slots);
    if (!slots) return PGR_ERR_MEMORY;
    const field all = {input, input + size};
    int status = PGR_OK;
    for (const char *at = input; at < all.end; cells->n_lines++) {
        const char *newline = memchr(at, '\n', (size_t)(all.end - at));
        cursor line = {at, newline ? newline : all.end, format->separator, false};
        at = newline ? newline + 1 : all.end;
        while (line.end > line.at && line.end[-1] == '\r') line.end--;
        if (rest_is_empty(&line)) continue;
        if ((status = tokenize_row(simd, slots, all, line, format, cells)) != PGR_OK) {
            cells->n_fields = count_fields(line);
            break;
        }
    }
    pgr_free(slots);
    return status;
}

static bool all_below(const uint16_t *tokens, int64_t count, int64_t limit)
{
    uint16_t largest = 0;
    for (int64_t i = 0; i < count; i++) largest = PGR_MAX(largest, tokens[i]);
    return count == 0 || largest < limit;
}

int pgr_mark_tokens(const uint16_t *tokens, int64_t n_rows, int64_t n_columns, bool by_column,
                    int64_t n_tokens, uint8_t *seen)
{
    const int64_t step = by_column ? n_tokens : 0;
    for (int64_t row = 0; row < n_rows; row++, tokens += n_columns) {
        if (!all_below(tokens, n_columns, n_tokens)) return PGR_ERR_ARGUMENT;
        uint8_t *flags = by_column ? seen : seen + row * n_tokens;
        for (int64_t c = 0; c < n_columns; c++, flags += step) flags[tokens[c]] = 1;
    }
    return PGR_OK;
}

int pgr_translate_tokens(const uint16_t *tokens, int64_t n_rows, int64_t n_columns, bool by_column,
                         int64_t n_tokens, const uint16_t *tables, const int32_t *table_of,
                         uint16_t *codes)
{
    for (int64_t row = 0; row < n_rows; row++, tokens += n_columns, codes += n_columns) {
        if (!all_below(tokens, n_columns, n_tokens)) return PGR_ERR_ARGUMENT;
        if (by_column) {
            for (int64_t c = 0; c < n_columns; c++)
                codes[c] = tables[table_of[c] * n_tokens + tokens[c]];
        } else {
            const uint16_t *table = tables + table_of[row] * n_tokens;
            for (int64_t c = 0; c < n_columns; c++) codes[c] = table[tokens[c]];
        }
    }
    return PGR_OK;
}
