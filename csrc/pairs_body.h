#include "simd/lines.h"

#include "pairs_adders.h"
#include "pairs_product.h"

/* Symmetric counts keep one set of lines for both sides. */
PGR_HELPER side *PGR_ON(lines_of)(pgr_pairs *pairs, int s)
{
    return &pairs->sides[pairs->symmetric ? 0 : s];
}

PGR_HELPER pgr_line *PGR_ON(strip)(const side *own, int which, int64_t strip)
{
    return (pgr_line *)own->lines[which] + strip * CHUNK_LINES;
}

/* Which of a line's bits stand for samples, when `n_samples` of them are left. */
PGR_HELPER void PGR_ON(sample_mask)(pgr_line *mask, int64_t n_samples)
{
    for (int w = 0; w < LINE_WORDS; w++, n_samples -= 64)
        mask->words[w] = n_samples >= 64 ? ~0ull : n_samples <= 0 ? 0 : (1ull << n_samples) - 1;
}

/* Fill one cut's lines for a side, and add how many samples are inside and missing to `n_bits`.
 * `masks` are the sample masks of a full strip and of the last. */
PGR_HELPER void PGR_ON(write_cut)(const side *own, int slot, const uint8_t *planes, int64_t stride,
                                  int n_planes, const int32_t *cut, const pgr_line masks[2],
                                  int64_t n_bits[2])
{
    const int64_t n_bytes = PGR_CEIL_DIV(own->n_samples, 8);
    vec counts = vec_fill(0); /* inside in the low half of each word, missing in the high */
    for (int64_t strip = 0; strip < own->n_strips; strip++) {
        pgr_line bits[MAX_PLANES];
        for (int p = 0; p < n_planes; p++)
            PGR_ON(read_line)(&bits[p], planes + p * stride + strip * LINE_BYTES,
                              n_bytes - strip * LINE_BYTES);
        for (int w = 0; w < LINE_WORDS; w += VEC_WORDS) {
            const vec samples = vec_load(&masks[strip == own->n_strips - 1].words[w]);
            vec missing = samples, inside = vec_fill(0);
            for (int p = 0; p < n_planes; p++)
                missing = vec_andnot(missing, vec_load(&bits[p].words[w]));
            for (int c = 1; c <= cut[0]; c++) {
                vec same = samples;
                for (int p = 0; p < n_planes; p++) {
                    vec wanted = vec_fill(0 - (uint64_t)(cut[c] >> p & 1));
                    same = vec_andnot(same, vec_xor(vec_load(&bits[p].words[w]), wanted));
                }
                inside = vec_or(inside, same);
            }
            vec_store(&PGR_ON(strip)(own, INSIDE, strip)[slot].words[w], inside);
            vec_store(&PGR_ON(strip)(own, MISSING, strip)[slot].words[w], missing);
            counts = vec_add(counts, vec_add(vec_popcount(inside), vec_shl(vec_popcount(missing), 32)));
        }
    }
    uint64_t total = vec_sum(counts);
    n_bits[INSIDE] = (int64_t)(total & 0xffffffff);
    n_bits[MISSING] = (int64_t)(total >> 32);
}

/* Swap inside for outside. Missing samples stay out if `called_only`. */
PGR_HELPER void PGR_ON(turn_cut)(const side *own, int slot, const pgr_line masks[2],
                                 bool called_only)
{
    for (int64_t strip = 0; strip < own->n_strips; strip++) {
        pgr_line *inside = PGR_ON(strip)(own, INSIDE, strip) + slot;
        const pgr_line *missing = PGR_ON(strip)(own, MISSING, strip) + slot;
        for (int w = 0; w < LINE_WORDS; w += VEC_WORDS) {
            vec all = vec_load(&masks[strip == own->n_strips - 1].words[w]);
            if (called_only) all = vec_andnot(all, vec_load(&missing->words[w]));
            vec_store(&inside->words[w], vec_andnot(all, vec_load(&inside->words[w])));
        }
    }
}

/* Add 2^level x (side s's `sparse` lines) x (the other side's `dense` lines) to s's counters. */
PGR_KERNEL void PGR_ON(multiply)(pgr_pairs *pairs, int s, int sparse, int dense, int level,
                                 int n_digits)
{
    const side *own = PGR_ON(lines_of)(pairs, s), *other = PGR_ON(lines_of)(pairs, !s);
    if (!own->n_bits[sparse] || !other->n_bits[dense]) return;
    if (s) pairs->mirrored = true;
    for (int64_t strip = 0; strip < own->n_strips; strip++) {
        const int n_samples = (int)PGR_MIN(LINE_BITS, own->n_samples - strip * LINE_BITS);
        list lists[LINE_BITS];
        PGR_ON(list_cuts)(pairs, PGR_ON(strip)(own, sparse, strip), n_samples, lists);
        /* A symmetric count needs only the strips on and above the diagonal. */
        const int64_t first = pairs->symmetric && s == 0 ? strip : 0;
        const int64_t last = pairs->symmetric && s == 1 ? strip : other->n_strips - 1;
        for (int64_t across = first; across <= last; across++) {
            pgr_line *counters = (pgr_line *)pairs->sides[s].counters +
                                 (across * even(own->n_samples) + strip * LINE_BITS) * DIGITS;
            for (int i = 0; i < n_samples; i++, counters += DIGITS) {
                if (i + 1 < n_samples)
                    for (int d = 0; d < n_digits; d++) pgr_prefetch(counters + DIGITS + d);
                PGR_ON(add_listed)(counters + level, n_digits - level,
                                   PGR_ON(strip)(other, dense, across), lists[i], pairs->carries);
            }
        }
    }
}

