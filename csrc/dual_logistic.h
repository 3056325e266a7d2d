/* The logistic half of dual.c: Newton's method, with conjugate gradients for each step.
 *
 * The marker effects are X' coef, so their inner products are u'K v, and conjugate gradients on
 * the effects can run on the coefficients with one product by K per iteration. The free intercept
 * is eliminated by centring with the Newton weights. */

enum {
    NEWTON_VECTORS = 9, /* the arrays of `newton`, which is more than the SVM needs */
    MAX_NEWTON_STEPS = 200,
    MAX_ITERATIONS = 60, /* any number gives a descent direction; this one keeps a step short */
    MAX_HALVINGS = 30
};
#define RESIDUAL_CUT 1e-3 /* of the squared norm, per Newton step */
#define ERROR_LEFT 0.05   /* by a short step, as a share of it: a little over the root of the cut */

/* Each `k_x` is K x. */
typedef struct {
    int32_t *rows, n_rows; /* the training samples */
    double *weights, *residual, *k_residual, *direction, *k_direction, *curved, *step, *k_step;
    double total_weight, intercept_step;
} newton;

static newton begin_newton(const pgr_dual_path *path, double *scratch)
{
    const int64_t n = path->n;
    newton at = {.rows = (int32_t *)(scratch + 8 * n),
                 .weights = scratch,
                 .residual = scratch + n,
                 .k_residual = scratch + 2 * n,
                 .direction = scratch + 3 * n,
                 .k_direction = scratch + 4 * n,
                 .curved = scratch + 5 * n,
                 .step = scratch + 6 * n,
                 .k_step = scratch + 7 * n};
    memset(scratch, 0, 8 * (size_t)n * sizeof *scratch);
    for (int32_t k = 0; k < n; k++)
        if (path->signs[k]) at.rows[at.n_rows++] = k;
    return at;
}

static double dot(const double *a, const double *b, int32_t n)
{
    double total = 0;
    for (int32_t k = 0; k < n; k++) total += a[k] * b[k];
    return total;
}

/* Set the weights, and the descent gradient with the intercept already at its best. */
static void linearise(const pgr_dual_path *path, solution now, newton *at)
{
    double total_error = 0;
    for (int32_t r = 0; r < at->n_rows; r++) {
        const int32_t k = at->rows[r];
        const double wrong = 1 / (1 + exp(path->signs[k] * (now.fitted[k] + *now.intercept)));
        const double error = now.cost * path->signs[k] * wrong;
        at->weights[k] = now.cost * PGR_MAX(wrong * (1 - wrong), 1e-12);
        at->residual[k] = error - now.coef[k];
        at->total_weight += at->weights[k];
        total_error += error;
    }
    at->intercept_step = total_error / at->total_weight;
    for (int32_t k = 0; k < path->n; k++) at->residual[k] -= at->weights[k] * at->intercept_step;
}

/* Solve (I + W K) step = residual roughly, and return the number of products by K. */
static int find_step(pgr_simd simd, const pgr_dual_path *path, newton *at)
{
    const int32_t n = path->n;
    double first_norm = 0, last_norm = INFINITY;
    int iterations = 0;
    while (iterations++ < MAX_ITERATIONS) {
        PGR_DISPATCH(simd, multiply)(path->kernel, n, at->rows, at->n_rows, at->residual,
                                     at->k_residual);
        const double norm = dot(at->residual, at->k_residual, n), kept = norm / last_norm;
        if (iterations == 1) first_norm = norm;
        if (!(norm > RESIDUAL_CUT * first_norm && norm > 0)) break;
        for (int32_t k = 0; k < n; k++) {
            at->direction[k] = at->residual[k] + kept * at->direction[k];
            at->k_direction[k] = at->k_residual[k] + kept * at->k_direction[k];
        }
        const double centre = dot(at->weights, at->k_direction, n) / at->total_weight;
        for (int32_t k = 0; k < n; k++)
            at->curved[k] = at->direction[k] + at->weights[k] * (at->k_direction[k] - centre);
        const double curvature = dot(at->curved, at->k_direction, n), length = norm / curvature;
        if (!(curvature > 0)) break;
        for (int32_t k = 0; k < n; k++) {
            at->step[k] += length * at->direction[k];
            at->k_step[k] += length * at->k_direction[k];
            at->residual[k] -= length * at->curved[k];
        }
        at->intercept_step -= length * centre;
        last_norm = norm;
    }
    return iterations;
}

static double objective_after(const pgr_dual_path *path, solution now, const newton *at,
                              double length)
{
    const double intercept = *now.intercept + length * at->intercept_step;
    double total = 0;
    for (int32_t r = 0; r < at->n_rows; r++) {
        const int32_t k = at->rows[r];
        const double fitted = now.fitted[k] + length * at->k_step[k];
        const double margin = path->signs[k] * (fitted + intercept);
        total += now.cost * (log1p(exp(-fabs(margin))) + PGR_MAX(-margin, 0));
        total += (now.coef[k] + length * at->step[k]) * fitted / 2;
    }
    return total;
}

/* Take as much of the step as lowers the objective, and return the largest change in a score. */
static double take_step(const pgr_dual_path *path, solution now, const newton *at)
{
    double reach = 0, length = 1;
    for (int32_t k = 0; k < path->n; k++)
        reach = PGR_MAX(reach, fabs(at->k_step[k] + at->intercept_step));
    /* No weight grows by more than exp(reach), so a step shorter than log 2 cannot overshoot. */
    if (reach > 0.69) {
        const double before = objective_after(path, now, at, 0);
        for (int halvings = 0; !(objective_after(path, now, at, length) < before); length /= 2)
            if (++halvings == MAX_HALVINGS) return 0;
    }
    for (int32_t k = 0; k < path->n; k++) {
        now.coef[k] += length * at->step[k];
        now.fitted[k] += length * at->k_step[k];
    }
    *now.intercept += length * at->intercept_step;
    return reach;
}

/* Scores change almost evenly with the log of the cost, so two solutions foretell the next. */
static void continue_trend(const pgr_dual_path *path, solution first, solution second, solution now)
{
    const double ahead = PGR_MIN(1, log(now.cost / second.cost) / log(second.cost / first.cost));
    for (int32_t k = 0; k < path->n; k++) {
        now.coef[k] = second.coef[k] + ahead * (second.coef[k] - first.coef[k]);
        now.fitted[k] = second.fitted[k] + ahead * (second.fitted[k] - first.fitted[k]);
    }
    *now.intercept = *second.intercept + ahead * (*second.intercept - *first.intercept);
}

static bool solve_logistic(pgr_simd simd, pgr_dual_path *path, solution now, double *scratch,
                           int64_t *budget)
{
    while (*budget > 0) {
        newton at = begin_newton(path, scratch);
        linearise(path, now, &at);
        *budget -= (int64_t)find_step(simd, path, &at) * at.n_rows * path->n;
        const double error = ERROR_LEFT * take_step(path, now, &at);
        if (error < path->tolerance || ++path->steps == MAX_NEWTON_STEPS) return true;
    }
    return false;
}
