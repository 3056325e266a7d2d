PGR_HELPER double PGR_ON(cell)(const void *distances, bool is_double, int64_t at)
{
    return is_double ? ((const double *)distances)[at] : ((const float *)distances)[at];
}

/* Magnitudes are compared by their bits, which puts NaN above infinity and vectorises. */
PGR_HELPER void PGR_ON(summarise_row)(const void *distances, bool is_double, int64_t start,
                                      int64_t n, nj_sample *sample)
{
    uint64_t fingerprint = 0;
    int64_t largest = 0;
    for (int64_t k = 0; k < n; k++) {
        const double value = PGR_ON(cell)(distances, is_double, start + k) + 0.0; /* no -0 */
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        largest = PGR_MAX(largest, (int64_t)(bits & INT64_MAX));
        const uint64_t mixed = (uint64_t)(uint32_t)(bits ^ bits >> 32) * 0x9e3779b1u;
        fingerprint += (uint64_t)(uint32_t)mixed * (mixed >> 32);
    }
    sample->fingerprint = fingerprint;
    memcpy(&sample->largest, &largest, sizeof largest);
}

/* Compare up to STRIP rows with their columns, so that both are read in whole cache lines. */
PGR_HELPER void PGR_ON(measure_skew)(pgr_nj *nj, bool is_double, int64_t top, int64_t height)
{
    const void *distances = nj->job.distances;
    const int64_t n = nj->job.n, width = is_double ? sizeof(double) : sizeof(float);
    double skew[STRIP];
    for (int64_t r = 0; r < height; r++)
        skew[r] = fabs(PGR_ON(cell)(distances, is_double, (top + r) * (n + 1)));
    for (int64_t k = 0; k < top + height; k++) {
        const char *ahead = (const char *)distances + (PGR_MIN(k + 16, n - 1) * n + top) * width;
        for (int64_t byte = 0; byte < height * width; byte += 64) pgr_prefetch(ahead + byte);
        pgr_prefetch(ahead + height * width - 1);
        for (int64_t r = 0; r < height; r++) {
            const double gap = fabs(PGR_ON(cell)(distances, is_double, (top + r) * n + k) -
                                    PGR_ON(cell)(distances, is_double, k * n + top + r));
            skew[r] = PGR_MAX(gap, skew[r]);
        }
    }
    for (int64_t r = 0; r < height; r++) nj->samples[top + r].skew = skew[r];
}

PGR_HELPER void PGR_ON(inspect_as)(pgr_nj *nj, bool is_double, int64_t begin, int64_t end)
{
    const int64_t n = nj->job.n;
    for (int64_t top = begin; top < end; top += STRIP) {
        const int64_t height = PGR_MIN(STRIP, end - top);
        for (int64_t row = top; row < top + height; row++)
            PGR_ON(summarise_row)(nj->job.distances, is_double, row * n, n, &nj->samples[row]);
        PGR_ON(measure_skew)(nj, is_double, top, height);
    }
}

PGR_KERNEL void PGR_ON(inspect)(pgr_nj *nj, int64_t begin, int64_t end)
{
    if (nj->job.is_double)
        PGR_ON(inspect_as)(nj, true, begin, end);
    else
        PGR_ON(inspect_as)(nj, false, begin, end);
}

/* Each slot's sum is left holding its row of the triangle; the column is added later. */
PGR_HELPER void PGR_ON(load_as)(pgr_nj *nj, bool is_double, int64_t begin, int64_t end)
{
    const int64_t n = nj->job.n, width = is_double ? sizeof(double) : sizeof(float);
    const int32_t *source = nj->source;
    const double scale = nj->scale;
    const char *distances = nj->job.distances;
    for (int64_t slot = begin; slot < end; slot++) {
        const char *from = distances + source[slot] * n * width;
        const char *next = distances + source[PGR_MIN(slot + 1, n - 1)] * n * width;
        double *restrict row = nj_row(nj, slot), sum = 0;
        /* The CPU cannot foresee reads in shuffled order, so the next row is fetched meanwhile. */
        for (int64_t left = 0, byte = 0; left < slot; left += STRIP) {
            for (int line = 0; line < STRIP / 2 && byte < n * width; line++, byte += 64)
                pgr_prefetch(next + byte);
            for (int64_t k = left; k < PGR_MIN(left + STRIP, slot); k++) {
                row[k] = (PGR_ON(cell)(from, is_double, source[k]) * scale + NJ_WHOLE) - NJ_WHOLE;
                sum += row[k];
            }
        }
        nj->sum[slot] = sum;
    }
}

PGR_KERNEL void PGR_ON(load)(pgr_nj *nj, int64_t begin, int64_t end)
{
    if (nj->job.is_double)
        PGR_ON(load_as)(nj, true, begin, end);
    else
        PGR_ON(load_as)(nj, false, begin, end);
}
