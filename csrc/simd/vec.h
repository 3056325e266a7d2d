/* A vector of 64-bit words, defined once per path. Loads and stores need no alignment.
 *
 *     vec_andnot(a, b)      a & ~b
 *     vec_select(m, a, b)   the bits of a where m is set, else those of b
 *     vec_shl, vec_shr, vec_add, vec_popcount     act on each word
 *     vec_sum(a)            the words added up */
#ifndef vec
#define vec PGR_ON(vec)
#define vec_load PGR_ON(vec_load)
#define vec_store PGR_ON(vec_store)
#define vec_fill PGR_ON(vec_fill)
#define vec_and PGR_ON(vec_and)
#define vec_or PGR_ON(vec_or)
#define vec_xor PGR_ON(vec_xor)
#define vec_andnot PGR_ON(vec_andnot)
#define vec_select PGR_ON(vec_select)
#define vec_shl PGR_ON(vec_shl)
#define vec_shr PGR_ON(vec_shr)
#define vec_add PGR_ON(vec_add)
#define vec_popcount PGR_ON(vec_popcount)
#define vec_sum PGR_ON(vec_sum)
#define VEC_WORDS (VEC_BYTES / 8)
#endif

#if PGR_PATH == PGR_AVX512
#define VEC_BYTES 64
typedef __m512i vec;
PGR_HELPER vec vec_load(const void *from) { return _mm512_loadu_si512(from); }
PGR_HELPER void vec_store(void *to, vec a) { _mm512_storeu_si512(to, a); }
PGR_HELPER vec vec_fill(uint64_t word) { return _mm512_set1_epi64((long long)word); }
PGR_HELPER vec vec_and(vec a, vec b) { return _mm512_and_si512(a, b); }
PGR_HELPER vec vec_or(vec a, vec b) { return _mm512_or_si512(a, b); }
PGR_HELPER vec vec_xor(vec a, vec b) { return _mm512_xor_si512(a, b); }
PGR_HELPER vec vec_andnot(vec a, vec b) { return _mm512_andnot_si512(b, a); }
PGR_HELPER vec vec_select(vec m, vec a, vec b) { return _mm512_ternarylogic_epi64(m, a, b, 0xca); }
PGR_HELPER vec vec_shl(vec a, int bits) { return _mm512_slli_epi64(a, (unsigned)bits); }
PGR_HELPER vec vec_shr(vec a, int bits) { return _mm512_srli_epi64(a, (unsigned)bits); }
PGR_HELPER vec vec_add(vec a, vec b) { return _mm512_add_epi64(a, b); }
PGR_HELPER vec vec_popcount(vec a) { return _mm512_popcnt_epi64(a); }

#elif PGR_PATH == PGR_AVX2
#define VEC_BYTES 32
typedef __m256i vec;
PGR_HELPER vec vec_load(const void *from) { return _mm256_loadu_si256((const __m256i *)from); }
PGR_HELPER void vec_store(void *to, vec a) { _mm256_storeu_si256((__m256i *)to, a); }
PGR_HELPER vec vec_fill(uint64_t word) { return _mm256_set1_epi64x((long long)word); }
PGR_HELPER vec vec_and(vec a, vec b) { return _mm256_and_si256(a, b); }
PGR_HELPER vec vec_or(vec a, vec b) { return _mm256_or_si256(a, b); }
PGR_HELPER vec vec_xor(vec a, vec b) { return _mm256_xor_si256(a, b); }
PGR_HELPER vec vec_andnot(vec a, vec b) { return _mm256_andnot_si256(b, a); }
PGR_HELPER vec vec_select(vec m, vec a, vec b) { return vec_or(vec_and(a, m), vec_andnot(b, m)); }
PGR_HELPER vec vec_shl(vec a, int bits) { return _mm256_slli_epi64(a, bits); }
PGR_HELPER vec vec_shr(vec a, int bits) { return _mm256_srli_epi64(a, bits); }
PGR_HELPER vec vec_add(vec a, vec b) { return _mm256_add_epi64(a, b); }
PGR_HELPER vec vec_popcount(vec a)
{
    const vec bits_in_nibble = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const vec nibble = _mm256_set1_epi8(0x0f);
    vec low = _mm256_shuffle_epi8(bits_in_nibble, vec_and(a, nibble));
    vec high = _mm256_shuffle_epi8(bits_in_nibble, vec_and(vec_shr(a, 4), nibble));
    return _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
}

#elif PGR_PATH == PGR_NEON
#define VEC_BYTES 16
typedef uint64x2_t vec;
PGR_HELPER vec vec_load(const void *from) { return vreinterpretq_u64_u8(vld1q_u8(from)); }
PGR_HELPER void vec_store(void *to, vec a) { vst1q_u8(to, vreinterpretq_u8_u64(a)); }
PGR_HELPER vec vec_fill(uint64_t word) { return vdupq_n_u64(word); }
PGR_HELPER vec vec_and(vec a, vec b) { return vandq_u64(a, b); }
PGR_HELPER vec vec_or(vec a, vec b) { return vorrq_u64(a, b); }
PGR_HELPER vec vec_xor(vec a, vec b) { return veorq_u64(a, b); }
PGR_HELPER vec vec_andnot(vec a, vec b) { return vbicq_u64(a, b); }
PGR_HELPER vec vec_select(vec m, vec a, vec b) { return vbslq_u64(m, a, b); }
PGR_HELPER vec vec_shl(vec a, int bits) { return vshlq_u64(a, vdupq_n_s64(bits)); }
PGR_HELPER vec vec_shr(vec a, int bits) { return vshlq_u64(a, vdupq_n_s64(-bits)); }
PGR_HELPER vec vec_add(vec a, vec b) { return vaddq_u64(a, b); }
PGR_HELPER vec vec_popcount(vec a)
{
    return vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vcntq_u8(vreinterpretq_u8_u64(a)))));
}

#else
#define VEC_BYTES 8
typedef uint64_t vec;
PGR_HELPER vec vec_load(const void *from) { return pgr_load_word(from); }
PGR_HELPER void vec_store(void *to, vec a) { memcpy(to, &a, sizeof a); }
PGR_HELPER vec vec_fill(uint64_t word) { return word; }
PGR_HELPER vec vec_and(vec a, vec b) { return a & b; }
PGR_HELPER vec vec_or(vec a, vec b) { return a | b; }
PGR_HELPER vec vec_xor(vec a, vec b) { return a ^ b; }
PGR_HELPER vec vec_andnot(vec a, vec b) { return a & ~b; }
PGR_HELPER vec vec_select(vec m, vec a, vec b) { return (a & m) | (b & ~m); }
PGR_HELPER vec vec_shl(vec a, int bits) { return a << bits; }
PGR_HELPER vec vec_shr(vec a, int bits) { return a >> bits; }
PGR_HELPER vec vec_add(vec a, vec b) { return a + b; }
PGR_HELPER vec vec_popcount(vec a) { return (vec)pgr_popcount(a); }
#endif

PGR_HELPER uint64_t vec_sum(vec a)
{
    uint64_t words[VEC_WORDS], total = 0;
    vec_store(words, a);
    for (int w = 0; w < VEC_WORDS; w++) total += words[w];
    return total;
}
