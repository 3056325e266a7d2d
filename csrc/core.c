#include "core.h"

#include <stdlib.h>

#include "simd/platform.h"

#ifdef _MSC_VER
#include <intrin.h> /* also for clang-cl, which platform.h treats as clang */
#elif PGR_X86
#include <cpuid.h>
#endif

const char *pgr_status_message(int status)
{
    switch (status) {
    case PGR_OK: return "no error";
    case PGR_ERR_MEMORY: return "out of memory";
    case PGR_ERR_ARGUMENT: return "invalid argument";
    case PGR_ERR_INPUT: return "malformed input";
    case PGR_ERR_LIMIT: return "past a size limit";
    default: return "unknown status";
    }
}

#if PGR_X86
enum { EAX, EBX, ECX, EDX };

static void read_cpuid(unsigned leaf, unsigned registers[4])
{
#ifdef _MSC_VER
    __cpuidex((int *)registers, (int)leaf, 0);
#else
    __cpuid_count(leaf, 0, registers[EAX], registers[EBX], registers[ECX], registers[EDX]);
#endif
}

/* Which register files the operating system saves across context switches. */
static unsigned saved_registers(void)
{
#ifdef _MSC_VER
    return (unsigned)_xgetbv(0);
#else
    unsigned low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#endif
}

static bool has_all(unsigned flags, unsigned wanted) { return (flags & wanted) == wanted; }

pgr_simd pgr_simd_best(void)
{
    const unsigned popcnt_osxsave_avx = 1u << 23 | 1u << 27 | 1u << 28;
    const unsigned bmi1_avx2_bmi2 = 1u << 3 | 1u << 5 | 1u << 8;
    const unsigned f_dq_bw_vl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;
    const unsigned vbmi_vbmi2_bitalg_vpopcntdq = 1u << 1 | 1u << 6 | 1u << 12 | 1u << 14;
    const unsigned ymm_state = 0x06, zmm_state = 0xe6;
    unsigned highest[4], basic[4], extended[4];

    read_cpuid(0, highest);
    read_cpuid(1, basic);
    if (highest[EAX] < 7 || !has_all(basic[ECX], popcnt_osxsave_avx)) return PGR_SIMD_PORTABLE;
    read_cpuid(7, extended);
    unsigned saved = saved_registers();
    if (!has_all(saved, ymm_state) || !has_all(extended[EBX], bmi1_avx2_bmi2))
        return PGR_SIMD_PORTABLE;
    bool avx512 = has_all(saved, zmm_state) && has_all(extended[EBX], f_dq_bw_vl) &&
                  has_all(extended[ECX], vbmi_vbmi2_bitalg_vpopcntdq);
    return avx512 ? PGR_SIMD_AVX512 : PGR_SIMD_AVX2;
}
#else
pgr_simd pgr_simd_best(void) { return PGR_ARM ? PGR_SIMD_NEON : PGR_SIMD_PORTABLE; }
#endif

bool pgr_simd_supported(pgr_simd simd)
{
    return simd == PGR_SIMD_NEON ? PGR_ARM : simd <= pgr_simd_best();
}

const char *pgr_simd_name(pgr_simd simd)
{
    static const char *const names[PGR_SIMD_COUNT] = {"portable", "neon", "avx2", "avx512"};
    return simd < PGR_SIMD_COUNT ? names[simd] : "unknown";
}

/* calloc gets large blocks already zeroed, so untouched pages cost nothing; no aligned
 * allocator promises that. The byte before the block says how far it was moved. */
enum { ALIGNMENT = 64 };

void *pgr_allocate(size_t count, size_t size)
{
    if (size && count > (SIZE_MAX - ALIGNMENT) / size) return NULL;
    uint8_t *start = calloc(count * size + ALIGNMENT, 1);
    if (!start) return NULL;
    size_t shift = ALIGNMENT - (uintptr_t)start % ALIGNMENT;
    start[shift - 1] = (uint8_t)shift;
    return start + shift;
}

void pgr_free(void *memory)
{
    uint8_t *block = memory;
    if (block) free(block - block[-1]);
}
