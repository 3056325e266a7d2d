/* A `vec` seen as bytes, for inclusion in the body of a text parser.
 *
 *     bytes_equal(a, c)     0xff where a byte of a is c, else 0
 *     bytes_bits(a)         bit i is the top bit of byte i
 *     bytes_even(a, b)      bytes 0, 2, 4... of a and then of b; bytes_odd likewise
 *     bytes_find(text, c)   bit i says whether text[i] is c, for 64 bytes */
#ifndef bytes_equal
#define bytes_equal PGR_ON(bytes_equal)
#define bytes_bits PGR_ON(bytes_bits)
#define bytes_even PGR_ON(bytes_even)
#define bytes_odd PGR_ON(bytes_odd)
#define bytes_find PGR_ON(bytes_find)
#define EACH_BYTE(value) (0x0101010101010101u * (uint8_t)(value))
#endif

#if PGR_PATH == PGR_AVX512
PGR_HELPER vec bytes_equal(vec a, char c)
{
    return _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, _mm512_set1_epi8(c)));
}
PGR_HELPER uint64_t bytes_bits(vec a) { return _mm512_movepi8_mask(a); }
PGR_HELPER vec PGR_ON(alternate_bytes)(vec a, vec b, int first)
{
    const vec steps = vec_shl(_mm512_setr_epi64(0, EACH_BYTE(1), EACH_BYTE(2), EACH_BYTE(3),
                                                EACH_BYTE(4), EACH_BYTE(5), EACH_BYTE(6),
                                                EACH_BYTE(7)), 4);
    const vec evens = vec_add(steps, vec_fill(0x0e0c0a0806040200));
    return _mm512_permutex2var_epi8(a, vec_add(evens, vec_fill(EACH_BYTE(first))), b);
}
PGR_HELPER vec bytes_even(vec a, vec b) { return PGR_ON(alternate_bytes)(a, b, 0); }
PGR_HELPER vec bytes_odd(vec a, vec b) { return PGR_ON(alternate_bytes)(a, b, 1); }

#elif PGR_PATH == PGR_AVX2
PGR_HELPER vec bytes_equal(vec a, char c) { return _mm256_cmpeq_epi8(a, _mm256_set1_epi8(c)); }
PGR_HELPER uint64_t bytes_bits(vec a) { return (uint32_t)_mm256_movemask_epi8(a); }
PGR_HELPER vec bytes_even(vec a, vec b)
{
    const vec low = _mm256_set1_epi16(0xff);
    return _mm256_permute4x64_epi64(_mm256_packus_epi16(vec_and(a, low), vec_and(b, low)), 0xd8);
}
PGR_HELPER vec bytes_odd(vec a, vec b)
{
    vec packed = _mm256_packus_epi16(_mm256_srli_epi16(a, 8), _mm256_srli_epi16(b, 8));
    return _mm256_permute4x64_epi64(packed, 0xd8);
}

#elif PGR_PATH == PGR_NEON
PGR_HELPER vec bytes_equal(vec a, char c)
{
    return vreinterpretq_u64_u8(vceqq_u8(vreinterpretq_u8_u64(a), vdupq_n_u8((uint8_t)c)));
}
/* Weigh each 0xff by its place among eight, so that sums of neighbours make a mask. */
PGR_HELPER uint8x16_t PGR_ON(weighed)(vec flags)
{
    return vreinterpretq_u8_u64(vec_and(flags, vec_fill(0x8040201008040201)));
}
PGR_HELPER uint64_t bytes_bits(vec a)
{
    uint8x16_t sums = PGR_ON(weighed)(vreinterpretq_u64_u8(vcltzq_s8(vreinterpretq_s8_u64(a))));
    for (int round = 0; round < 3; round++) sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u16(vreinterpretq_u16_u8(sums), 0);
}
PGR_HELPER vec bytes_even(vec a, vec b)
{
    return vreinterpretq_u64_u8(vuzp1q_u8(vreinterpretq_u8_u64(a), vreinterpretq_u8_u64(b)));
}
PGR_HELPER vec bytes_odd(vec a, vec b)
{
    return vreinterpretq_u64_u8(vuzp2q_u8(vreinterpretq_u8_u64(a), vreinterpretq_u8_u64(b)));
}

#else
PGR_HELPER vec bytes_equal(vec a, char c)
{
    const uint64_t low = EACH_BYTE(0x7f), differs = a ^ EACH_BYTE(c);
    return (~(((differs & low) + low) | differs | low) >> 7) * 0xff;
}
PGR_HELPER uint64_t bytes_bits(vec a) { return (a & EACH_BYTE(0x80)) * 0x0002040810204081 >> 56; }
PGR_HELPER uint32_t PGR_ON(even_half)(uint64_t word)
{
    word &= 0x00ff00ff00ff00ff;
    word = (word | word >> 8) & 0x0000ffff0000ffff;
    return (uint32_t)(word | word >> 16);
}
PGR_HELPER vec bytes_even(vec a, vec b)
{
    return PGR_ON(even_half)(a) | (uint64_t)PGR_ON(even_half)(b) << 32;
}
PGR_HELPER vec bytes_odd(vec a, vec b) { return bytes_even(a >> 8, b >> 8); }
#endif

PGR_HELPER uint64_t bytes_find(const char *text, char c)
{
#if PGR_PATH == PGR_AVX512
    return _mm512_cmpeq_epi8_mask(vec_load(text), _mm512_set1_epi8(c));
#elif PGR_PATH == PGR_NEON
    uint8x16_t parts[4];
    for (int k = 0; k < 4; k++) parts[k] = PGR_ON(weighed)(bytes_equal(vec_load(text + 16 * k), c));
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
#else
    uint64_t found = 0;
    PGR_UNROLL
    for (int at = 0; at < 64; at += VEC_BYTES)
        found |= bytes_bits(bytes_equal(vec_load(text + at), c)) << at;
    return found;
#endif
}
