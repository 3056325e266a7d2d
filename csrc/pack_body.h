#include "simd/lines.h"

PGR_KERNEL void PGR_ON(transpose_bits)(const uint8_t *bits, int64_t n_rows, int64_t n_columns,
                                       uint8_t *transposed)
{
    const int64_t in_bytes = PGR_CEIL_DIV(n_columns, 8), out_bytes = PGR_CEIL_DIV(n_rows, 8);
    /* 512 x 512 bits at a time, so that both sides move whole cache lines. */
    pgr_line square[LINE_WORDS][64];
    for (int64_t top = 0; top < n_rows; top += LINE_BITS) {
        const int64_t height = PGR_MIN(LINE_BITS, n_rows - top);
        const int n_words = (int)PGR_CEIL_DIV(height, 64);
        for (int64_t left = 0; left < n_columns; left += LINE_BITS) {
            for (int w = 0; w < n_words; w++) {
                for (int r = 0; r < 64; r++) {
                    int64_t row = PGR_MIN(top + 64 * w + r, n_rows - 1);
                    int64_t bytes = 64 * w + r < height ? in_bytes - left / 8 : 0;
                    PGR_ON(read_line)(&square[w][r], bits + row * in_bytes + left / 8, bytes);
                }
                PGR_ON(transpose_lines)(square[w], square[w]);
            }
            for (int64_t c = 0; c < PGR_MIN(LINE_BITS, n_columns - left); c++) {
                uint8_t *out = transposed + (left + c) * out_bytes + top / 8;
                int64_t bytes = PGR_CEIL_DIV(height, 8);
                int w = 0;
                for (; bytes >= 8; w++, out += 8, bytes -= 8)
                    memcpy(out, &square[w][c % 64].words[c / 64], 8);
                for (int b = 0; b < bytes; b++)
                    out[b] = (uint8_t)(square[w][c % 64].words[c / 64] >> 8 * b);
            }
        }
    }
}

PGR_KERNEL void PGR_ON(count_row_bits)(const uint8_t *bits, int64_t n_rows, int64_t row_bytes,
                                       int64_t *counts)
{
    for (int64_t row = 0; row < n_rows; row++, bits += row_bytes) {
        vec total = vec_fill(0);
        for (int64_t at = 0; at < row_bytes; at += LINE_BYTES) {
            pgr_line line;
            PGR_ON(read_line)(&line, bits + at, row_bytes - at);
            for (int w = 0; w < LINE_WORDS; w += VEC_WORDS)
                total = vec_add(total, vec_popcount(vec_load(&line.words[w])));
        }
        counts[row] = (int64_t)vec_sum(total);
    }
}

/* Gather the even-numbered bits of each word into its low half. */
PGR_HELPER vec PGR_ON(even_bits)(vec bits)
{
    static const uint64_t masks[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f,
                                     0x00ff00ff00ff00ff, 0x0000ffff0000ffff};
    PGR_UNROLL
    for (int round = 0; round < 5; round++) {
        bits = vec_and(bits, vec_fill(masks[round]));
        bits = vec_or(bits, vec_shr(bits, 1 << round));
    }
    return bits;
}

/* One line of .bed pairs to half a line of each plane. The pairs 00, 01, 10 and 11 mean two
 * copies, missing, one copy and none, which are the codes 3, 0, 2 and 1. */
PGR_HELPER void PGR_ON(split_bed_line)(const pgr_line *pairs, uint8_t *low, uint8_t *high)
{
    pgr_line split[2];
    uint32_t halves[2][LINE_WORDS];
    for (int w = 0; w < LINE_WORDS; w += VEC_WORDS) {
        vec bits = vec_load(&pairs->words[w]), inverse = vec_xor(bits, vec_fill(~0ull));
        vec_store(&split[0].words[w], PGR_ON(even_bits)(vec_xor(inverse, vec_shr(bits, 1))));
        vec_store(&split[1].words[w], PGR_ON(even_bits)(inverse));
    }
    for (int plane = 0; plane < 2; plane++)
        for (int w = 0; w < LINE_WORDS; w++) halves[plane][w] = (uint32_t)split[plane].words[w];
    memcpy(low, halves[0], sizeof halves[0]);
    memcpy(high, halves[1], sizeof halves[1]);
}

PGR_KERNEL void PGR_ON(bed_to_planes)(const uint8_t *bed, int64_t n_markers, int64_t n_samples,
                                      uint8_t *planes)
{
    const int64_t bed_bytes = PGR_CEIL_DIV(n_samples, 4), plane_bytes = PGR_CEIL_DIV(n_samples, 8);
    const uint8_t used = (uint8_t)(0xff >> (-n_samples & 7));
    for (int64_t marker = 0; marker < n_markers; marker++, bed += bed_bytes) {
        uint8_t *low = planes + 2 * marker * plane_bytes, *high = low + plane_bytes;
        for (int64_t at = 0; at < plane_bytes; at += LINE_BYTES / 2) {
            pgr_line pairs;
            PGR_ON(read_line)(&pairs, bed + 2 * at, bed_bytes - 2 * at);
            if (plane_bytes - at >= LINE_BYTES / 2) {
                PGR_ON(split_bed_line)(&pairs, low + at, high + at);
            } else {
                uint8_t tails[2][LINE_BYTES / 2];
                PGR_ON(split_bed_line)(&pairs, tails[0], tails[1]);
                memcpy(low + at, tails[0], (size_t)(plane_bytes - at));
                memcpy(high + at, tails[1], (size_t)(plane_bytes - at));
            }
        }
        low[plane_bytes - 1] &= used;
        high[plane_bytes - 1] &= used;
    }
}
