/* The sparse x dense product of pairs.c: list each sample's cuts, and add up the listed lines. */
#ifndef SQUARE_LINES
/* One more than a transposed square needs, so that the squares fall in different cache sets. */
#define SQUARE_LINES 65

typedef struct {
    const uint16_t *words; /* the first word of each listed line */
    int n_batches;
} list;

PGR_INLINE list pad_list(uint16_t *words, int length)
{
    for (int k = 0; k < BATCH; k++) words[length + k] = CHUNK * LINE_WORDS;
    return (list){words, PGR_CEIL_DIV(length, BATCH)};
}
#endif

/* Append the lines of the set bits, bit 0 being the line at `first_word`. */
PGR_HELPER uint16_t *PGR_ON(list_bits)(const byte_lists *table, uint16_t *out, uint64_t bits,
                                       int first_word)
{
#if PGR_PATH == PGR_AVX512
    (void)table;
    const int count = pgr_popcount(bits);
    const __m512i ramp = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    const __m512i first = _mm512_set1_epi16((short)first_word);
    /* The merging form: on Zen 4 and 5 the zeroing one waits for its output register. */
    __m512i places = _mm512_mask_compress_epi8(ramp, bits, ramp);
    __m512i low = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(places));
    vec_store(out, _mm512_add_epi16(_mm512_slli_epi16(low, 3), first));
    if (count > 32) {
        __m512i high = _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(places, 1));
        vec_store(out + 32, _mm512_add_epi16(_mm512_slli_epi16(high, 3), first));
    }
    return out + count;
#else
    if (!bits) return out;
    PGR_UNROLL
    for (int byte = 0; byte < 8; byte++, bits >>= 8) {
        uint16_t words[8];
        for (int k = 0; k < 8; k++)
            words[k] = (uint16_t)(table->words[bits & 0xff][k] + first_word + 8 * LINE_WORDS * byte);
        memcpy(out, words, sizeof words);
        out += table->lengths[bits & 0xff];
    }
    return out;
#endif
}

/* For each sample of a strip, list the chunk's cuts in which its bit is set. */
PGR_KERNEL void PGR_ON(list_cuts)(pgr_pairs *pairs, pgr_line *lines, int n_samples, list *lists)
{
    pgr_line *squares = pairs->by_sample;
    const int n_squares = PGR_CEIL_DIV(pairs->filled, 64);
    memset(lines + pairs->filled, 0, (size_t)(64 * n_squares - pairs->filled) * LINE_BYTES);
    for (int q = 0; q < n_squares; q++)
        PGR_ON(transpose_lines)(lines + 64 * q, squares + SQUARE_LINES * q);
    uint16_t *start = pairs->lists;
    for (int i = 0; i < n_samples; i++) {
        uint16_t *end = start;
        for (int q = 0; q < n_squares; q++)
            end = PGR_ON(list_bits)(&pairs->bits_of_byte, end,
                                    squares[SQUARE_LINES * q + i % 64].words[i / 64],
                                    64 * LINE_WORDS * q);
        lists[i] = pad_list(start, (int)(end - start));
        start += BATCH * lists[i].n_batches;
    }
}

/* Add batches of lines to a counter's four lowest digits, and write a line of sixteens for each.
 * Lines that are not `listed` in `words` are consecutive, and then `sixteens` may be `lines`. */
PGR_HELPER void PGR_ON(add_batches)(pgr_line *counter, const pgr_line *lines, bool listed,
                                    const uint16_t *words, int n_batches, pgr_line *sixteens)
{
    const uint64_t *base = (const uint64_t *)lines;
    vec digits[LINE_VECS][4];
    for (int v = 0; v < LINE_VECS; v++)
        for (int d = 0; d < 4; d++) digits[v][d] = vec_load(&counter[d].words[v * VEC_WORDS]);
    for (size_t batch = 0; batch < (size_t)n_batches; batch++) {
        const uint64_t *in[BATCH];
        PGR_UNROLL
        for (size_t k = 0; k < BATCH; k++)
            in[k] = base + (listed ? words[batch * BATCH + k] : (batch * BATCH + k) * LINE_WORDS);
#if PGR_PATH != PGR_AVX512
        /* A batch takes too many instructions for the CPU to see the next one's loads coming. */
        for (size_t k = 0; listed && k < BATCH; k++)
            pgr_prefetch(base + words[(batch + 1) * BATCH + k]);
#endif
        PGR_ON(add_batch)(digits, in, &sixteens[batch]);
    }
    for (int v = 0; v < LINE_VECS; v++)
        for (int d = 0; d < 4; d++) vec_store(&counter[d].words[v * VEC_WORDS], digits[v][d]);
}

/* Add the listed lines to a counter, of which `n_digits` can be non-zero afterwards. */
PGR_KERNEL void PGR_ON(add_listed)(pgr_line *counter, int n_digits, const pgr_line *lines,
                                   list listed, pgr_line *carries)
{
    if (!listed.n_batches) return;
    const int n_rounds = PGR_CEIL_DIV(listed.n_batches, BATCH);
    memset(carries + BATCH * (n_rounds - 1), 0, BATCH * LINE_BYTES);
    PGR_ON(add_batches)(counter, lines, true, listed.words, listed.n_batches, carries);
    PGR_ON(add_batches)(counter + 4, carries, false, NULL, n_rounds, carries);
    for (int round = 0; round < n_rounds; round++) {
        for (int w = 0; w < LINE_WORDS; w += VEC_WORDS) {
            vec carry = vec_load(&carries[round].words[w]);
            for (int d = 8; d < n_digits; d++) {
                vec digit = vec_load(&counter[d].words[w]);
                vec_store(&counter[d].words[w], vec_xor(digit, carry));
                carry = vec_and(digit, carry);
            }
        }
    }
}
