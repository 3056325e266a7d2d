/* The SVM half of dual.c: sequential minimal optimisation, with the second-order choice of pair of
 * Fan, Chen and Lin (JMLR 6, 2005).
 *
 * The dual minimises coef'K coef / 2 - signs'coef, with sum(coef) = 0 and 0 <= sign * coef <= cost.
 * At the optimum, no sample that can rise has a steeper slope than one that can fall. */

/* LIBSVM's limit. Only a huge cost on classes that overlap comes near it. */
enum { MAX_TRADES = 10000000 };

static double upper_bound(int8_t sign, double cost) { return sign > 0 ? cost : 0; }
static double lower_bound(int8_t sign, double cost) { return sign < 0 ? -cost : 0; }

static void note_room(const pair_search *search, int8_t sign, solution now, int32_t k)
{
    search->rising[k] = now.coef[k] < upper_bound(sign, now.cost) ? sign : -INFINITY;
    search->falling[k] = now.coef[k] > lower_bound(sign, now.cost) ? sign : INFINITY;
}

static pair_search begin_search(const pgr_dual_path *path, solution now, void *scratch)
{
    const int64_t n = path->n;
    float *floats = scratch;
    pair_search search = {path->n, floats, floats + n, floats + 2 * n, (int32_t *)scratch + 3 * n,
                          1e-12f};
    for (int32_t k = 0; k < n; k++) {
        search.diagonal[k] = path->kernel[k * n + k];
        note_room(&search, path->signs[k], now, k);
    }
    return search;
}

/* Move as much from `faller` to `riser` as pays, and return the amount. */
static double trade(const pgr_dual_path *path, const pair_search *search, solution now,
                    int32_t riser, int32_t faller)
{
    const int8_t *signs = path->signs;
    const double top = upper_bound(signs[riser], now.cost);
    const double bottom = lower_bound(signs[faller], now.cost);
    const double headroom = top - now.coef[riser], footroom = now.coef[faller] - bottom;
    const double gap = (signs[riser] - now.fitted[riser]) - (signs[faller] - now.fitted[faller]);
    const double curvature = (double)search->diagonal[riser] + search->diagonal[faller] -
                             2.0 * path->kernel[(int64_t)riser * path->n + faller];
    const double ideal = gap / (fabs(curvature) + search->flattest);
    const double step = PGR_MIN(ideal, PGR_MIN(headroom, footroom));
    now.coef[riser] = step == headroom ? top : now.coef[riser] + step;
    now.coef[faller] = step == footroom ? bottom : now.coef[faller] - step;
    note_room(search, signs[riser], now, riser);
    note_room(search, signs[faller], now, faller);
    return step;
}

/* The mean slope of the samples on the margin, or else the middle of the range left open. */
static double svm_intercept(const pgr_dual_path *path, solution now)
{
    /* Scaling a solution up leaves coefficients a rounding error inside their bounds. */
    const double slack = 1e-12 * now.cost;
    double total = 0, lowest = -INFINITY, highest = INFINITY;
    int32_t on_margin = 0;
    for (int32_t k = 0; k < path->n; k++) {
        const double slope = path->signs[k] - now.fitted[k];
        const bool can_rise = now.coef[k] < upper_bound(path->signs[k], now.cost) - slack;
        const bool can_fall = now.coef[k] > lower_bound(path->signs[k], now.cost) + slack;
        if (can_rise && can_fall) total += slope, on_margin++;
        if (can_rise) lowest = PGR_MAX(lowest, slope);
        if (can_fall) highest = PGR_MIN(highest, slope);
    }
    return on_margin ? total / on_margin : (lowest + highest) / 2;
}

/* The multiple of the last solution that does best within the new bounds. */
static double best_svm_scale(const pgr_dual_path *path, solution before, double cost)
{
    double linear = 0, quadratic = 0;
    for (int32_t k = 0; k < path->n; k++) {
        linear += path->signs[k] * before.coef[k];
        quadratic += before.fitted[k] * before.coef[k];
    }
    const double most = cost / before.cost;
    return linear >= most * quadratic ? most : PGR_MAX(1, linear / quadratic);
}

static bool solve_svm(pgr_simd simd, pgr_dual_path *path, solution now, void *scratch,
                      int64_t *budget)
{
    const pair_search search = begin_search(path, now, scratch);
    const float *gaining = path->kernel, *losing = path->kernel;
    const int64_t n = path->n;
    double step = 0;
    for (;; path->steps++, *budget -= 4 * n) {
        const int32_t riser =
            PGR_DISPATCH(simd, move_and_find_riser)(&search, step, gaining, losing, now.fitted);
        if (*budget <= 0) return false;
        gaining = path->kernel + riser * n;
        const int32_t faller = PGR_DISPATCH(simd, find_faller)(&search, riser, gaining, now.fitted,
                                                               (float)path->tolerance);
        if (faller < 0 || path->steps == MAX_TRADES) break;
        losing = path->kernel + faller * n;
        step = trade(path, &search, now, riser, faller);
    }
    *now.intercept = svm_intercept(path, now);
    return true;
}
