/* Compile one kernel body for every instruction set that this CPU family has.
 *
 *     #define PGR_BODY "sums_body.h"      // holds: PGR_KERNEL int PGR_ON(sum)(...) { ... }
 *     #include "simd/each_path.h"
 *     int pgr_sum(pgr_simd simd, ...) { return PGR_DISPATCH(simd, sum)(...); }
 *
 * Inside a body:
 *     PGR_ON(name)     the name with this path's suffix, for everything that the body defines
 *     PGR_KERNEL       starts a function; PGR_HELPER starts one that is always inlined
 *     PGR_PATH         PGR_PORTABLE, PGR_NEON, PGR_AVX2 or PGR_AVX512, for `#if` around intrinsics
 *     vec, vec_*       the widest vector of bits, VEC_BYTES long, and its operations (vec.h)
 *
 * Include this file once per source file. */
#include "../core.h"
#include "platform.h"

#define PGR_PORTABLE 0
#define PGR_NEON 1
#define PGR_AVX2 2
#define PGR_AVX512 3

#define PGR_KERNEL static PGR_FEATURES
#define PGR_HELPER PGR_INLINE PGR_FEATURES

#define PGR_PATH PGR_PORTABLE
#define PGR_ON(name) name##_portable
#define PGR_FEATURES
#include "compile_path.h"

#if PGR_ARM
#define PGR_PATH PGR_NEON
#define PGR_ON(name) name##_neon
#define PGR_FEATURES
#include "compile_path.h"

#define PGR_DISPATCH(simd, name) ((simd) == PGR_SIMD_NEON ? name##_neon : name##_portable)

#elif PGR_X86
#define PGR_PATH PGR_AVX2
#define PGR_ON(name) name##_avx2
#define PGR_FEATURES PGR_TARGET("avx2,bmi,bmi2,popcnt")
#include "compile_path.h"

#define PGR_PATH PGR_AVX512
#define PGR_ON(name) name##_avx512
#define PGR_FEATURES                                                                       \
    PGR_TARGET("avx2,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,"       \
               "avx512vbmi2,avx512bitalg,avx512vpopcntdq")
#include "compile_path.h"

#define PGR_DISPATCH(simd, name)                                                           \
    ((simd) == PGR_SIMD_AVX512 ? name##_avx512                                             \
     : (simd) == PGR_SIMD_AVX2 ? name##_avx2                                               \
                               : name##_portable)

#else
#define PGR_DISPATCH(simd, name) ((void)(simd), name##_portable)
#endif
