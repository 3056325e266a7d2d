/* Two-class kernel machines along a rising series of costs: the SVM and ridge logistic regression.
 *
 * Both minimise  cost * sum(loss(sign * (fitted + intercept))) + coef'K coef / 2,  where
 * fitted = K coef and the intercept is free. Each cost starts from the solution before it.
 *
 * A sample whose sign is 0 is held out: its coefficient stays 0, and its fitted value is its
 * prediction. So every fold of a cross-validation reads the same kernel, and none copies it. */
#ifndef PGR_DUAL_H
#define PGR_DUAL_H

#include "core.h"

typedef enum { PGR_LOSS_HINGE, PGR_LOSS_LOGISTIC } pgr_loss;

typedef struct {
    pgr_loss loss;
    int32_t n, n_costs;
    const float *kernel; /* n x n: finite, symmetric and positive semi-definite */
    const int8_t *signs; /* n: 1, -1 or 0 */
    const double *costs; /* positive and rising */
    double tolerance;    /* in units of the fitted values */

    /* The results and the solver's state. All must start as zero. */
    double *coef, *fitted; /* n_costs x n */
    double *intercepts;    /* n_costs */
    int32_t solved;        /* the costs that are finished */
    int64_t steps;         /* spent on the next one */
} pgr_dual_path;

/* Go on until `solved` is `n_costs`, or about `budget` kernel entries have been read. The results
 * do not depend on the budget. If only one class is present, the intercept is its sign. */
int pgr_dual_advance(pgr_simd simd, pgr_dual_path *path, int64_t budget);

#endif
