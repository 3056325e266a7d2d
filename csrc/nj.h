/* Exact neighbour joining (Saitou and Nei, 1987) on any symmetric matrix, metric or not.
 *
 * A tree of n samples has 2n - 2 nodes: the samples, then the inner nodes in the order in which
 * they were made. The last is the root, with three children and the parent -1. Branch lengths
 * may be negative.
 *
 * pgr_nj_tree does the whole job. A caller who wants threads or progress takes its steps:
 *
 *     pgr_nj_new
 *     pgr_nj_inspect     over all rows, in ranges that may run at the same time
 *     pgr_nj_arrange
 *     pgr_nj_load        over all rows, likewise
 *     pgr_nj_join        until it returns 0
 *     pgr_nj_free */
#ifndef PGR_NJ_H
#define PGR_NJ_H

#include "core.h"

#define PGR_NJ_MAX_SAMPLES 1000000

typedef struct {
    const void *distances; /* n x n, row after row; only read */
    bool is_double;        /* else float */
    int32_t n;             /* 3 or more */
    const int32_t *ranks;  /* orders samples that the distances cannot tell apart; may be NULL */
    int32_t *parents;      /* out: 2n - 2 */
    double *lengths;       /* out: 2n - 2, of the branch to the parent */
} pgr_nj_job;

typedef struct pgr_nj pgr_nj;

/* PGR_ERR_INPUT means a value that is not finite, asymmetry, or a diagonal that is not zero. */
int pgr_nj_tree(pgr_simd simd, const pgr_nj_job *job);

/* `workspace` holds n (n - 1) / 2 values. It and the job's arrays must outlive the state. */
int pgr_nj_new(pgr_simd simd, const pgr_nj_job *job, double *workspace, pgr_nj **state);
void pgr_nj_inspect(pgr_nj *nj, int32_t begin, int32_t end);

/* After PGR_ERR_INPUT, `bad_row` has a value that is not finite or, if no row has one, differs
 * from its column or from zero on the diagonal. */
int pgr_nj_arrange(pgr_nj *nj, int32_t *bad_row);
void pgr_nj_load(pgr_nj *nj, int32_t begin, int32_t end);

/* Work until about `effort` cells have been read. Returns the number of nodes yet to join. */
int32_t pgr_nj_join(pgr_nj *nj, int64_t effort);
void pgr_nj_free(pgr_nj *nj);

#endif
