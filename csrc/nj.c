/* Check a distance matrix and copy it into the working triangle. See nj_state.h. */
#include <math.h>
#include <stdlib.h>

#include "nj_state.h"

#define STRIP 32

#define PGR_BODY "nj_load_body.h"
#include "simd/each_path.h"

/* Of the largest distance: passes the rounding of float arithmetic and of printed numbers. */
static const double SKEW_TOLERANCE = 1e-5;

int pgr_nj_new(pgr_simd simd, const pgr_nj_job *job, double *workspace, pgr_nj **state)
{
    if (job->n < 3) return PGR_ERR_ARGUMENT;
    if (job->n > PGR_NJ_MAX_SAMPLES) return PGR_ERR_LIMIT;
    pgr_nj *nj = pgr_allocate(1, sizeof *nj);
    if (!nj) return PGR_ERR_MEMORY;
    *nj = (pgr_nj){
        .job = *job, .simd = simd, .triangle = workspace, .n_slots = job->n, .n_live = job->n};

    /* The arrays share one block, which starts with the samples. */
    double **reals[] = {&nj->sum,  &nj->height, &nj->mean,   &nj->old_mean,  &nj->vacant,
                        &nj->idle, &nj->bound,  &nj->merged, &nj->group_best};
    int32_t **integers[] = {&nj->live, &nj->source, &nj->node, &nj->read_at};
    const size_t n_reals = sizeof reals / sizeof *reals;
    const size_t n_integers = sizeof integers / sizeof *integers;
    const size_t room = PGR_CEIL_DIV((size_t)job->n, NJ_GROUP) * NJ_GROUP;
    nj->samples = pgr_allocate(
        room, sizeof(nj_sample) + n_reals * sizeof(double) + n_integers * sizeof(int32_t));
    if (!nj->samples) {
        pgr_free(nj);
        return PGR_ERR_MEMORY;
    }
    double *real = (double *)(nj->samples + room);
    for (size_t k = 0; k < n_reals; k++, real += room) *reals[k] = real;
    for (size_t k = 0; k < n_integers; k++) *integers[k] = (int32_t *)real + k * room;

    for (int32_t i = 0; i < job->n; i++)
        nj->samples[i] = (nj_sample){.rank = job->ranks ? job->ranks[i] : i, .index = i};
    *state = nj;
    return PGR_OK;
}

void pgr_nj_free(pgr_nj *nj)
{
    if (nj) pgr_free(nj->samples);
    pgr_free(nj);
}

void pgr_nj_inspect(pgr_nj *nj, int32_t begin, int32_t end)
{
    PGR_DISPATCH(nj->simd, inspect)(nj, begin, end);
}

/* Returns the first unusable row, or -1. */
static int32_t find_bad_row(const pgr_nj *nj, double *largest)
{
    *largest = 0;
    for (int32_t i = 0; i < nj->job.n; i++) {
        if (!isfinite(nj->samples[i].largest)) return i;
        *largest = PGR_MAX(*largest, nj->samples[i].largest);
    }
    for (int32_t i = 0; i < nj->job.n; i++)
        if (nj->samples[i].skew > SKEW_TOLERANCE * *largest) return i;
    return -1;
}

/* n distances must add up to at most 2^52, and d - u - u with its binary places fit in 53 bits. */
static void choose_scale(pgr_nj *nj, double largest)
{
    int sum_bits = 3, exponent;
    while (1 << sum_bits < nj->job.n) sum_bits++;
    frexp(largest, &exponent);
    nj->scale = ldexp(1, 52 - sum_bits - PGR_MAX(exponent, -900)); /* never infinite */
    nj->mean_grid = ldexp(NJ_WHOLE, 2 - sum_bits);
}

static int compare_samples(const void *first, const void *second)
{
    const nj_sample *a = first, *b = second;
    if (a->fingerprint != b->fingerprint) return a->fingerprint < b->fingerprint ? -1 : 1;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static bool identical(const pgr_nj_job *job, const nj_sample *a, const nj_sample *b)
{
    const size_t width = job->is_double ? sizeof(double) : sizeof(float);
    const char *row_a = (const char *)job->distances + width * job->n * a->index;
    const char *row_b = (const char *)job->distances + width * job->n * b->index;
    return a->fingerprint == b->fingerprint &&
           !memcmp(row_a + width * a->index, row_b + width * a->index, width) &&
           !memcmp(row_a, row_b, width * job->n);
}

int pgr_nj_arrange(pgr_nj *nj, int32_t *bad_row)
{
    double largest;
    *bad_row = find_bad_row(nj, &largest);
    if (*bad_row >= 0) return PGR_ERR_INPUT;
    choose_scale(nj, largest);
    qsort(nj->samples, (size_t)nj->job.n, sizeof *nj->samples, compare_samples);
    for (int32_t slot = 0; slot < nj->job.n; slot++) {
        const nj_sample *sample = &nj->samples[slot];
        const bool copy = slot > 0 && identical(&nj->job, sample - 1, sample);
        nj->live[slot] = slot;
        nj->node[slot] = sample->index;
        nj->source[slot] = copy ? nj->source[slot - 1] : sample->index;
        const bool asleep = slot > 1 && nj->source[slot] == nj->source[slot - 2];
        nj->idle[slot] = asleep ? INFINITY : 0;
        nj->bound[slot] = asleep ? INFINITY : -INFINITY;
    }
    return PGR_OK;
}

void pgr_nj_load(pgr_nj *nj, int32_t begin, int32_t end)
{
    PGR_DISPATCH(nj->simd, load)(nj, begin, end);
}

int pgr_nj_tree(pgr_simd simd, const pgr_nj_job *job)
{
    pgr_nj *nj;
    int32_t bad_row;
    int status = pgr_nj_new(simd, job, NULL, &nj);
    if (status != PGR_OK) return status;
    nj->triangle = pgr_allocate((size_t)job->n * (size_t)(job->n - 1) / 2, sizeof(double));
    pgr_nj_inspect(nj, 0, job->n);
    status = nj->triangle ? pgr_nj_arrange(nj, &bad_row) : PGR_ERR_MEMORY;
    if (status == PGR_OK) {
        pgr_nj_load(nj, 0, job->n);
        pgr_nj_join(nj, INT64_MAX);
    }
    pgr_free(nj->triangle);
    pgr_nj_free(nj);
    return status;
}
