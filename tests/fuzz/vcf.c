/* Every SIMD path must agree, and a line must read the same alone as after others, although it
 * then takes another route through the parser.
 *
 * The first byte picks the depth options. The second says how often each line's cells are
 * repeated, which lets short inputs fill whole vectors. */
#include "vcf.h"

#include "fuzz.h"

static const char HEADER[] = "#CHROM\tPOS";

static char *widened(const char *text, size_t size, int repeats, int64_t *wide_size)
{
    char *wide = malloc((size + 1) * (size_t)(repeats + 1)), *out = wide;
    for (const char *line = text, *end; line < text + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(text + size - line));
        const char *cells = line;
        for (int tabs = 0; cells < end && (tabs += *cells == '\t') < 9;) cells++;
        for (int k = 0; k <= repeats; k++) {
            const char *from = k ? cells : line;
            memcpy(out, from, (size_t)(end - from));
            out += end - from;
        }
        *out++ = '\n';
    }
    *wide_size = out - wide;
    return realloc(wide, (size_t)*wide_size);
}

static bool same_buffer(pgr_buffer a, pgr_buffer b)
{
    return a.size == b.size && same_bytes(a.data, b.data, a.size);
}

/* Each call is a code of its marker's coding, and each marker has its planes and its site. */
static void check_shape(const pgr_vcf_markers *markers, int64_t n_samples)
{
    const uint32_t *ids = markers->coding_ids.data, *starts = markers->codings.starts.data;
    const uint8_t *planes = markers->planes.data;
    const int64_t n_markers = (int64_t)(markers->coding_ids.size / sizeof *ids);
    const int64_t plane_bytes = (n_samples + 7) / 8;
    int64_t first = 0;
    for (int64_t marker = 0; marker < n_markers; marker++) {
        assert(ids[marker] < markers->codings.count);
        const uint32_t n_genotypes = starts[ids[marker] + 1] - starts[ids[marker]];
        const int n_planes = 32 - __builtin_clz(n_genotypes);
        assert((size_t)(first + n_planes * plane_bytes) <= markers->planes.size);
        for (int64_t sample = 0; sample < 8 * plane_bytes; sample++) {
            uint32_t code = 0;
            for (int bit = 0; bit < n_planes; bit++)
                code |= (planes[first + bit * plane_bytes + sample / 8] >> sample % 8 & 1u) << bit;
            assert(code <= (sample < n_samples ? n_genotypes : 0));
        }
        first += n_planes * plane_bytes;
    }
    assert((size_t)first == markers->planes.size);
    assert(count_of('\n', markers->sites.data, (int64_t)markers->sites.size) == n_markers);
    assert(count_of('\t', markers->sites.data, (int64_t)markers->sites.size) == 4 * n_markers);
}

static void check_line_by_line(const char *text, int64_t size, const pgr_vcf_options *options,
                               const pgr_vcf_markers *whole, int whole_status)
{
    size_t n_bytes = 0;
    int64_t n_half_calls = 0;
    int status = PGR_OK;
    for (const char *line = text, *end; !status && line < text + size; line = end + 1) {
        end = memchr(line, '\n', (size_t)(text + size - line));
        pgr_vcf_markers alone;
        status = pgr_vcf_parse(PGR_SIMD_PORTABLE, line, end + 1 - line, options, &alone);
        if (status) {
            assert(whole->fault.line_start == line - text);
            assert(whole->fault.cause == alone.fault.cause);
            assert(whole->fault.sample == alone.fault.sample);
        } else {
            const char *planes = whole->planes.data;
            assert(n_bytes + alone.planes.size <= whole->planes.size);
            assert(same_bytes(planes + n_bytes, alone.planes.data, alone.planes.size));
            n_bytes += alone.planes.size;
            n_half_calls += alone.n_half_calls;
        }
        pgr_vcf_release(&alone);
    }
    assert(status == whole_status);
    assert(status || n_half_calls == whole->n_half_calls);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2) return -1;
    char *narrow = as_lines(data + 2, size - 2);
    int64_t n_bytes;
    char *text = widened(narrow, size - 1, data[1] % 48, &n_bytes);
    const int64_t n_tabs = count_of('\t', text, (char *)memchr(text, '\n', (size_t)n_bytes) - text);
    const int64_t n_samples = n_tabs > 8 ? n_tabs - 8 : 1;
    int64_t *reads = data[0] & 1 ? calloc((size_t)n_samples, sizeof *reads) : NULL;
    const pgr_vcf_options options = {n_samples, HEADER, sizeof HEADER - 1, data[0] & 6, reads};

    pgr_vcf_markers expected, markers;
    const int status = pgr_vcf_parse(PGR_SIMD_PORTABLE, text, n_bytes, &options, &expected);
    assert(status == PGR_OK || (status == PGR_ERR_INPUT && expected.fault.sample < n_samples));
    if (!status) check_shape(&expected, n_samples);
    check_line_by_line(text, n_bytes, &options, &expected, status);
    for (pgr_simd simd = PGR_SIMD_PORTABLE + 1; simd < PGR_SIMD_COUNT; simd++) {
        if (!can_run(simd)) continue;
        assert(pgr_vcf_parse(simd, text, n_bytes, &options, &markers) == status);
        assert(markers.n_lines == expected.n_lines);
        assert(markers.n_half_calls == expected.n_half_calls);
        assert(markers.n_shallow_calls == expected.n_shallow_calls);
        assert(same_buffer(markers.planes, expected.planes));
        assert(same_buffer(markers.coding_ids, expected.coding_ids));
        pgr_vcf_release(&markers);
    }
    pgr_vcf_release(&expected);
    free(reads);
    free(text);
    free(narrow);
    return 0;
}
