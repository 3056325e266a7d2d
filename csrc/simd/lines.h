/* Operations on lines of 512 bits, for inclusion in a kernel body.
 *
 * A line is one cache line whatever the vector width, so layouts are the same on every path. */
#ifndef LINE_BITS
#define LINE_BITS 512
#define LINE_BYTES 64
#define LINE_WORDS 8
#define LINE_VECS (LINE_BYTES / VEC_BYTES)
typedef struct {
    uint64_t words[LINE_WORDS];
} pgr_line;
#endif

/* Read `bytes` bytes, up to a line's, and fill the rest with zeros. */
PGR_HELPER void PGR_ON(read_line)(pgr_line *line, const uint8_t *from, int64_t bytes)
{
#if PGR_PATH == PGR_AVX512
    __mmask64 present = bytes >= LINE_BYTES ? ~0ull : (1ull << bytes) - 1;
    vec_store(line, _mm512_maskz_loadu_epi8(present, from));
#else
    if (bytes >= LINE_BYTES) {
        memcpy(line, from, LINE_BYTES);
    } else {
        memset(line, 0, LINE_BYTES);
        memcpy(line, from, (size_t)bytes);
    }
#endif
}

/* Three rounds of a 64 x 64 bit transpose on eight rows that lie `unit` rows apart. */
PGR_HELPER void PGR_ON(swap_blocks)(vec rows[8], int unit, const uint64_t masks[3])
{
    PGR_UNROLL
    for (int round = 0; round < 3; round++) {
        const int step = 4 >> round;
        const vec low = vec_fill(masks[round]);
        PGR_UNROLL
        for (int r = 0; r < 8; r++) {
            if (r & step) continue;
            vec upper = rows[r], lower = rows[r + step];
            rows[r] = vec_select(low, upper, vec_shl(lower, step * unit));
            rows[r + step] = vec_select(low, vec_shr(upper, step * unit), lower);
        }
    }
}

/* Transpose eight 64 x 64 bit squares side by side: bit b of word w of line r becomes bit r of
 * word w of line b. `from` may equal `to`. */
PGR_HELPER void PGR_ON(transpose_lines)(const pgr_line from[64], pgr_line to[64])
{
    static const uint64_t coarse[3] = {0x00000000ffffffff, 0x0000ffff0000ffff, 0x00ff00ff00ff00ff};
    static const uint64_t fine[3] = {0x0f0f0f0f0f0f0f0f, 0x3333333333333333, 0x5555555555555555};
    vec rows[8];
    for (int w = 0; w < LINE_WORDS; w += VEC_WORDS) {
        for (int group = 0; group < 8; group++) {
            for (int r = 0; r < 8; r++) rows[r] = vec_load(&from[group + 8 * r].words[w]);
            PGR_ON(swap_blocks)(rows, 8, coarse);
            for (int r = 0; r < 8; r++) vec_store(&to[group + 8 * r].words[w], rows[r]);
        }
        for (int group = 0; group < 64; group += 8) {
            for (int r = 0; r < 8; r++) rows[r] = vec_load(&to[group + r].words[w]);
            PGR_ON(swap_blocks)(rows, 1, fine);
            for (int r = 0; r < 8; r++) vec_store(&to[group + r].words[w], rows[r]);
        }
    }
}
