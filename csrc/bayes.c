/* Groups lie across vector lanes. At each marker all samples get the term of its commonest code,
 * through one shared sum, and only the samples with another code are visited: once to count them
 * into their groups, and once to add the difference. Those lists are made once per chunk of
 * markers and serve every tile of groups. */
#include "bayes.h"

#include <stdlib.h>

#include "simd/platform.h"

/* A chunk's terms are summed in 32 bits. Two terms differ by less than 2^5 in the categorical
 * models (PGR_BAYES_MAX_SAMPLES sees to that) and 2^10 in the Gaussian one. */
enum { CHUNK_MARKERS = 64, CATEGORICAL_SCALE = 1 << 20, GAUSSIAN_SCALE = 1 << 15 };
enum { MAX_WIDTH = 4 * PGR_BAYES_LANES, MAX_PLANES = 16 };

/* The samples that have one code at one marker. */
typedef struct {
    uint32_t *first, *end; /* their place in the chunk's list; empty for the commonest code */
    bool scored;           /* false for missing calls, and for a genotype that nobody else has */
    int32_t halves;        /* twice the dosage */
    float prior;           /* the pseudo-count */
} run;

/* The commonest code's run comes first, and that of the missing calls, if any, at `missing`. */
typedef struct {
    int32_t first, end, missing;
    float prior_total;
} marker;

typedef struct {
    marker markers[CHUNK_MARKERS];
    int n_markers;
    run *runs;
    uint32_t *samples;
    uint64_t *words;  /* one marker's planes, padded to whole words */
    int32_t *sizes;   /* per group */
    int32_t *counts;  /* one marker's runs x one tile's lanes */
    int32_t *sums;    /* samples x one tile's lanes */
} workspace;

static int bit_length(int32_t value)
{
    int bits = 0;
    while (value >> bits) bits++;
    return bits;
}

#define PGR_BODY "bayes_body.h"
#include "simd/each_path.h"

int32_t pgr_bayes_scale(pgr_bayes_model model)
{
    return model == PGR_BAYES_GAUSSIAN ? GAUSSIAN_SCALE : CATEGORICAL_SCALE;
}

int pgr_bayes_add_scores(pgr_simd simd, const pgr_bayes_calls *calls,
                         const pgr_bayes_groups *groups, int64_t *scores)
{
    if (calls->n_samples > PGR_BAYES_MAX_SAMPLES) return PGR_ERR_LIMIT;
    if (groups->n_groups % PGR_BAYES_LANES) return PGR_ERR_ARGUMENT;
    int32_t most_levels = 0;
    for (int64_t m = 0; m < calls->n_markers; m++)
        most_levels = PGR_MAX(most_levels, calls->levels[m]);
    if (most_levels >> MAX_PLANES) return PGR_ERR_LIMIT;

    const size_t n = (size_t)calls->n_samples, most_runs = PGR_MIN((size_t)most_levels, n) + 1;
    const size_t width = (size_t)PGR_MIN(groups->n_groups, MAX_WIDTH);
    workspace work = {
        .runs = pgr_allocate(CHUNK_MARKERS * most_runs, sizeof(run)),
        .samples = pgr_allocate(CHUNK_MARKERS * n + 64, sizeof(uint32_t)),
        .words = pgr_allocate((MAX_PLANES + 1) * PGR_CEIL_DIV(n, 64), sizeof(uint64_t)),
        .sizes = pgr_allocate((size_t)groups->n_groups, sizeof(int32_t)),
        .counts = pgr_allocate(most_runs * width, sizeof(int32_t)),
        .sums = pgr_allocate(n * width, sizeof(int32_t)),
    };
    const bool allocated =
        work.runs && work.samples && work.words && work.sizes && work.counts && work.sums;
    if (allocated && n > 0) PGR_DISPATCH(simd, add_scores)(calls, groups, &work, scores);
    pgr_free(work.runs);
    pgr_free(work.samples);
    pgr_free(work.words);
    pgr_free(work.sizes);
    pgr_free(work.counts);
    pgr_free(work.sums);
    return allocated ? PGR_OK : PGR_ERR_MEMORY;
}
