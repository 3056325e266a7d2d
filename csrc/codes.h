/* Between a byte per call and bit planes, and from dosage to those bytes.
 *
 * Row r has the planes first_plane[r] to first_plane[r + 1], low bit first, each a row of a bit
 * matrix (pack.h). The bytes stand for bits `low_bit` to `low_bit` + 7 of the codes, so codes of 16
 * bits take two calls. */
#ifndef PGR_CODES_H
#define PGR_CODES_H

#include "core.h"

enum { PGR_NO_DOSAGE = 255 };

typedef enum { PGR_INT8, PGR_INT64, PGR_FLOAT32, PGR_FLOAT64 } pgr_number;

void pgr_pack_codes(pgr_simd simd, const uint8_t *codes, int64_t n_rows, int64_t n_columns,
                    const int64_t *first_plane, int low_bit, uint8_t *planes);

void pgr_unpack_codes(pgr_simd simd, const uint8_t *planes, int64_t n_rows, int64_t n_columns,
                      const int64_t *first_plane, int low_bit, uint8_t *codes);

/* Write each dosage plus one, or 0 for NaN or a negative number. Returns the largest dosage, which
 * is PGR_NO_DOSAGE if any is that large or no whole number. */
int pgr_dosage_to_codes(pgr_simd simd, const void *dosage, pgr_number type, int64_t count,
                        uint8_t *codes);

#endif