PGR_KERNEL void PGR_ON(count_chunk)(pgr_pairs *pairs)
{
    int n_digits = 10; /* the adder trees reach this far whatever the count */
    while (3 * pairs->n_cuts >> n_digits) n_digits++;
    const list linear = pad_list(pairs->linear, pairs->n_linear);
    for (int s = 0; s < 2 - pairs->symmetric; s++) {
        const side *own = &pairs->sides[s];
        for (int64_t strip = 0; own->n_bits[INSIDE] && strip < own->n_strips; strip++)
            PGR_ON(add_listed)((pgr_line *)own->margins + strip * 2 * DIGITS, n_digits,
                               PGR_ON(strip)(own, INSIDE, strip), linear, pairs->carries);
    }
    const bool separated = pairs->mode == PGR_PAIRS_SEPARATED;
    PGR_ON(multiply)(pairs, 0, INSIDE, INSIDE, separated, n_digits);
    if (separated) {
        /* Either factor of the two cross products can be the listed one: take the rarer. */
        const int64_t *rows = pairs->sides[0].n_bits, *columns = pairs->sides[1].n_bits;
        const int sparse =
            rows[MISSING] + columns[MISSING] <= rows[INSIDE] + columns[INSIDE] ? MISSING : INSIDE;
        for (int s = 0; s < 2; s++) PGR_ON(multiply)(pairs, s, sparse, !sparse, 0, n_digits);
    }
    for (int s = 0; s < 2; s++) pairs->sides[s].n_bits[INSIDE] = pairs->sides[s].n_bits[MISSING] = 0;
    pairs->filled = pairs->n_linear = 0;
}

/* Turn the newest cut if that makes it sparser, and take it into the chunk. */
PGR_HELPER void PGR_ON(keep_cut)(pgr_pairs *pairs, int64_t n_bits[2][2], pgr_line masks[2][2])
{
    const bool separated = pairs->mode == PGR_PAIRS_SEPARATED;
    const int n_sides = 2 - pairs->symmetric;
    int64_t outside[2], gain = 0;
    for (int s = 0; s < n_sides; s++) {
        outside[s] = pairs->sides[s].n_samples - n_bits[s][INSIDE] - separated * n_bits[s][MISSING];
        gain += n_bits[s][INSIDE] - outside[s];
    }
    for (int s = 0; s < n_sides; s++) {
        if (gain > 0) PGR_ON(turn_cut)(&pairs->sides[s], pairs->filled, masks[s], separated);
        pairs->sides[s].n_bits[INSIDE] += gain > 0 ? outside[s] : n_bits[s][INSIDE];
        pairs->sides[s].n_bits[MISSING] += n_bits[s][MISSING];
    }
    /* Both inside a turned cut is 1 - x_i - x_j + x_i x_j; of an unturned one, just x_i x_j. */
    pairs->linear[pairs->n_linear] = (uint16_t)(pairs->filled * LINE_WORDS);
    pairs->n_linear += separated || gain > 0;
    pairs->n_turned += gain > 0;
    pairs->n_cuts++;
    if (++pairs->filled == CHUNK) PGR_ON(count_chunk)(pairs);
}

