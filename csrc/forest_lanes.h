/* The forest's vector operations on 32-bit lanes, defined afresh for each instruction set.
 *
 * BITS holds LANES words and REAL as many floats. Every operation gives the same lane values on
 * every path; floats are never fused, so scores and their ties agree bit for bit. */

#undef LANES
#undef BITS
#undef REAL
#undef bits_load
#undef bits_store
#undef bits_all
#undef bits_and
#undef bits_add
#undef bits_mul
#undef bits_positive
#undef bits_to_high
#undef bits_from_high
#undef bits_count_parts
#undef bits_sum_parts
#undef bits_or_where
#undef bits_where_greater
#undef real_of
#undef real_all
#undef real_add
#undef real_sub
#undef real_mul
#undef real_div
#undef real_max

/* bits_count_parts: a popcount, perhaps still byte by byte; add up to 31, then bits_sum_parts.
 * bits_to_high, bits_from_high: shifts by 16 bits.
 * bits_positive(a): an integer with a bit for each lane above zero.
 * bits_or_where(a, b, source, test): a | b in lanes where source has the single bit `test`.
 * bits_where_greater(x, y, a, b): a in lanes where x > y, else b.
 * least_at_peak(scores, numbers): the least number among the lanes with the highest score. */

#if PGR_PATH == PGR_AVX512

#define LANES 16
#define BITS __m512i
#define REAL __m512
#define bits_load(p) _mm512_loadu_si512(p)
#define bits_store(p, a) _mm512_storeu_si512(p, a)
#define bits_all(x) _mm512_set1_epi32((int)(x))
#define bits_and _mm512_and_si512
#define bits_add _mm512_add_epi32
#define bits_mul _mm512_mullo_epi32
#define bits_from_high(a) _mm512_srli_epi32(a, 16)
#define bits_to_high(a) _mm512_slli_epi32(a, 16)
#define bits_positive(a) ((uint32_t)_mm512_test_epi32_mask(a, a))
#define bits_count_parts _mm512_popcnt_epi32
#define bits_sum_parts(a) (a)
#define bits_or_where(a, b, source, test) \
    _mm512_mask_or_epi32(a, _mm512_test_epi32_mask(source, test), a, b)
#define bits_where_greater(x, y, a, b) \
    _mm512_mask_blend_epi32(_mm512_cmp_ps_mask(x, y, _CMP_GT_OQ), b, a)
#define real_of _mm512_cvtepi32_ps
#define real_all _mm512_set1_ps
#define real_add _mm512_add_ps
#define real_sub _mm512_sub_ps
#define real_mul _mm512_mul_ps
#define real_div _mm512_div_ps
#define real_max _mm512_max_ps

PGR_HELPER uint32_t PGR_ON(least_at_peak)(REAL scores, BITS numbers)
{
    REAL peak = real_all(_mm512_reduce_max_ps(scores));
    return _mm512_mask_reduce_min_epu32(_mm512_cmp_ps_mask(scores, peak, _CMP_EQ_OQ), numbers);
}

#elif PGR_PATH == PGR_AVX2

#define LANES 8
#define BITS __m256i
#define REAL __m256
#define bits_load(p) _mm256_loadu_si256((const __m256i *)(p))
#define bits_store(p, a) _mm256_storeu_si256((__m256i *)(p), a)
#define bits_all(x) _mm256_set1_epi32((int)(x))
#define bits_and _mm256_and_si256
#define bits_add _mm256_add_epi32
#define bits_mul _mm256_mullo_epi32
#define bits_from_high(a) _mm256_srli_epi32(a, 16)
#define bits_to_high(a) _mm256_slli_epi32(a, 16)
#define bits_positive(a) \
    ((uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(a, bits_all(0)))))
#define bits_count_parts count_by_nibbles
#define bits_sum_parts(a) \
    _mm256_madd_epi16(_mm256_maddubs_epi16(a, _mm256_set1_epi8(1)), _mm256_set1_epi16(1))
#define bits_or_where(a, b, source, test) \
    _mm256_or_si256(a, bits_and(b, _mm256_cmpeq_epi32(bits_and(source, test), test)))
#define bits_where_greater(x, y, a, b) \
    _mm256_blendv_epi8(b, a, _mm256_castps_si256(_mm256_cmp_ps(x, y, _CMP_GT_OQ)))
