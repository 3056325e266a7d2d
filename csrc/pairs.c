/* Design. A popcount kernel spends the same time on every pair at every marker, although most
 * calls are the marker's common genotype. Here each cut is turned so that x, "inside the cut",
 * is its rarer side, and m is "missing". The cuts that separate samples i and j then number
 *
 *     sum x_i + sum x_j - 2 sum x_i x_j - sum m_i x_j - sum x_i m_j.
 *
 * Each product is sparse times dense: for sample i, list the cuts where its bit is set, and add
 * up those cuts' lines of 512 other samples in bit-sliced counters. That costs one full adder per
 * listed line, so time follows the share of uncommon calls, and no path needs a vector popcount.
 *
 * Cuts are gathered in chunks, so that the lines of 512 samples stay in the L2 cache while every
 * list runs over them. Counts are exact, so how a chunk is turned or cut changes no result. */
#include "pairs.h"

#include "simd/platform.h"

enum {
    CHUNK = 127 * 64,        /* cuts; a list names a line by its first word, in 16 bits */
    CHUNK_LINES = CHUNK + 1, /* the last stays zero, to pad lists with */
    BATCH = 16,              /* lines that one adder tree takes */
    LIST_ROOM = CHUNK + 64,  /* writers run past a list's end */
    DIGITS = 32,             /* lines in a counter, lowest bit first */
    MAX_PLANES = 16,
    MAX_CUTS = 1 << 30 /* each adds at most 3 to a counter */
};

enum { INSIDE, MISSING };

/* The rows or the columns. A strip is 512 samples: one line per cut. */
typedef struct {
    int64_t n_samples, n_strips;
    void *lines[2];    /* [INSIDE or MISSING][strip][CHUNK_LINES] */
    int64_t n_bits[2]; /* set in this chunk's lines */
    void *margins;     /* [strip][2 * DIGITS]: each sample's linear term */
    void *counters;    /* [other side's strip][sample, to an even number][DIGITS] */
    int32_t *terms;    /* the margins as integers */
} side;

/* For each value of a byte, the first words of the lines that its set bits stand for. */
typedef struct {
    uint16_t words[256][8];
    uint8_t lengths[256];
} byte_lists;

struct pgr_pairs {
    pgr_simd simd;
    pgr_pairs_mode mode;
    bool symmetric;
    bool mirrored; /* the columns' counters hold something */
    int64_t max_samples[2];
    side sides[2];
    int64_t n_cuts, n_turned; /* since the start */
    int filled, n_linear;     /* in this chunk */
    uint16_t linear[LIST_ROOM]; /* the cuts that count towards the margins */
    void *by_sample;            /* a strip's lines, transposed */
    uint16_t *lists;            /* one for each sample of a strip */
    void *carries;
    byte_lists bits_of_byte;
};

static int64_t even(int64_t count) { return count + count % 2; }

#define PGR_BODY "pairs_body.h"
#include "simd/each_path.h"

pgr_pairs *pgr_pairs_new(pgr_simd simd, int64_t max_rows, int64_t max_columns)
{
    pgr_pairs *pairs = pgr_allocate(1, sizeof *pairs);
    if (!pairs) return NULL;
    pairs->simd = simd;
    byte_lists *table = &pairs->bits_of_byte;
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                table->words[byte][table->lengths[byte]++] = (uint16_t)(bit * LINE_WORDS);
    pairs->max_samples[0] = max_rows;
    pairs->max_samples[1] = max_columns;
    pairs->by_sample = pgr_allocate(CHUNK / 64 * SQUARE_LINES, LINE_BYTES);
    pairs->lists = pgr_allocate(LINE_BITS * LIST_ROOM, sizeof *pairs->lists);
    pairs->carries = pgr_allocate(CHUNK / BATCH + BATCH, LINE_BYTES);
    bool complete = pairs->by_sample && pairs->lists && pairs->carries;
    for (int s = 0; s < 2; s++) {
        side *own = &pairs->sides[s];
        size_t strips = (size_t)PGR_CEIL_DIV(pairs->max_samples[s], LINE_BITS);
        size_t other_strips = (size_t)PGR_CEIL_DIV(pairs->max_samples[!s], LINE_BITS);
        own->lines[INSIDE] = pgr_allocate(strips, CHUNK_LINES * LINE_BYTES);
        own->lines[MISSING] = pgr_allocate(strips, CHUNK_LINES * LINE_BYTES);
        own->margins = pgr_allocate(strips, 2 * DIGITS * LINE_BYTES);
        own->counters =
            pgr_allocate(other_strips * (size_t)even(pairs->max_samples[s]), DIGITS * LINE_BYTES);
        own->terms = pgr_allocate(strips, LINE_BITS * sizeof *own->terms);
        complete = complete && own->lines[INSIDE] && own->lines[MISSING] && own->margins &&
                   own->counters && own->terms;
    }
    if (complete) return pairs;
    pgr_pairs_free(pairs);
    return NULL;
}

void pgr_pairs_free(pgr_pairs *pairs)
{
    if (!pairs) return;
    for (side *own = pairs->sides; own < pairs->sides + 2; own++) {
        pgr_free(own->lines[INSIDE]);
        pgr_free(own->lines[MISSING]);
        pgr_free(own->margins);
        pgr_free(own->counters);
        pgr_free(own->terms);
    }
    pgr_free(pairs->by_sample);
    pgr_free(pairs->lists);
    pgr_free(pairs->carries);
    pgr_free(pairs);
}

static void clear_counters(pgr_pairs *pairs, int s)
{
    side *own = &pairs->sides[s];
    int64_t count = pairs->sides[!s].n_strips * even(own->n_samples);
    memset(own->counters, 0, (size_t)count * DIGITS * LINE_BYTES);
}

int pgr_pairs_start(pgr_pairs *pairs, pgr_pairs_mode mode, int64_t n_rows, int64_t n_columns,
                    bool symmetric)
{
    if (n_rows < 0 || n_rows > pairs->max_samples[0] || n_columns < 0 ||
        n_columns > pairs->max_samples[1] || (symmetric && n_rows != n_columns))
        return PGR_ERR_ARGUMENT;
    if (pairs->n_cuts) clear_counters(pairs, 0);
    if (pairs->mirrored) clear_counters(pairs, 1);
    for (int s = 0; s < 2; s++) {
        side *own = &pairs->sides[s];
        own->n_samples = s ? n_columns : n_rows;
        own->n_strips = PGR_CEIL_DIV(own->n_samples, LINE_BITS);
        own->n_bits[INSIDE] = own->n_bits[MISSING] = 0;
        memset(own->margins, 0, (size_t)own->n_strips * 2 * DIGITS * LINE_BYTES);
    }
    pairs->mode = mode;
    pairs->symmetric = symmetric;
    pairs->mirrored = false;
    pairs->n_cuts = pairs->n_turned = pairs->filled = pairs->n_linear = 0;
    return PGR_OK;
}

int pgr_pairs_add(pgr_pairs *pairs, const pgr_cut_calls *rows, const pgr_cut_calls *columns,
                  const int32_t *kinds, int64_t n_markers)
{
    const pgr_cut_calls *calls[2] = {rows, pairs->symmetric ? rows : columns};
    return PGR_DISPATCH(pairs->simd, add_markers)(pairs, calls, kinds, n_markers);
}

void pgr_pairs_finish(pgr_pairs *pairs, double weight, double *sums)
{
    PGR_DISPATCH(pairs->simd, finish)(pairs, weight, sums);
}
