/* What the fuzz targets share. Buffers have exactly the size that a header promises to need, so
 * that ASan sees any step past them. */
#ifndef FUZZ_H
#define FUZZ_H

#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "core.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy that ends with a newline, and is `size` + 1 bytes long. */
static inline char *as_lines(const void *data, size_t size)
{
    char *text = malloc(size + 1);
    memcpy(text, data, size);
    text[size] = '\n';
    return text;
}

static inline int64_t count_of(char wanted, const char *text, int64_t size)
{
    int64_t count = 0;
    for (int64_t at = 0; at < size; at++) count += text[at] == wanted;
    return count;
}

static inline bool same_bytes(const void *a, const void *b, size_t size)
{
    return size == 0 || memcmp(a, b, size) == 0;
}

/* CPUID is too slow under a hypervisor to ask for each input. */
static inline bool can_run(pgr_simd simd)
{
    static unsigned supported;
    if (!supported)
        for (pgr_simd path = 0; path < PGR_SIMD_COUNT; path++)
            supported |= (unsigned)pgr_simd_supported(path) << path;
    return supported >> simd & 1;
}

#endif