PGR_KERNEL int PGR_ON(add_markers)(pgr_pairs *pairs, const pgr_cut_calls *calls[2],
                                   const int32_t *kinds, int64_t n_markers)
{
    const int n_sides = 2 - pairs->symmetric;
    pgr_line masks[2][2];
    int64_t plane[2] = {0, 0};
    for (int s = 0; s < 2; s++) {
        const side *own = &pairs->sides[s];
        PGR_ON(sample_mask)(&masks[s][0], LINE_BITS);
        PGR_ON(sample_mask)(&masks[s][1], own->n_samples - (own->n_strips - 1) * LINE_BITS);
    }
    for (int64_t marker = 0; marker < n_markers; marker++) {
        const int32_t *rule[2], *cut[2];
        for (int s = 0; s < 2; s++) {
            rule[s] = calls[s]->rules + calls[s]->rule_starts[kinds[marker]];
            cut[s] = rule[s] + 2;
            if (rule[s][0] > MAX_PLANES || plane[s] + rule[s][0] > calls[s]->n_planes ||
                rule[s][1] != rule[0][1])
                return PGR_ERR_ARGUMENT;
            /* A band of a wide matrix is too scattered for the hardware to fetch ahead. */
            for (int64_t p = plane[s] + 16; p < PGR_MIN(plane[s] + 16 + rule[s][0], calls[s]->n_planes); p++)
                for (int64_t strip = 0; strip < pairs->sides[s].n_strips; strip++)
                    pgr_prefetch(calls[s]->planes + p * calls[s]->stride + strip * LINE_BYTES);
        }
        if (pairs->n_cuts + rule[0][1] > MAX_CUTS) return PGR_ERR_LIMIT;
        for (int c = 0; c < rule[0][1]; c++) {
            int64_t n_bits[2][2];
            for (int s = 0; s < n_sides; s++) {
                const uint8_t *planes = calls[s]->planes + plane[s] * calls[s]->stride;
                const side *own = &pairs->sides[s];
                if (rule[s][0] == 2) /* a constant lets the compiler unroll the usual case */
                    PGR_ON(write_cut)(own, pairs->filled, planes, calls[s]->stride, 2, cut[s],
                                      masks[s], n_bits[s]);
                else
                    PGR_ON(write_cut)(own, pairs->filled, planes, calls[s]->stride, rule[s][0],
                                      cut[s], masks[s], n_bits[s]);
                cut[s] += 1 + cut[s][0];
            }
            PGR_ON(keep_cut)(pairs, n_bits, masks);
        }
        for (int s = 0; s < 2; s++) plane[s] += rule[s][0];
    }
    return PGR_OK;
}

/* Two neighbouring counters are 64 lines, so one transpose turns them into integers. */
PGR_HELPER void PGR_ON(read_counters)(const pgr_line *counters, uint32_t counts[2][LINE_BITS])
{
    pgr_line both[64];
    PGR_ON(transpose_lines)(counters, both);
    for (int w = 0; w < LINE_WORDS; w++) {
        for (int b = 0; b < 64; b++) {
            counts[0][64 * w + b] = (uint32_t)both[b].words[w];
            counts[1][64 * w + b] = (uint32_t)(both[b].words[w] >> 32);
        }
    }
}

PGR_KERNEL void PGR_ON(finish)(pgr_pairs *pairs, double weight, double *sums)
{
    enum { GROUP = 16 }; /* samples read together, so that mirrored writes fill cache lines */
    PGR_ON(count_chunk)(pairs);
    uint32_t counts[GROUP][LINE_BITS];
    for (int s = 0; s < 2; s++) {
        const side *own = PGR_ON(lines_of)(pairs, s);
        for (int64_t strip = 0; strip < own->n_strips; strip++) {
            PGR_ON(read_counters)((pgr_line *)own->margins + strip * 2 * DIGITS, counts);
            memcpy(pairs->sides[s].terms + strip * LINE_BITS, counts[0], sizeof counts[0]);
        }
    }
    const bool separated = pairs->mode == PGR_PAIRS_SEPARATED;
    const double constant = separated ? 0 : weight * (double)pairs->n_turned;
    const double factor = separated ? weight : -weight;
    const int64_t width = pairs->sides[1].n_samples;

    for (int s = 0; s < 1 + pairs->mirrored; s++) {
        const side *own = &pairs->sides[s], *other = &pairs->sides[!s];
        for (int64_t across = 0; across < other->n_strips; across++) {
            const int64_t left = across * LINE_BITS;
            const int n_across = (int)PGR_MIN(LINE_BITS, other->n_samples - left);
            for (int64_t top = 0; top < own->n_samples; top += GROUP) {
                const int64_t strip = top / LINE_BITS;
                if (pairs->symmetric && (s ? across > strip : across < strip)) continue;
                const int n_down = (int)PGR_MIN(GROUP, own->n_samples - top);
                const pgr_line *counters =
                    (pgr_line *)own->counters + (across * even(own->n_samples) + top) * DIGITS;
                for (int i = 0; i < n_down; i += 2)
                    PGR_ON(read_counters)(counters + i * DIGITS, counts + i);
                if (s == 0) {
                    for (int i = 0; i < n_down; i++) {
                        const double base = constant + factor * own->terms[top + i];
                        for (int j = 0; j < n_across; j++)
                            sums[(top + i) * width + left + j] +=
                                base + factor * ((double)other->terms[left + j] - counts[i][j]);
                    }
                } else {
                    for (int j = 0; j < n_across; j++)
                        for (int i = 0; i < n_down; i++)
                            sums[(left + j) * width + top + i] -= factor * counts[i][j];
                }
            }
        }
    }
    if (!pairs->symmetric) return;
    for (int64_t top = LINE_BITS; top < width; top += GROUP)
        for (int64_t j = 0; j < top - top % LINE_BITS; j++)
            for (int64_t i = top; i < PGR_MIN(top + GROUP, width); i++)
                sums[i * width + j] = sums[j * width + i];
}
