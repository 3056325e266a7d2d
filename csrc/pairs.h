/* Counts over all pairs of two groups of samples, from bit planes, with pairwise deletion.
 *
 * Planes are laid out as in a store: a call is a code, 0 is missing, and a marker has a plane per
 * bit of its codes, low bit first. Diploid biallelic calls are dosage + 1, in two planes.
 *
 * A *cut* is a set of a marker's non-zero codes. Every metric is a weighted sum of the number of
 * cuts that separate two samples, or that hold both. With diploid codes, the cuts {2, 3} and {3}
 * separate them once per allele that differs, and one of {1}, {2} and {3} holds both if they match. */
#ifndef PGR_PAIRS_H
#define PGR_PAIRS_H

#include "core.h"

typedef enum {
    PGR_PAIRS_SEPARATED,  /* cuts that hold one sample and not the other, both being called */
    PGR_PAIRS_BOTH_INSIDE /* cuts that hold both; a cut of all codes counts shared markers */
} pgr_pairs_mode;

/* One group's calls at consecutive markers, and how to cut each kind of marker.
 *
 * The rule of kind k starts at rules[rule_starts[k]]: the number of planes (at most 16), the
 * number of cuts, and then each cut as its size and its codes. Allele differences of diploids
 * are {2, 2,  2, 2, 3,  1, 3}. */
typedef struct {
    const uint8_t *planes;
    int64_t n_planes;
    int64_t stride; /* bytes from one plane to the next */
    const int32_t *rules;
    const int64_t *rule_starts;
} pgr_cut_calls;

/* A counter is for one thread at a time. It takes about 8 bytes a pair and 4 kB a sample, and is
 * fastest on 1,024 to 2,048 samples a side: cut larger jobs into tiles, and reuse it. */
typedef struct pgr_pairs pgr_pairs;

/* NULL if memory runs out. */
pgr_pairs *pgr_pairs_new(pgr_simd simd, int64_t max_rows, int64_t max_columns);
void pgr_pairs_free(pgr_pairs *pairs);

/* Start from zero. With `symmetric` the rows are also the columns, which halves the work. */
int pgr_pairs_start(pgr_pairs *pairs, pgr_pairs_mode mode, int64_t n_rows, int64_t n_columns,
                    bool symmetric);

/* Count some more markers, where marker m is of kind kinds[m]. Both groups' rules for a kind
 * have the same number of cuts. `columns` is ignored if the count is symmetric. Returns
 * PGR_ERR_LIMIT past 2^30 cuts since the start. */
int pgr_pairs_add(pgr_pairs *pairs, const pgr_cut_calls *rows, const pgr_cut_calls *columns,
                  const int32_t *kinds, int64_t n_markers);

/* Add weight x count to each cell of the n_rows x n_columns `sums`. Start again before reuse. */
void pgr_pairs_finish(pgr_pairs *pairs, double weight, double *sums);

#endif
