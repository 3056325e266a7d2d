/* Splitting the open nodes once their candidates are chosen, and closing leaves. */
#include "forest_grove.h"

PGR_INLINE size_t first_slot(const uint32_t *slots, size_t words)
{
    size_t w = 0;
    if (words <= FEW_WORDS) {
        uint32_t before = 0; /* without a branch */
        for (size_t i = 0; i + 1 < words; i++) w += !(before |= slots[i]);
    } else {
        while (!slots[w]) w++;
    }
    return 32 * w + (size_t)pgr_lowest_bit(slots[w]);
}

static void number_leaf(grove *g, const uint32_t *samples)
{
    g->n_leaves++;
    for (size_t w = 0; w < g->words; w++)
        for (uint32_t rest = samples[w] & ~g->in_bag[w]; rest; rest &= rest - 1)
            g->leaves[(32 * w + (size_t)pgr_lowest_bit(rest)) * g->plan->n_trees] = g->n_leaves;
}

/* A pure node votes, and an impure one stays open if it holds a wanted sample. Neither test can be
 * predicted, so neither is a branch. */
PGR_INLINE bool vote_or_stay_open(grove *g, const uint32_t *node, size_t words)
{
    const uint32_t *slots = node + NODE_SLOTS, *samples = slots + words;
    const size_t set = class_set(g, node[NODE_ROW], first_slot(slots, words));
    const size_t stride = g->voted.stride;
    uint32_t others = 0, wanted = 0;
    for (size_t w = 0; w < words; w++) {
        others |= slots[w] & ~g->class_slots.sets[w * stride + set];
        wanted |= samples[w] & ~g->in_bag[w];
    }
    for (size_t w = 0; w < words; w++)
        g->voted.sets[w * stride + set] |= samples[w] & (0u - !others);
    if (g->leaves && !others) number_leaf(g, samples);
    return (others != 0) & (wanted != 0);
}

/* A node that no candidate divides votes for its largest class, or for a random one of several. */
static void close_impure(grove *g, const uint32_t *node)
{
    const uint32_t *slots = node + NODE_SLOTS, *samples = slots + g->words;
    const size_t n_classes = g->plan->n_classes, stride = g->voted.stride;
    const size_t first_set = node[NODE_ROW] * n_classes;
    uint32_t largest = 0, n_tied = 0;
    for (size_t k = 0; k < n_classes; k++) {
        const uint32_t *of_class = g->class_slots.sets + first_set + k;
        uint32_t size = 0;
        for (size_t w = 0; w < g->words; w++)
            size += (uint32_t)pgr_popcount(slots[w] & of_class[w * stride]);
        if (size > largest) n_tied = 0;
        largest = PGR_MAX(largest, size);
        if (size == largest) g->tied_classes[n_tied++] = (uint32_t)k;
    }
    size_t set = first_set + g->tied_classes[(uint64_t)g->tie_breaker * n_tied >> 32];
    for (size_t w = 0; w < g->words; w++) g->voted.sets[w * stride + set] |= samples[w];
    if (g->leaves) number_leaf(g, samples);
}

/* Whether any of `samples` is on different sides of two columns: [0] in the bag, [1] outside it. */
PGR_INLINE void find_between(const grove *g, const uint32_t *samples, size_t a, size_t b,
                             size_t words, uint32_t found[2])
{
    const uint32_t *bits = g->columns->bits;
    found[0] = found[1] = 0;
    for (size_t w = 0; w < words; w++) {
        uint32_t between = samples[w] & (bits[a * words + w] ^ bits[b * words + w]);
        found[0] |= between & g->in_bag[w];
        found[1] |= between & ~g->in_bag[w];
    }
}

/* A split lies midway between the values that the node's bootstrap has on either side, and a value
 * on the midpoint goes with the lower. `column` is the lowest that divides the bootstrap so. */
static size_t midway_column(const grove *g, const uint32_t *samples, size_t column)
{
    const pgr_forest_cut *cuts = g->columns->cuts;
    size_t last = column;
    for (uint32_t found[2]; cuts[last].further; last++) {
        find_between(g, samples, last, last + 1, g->words, found);
        if (found[0]) break;
    }
    const int32_t twice_midpoint = cuts[column].low + cuts[last].high;
    while (2 * cuts[column].high <= twice_midpoint) column++;
    return column;
}

