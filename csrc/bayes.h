/* Naive Bayes on packed calls: the log-likelihood of every sample under many groups of samples.
 *
 * A group is one class under one labelling, so a single call scores many labellings. */
#ifndef PGR_BAYES_H
#define PGR_BAYES_H

#include "core.h"

/* The chance f of a genotype at a marker, given a group's calls there. */
typedef enum {
    PGR_BAYES_FREQUENCY, /* (count + its frequency among all samples) / (called + 1) */
    PGR_BAYES_LAPLACE,   /* (count + 1) / (called + the marker's number of genotypes) */
    PGR_BAYES_GAUSSIAN   /* the normal density of its dosage, with the thresholds of R's e1071 */
} pgr_bayes_model;

typedef struct {
    const uint8_t *planes; /* bit_length(levels) rows of bits per marker; code 0 is missing */
    int64_t n_samples, n_markers;
    const int32_t *levels; /* per marker: its largest code */
    /* For the Gaussian model: code c of marker m has the dosage halves[first_half[m] + c] / 2. */
    const int32_t *halves;
    const int64_t *first_half;
} pgr_bayes_calls;

typedef struct {
    pgr_bayes_model model;
    /* Score each sample as if it were absent from its groups and from the overall frequencies. */
    bool leave_out;
    int64_t n_reference;   /* only samples before this one count towards the overall frequencies */
    int64_t n_groups;      /* a multiple of PGR_BAYES_LANES; pad with empty groups */
    const int8_t *members; /* samples x groups: -1 for a member, else 0 */
} pgr_bayes_groups;

enum { PGR_BAYES_LANES = 16, PGR_BAYES_MAX_SAMPLES = 4000000 };

/* How many of the model's score units make one natural-log unit. */
int32_t pgr_bayes_scale(pgr_bayes_model model);

/* Add the sum of log f over the markers to scores[sample][group], leaving out terms that all
 * groups share. Each term is rounded to whole units, so the order of the sum does not matter.
 * Takes time in proportion to the groups times the calls that differ from their marker's
 * commonest. */
int pgr_bayes_add_scores(pgr_simd simd, const pgr_bayes_calls *calls,
                         const pgr_bayes_groups *groups, int64_t *scores);

#endif
