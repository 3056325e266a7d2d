/* The solvers' passes over kernel rows, compiled once per instruction set.
 *
 * Candidates are compared as int32 keys. Compilers vectorise an integer maximum but not a floating
 * one, and no loop here adds across lanes, so every path gives the same bits. */

PGR_HELPER int32_t PGR_ON(first_with_key)(const int32_t *restrict keys, int32_t n, int32_t key)
{
    int32_t first = n;
    for (int32_t k = 0; k < n; k++) {
        const int32_t place = k | (keys[k] == key ? 0 : INT32_MAX);
        first = PGR_MIN(first, place);
    }
    return first;
}

/* Add step * (gaining - losing) to `fitted`, and return the steepest sample that can rise. */
PGR_KERNEL int32_t PGR_ON(move_and_find_riser)(const pair_search *search, double step,
                                               const float *restrict gaining,
                                               const float *restrict losing,
                                               double *restrict fitted)
{
    const int32_t n = search->n;
    const float *restrict rising = search->rising;
    int32_t *restrict keys = search->keys;
    int32_t best = INT32_MIN;
    for (int32_t k = 0; k < n; k++) {
        const double moved = fitted[k] + step * ((double)gaining[k] - (double)losing[k]);
        const int32_t bits = bits_of(rising[k] - (float)moved);
        const int32_t key = bits ^ (bits < 0 ? INT32_MAX : 0);
        fitted[k] = moved;
        keys[k] = key;
        best = PGR_MAX(best, key);
    }
    return PGR_ON(first_with_key)(keys, n, best);
}

/* The sample whose fall against `riser` gains most, or -1 if no gap in slope reaches `tolerance`. */
PGR_KERNEL int32_t PGR_ON(find_faller)(const pair_search *search, int32_t riser,
                                       const float *restrict row, const double *restrict fitted,
                                       float tolerance)
{
    const int32_t n = search->n;
    const float *restrict falling = search->falling, *restrict diagonal = search->diagonal;
    int32_t *restrict keys = search->keys;
    const float slope = search->rising[riser] - (float)fitted[riser];
    const float own = diagonal[riser], flattest = search->flattest;
    int32_t best = 0, widest = 0;
    for (int32_t k = 0; k < n; k++) {
        const float gap = slope - (falling[k] - (float)fitted[k]);
        const float curvature = fabsf(own + diagonal[k] - 2 * row[k]) + flattest;
        const int32_t key = bits_of(gap * fabsf(gap) / curvature), gap_key = bits_of(gap);
        keys[k] = key;
        best = PGR_MAX(best, key);
        widest = PGR_MAX(widest, gap_key);
    }
    return widest < bits_of(tolerance) ? -1 : PGR_ON(first_with_key)(keys, n, best);
}

/* product = K vector, reading only the listed rows: `vector` is zero elsewhere. */
PGR_KERNEL void PGR_ON(multiply)(const float *kernel, int32_t n, const int32_t *rows, int32_t n_rows,
                                 const double *vector, double *restrict product)
{
    memset(product, 0, (size_t)n * sizeof *product);
    for (int32_t r = 0; r < n_rows; r += 4) {
        const float *row[4];
        double weight[4];
        for (int i = 0; i < 4; i++) {
            const int32_t sample = rows[PGR_MIN(r + i, n_rows - 1)];
            row[i] = kernel + (int64_t)sample * n;
            weight[i] = r + i < n_rows ? vector[sample] : 0;
        }
        for (int32_t k = 0; k < n; k++)
            product[k] += (weight[0] * row[0][k] + weight[1] * row[1][k]) +
                          (weight[2] * row[2][k] + weight[3] * row[3][k]);
    }
}
