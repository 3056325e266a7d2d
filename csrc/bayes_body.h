/* The loops over lanes have a constant length and no branches, so compilers vectorise them. The
 * two that run once per listed sample are written in vectors of 32-bit lanes, to be sure. */
#if PGR_PATH == PGR_AVX512
PGR_HELPER vec PGR_ON(add_lanes)(vec a, vec b) { return _mm512_add_epi32(a, b); }
PGR_HELPER vec PGR_ON(widen)(const int8_t *bytes)
{
    return _mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)bytes));
}
#elif PGR_PATH == PGR_AVX2
PGR_HELPER vec PGR_ON(add_lanes)(vec a, vec b) { return _mm256_add_epi32(a, b); }
PGR_HELPER vec PGR_ON(widen)(const int8_t *bytes)
{
    return _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
}
#elif PGR_PATH == PGR_NEON
PGR_HELPER vec PGR_ON(add_lanes)(vec a, vec b)
{
    return vreinterpretq_u64_u32(vaddq_u32(vreinterpretq_u32_u64(a), vreinterpretq_u32_u64(b)));
}
PGR_HELPER vec PGR_ON(widen)(const int8_t *bytes)
{
    uint32_t four;
    memcpy(&four, bytes, sizeof four);
    return vreinterpretq_u64_s32(vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(four)))));
}
#else
PGR_HELPER vec PGR_ON(add_lanes)(vec a, vec b)
{
    return (uint32_t)(a + b) | ((a >> 32) + (b >> 32)) << 32;
}
PGR_HELPER vec PGR_ON(widen)(const int8_t *bytes)
{
    return (uint32_t)bytes[0] | (uint64_t)bytes[1] << 32;
}
#endif

/* ---- Listing a marker's samples by code ---- */

/* Set the bits of the samples that have `code`, and return how many they are. */
PGR_HELPER int64_t PGR_ON(match_code)(const uint64_t *restrict planes, int n_planes,
                                      int64_t n_samples, int32_t code, uint64_t *restrict matches)
{
    const int64_t n_words = PGR_CEIL_DIV(n_samples, 64);
    for (int64_t w = 0; w < n_words; w++) matches[w] = ~0ull;
    matches[n_words - 1] >>= -n_samples & 63;
    for (int bit = 0; bit < n_planes; bit++) {
        const uint64_t flip = code >> bit & 1 ? 0 : ~0ull;
        for (int64_t w = 0; w < n_words; w++) matches[w] &= planes[bit * n_words + w] ^ flip;
    }
    int64_t count = 0;
    for (int64_t w = 0; w < n_words; w++) count += pgr_popcount(matches[w]);
    return count;
}

PGR_HELPER int64_t PGR_ON(count_before)(const uint64_t *matches, int64_t end)
{
    int64_t count = end % 64 ? pgr_popcount(matches[end / 64] << (-end & 63)) : 0;
    for (int64_t w = 0; w < end / 64; w++) count += pgr_popcount(matches[w]);
    return count;
}

/* May write up to 16 places past the list's end. */
PGR_HELPER void PGR_ON(list_bits)(const uint64_t *matches, int64_t n_words, uint32_t *list)
{
    for (int64_t w = 0; w < n_words; w++) {
#if PGR_PATH == PGR_AVX512
        const __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
        for (int first = 0; first < 64; first += 16) {
            const __mmask16 bits = (__mmask16)(matches[w] >> first);
            const __m512i samples = _mm512_add_epi32(lanes, _mm512_set1_epi32((int)w * 64 + first));
            vec_store(list, _mm512_maskz_compress_epi32(bits, samples));
            list += pgr_popcount(bits);
        }
#else
        for (uint64_t bits = matches[w]; bits; bits &= bits - 1)
            *list++ = (uint32_t)(w * 64 + pgr_lowest_bit(bits));
#endif
    }
}

