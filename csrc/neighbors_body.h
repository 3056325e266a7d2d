/* A bit for each of 16 distances that is within the row's bound or its column's. */
PGR_HELPER unsigned PGR_ON(within)(const double *distances, double row, const double *columns)
{
    unsigned bits = 0;
#if PGR_PATH == PGR_AVX512
    for (int k = 0; k < 16; k += 8) {
        __m512d bounds = _mm512_max_pd(_mm512_set1_pd(row), _mm512_loadu_pd(columns + k));
        bits |= (unsigned)_mm512_cmp_pd_mask(_mm512_loadu_pd(distances + k), bounds, _CMP_LE_OQ) << k;
    }
#elif PGR_PATH == PGR_AVX2
    for (int k = 0; k < 16; k += 4) {
        __m256d bounds = _mm256_max_pd(_mm256_set1_pd(row), _mm256_loadu_pd(columns + k));
        __m256d near = _mm256_cmp_pd(_mm256_loadu_pd(distances + k), bounds, _CMP_LE_OQ);
        bits |= (unsigned)_mm256_movemask_pd(near) << k;
    }
#elif PGR_PATH == PGR_NEON
    uint64x2_t found = vdupq_n_u64(0), places = vcombine_u64(vcreate_u64(1), vcreate_u64(2));
    for (int k = 0; k < 16; k += 2, places = vshlq_n_u64(places, 2)) {
        float64x2_t bounds = vmaxq_f64(vdupq_n_f64(row), vld1q_f64(columns + k));
        found = vorrq_u64(found, vandq_u64(vcleq_f64(vld1q_f64(distances + k), bounds), places));
    }
    bits = (unsigned)vaddvq_u64(found);
#else
    for (int k = 0; k < 16; k++) bits |= (unsigned)(distances[k] <= PGR_MAX(row, columns[k])) << k;
#endif
    return bits;
}

PGR_KERNEL int PGR_ON(offer_tile)(pgr_nearest *nearest, const pgr_tile *tile,
                                  const uint8_t *allowed, int flags)
{
    double no_bounds[16];
    for (int k = 0; k < 16; k++) no_bounds[k] = -INFINITY;
    const bool mirror = flags & PGR_OFFER_MIRROR;
    for (int64_t i = 0; i < tile->n_rows; i++) {
        const int64_t row = tile->first_row + i;
        const double *distances = tile->distances + i * tile->stride;
        for (int64_t j = 0; j < tile->n_columns; j += 16) {
            const int64_t left = tile->first_column + j;
            unsigned bits = j + 16 > tile->n_columns
                                ? (1u << (tile->n_columns - j)) - 1
                                : PGR_ON(within)(distances + j, nearest->bounds[row],
                                                 mirror ? nearest->bounds + left : no_bounds);
            for (; bits; bits &= bits - 1) {
                const int k = pgr_lowest_bit(bits);
                const int64_t column = left + k;
                if (flags & PGR_OFFER_SKIP_SELF && row == column) continue;
                int status = PGR_OK;
                if (!allowed || allowed[column]) status = keep(nearest, row, column, distances[j + k]);
                if (!status && mirror && (!allowed || allowed[row]))
                    status = keep(nearest, column, row, distances[j + k]);
                if (status) return status;
            }
        }
    }
    return PGR_OK;
}
