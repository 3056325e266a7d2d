/* The input is read as a .bim, and as the rows of a .bed whose width is its first byte. */
#include "fuzz.h"
#include "pack.h"

static void check_bim(const char *bim, int64_t size)
{
    char *sites = malloc((size_t)size + 1);
    int64_t sites_size, n_lines;
    const int status = pgr_bim_to_sites(bim, size, sites, &sites_size, &n_lines);
    assert(status == PGR_OK || status == PGR_ERR_INPUT);
    assert(n_lines <= count_of('\n', bim, size) + !status);
    if (!status) assert(count_of('\t', sites, sites_size) == 4 * count_of('\n', sites, sites_size));
    free(sites);
}

static void check_bed(const uint8_t *data, int64_t size, int64_t n_samples)
{
    static const int code_of_pair[] = {3, 0, 2, 1};
    const int64_t row_bytes = (n_samples + 3) / 4, plane_bytes = (n_samples + 7) / 8;
    const int64_t n_markers = size / row_bytes;
    const uint8_t *bed = data + size % row_bytes; /* ends where the input does */
    uint8_t *planes = malloc((size_t)(2 * n_markers * plane_bytes));
    for (pgr_simd simd = 0; simd < PGR_SIMD_COUNT; simd++) {
        if (!can_run(simd)) continue;
        pgr_bed_to_planes(simd, bed, n_markers, n_samples, planes);
        for (int64_t marker = 0; marker < n_markers; marker++) {
            const uint8_t *low = planes + 2 * marker * plane_bytes, *high = low + plane_bytes;
            const uint8_t *pairs = bed + marker * row_bytes;
            for (int64_t s = 0; s < 8 * plane_bytes; s++) {
                const int code = (low[s / 8] >> s % 8 & 1) + 2 * (high[s / 8] >> s % 8 & 1);
                assert(code == (s < n_samples ? code_of_pair[pairs[s / 4] >> s % 4 * 2 & 3] : 0));
            }
        }
    }
    free(planes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) return -1;
    check_bim((const char *)data, (int64_t)size);
    check_bed(data, (int64_t)size, 1 + 3 * data[0]);
    return 0;
}
