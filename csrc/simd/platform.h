/* What differs between compilers and CPUs, below the level of vectors. Little-endian only. */
#ifndef PGR_PLATFORM_H
#define PGR_PLATFORM_H

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) || defined(_M_X64)
#define PGR_X86 1
#include <immintrin.h>
#else
#define PGR_X86 0
#endif

#if defined(__aarch64__) || defined(_M_ARM64)
#define PGR_ARM 1
#include <arm_neon.h>
#else
#define PGR_ARM 0
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "pgrfast needs a little-endian CPU"
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define PGR_INLINE static __forceinline
#define PGR_TARGET(features)
#define PGR_UNROLL
#define pgr_prefetch(address) ((void)(address))

PGR_INLINE int pgr_lowest_bit(uint64_t word)
{
    unsigned long index;
    _BitScanForward64(&index, word);
    return (int)index;
}

PGR_INLINE int pgr_popcount(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555u;
    word = (word & 0x3333333333333333u) + (word >> 2 & 0x3333333333333333u);
    return (int)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);
}
#else
#define PGR_INLINE static inline __attribute__((always_inline, unused))
#define PGR_TARGET(features) __attribute__((target(features)))
#define PGR_UNROLL _Pragma("GCC unroll 64")
#define pgr_prefetch(address) __builtin_prefetch(address)
#define pgr_lowest_bit(word) __builtin_ctzll(word) /* the word must not be zero */
#define pgr_popcount(word) __builtin_popcountll(word)
#endif

#define PGR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PGR_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PGR_CEIL_DIV(a, b) (((a) + (b) - 1) / (b))

PGR_INLINE uint64_t pgr_load_word(const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

#endif
