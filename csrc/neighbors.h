/* Nearest neighbours with all ties, gathered from tiles of distances; and votes among them. */
#ifndef PGR_NEIGHBORS_H
#define PGR_NEIGHBORS_H

#include "core.h"

/* Keeps, for each query, every candidate no further than (1 + tolerance) x its k-th smallest
 * distance. NaN is never a neighbour. What is kept does not depend on the order of the tiles. */
typedef struct pgr_nearest pgr_nearest;

/* NULL if memory runs out. Offers return PGR_ERR_LIMIT if ties need more than `max_bytes`. */
pgr_nearest *pgr_nearest_new(pgr_simd simd, int64_t n_queries, int64_t k, double tolerance,
                             int64_t max_bytes);
void pgr_nearest_free(pgr_nearest *nearest);

/* Distances from the queries first_row... to the candidates first_column... */
typedef struct {
    const double *distances;
    int64_t stride; /* cells from one row to the next */
    int64_t first_row, n_rows, first_column, n_columns;
} pgr_tile;

enum {
    PGR_OFFER_SKIP_SELF = 1, /* query i is candidate i, and not its own neighbour */
    PGR_OFFER_MIRROR = 2     /* the tile also stands for its transpose */
};

/* `allowed` has a byte per candidate, or is NULL to allow all. Offer each pair once. */
int pgr_nearest_offer(pgr_nearest *nearest, const pgr_tile *tile, const uint8_t *allowed, int flags);

/* Write n_queries + 1 offsets: query q has the neighbours offsets[q] up to offsets[q + 1]. */
void pgr_nearest_offsets(pgr_nearest *nearest, int64_t *offsets);

/* After pgr_nearest_offsets: write each query's neighbours, by distance and then by index. */
void pgr_nearest_read(const pgr_nearest *nearest, int32_t *indices, double *distances);

typedef enum {
    PGR_VOTE_PLURALITY,  /* strictly the most votes */
    PGR_VOTE_MAJORITY,   /* more than half of the votes */
    PGR_VOTE_ALL_BUT_ONE /* strictly the most, with at most one vote against */
} pgr_vote_rule;

/* For each of `n_sets` rows of labels, write each query's winning class, or -1. Negative labels
 * do not vote. PGR_ERR_ARGUMENT if a voter or a class is out of range. */
int pgr_vote(const int64_t *offsets, const int32_t *voters, int64_t n_queries,
             const int32_t *labels, int64_t n_sets, int64_t n_labels, int32_t n_classes,
             pgr_vote_rule rule, int32_t *winners);

#endif
