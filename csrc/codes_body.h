#include "simd/bytes.h"

PGR_KERNEL void PGR_ON(gather_bit)(const uint8_t *codes, int64_t count, int bit, uint8_t *plane)
{
    int64_t at = 0;
    for (; at + VEC_BYTES <= count; at += VEC_BYTES) {
        const uint64_t bits = bytes_bits(vec_shl(vec_load(codes + at), 7 - bit));
        memcpy(plane + at / 8, &bits, VEC_BYTES / 8);
    }
    memset(plane + at / 8, 0, (size_t)PGR_CEIL_DIV(count - at, 8));
    for (; at < count; at++) plane[at / 8] |= (uint8_t)((codes[at] >> bit & 1) << at % 8);
}

/* 0xff in byte i where bit i of the plane is set. */
PGR_HELPER vec PGR_ON(flags_of_bits)(const uint8_t *plane)
{
#if PGR_PATH == PGR_AVX512
    return _mm512_movm_epi8(pgr_load_word(plane));
#else
    uint64_t repeated[VEC_WORDS];
    for (int w = 0; w < VEC_WORDS; w++) repeated[w] = EACH_BYTE(plane[w]);
    return bytes_equal(vec_andnot(vec_fill(0x8040201008040201), vec_load(repeated)), 0);
#endif
}

PGR_KERNEL void PGR_ON(spread_bit)(const uint8_t *plane, int64_t count, int bit, uint8_t *codes)
{
    const vec value = vec_fill(EACH_BYTE(1 << bit));
    int64_t at = 0;
    for (; at + VEC_BYTES <= count; at += VEC_BYTES) {
        const vec added = vec_and(PGR_ON(flags_of_bits)(plane + at / 8), value);
        vec_store(codes + at, vec_or(vec_load(codes + at), added));
    }
    for (; at < count; at++) codes[at] |= (uint8_t)((plane[at / 8] >> at % 8 & 1) << bit);
}

/* The loops below have no branches, so that compilers vectorise them. */
#define WHOLE_TO_CODES(name, whole)                                                        \
    PGR_KERNEL int PGR_ON(name)(const whole *restrict dosage, int64_t count,               \
                                uint8_t *restrict codes)                                   \
    {                                                                                      \
        whole largest = 0;                                                                 \
        for (int64_t at = 0; at < count; at++) {                                           \
            largest = PGR_MAX(largest, dosage[at]);                                        \
            codes[at] = (uint8_t)((uint8_t)PGR_MAX(dosage[at], -1) + 1);                   \
        }                                                                                  \
        return largest & ~PGR_NO_DOSAGE ? PGR_NO_DOSAGE : (int)largest;                    \
    }

/* Adding `units` rounds a small number to a whole one, which the sum's low bits then hold. */
#define REAL_TO_CODES(name, real, word, units)                                                 \
    PGR_KERNEL int PGR_ON(name)(const real *restrict dosage, int64_t count,                    \
                                uint8_t *restrict codes)                                       \
    {                                                                                          \
        word largest = 0;                                                                      \
        for (int64_t at = 0; at < count; at++) {                                               \
            const real shifted = dosage[at] + units;                                           \
            word whole;                                                                        \
            memcpy(&whole, &shifted, sizeof whole);                                            \
            const word known = -(word)(dosage[at] >= 0);                                       \
            const word valid = (shifted - units == dosage[at]) & (dosage[at] < PGR_NO_DOSAGE); \
            const word seen = (whole | (valid - 1)) & known & PGR_NO_DOSAGE;                   \
            largest = PGR_MAX(largest, seen);                                                  \
            codes[at] = (uint8_t)((seen + 1) & known);                                         \
        }                                                                                      \
        return (int)largest;                                                                   \
    }

WHOLE_TO_CODES(int8_to_codes, int8_t)
WHOLE_TO_CODES(int64_to_codes, int64_t)
REAL_TO_CODES(float_to_codes, float, int32_t, 0x1p23f)
REAL_TO_CODES(double_to_codes, double, int64_t, 0x1p52)
#undef WHOLE_TO_CODES
#undef REAL_TO_CODES