/* The midpoint matters only if the bootstrap lacks the next value and a sample may lie between. */
PGR_INLINE size_t deciding_column(const grove *g, const uint32_t *samples, size_t column,
                                  size_t words)
{
    size_t further = (size_t)g->columns->cuts[column].further;
    uint32_t step[2];
    find_between(g, samples, column, column + (further != 0), words, step);
    bool may_matter = (step[0] == 0) & ((step[1] != 0) | (further > 1));
    return may_matter ? midway_column(g, samples, column) : column;
}

PGR_INLINE void split_sized(grove *g, size_t words)
{
    const uint32_t *node = g->open.nodes;
    uint32_t *child = g->fresh.nodes;
    for (size_t i = 0; i < g->open.count; i++, node += node_size(words)) {
        if (node[NODE_SPLIT] == NO_SPLIT) {
            close_impure(g, node);
            continue;
        }
        const uint32_t *slots = node + NODE_SLOTS, *samples = slots + words;
        const uint32_t *high_slots = g->candidate_slots.sets + node[NODE_SPLIT];
        size_t column = deciding_column(g, samples, g->candidate_column[node[NODE_SPLIT]], words);
        const uint32_t *high_samples = g->columns->bits + column * words;
        uint32_t *high = child, *low = child + node_size(words);
        high[NODE_ROW] = low[NODE_ROW] = node[NODE_ROW];
        for (size_t w = 0; w < words; w++) {
            uint32_t all_slots = slots[w], all_samples = samples[w];
            uint32_t up_slots = all_slots & high_slots[w * g->candidate_slots.stride];
            uint32_t up_samples = all_samples & high_samples[w];
            high[NODE_SLOTS + w] = up_slots;
            low[NODE_SLOTS + w] = all_slots ^ up_slots;
            high[NODE_SLOTS + words + w] = up_samples;
            low[NODE_SLOTS + words + w] = all_samples ^ up_samples;
        }
        child += 2 * node_size(words);
    }
    g->fresh.count = (size_t)(child - g->fresh.nodes) / node_size(words);
}

/* Replace each open node by two fresh ones, for which there must be room. */
void pgr_forest_split(grove *g) { WITH_KNOWN_SIZE(split_sized, g); }

PGR_INLINE void settle_sized(grove *g, size_t words)
{
    const uint32_t *node = g->fresh.nodes;
    uint32_t *kept = g->open.nodes;
    for (size_t i = 0; i < g->fresh.count; i++, node += node_size(words)) {
        memcpy(kept, node, node_size(words) * sizeof *node);
        kept += node_size(words) * vote_or_stay_open(g, node, words);
    }
    g->open.count = (size_t)(kept - g->open.nodes) / node_size(words);
    for (size_t w = 0; w < words; w++) {
        uint32_t live = 0;
        for (size_t i = 0; i < g->open.count; i++)
            live |= g->open.nodes[i * node_size(words) + NODE_SLOTS + w];
        g->live[w] = live;
    }
}

/* Close the fresh nodes that need no split and open the rest, for which there must be room. */
void pgr_forest_settle(grove *g) { WITH_KNOWN_SIZE(settle_sized, g); }

/* Make each row's root a fresh node. All slots must be live. */
void pgr_forest_plant(grove *g)
{
    const size_t words = g->words;
    uint32_t *root = g->fresh.nodes;
    g->fresh.count = g->plan->n_rows;
    for (size_t row = 0; row < g->fresh.count; row++, root += node_size(words)) {
        root[NODE_ROW] = (uint32_t)row;
        for (size_t w = 0; w < words; w++) {
            root[NODE_SLOTS + w] = g->live[w];
            root[NODE_SLOTS + words + w] = g->in_bag[w] | g->plan->wanted[row * words + w];
        }
    }
    memset(g->voted.sets, 0, words * g->voted.stride * sizeof *g->voted.sets);
}