#define real_of _mm256_cvtepi32_ps
#define real_all _mm256_set1_ps
#define real_add _mm256_add_ps
#define real_sub _mm256_sub_ps
#define real_mul _mm256_mul_ps
#define real_div _mm256_div_ps
#define real_max _mm256_max_ps

PGR_HELPER BITS count_by_nibbles(BITS a)
{
    const BITS table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const BITS nibble = _mm256_set1_epi8(15);
    return bits_add(_mm256_shuffle_epi8(table, bits_and(a, nibble)),
                    _mm256_shuffle_epi8(table, bits_and(_mm256_srli_epi16(a, 4), nibble)));
}

PGR_HELPER uint32_t PGR_ON(least_at_peak)(REAL scores, BITS numbers)
{
    REAL peak = real_max(scores, _mm256_permute2f128_ps(scores, scores, 1));
    peak = real_max(peak, _mm256_shuffle_ps(peak, peak, 0x4E));
    peak = real_max(peak, _mm256_shuffle_ps(peak, peak, 0xB1));
    BITS least = bits_where_greater(peak, scores, bits_all(UINT32_MAX), numbers);
    least = _mm256_min_epu32(least, _mm256_permute2x128_si256(least, least, 1));
    least = _mm256_min_epu32(least, _mm256_shuffle_epi32(least, 0x4E));
    least = _mm256_min_epu32(least, _mm256_shuffle_epi32(least, 0xB1));
    return (uint32_t)_mm_cvtsi128_si32(_mm256_castsi256_si128(least));
}

#elif PGR_PATH == PGR_NEON

#define LANES 4
#define BITS uint32x4_t
#define REAL float32x4_t
#define bits_load vld1q_u32
#define bits_store vst1q_u32
#define bits_all vdupq_n_u32
#define bits_and vandq_u32
#define bits_add vaddq_u32
#define bits_mul vmulq_u32
#define bits_from_high(a) vshrq_n_u32(a, 16)
#define bits_to_high(a) vshlq_n_u32(a, 16)
#define bits_positive(a) \
    vaddvq_u32(bits_and(vtstq_u32(a, a), bits_load(((const uint32_t[]){1, 2, 4, 8}))))
#define bits_count_parts(a) vreinterpretq_u32_u8(vcntq_u8(vreinterpretq_u8_u32(a)))
#define bits_sum_parts(a) vpaddlq_u16(vpaddlq_u8(vreinterpretq_u8_u32(a)))
#define bits_or_where(a, b, source, test) vbslq_u32(b, vtstq_u32(source, test), a)
#define bits_where_greater(x, y, a, b) vbslq_u32(vcgtq_f32(x, y), a, b)
#define real_of vcvtq_f32_u32
#define real_all vdupq_n_f32
#define real_add vaddq_f32
#define real_sub vsubq_f32
#define real_mul vmulq_f32
#define real_div vdivq_f32
#define real_max vmaxq_f32

PGR_INLINE uint32_t PGR_ON(least_at_peak)(REAL scores, BITS numbers)
{
    return vminvq_u32(vorrq_u32(numbers, vcgtq_f32(real_all(vmaxvq_f32(scores)), scores)));
}

#else

#define LANES 1
#define BITS uint32_t
#define REAL float
#define bits_load(p) (*(p))
#define bits_store(p, a) (*(p) = (a))
#define bits_all(x) ((uint32_t)(x))
#define bits_and(a, b) ((a) & (b))
#define bits_add(a, b) ((a) + (b))
#define bits_mul(a, b) ((a) * (b))
#define bits_from_high(a) ((a) >> 16)
#define bits_to_high(a) ((a) << 16)
#define bits_positive(a) ((uint32_t)((a) != 0))
#define bits_count_parts(a) ((uint32_t)pgr_popcount(a))
#define bits_sum_parts(a) (a)
#define bits_or_where(a, b, source, test) ((a) | ((b) & (0u - (((source) & (test)) != 0))))
#define bits_where_greater(x, y, a, b) ((x) > (y) ? (a) : (b))
#define real_of(a) ((float)(int32_t)(a))
#define real_all(x) (x)
#define real_add(a, b) ((a) + (b))
#define real_sub(a, b) ((a) - (b))
#define real_mul(a, b) ((a) * (b))
#define real_div(a, b) ((a) / (b))
#define real_max(a, b) ((a) > (b) ? (a) : (b))

PGR_INLINE uint32_t PGR_ON(least_at_peak)(REAL score, BITS number)
{
    (void)score;
    return number;
}

#endif
