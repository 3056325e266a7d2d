/* The state of a grove: the trees of one number, one for each row of labels, grown together.
 *
 * Slots. Each bootstrap draw gets a bit of its own, a slot, so a sample drawn twice has two and a
 * weighted class count is one popcount.
 *
 * Levels. All nodes at one depth try the same drawn markers. A sample meets one node per depth, so
 * its vote, and whether two samples share a leaf, are distributed exactly as if every node drew its
 * own. Drawing and gathering then cost once per depth, for all nodes and all rows, and nodes that
 * hold no wanted sample need not be grown.
 *
 * Lanes. A table of sets is stored [word][set], so a vector holds one word of several sets. */
#ifndef PGR_FOREST_GROVE_H
#define PGR_FOREST_GROVE_H

#include "forest.h"
#include "forest_node.h"

enum {
    MAX_LANES = 16,
    ABREAST = 2,       /* vectors of candidates that share one walk over a node's classes */
    FEW_CLASSES = 32,  /* as many as a word has bits */
    SORTED_AHEAD = 16, /* nodes sorted by class before any of them is searched */
    SEEN_BITS = 12,    /* log2 of the hash table that finds repeated candidates */
    RUN = 4            /* short lists are written at this fixed length, which saves a branch */
};

typedef struct {
    uint32_t *sets; /* [words][stride] */
    size_t count, stride;
} set_table;

/* In every set, copy the bit `from` of a word of samples to the bits `to` of a word of slots. */
typedef struct {
    const uint32_t *source;
    uint32_t from, to;
} bit_move;

/* A node of few words and few classes, sorted by class. */
typedef struct {
    uint32_t slots[FEW_WORDS][FEW_CLASSES];
    uint32_t high_size[FEW_CLASSES]; /* slot counts, shifted up 16 bits */
    uint32_t present;                /* a bit per class that has slots */
} small_node;

typedef struct {
    const pgr_forest_columns *columns;
    const pgr_forest_plan *plan;
    size_t words; /* per set, of samples or of slots */
    uint64_t random;

    uint32_t *slot_sample;     /* the sample in each slot */
    uint32_t *in_bag;          /* the samples with a slot */
    uint32_t *wanted_anywhere; /* the samples wanted by any row */
    uint32_t *live;            /* the slots held by any open node */

    /* A set per row and class. */
    set_table class_samples, class_slots, voted;

    /* A set per candidate, that is, per column of the level's markers. */
    set_table candidate_samples, candidate_slots;
    uint32_t *candidate_column;
    uint32_t tie_breaker;

    node_list fresh, open; /* just made; and found to need a split */
    uint32_t *leaves;      /* this tree's entry for sample 0, or NULL */
    uint32_t n_leaves;

    /* Scratch for drawing. */
    uint32_t *layout;           /* the training samples in the order of their slots */
    uint32_t *weights;          /* per sample; zero between uses */
    uint32_t *drawn, *is_drawn; /* a list of markers; and a bit per marker, zero between uses */
    uint32_t *seen;             /* a hash table of candidates */

    /* Scratch for one node. Class k's terms end at class_ends[k]. */
    term *unsorted, *terms;
    uint32_t *class_ends, *tied_classes;
    float *class_sizes;
} grove;

/* Room for whole groups of four vectors, and for ABREAST vectors past the last set. */
PGR_INLINE size_t stride_for(size_t count)
{
    return PGR_CEIL_DIV(count, 4 * MAX_LANES) * (4 * MAX_LANES) + ABREAST * MAX_LANES;
}

PGR_INLINE bool has_bit(const uint32_t *set, size_t i) { return set[i / 32] >> (i % 32) & 1; }

PGR_INLINE void set_bit(uint32_t *set, size_t i) { set[i / 32] |= (uint32_t)1 << (i % 32); }

/* The index, among the class sets, of the class that `row` gives to `slot`. */
PGR_INLINE size_t class_set(const grove *g, size_t row, size_t slot)
{
    const int32_t *labels = g->plan->labels + row * g->columns->n_samples;
    return row * g->plan->n_classes + (size_t)labels[g->slot_sample[slot]];
}

/* Start a tree's random stream, and fill the slots. */
void pgr_forest_draw_bootstrap(grove *g, size_t tree);

/* Draw the next level's tie-breaker and markers, and gather the markers' columns. */
void pgr_forest_draw_candidates(grove *g);

/* Drop candidates that cannot win: those that divide nothing, and repeats of earlier ones. */
void pgr_forest_drop_repeats(grove *g);

/* Make each row's root a fresh node. All slots must be live. */
void pgr_forest_plant(grove *g);

/* Let the pure fresh nodes vote, and open those of the rest that hold a wanted sample. */
void pgr_forest_settle(grove *g);

/* Make two fresh nodes of each open one that has a split. */
void pgr_forest_split(grove *g);

/* Let a node that no candidate divides vote for its largest class, or a random one of several. */
void pgr_forest_close_impure(grove *g, const uint32_t *node);

#endif
