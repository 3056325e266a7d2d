/* pgrfast's kernels as a C11 library, with no dependency beyond the C library.
 *
 * - There is no global state, so any number of threads may call at once, each on its own objects.
 * - The caller owns inputs and outputs. An object made by pgr_X_new goes to pgr_X_free.
 * - A function that can fail returns a status (core.h), and none prints or exits.
 * - Results do not depend on the pgr_simd path; pass pgr_simd_best().
 *
 * Each header below documents its functions. The other headers are private. */
#ifndef PGRFAST_H
#define PGRFAST_H

#ifdef __cplusplus
extern "C" {
#endif

#include "core.h"         /* statuses and CPU dispatch */
#include "pack.h"         /* bit matrices and PLINK files */
#include "codes.h"        /* dosage and bytes to bit planes, and back */
#include "vcf.h"          /* VCF lines to bit planes */
#include "pairs.h"        /* pairwise counts, from which distances follow */
#include "neighbors.h"    /* nearest neighbours and votes */
#include "nj.h"           /* neighbour joining */
#include "subtree_vote.h" /* votes on a tree */
#include "forest.h"       /* random forests */
#include "bayes.h"        /* naive Bayes */
#include "dual.h"         /* support vector machines and logistic regression */

#ifdef __cplusplus
}
#endif

#endif
