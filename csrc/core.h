/* Status codes and the choice of instruction set, which every kernel shares. */
#ifndef PGR_CORE_H
#define PGR_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a function that returns int returns. A kernel that fails leaks nothing. */
enum {
    PGR_OK = 0,
    PGR_ERR_MEMORY = -1,   /* an allocation failed */
    PGR_ERR_ARGUMENT = -2, /* the caller broke the function's stated conditions */
    PGR_ERR_INPUT = -3,    /* the data is malformed; the function's outputs say where */
    PGR_ERR_LIMIT = -4     /* the job is past a stated limit */
};

const char *pgr_status_message(int status);

/* Every path gives the same results, bit for bit. Pass only a path that the CPU supports. */
typedef enum {
    PGR_SIMD_PORTABLE,
    PGR_SIMD_NEON,
    PGR_SIMD_AVX2,   /* with BMI1, BMI2 and POPCNT */
    PGR_SIMD_AVX512, /* F, BW, DQ, VL, VBMI, VBMI2, BITALG, VPOPCNTDQ: Ice Lake, Zen 4 and later */
    PGR_SIMD_COUNT
} pgr_simd;

bool pgr_simd_supported(pgr_simd simd);
pgr_simd pgr_simd_best(void);
const char *pgr_simd_name(pgr_simd simd);

/* Zeroed memory on a 64-byte boundary, or NULL. Release it with pgr_free, which accepts NULL. */
void *pgr_allocate(size_t count, size_t size);
void pgr_free(void *memory);

#endif