/* Append marker m to the chunk, unless it would give all groups the same term. */
PGR_HELPER void PGR_ON(list_marker)(const pgr_bayes_calls *calls, const pgr_bayes_groups *groups,
                                    int64_t m, const uint8_t *planes, workspace *work)
{
    const int64_t n = calls->n_samples, n_words = PGR_CEIL_DIV(n, 64), bytes = PGR_CEIL_DIV(n, 8);
    const int32_t levels = calls->levels[m];
    const int n_planes = bit_length(levels);
    uint64_t *const words = work->words, *const matches = words + MAX_PLANES * n_words;
    for (int bit = 0; bit < n_planes; bit++)
        memcpy(words + bit * n_words, planes + bit * bytes, (size_t)bytes);

    int32_t commonest = 0;
    int64_t most = 0, called = groups->n_reference - groups->leave_out;
    for (int32_t code = 0; code <= levels; code++) {
        const int64_t count = PGR_ON(match_code)(words, n_planes, n, code, matches);
        if (code == 0) called -= PGR_ON(count_before)(matches, groups->n_reference);
        if (count > most) most = count, commonest = code;
    }
    if (most == n && groups->model != PGR_BAYES_LAPLACE) return;

    marker *const out = &work->markers[work->n_markers];
    const int32_t first = work->n_markers++ ? out[-1].end : 0;
    *out = (marker){first, first, -1, groups->model == PGR_BAYES_LAPLACE ? (float)levels : 1};
    uint32_t *listed = first ? work->runs[first - 1].end : work->samples;
    for (int32_t turn = 0; turn <= levels; turn++) {
        const int32_t code = turn == 0 ? commonest : turn - (turn <= commonest);
        const int64_t count = PGR_ON(match_code)(words, n_planes, n, code, matches);
        if (count == 0) continue;
        run next = {listed, listed, code != 0, 0, 1};
        if (turn > 0) {
            PGR_ON(list_bits)(matches, n_words, listed);
            next.end = listed += count;
        }
        if (code == 0) {
            out->missing = out->end;
        } else if (groups->model == PGR_BAYES_GAUSSIAN) {
            next.halves = calls->halves[calls->first_half[m] + code];
        } else if (groups->model == PGR_BAYES_FREQUENCY) {
            const int64_t others = PGR_ON(count_before)(matches, groups->n_reference) - groups->leave_out;
            next.scored = others > 0;
            if (next.scored) next.prior = (float)others / (float)called;
        }
        work->runs[out->end++] = next;
    }
}

/* ---- One term ---- */

/* log(a / b) for positive a and b, to about 1e-7. The C library's log is not vectorised, and
 * differs between platforms in the last bit. */
PGR_HELPER float PGR_ON(log_ratio)(float a, float b)
{
    uint32_t a_bits, b_bits;
    memcpy(&a_bits, &a, sizeof a);
    memcpy(&b_bits, &b, sizeof b);
    /* Take the nearest power of two out of the ratio, which leaves |s| <= 1/5. */
    const uint32_t exponent = (a_bits - b_bits + 0x400000) & 0xff800000;
    a_bits -= exponent;
    memcpy(&a, &a_bits, sizeof a);
    const float s = (a - b) / (a + b), s2 = s * s;
    const float series = s * (2 + s2 * (2.0f / 3 + s2 * (2.0f / 5 + s2 * (2.0f / 7))));
    return (float)(int32_t)exponent * (0.69314718f / 0x800000) + series;
}

PGR_HELPER int32_t PGR_ON(categorical_term)(int32_t count, int32_t called, float prior, float total)
{
    /* Leaving a sample out of a group that lacks it can give -1. That term is never used. */
    const float numerator = (float)abs(count) + prior, denominator = (float)abs(called) + total;
    return (int32_t)(PGR_ON(log_ratio)(numerator, denominator) * CATEGORICAL_SCALE);
}

PGR_HELPER int32_t PGR_ON(choose)(bool condition, int32_t yes, int32_t no)
{
    return no ^ ((yes ^ no) & -(int32_t)condition);
}

/* Compilers turn a choice between floats into a branch, in case the other side traps. */
PGR_HELPER float PGR_ON(choose_float)(bool condition, float yes, float no)
{
    int32_t yes_bits, no_bits;
    memcpy(&yes_bits, &yes, sizeof yes);
    memcpy(&no_bits, &no, sizeof no);
    yes_bits = PGR_ON(choose)(condition, yes_bits, no_bits);
    memcpy(&yes, &yes_bits, sizeof yes);
    return yes;
}

/* x, sum and squares are in halves of a dosage. e1071 puts 0.001 in the place of a standard
 * deviation of zero, and of a density that underflows. */
