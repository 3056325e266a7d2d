/* Random forests on bit columns, by ranger's rules. No tree is kept: the samples to be
 * classified go down each tree while it grows. */
#ifndef PGR_FOREST_H
#define PGR_FOREST_H

#include "core.h"

/* A column is one question, "is this variable at least `high`?", answered for every sample. The
 * columns of a variable are consecutive, in ascending order. */
typedef struct {
    int32_t low;     /* the variable's next value below `high` */
    int32_t high;
    int32_t further; /* how many columns of the same variable follow */
} pgr_forest_cut;

/* A set of samples takes ceil(n_samples / 32) words: sample s is bit s % 32 of word s / 32. */
typedef struct {
    const uint32_t *bits;       /* [columns] sets of samples */
    const pgr_forest_cut *cuts; /* [columns] */
    const int32_t *first;       /* marker m owns columns first[m] to first[m + 1] - 1 */
    size_t n_samples;
    size_t widest; /* the most columns that one marker has */
} pgr_forest_columns;

/* One forest per row of labels. A tree's bootstrap and drawn markers depend only on the seed and
 * the tree's number, so each row gives what it would give alone. Past PGR_FOREST_SHARED_TRAINING
 * samples, where sums of squares get rounded, that could fail and there must be one row. */
enum { PGR_FOREST_SHARED_TRAINING = 4096 };

typedef struct {
    const int32_t *labels;   /* [n_rows, n_samples]; below n_classes for every training sample */
    const uint32_t *wanted;  /* [n_rows] sets of the samples to classify */
    const int32_t *training; /* distinct samples; the bootstrap draws positions in this list */
    size_t n_rows, n_classes, n_training, n_markers;
    size_t mtry; /* markers tried at a node, 1 to n_markers */
    uint64_t seed;
    size_t first_tree, n_trees;
} pgr_forest_plan;

/* Add each tree's vote on each wanted sample outside its bootstrap to
 * votes[n_samples, n_rows, n_classes]. If `leaves[n_samples, n_trees]` is not NULL, there must be
 * one row; the entry of each such vote becomes a positive number for the leaf that cast it. */
int pgr_forest_vote(pgr_simd simd, const pgr_forest_columns *columns, const pgr_forest_plan *plan,
                    int32_t *votes, uint32_t *leaves);

/* For samples i in [start, stop) and j <= i, add to both[i, j] the trees in which both have a leaf
 * and to together[i, j] those in which it is the same. Both tables are [n_samples, n_samples]. */
void pgr_forest_count_pairs(pgr_simd simd, const uint32_t *leaves, size_t n_samples, size_t n_trees,
                            size_t start, size_t stop, int32_t *together, int32_t *both);

/* Give each missing call of the bit planes (pack.h; marker m has the rows first_plane[m] to
 * first_plane[m + 1] - 1) the call of the sample's first donor that has one. Each row of
 * donors[n_samples, n_donors] may end early with -1. `filled` must start as a copy of `planes`. */
void pgr_forest_borrow_calls(const uint8_t *planes, const int64_t *first_plane, size_t n_markers,
                             size_t n_samples, const int32_t *donors, size_t n_donors,
                             uint8_t *filled);

#endif
