#include "codes.h"

#define PGR_BODY "codes_body.h"
#include "simd/each_path.h"

static int planes_in_byte(const int64_t *first_plane, int64_t row, int low_bit)
{
    return (int)PGR_MIN(8, first_plane[row + 1] - first_plane[row] - low_bit);
}

void pgr_pack_codes(pgr_simd simd, const uint8_t *codes, int64_t n_rows, int64_t n_columns,
                    const int64_t *first_plane, int low_bit, uint8_t *planes)
{
    const int64_t plane_bytes = PGR_CEIL_DIV(n_columns, 8);
    for (int64_t row = 0; row < n_rows; row++)
        for (int bit = 0; bit < planes_in_byte(first_plane, row, low_bit); bit++)
            PGR_DISPATCH(simd, gather_bit)(codes + row * n_columns, n_columns, bit,
                                           planes + (first_plane[row] + low_bit + bit) * plane_bytes);
}

void pgr_unpack_codes(pgr_simd simd, const uint8_t *planes, int64_t n_rows, int64_t n_columns,
                      const int64_t *first_plane, int low_bit, uint8_t *codes)
{
    const int64_t plane_bytes = PGR_CEIL_DIV(n_columns, 8);
    for (int64_t row = 0; row < n_rows; row++, codes += n_columns) {
        memset(codes, 0, (size_t)n_columns);
        for (int bit = 0; bit < planes_in_byte(first_plane, row, low_bit); bit++)
            PGR_DISPATCH(simd, spread_bit)(planes + (first_plane[row] + low_bit + bit) * plane_bytes,
                                           n_columns, bit, codes);
    }
}

int pgr_dosage_to_codes(pgr_simd simd, const void *dosage, pgr_number type, int64_t count,
                        uint8_t *codes)
{
    switch (type) {
    case PGR_INT8: return PGR_DISPATCH(simd, int8_to_codes)(dosage, count, codes);
    case PGR_INT64: return PGR_DISPATCH(simd, int64_to_codes)(dosage, count, codes);
    case PGR_FLOAT32: return PGR_DISPATCH(simd, float_to_codes)(dosage, count, codes);
    default: return PGR_DISPATCH(simd, double_to_codes)(dosage, count, codes);
    }
}
