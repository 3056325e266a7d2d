/* Filling missing calls from related samples, since a tree must send every sample one way. */
#include "forest.h"
#include "simd/platform.h"

typedef struct {
    const uint8_t *planes;
    uint8_t *filled;
    size_t n_planes, row_bytes;
} marker;

PGR_INLINE void borrow_call(marker m, size_t sample, const int32_t *donors, size_t n_donors)
{
    unsigned called = 0;
    for (size_t i = 0; i < n_donors && donors[i] >= 0 && !called; i++) {
        const size_t donor = (size_t)donors[i];
        for (size_t p = 0; p < m.n_planes; p++) {
            unsigned bit = m.planes[p * m.row_bytes + donor / 8] >> donor % 8 & 1;
            m.filled[p * m.row_bytes + sample / 8] |= (uint8_t)(bit << sample % 8);
            called |= bit;
        }
    }
}

/* The samples from `first` on that have no call, up to 64 of them. */
PGR_INLINE uint64_t missing_from(marker m, size_t first, size_t n_samples)
{
    const size_t count = PGR_MIN(n_samples - first, 64);
    uint64_t missing = UINT64_MAX >> (64 - count);
    for (size_t p = 0; p < m.n_planes; p++) {
        const uint8_t *bytes = m.planes + p * m.row_bytes + first / 8;
        uint64_t bits = 0;
        if (count == 64)
            bits = pgr_load_word(bytes);
        else
            memcpy(&bits, bytes, PGR_CEIL_DIV(count, 8));
        missing &= ~bits;
    }
    return missing;
}

void pgr_forest_borrow_calls(const uint8_t *planes, const int64_t *first_plane, size_t n_markers,
                             size_t n_samples, const int32_t *donors, size_t n_donors,
                             uint8_t *filled)
{
    const size_t row_bytes = PGR_CEIL_DIV(n_samples, 8);
    for (size_t i = 0; i < n_markers; i++) {
        const size_t offset = (size_t)first_plane[i] * row_bytes;
        const size_t n_planes = (size_t)(first_plane[i + 1] - first_plane[i]);
        const marker m = {planes + offset, filled + offset, n_planes, row_bytes};
        for (size_t first = 0; first < n_samples; first += 64) {
            for (uint64_t rest = missing_from(m, first, n_samples); rest; rest &= rest - 1) {
                const size_t sample = first + (size_t)pgr_lowest_bit(rest);
                borrow_call(m, sample, donors + sample * n_donors, n_donors);
            }
        }
    }
}
