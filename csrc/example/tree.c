/* IBS distances of five diploid samples, and their neighbour-joining tree. */
#include <stdio.h>
#include <stdlib.h>

#include "pgrfast.h"

enum { SAMPLES = 5, MARKERS = 8, BYTES = (SAMPLES + 7) / 8, NODES = 2 * SAMPLES - 2 };

static const char *const dosages[SAMPLES] = {
    "00002200", "00012200", "22200000", "2220000.", "22000122",
};

static void check(int status)
{
    if (status == PGR_OK) return;
    fprintf(stderr, "%s\n", pgr_status_message(status));
    exit(EXIT_FAILURE);
}

/* Add the counts of one rule, which here holds for all markers, to `sums`. */
static void count(pgr_pairs *pairs, const uint8_t *planes, pgr_pairs_mode mode, const int32_t *rule,
                  double *sums)
{
    const int64_t rule_starts[] = {0};
    const int32_t kinds[MARKERS] = {0};
    const pgr_cut_calls calls = {planes, 2 * MARKERS, BYTES, rule, rule_starts};
    check(pgr_pairs_start(pairs, mode, SAMPLES, SAMPLES, true));
    check(pgr_pairs_add(pairs, &calls, NULL, kinds, MARKERS));
    pgr_pairs_finish(pairs, 1, sums);
}

int main(void)
{
    uint8_t planes[2 * MARKERS * BYTES] = {0};
    for (int s = 0; s < SAMPLES; s++) {
        for (int m = 0; m < MARKERS; m++) {
            const int code = dosages[s][m] == '.' ? 0 : dosages[s][m] - '0' + 1;
            for (int bit = 0; bit < 2; bit++)
                planes[(2 * m + bit) * BYTES + s / 8] |= (uint8_t)((code >> bit & 1) << s % 8);
        }
    }

    const int32_t allele_differences[] = {2, 2, /* cuts: */ 2, 2, 3, /* and */ 1, 3};
    const int32_t called[] = {2, 1, /* one cut: */ 3, 1, 2, 3};
    double distances[SAMPLES * SAMPLES] = {0}, shared[SAMPLES * SAMPLES] = {0};
    pgr_pairs *pairs = pgr_pairs_new(pgr_simd_best(), SAMPLES, SAMPLES);
    check(pairs ? PGR_OK : PGR_ERR_MEMORY);
    count(pairs, planes, PGR_PAIRS_SEPARATED, allele_differences, distances);
    count(pairs, planes, PGR_PAIRS_BOTH_INSIDE, called, shared);
    pgr_pairs_free(pairs);
    for (int k = 0; k < SAMPLES * SAMPLES; k++) {
        distances[k] /= 2 * shared[k];
        printf("%.4f%c", distances[k], (k + 1) % SAMPLES ? ' ' : '\n');
    }

    int32_t parents[NODES];
    double lengths[NODES];
    const pgr_nj_job job = {.distances = distances, .is_double = true, .n = SAMPLES,
                            .parents = parents, .lengths = lengths};
    check(pgr_nj_tree(pgr_simd_best(), &job));
    for (int a = 0; a < SAMPLES; a++)
        for (int b = a + 1; b < SAMPLES; b++)
            if (parents[a] == parents[b]) printf("samples %d and %d are sisters\n", a, b);
    return EXIT_SUCCESS;
}
