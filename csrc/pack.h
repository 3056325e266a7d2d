/* Bit matrices, and PLINK's files as bit planes.
 *
 * A bit matrix has one row of ceil(columns / 8) bytes after another. Column c is bit c % 8 of
 * byte c / 8, and a row's unused bits are zero. */
#ifndef PGR_PACK_H
#define PGR_PACK_H

#include "core.h"

/* Write the n_columns x n_rows transpose of `bits` to `transposed`. */
void pgr_transpose_bits(pgr_simd simd, const uint8_t *bits, int64_t n_rows, int64_t n_columns,
                        uint8_t *transposed);

/* Count the set bits of each row. */
void pgr_count_row_bits(pgr_simd simd, const uint8_t *bits, int64_t n_rows, int64_t row_bytes,
                        int64_t *counts);

/* Turn rows of a marker-major .bed into two planes each: the low and the high bit of 0 for
 * missing, or 1 + copies of the .bim's first allele. */
void pgr_bed_to_planes(pgr_simd simd, const uint8_t *bed, int64_t n_markers, int64_t n_samples,
                       uint8_t *planes);

/* Rewrite whole .bim lines as tab-separated CHROM POS ID REF ALT lines, skipping blank ones.
 * `sites` needs size + 1 bytes. `n_lines` counts the lines passed, so after PGR_ERR_INPUT it is
 * the zero-based number of the bad one. */
int pgr_bim_to_sites(const char *bim, int64_t size, char *sites, int64_t *sites_size,
                     int64_t *n_lines);

#endif