PGR_HELPER int32_t PGR_ON(gaussian_term)(int32_t x, int32_t called, int32_t sum, double squares)
{
    const int32_t thresholded = (int32_t)(-6.9077553f * GAUSSIAN_SCALE); /* log(0.001) */
    const int32_t peak = (int32_t)(5.9888167f * GAUSSIAN_SCALE); /* at the mean, with sd 0.001 */
    const float underflow = 1488.8801f; /* the z^2 past which R's dnorm gives zero */

    const float spread = (float)(called * squares - (double)sum * sum); /* n (n - 1) variance */
    const bool varies = (spread > 0) & (called > 1);
    const int32_t offset = called * x - sum;
    const float n = (float)PGR_ON(choose)(varies, called, 2);
    const float safe_spread = PGR_ON(choose_float)(varies, spread, 1);
    const float z2 = (float)offset * (float)offset * (n - 1) / (n * safe_spread);
    const float safe_z2 = PGR_ON(choose_float)(z2 < underflow, z2, 0);
    const float log_variance = PGR_ON(log_ratio)(safe_spread, 4 * n * (n - 1));
    const float log_density = -0.91893853f - 0.5f * (log_variance + safe_z2); /* -log(2 pi) / 2 */
    const int32_t term = (int32_t)(log_density * GAUSSIAN_SCALE);
    return PGR_ON(choose)(varies, PGR_ON(choose)(z2 < underflow, term, thresholded),
                          PGR_ON(choose)(offset == 0, peak, thresholded));
}

/* ---- One chunk of markers against one tile of groups ---- */

#ifndef FOR_LANES
#define FOR_LANES _Pragma("GCC unroll 1") for (int lane = 0; lane < width; lane++)
#define VEC_LANES (VEC_BYTES / 4)
#define FOR_VECS PGR_UNROLL for (int v = 0; v < width / VEC_LANES; v++)
typedef struct {
    int32_t called[MAX_WIDTH], sum[MAX_WIDTH];
    double squares[MAX_WIDTH];
} totals;
#endif

/* Count each run's samples in each group. */
PGR_HELPER void PGR_ON(count_runs)(const workspace *work, const marker *site, const int32_t *sizes,
                                   const int8_t *members, int64_t stride, const int width)
{
    int32_t rest[MAX_WIDTH];
    FOR_LANES rest[lane] = sizes[lane];
    for (int32_t r = site->first + 1; r < site->end; r++) {
        int32_t *restrict count = work->counts + (r - site->first) * width;
        vec negated[MAX_WIDTH / VEC_LANES];
        FOR_VECS negated[v] = vec_fill(0);
        for (const uint32_t *s = work->runs[r].first; s < work->runs[r].end; s++) {
            const int8_t *member = members + *s * stride;
            FOR_VECS negated[v] = PGR_ON(add_lanes)(negated[v], PGR_ON(widen)(member + v * VEC_LANES));
        }
        FOR_VECS vec_store(count + v * VEC_LANES, negated[v]);
        FOR_LANES count[lane] = -count[lane], rest[lane] -= count[lane];
    }
    FOR_LANES work->counts[lane] = rest[lane];
}

PGR_HELPER void PGR_ON(total_runs)(const workspace *work, const marker *site, const int32_t *sizes,
                                   bool moments, totals *restrict all, const int width)
{
    FOR_LANES all->called[lane] = sizes[lane];
    if (site->missing >= 0) {
        const int32_t *restrict missing = work->counts + (site->missing - site->first) * width;
        FOR_LANES all->called[lane] -= missing[lane];
    }
    if (!moments) return;
    FOR_LANES all->sum[lane] = 0, all->squares[lane] = 0;
    for (int32_t r = site->first; r < site->end; r++) {
        const int32_t x = work->runs[r].halves;
        const int32_t *restrict count = work->counts + (r - site->first) * width;
        FOR_LANES {
            all->sum[lane] += x * count[lane];
            all->squares[lane] += (double)(x * x) * count[lane];
        }
    }
}

/* A run's term in each group, after taking `own` (0 or 1) of the run's samples out of it. */
PGR_HELPER void PGR_ON(run_terms)(bool gaussian, const marker *site, run code,
                                  const int32_t *restrict count, const totals *restrict all,
                                  int32_t own, int32_t *restrict terms, const int width)
{
    const int32_t x = code.halves;
    const float total = site->prior_total;
    if (!code.scored) {
        FOR_LANES terms[lane] = 0;
    } else if (gaussian) {
        FOR_LANES terms[lane] = PGR_ON(gaussian_term)(x, all->called[lane] - own, all->sum[lane] - own * x, all->squares[lane] - own * x * x);
    } else {
        FOR_LANES terms[lane] = PGR_ON(categorical_term)(count[lane] - own, all->called[lane] - own, code.prior, total);
    }
}

