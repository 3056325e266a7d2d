/* The vote of the subtrees around each leaf of a tree, for many label vectors.
 *
 * The leaves stand in a ring, in drawing order. A ballot is a stretch of that ring: all the
 * leaves on one side of a branch. Each leaf starts at its own first ballot, and a tie sends it on
 * to a wider one. Counts carry over whenever a ballot contains the one before it in the list. */
#ifndef PGR_SUBTREE_VOTE_H
#define PGR_SUBTREE_VOTE_H

#include "core.h"

typedef struct {
    int32_t start, size; /* in the ring */
    int32_t wider;       /* a later ballot that contains this one, or -1 */
} pgr_ballot;

typedef struct {
    int32_t n_leaves, n_ballots;
    const int32_t *ring;         /* the leaves */
    const int32_t *first_ballot; /* per leaf; it contains the leaf */
    const pgr_ballot *ballots;
} pgr_subtree_plan;

/* `labels` and `calls` are n_replicates x n_leaves, below n_classes. A negative label does not
 * vote, and a call of -1 is ambiguous. */
int pgr_subtree_vote(const pgr_subtree_plan *plan, const int32_t *labels, int64_t n_replicates,
                     int32_t n_classes, int32_t *calls);

#endif
