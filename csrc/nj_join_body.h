/* Vectors of doubles. Where its first argument is NaN, lanes_min gives the second. */
#if PGR_PATH == PGR_AVX512
#define LANES 8
#define lanes __m512d
#define lanes_fill _mm512_set1_pd
#define lanes_store _mm512_storeu_pd
#define lanes_min _mm512_min_pd
#define lanes_difference(a, b) _mm512_sub_pd(_mm512_loadu_pd(a), _mm512_loadu_pd(b))
#elif PGR_PATH == PGR_AVX2
#define LANES 4
#define lanes __m256d
#define lanes_fill _mm256_set1_pd
#define lanes_store _mm256_storeu_pd
#define lanes_min _mm256_min_pd
#define lanes_difference(a, b) _mm256_sub_pd(_mm256_loadu_pd(a), _mm256_loadu_pd(b))
#elif PGR_PATH == PGR_NEON
#define LANES 2
#define lanes float64x2_t
#define lanes_fill vdupq_n_f64
#define lanes_store vst1q_f64
#define lanes_min vminnmq_f64
#define lanes_difference(a, b) vsubq_f64(vld1q_f64(a), vld1q_f64(b))
#else
#define LANES 1
#define lanes double
#define lanes_fill(value) (value)
#define lanes_store(to, a) (*(to) = (a))
#define lanes_min PGR_MIN
#define lanes_difference(a, b) (*(a) - *(b))
#endif

/* The least a[k] - b[k] that is not NaN, or infinity. */
PGR_KERNEL double PGR_ON(least_difference)(const double *a, const double *b, int64_t n)
{
    enum { CHAINS = 4, STEP = CHAINS * LANES };
    double least = INFINITY, last[LANES];
    if (n < STEP) {
        for (int64_t k = 0; k < n; k++) least = PGR_MIN(a[k] - b[k], least);
        return least;
    }
    lanes chains[CHAINS];
    for (int c = 0; c < CHAINS; c++) chains[c] = lanes_fill(INFINITY);
    for (int64_t k = 0; k < n; k += STEP) {
        const int64_t at = PGR_MIN(k, n - STEP); /* the last step overlaps the one before */
        for (int c = 0; c < CHAINS; c++)
            chains[c] =
                lanes_min(lanes_difference(a + at + c * LANES, b + at + c * LANES), chains[c]);
    }
    for (int c = 1; c < CHAINS; c++) chains[0] = lanes_min(chains[c], chains[0]);
    lanes_store(last, chains[0]);
    for (int lane = 0; lane < LANES; lane++) least = PGR_MIN(last[lane], least);
    return least;
}

#undef LANES
#undef lanes
#undef lanes_fill
#undef lanes_store
#undef lanes_min
#undef lanes_difference

/* The whole part is split off exactly, so that equal remainders round alike at any magnitude. */
PGR_KERNEL void PGR_ON(compute_means)(pgr_nj *nj)
{
    const double *restrict sum = nj->sum, *restrict vacant = nj->vacant;
    double *restrict mean = nj->mean;
    const double others = nj->n_live - 2, inverse = 1 / others, grid = nj->mean_grid;
    for (int64_t k = 0, n = nj->n_slots; k < n; k++) {
        const double whole = (sum[k] * inverse + NJ_WHOLE) - NJ_WHOLE;
        const double part = ((sum[k] - whole * others) / others + grid) - grid;
        mean[k] = whole + part + vacant[k];
    }
}

/* Allow for the change of every mean, and for the new node's column in the rows after it. */
PGR_KERNEL void PGR_ON(lower_bounds)(pgr_nj *nj, int64_t newest)
{
    const double *restrict merged = nj->merged, *restrict idle = nj->idle;
    double *restrict bound = nj->bound;
    const double fall = PGR_ON(least_difference)(nj->old_mean, nj->mean, nj->n_slots);
    const double newest_mean = nj->mean[newest];
    for (int64_t k = 0; k < newest; k++) bound[k] += fall;
    bound[newest] = -INFINITY;
    for (int64_t k = newest + 1, n = nj->n_slots; k < n; k++)
        bound[k] = PGR_MIN(merged[k] - newest_mean + idle[k], bound[k] + fall);
}

PGR_KERNEL void PGR_ON(add_row)(double *restrict sum, const double *restrict row, int64_t n)
{
    for (int64_t k = 0; k < n; k++) sum[k] += row[k];
}