/* Add `term` to each of the run's samples, and `extra` too in the groups that it belongs to. */
PGR_HELPER void PGR_ON(add_to_run)(run code, const int32_t *term, const int32_t *extra,
                                   const int8_t *members, int64_t stride, int32_t *sums,
                                   const int width)
{
    vec terms[MAX_WIDTH / VEC_LANES], extras[MAX_WIDTH / VEC_LANES];
    FOR_VECS terms[v] = vec_load(term + v * VEC_LANES), extras[v] = vec_load(extra + v * VEC_LANES);
    for (const uint32_t *s = code.first; s < code.end; s++) {
        const int8_t *member = members + *s * stride;
        int32_t *sum = sums + (int64_t)*s * width;
        FOR_VECS {
            const vec own = vec_and(extras[v], PGR_ON(widen)(member + v * VEC_LANES));
            const vec change = PGR_ON(add_lanes)(terms[v], own);
            vec_store(sum + v * VEC_LANES, PGR_ON(add_lanes)(vec_load(sum + v * VEC_LANES), change));
        }
    }
}

PGR_HELPER void PGR_ON(score_tile)(const pgr_bayes_groups *groups, const workspace *work,
                                   int64_t n_samples, int64_t left, int64_t *scores, const int width)
{
    const bool gaussian = groups->model == PGR_BAYES_GAUSSIAN;
    const int64_t stride = groups->n_groups;
    const int8_t *const members = groups->members + left;
    /* Terms for a sample outside the group, and what a member gets on top of that. */
    int32_t shared[MAX_WIDTH] = {0}, shared_extra[MAX_WIDTH] = {0};
    int32_t common[MAX_WIDTH] = {0}, common_extra[MAX_WIDTH] = {0};
    for (const marker *site = work->markers; site < work->markers + work->n_markers; site++) {
        totals all;
        PGR_ON(count_runs)(work, site, work->sizes + left, members, stride, width);
        PGR_ON(total_runs)(work, site, work->sizes + left, gaussian, &all, width);
        for (int32_t r = site->first; r < site->end; r++) {
            const run code = work->runs[r];
            const int32_t *count = work->counts + (r - site->first) * width;
            int32_t term[MAX_WIDTH], extra[MAX_WIDTH];
            PGR_ON(run_terms)(gaussian, site, code, count, &all, 0, term, width);
            if (groups->leave_out) {
                PGR_ON(run_terms)(gaussian, site, code, count, &all, 1, extra, width);
                FOR_LANES extra[lane] -= term[lane];
            } else {
                FOR_LANES extra[lane] = 0;
            }
            if (r == site->first) {
                FOR_LANES shared[lane] += common[lane] = term[lane];
                FOR_LANES shared_extra[lane] += common_extra[lane] = extra[lane];
                continue;
            }
            FOR_LANES term[lane] -= common[lane], extra[lane] -= common_extra[lane];
            PGR_ON(add_to_run)(code, term, extra, members, stride, work->sums, width);
        }
    }
    for (int64_t s = 0; s < n_samples; s++) {
        const int8_t *restrict member = members + s * stride;
        int32_t *restrict sum = work->sums + s * width;
        int64_t *restrict score = scores + s * stride + left;
        FOR_LANES {
            score[lane] += (int64_t)sum[lane] + (shared[lane] + (shared_extra[lane] & member[lane]));
            sum[lane] = 0;
        }
    }
}

PGR_KERNEL void PGR_ON(add_scores)(const pgr_bayes_calls *calls, const pgr_bayes_groups *groups,
                                   workspace *work, int64_t *scores)
{
    const int64_t n = calls->n_samples, n_groups = groups->n_groups;
    for (int64_t s = 0; s < n; s++)
        for (int64_t g = 0; g < n_groups; g++) work->sizes[g] -= groups->members[s * n_groups + g];

    const uint8_t *planes = calls->planes;
    for (int64_t m = 0; m < calls->n_markers;) {
        for (work->n_markers = 0; m < calls->n_markers && work->n_markers < CHUNK_MARKERS; m++) {
            PGR_ON(list_marker)(calls, groups, m, planes, work);
            planes += bit_length(calls->levels[m]) * PGR_CEIL_DIV(n, 8);
        }
        int64_t left = 0;
        for (; n_groups - left >= 64; left += 64) PGR_ON(score_tile)(groups, work, n, left, scores, 64);
        for (; n_groups - left >= 32; left += 32) PGR_ON(score_tile)(groups, work, n, left, scores, 32);
        if (left < n_groups) PGR_ON(score_tile)(groups, work, n, left, scores, 16);
    }
}
