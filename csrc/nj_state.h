/* How neighbour joining is kept exact and made quick. Private to nj*.c.
 *
 * With m nodes left, row sums S and means u = S / (m - 2), the pair with the least
 * d(i,j) - u(i) - u(j) is joined.
 *
 * No rounding drift. Distances are scaled by a power of two and rounded to whole numbers small
 * enough that any sum of a row is exact in a double; means keep a few binary places more. The new
 * node's distances are plain averages, without the textbook's - d(i,j) / 2. A constant added to a
 * node's row changes no choice, so that term (the node's height) is taken off its branch instead.
 * Values thus never leave their range, ties stay ties, and the bounds below need no slack.
 *
 * Few rows are read. Each row of the lower triangle has a lower bound on its least d(i,j) - u(j),
 * which a join lowers by the largest rise of any u. That needs no triangle inequality. The row
 * with the best bound is read, until the best belongs to a row that has just been read.
 *
 * Ties. Samples take slots in the order of a fingerprint of their distances and then of their
 * rank, a new node takes the later slot of its pair, and the earliest row and then column wins.
 * Identical samples get adjacent slots, where any after the first two could only lose a tie: their
 * rows sleep until a join comes near. */
#ifndef PGR_NJ_STATE_H
#define PGR_NJ_STATE_H

#include "nj.h"

/* Rows whose best bound is kept together, so that finding the best of all is quick. */
#define NJ_GROUP 64

/* (x + NJ_WHOLE) - NJ_WHOLE rounds x to a whole number, if |x| < 2^51. */
#define NJ_WHOLE 0x1.8p52

typedef struct {
    uint64_t fingerprint; /* of the row's values, in whatever order */
    double largest;       /* the greatest magnitude, or NaN */
    double skew;          /* the furthest from symmetry, or the diagonal from zero */
    int32_t rank, index;
} nj_sample;

typedef enum { NJ_SUMMING, NJ_JOINING, NJ_PACKING, NJ_DONE } nj_stage;

struct pgr_nj {
    pgr_nj_job job;
    pgr_simd simd;
    nj_sample *samples;
    double scale;     /* from the caller's distances to whole numbers */
    double mean_grid; /* like NJ_WHOLE, for the binary places of a mean */
    double *triangle;

    nj_stage stage;
    int32_t cursor; /* the next row to sum or to pack */
    int32_t n_slots, n_live;
    int32_t *live; /* the slots in use, ascending */

    /* Per slot. */
    int32_t *source;  /* the matrix row to load, which identical samples share */
    int32_t *node;    /* in the tree */
    int32_t *read_at; /* n_live when the row was last read */
    double *sum, *height;
    double *mean, *old_mean; /* -infinity in a vacant slot, so that its column never wins */
    double *vacant;          /* -infinity if so, else 0 */
    double *idle;            /* infinity if vacant or asleep, else 0 */
    double *bound;           /* infinity if idle */
    double *merged;          /* the distance to the newest node */

    double *group_best; /* the least bound - mean in each NJ_GROUP slots */
};

static inline double *nj_row(const pgr_nj *nj, int64_t slot)
{
    return nj->triangle + slot * (slot - 1) / 2;
}

#endif
