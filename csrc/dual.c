#include "dual.h"

#include <math.h>

#include "simd/platform.h"

/* One cost's row of the path. */
typedef struct {
    double cost, *coef, *fitted, *intercept;
} solution;

/* A sample's slope is sign - fitted. `rising` and `falling` hold the sign where the coefficient
 * has room to move that way, and otherwise the infinity that keeps it from being chosen. */
typedef struct {
    int32_t n;
    float *rising, *falling, *diagonal;
    int32_t *keys;
    float flattest; /* added to each curvature, which is 0 between identical samples */
} pair_search;

PGR_INLINE int32_t bits_of(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#define PGR_BODY "dual_body.h"
#include "simd/each_path.h"

#include "dual_logistic.h"
#include "dual_svm.h"

static solution solution_at(const pgr_dual_path *path, int32_t index)
{
    const int64_t start = (int64_t)index * path->n;
    return (solution){path->costs[index], path->coef + start, path->fitted + start,
                      path->intercepts + index};
}

static void start_from_previous(const pgr_dual_path *path, solution now)
{
    const solution before = solution_at(path, path->solved - 1);
    if (path->loss == PGR_LOSS_LOGISTIC && path->solved > 1) {
        continue_trend(path, solution_at(path, path->solved - 2), before, now);
        return;
    }
    const double scale = path->loss == PGR_LOSS_HINGE ? best_svm_scale(path, before, now.cost) : 1;
    for (int32_t k = 0; k < path->n; k++) {
        now.coef[k] = before.coef[k] * scale;
        now.fitted[k] = before.fitted[k] * scale;
    }
    *now.intercept = *before.intercept;
}

static bool solve_single_class(pgr_dual_path *path)
{
    bool positive = false, negative = false;
    for (int32_t k = 0; k < path->n; k++) {
        positive |= path->signs[k] > 0;
        negative |= path->signs[k] < 0;
    }
    if (positive && negative) return false;
    while (path->solved < path->n_costs) path->intercepts[path->solved++] = positive - negative;
    return true;
}

int pgr_dual_advance(pgr_simd simd, pgr_dual_path *path, int64_t budget)
{
    if (!(path->tolerance > 0)) return PGR_ERR_ARGUMENT;
    for (int32_t c = 0; c < path->n_costs; c++)
        if (!(path->costs[c] > (c ? path->costs[c - 1] : 0)) || isinf(path->costs[c]))
            return PGR_ERR_ARGUMENT;
    if (solve_single_class(path)) return PGR_OK;

    double *scratch = pgr_allocate((size_t)path->n * NEWTON_VECTORS, sizeof *scratch);
    if (!scratch) return PGR_ERR_MEMORY;
    while (path->solved < path->n_costs && budget > 0) {
        const solution now = solution_at(path, path->solved);
        if (path->solved && !path->steps) start_from_previous(path, now);
        if (path->loss == PGR_LOSS_HINGE ? solve_svm(simd, path, now, scratch, &budget)
                                         : solve_logistic(simd, path, now, scratch, &budget)) {
            path->solved++;
            path->steps = 0;
        }
    }
    pgr_free(scratch);
    return PGR_OK;
}
