/* Closing nodes: a leaf gives its class to the samples that reached it. */
#include "forest_grove.h"

static void number_leaf(grove *g, const uint32_t *samples)
{
    g->n_leaves++;
    for (size_t i = 0; i < term_count(samples, g->words); i++) {
        const term t = term_at(samples, i, g->words);
        uint32_t *leaves = g->leaves + 32 * t.word * g->plan->n_trees;
        for (uint32_t rest = t.bits & ~g->in_bag[t.word]; rest; rest &= rest - 1)
            leaves[(size_t)pgr_lowest_bit(rest) * g->plan->n_trees] = g->n_leaves;
    }
}

/* Purity cannot be predicted, so it comes as a value to mask with, not as a branch. */
PGR_INLINE void vote_if(grove *g, bool is_leaf, const uint32_t *samples, size_t set, size_t words)
{
    const size_t n_terms = term_count(samples, words);
    for (size_t i = 0; i < n_terms; i++) {
        const term t = term_at(samples, i, words);
        g->voted.sets[t.word * g->voted.stride + set] |= t.bits & (0u - is_leaf);
    }
    if (g->leaves && is_leaf) number_leaf(g, samples);
}

/* Whether a node's set has a member outside another set, whose words are `stride` apart. */
PGR_INLINE bool exceeds(const uint32_t *set, const uint32_t *other, size_t stride, size_t words)
{
    uint32_t outside = 0;
    for (size_t i = 0; i < term_count(set, words); i++) {
        const term t = term_at(set, i, words);
        outside |= t.bits & ~other[t.word * stride];
    }
    return outside != 0;
}

PGR_INLINE void mark_live(grove *g, size_t words)
{
    uint32_t few[FEW_WORDS], *live = words <= FEW_WORDS ? few : g->live; /* `few` is in registers */
    const uint32_t *node = g->open.start;
    memset(live, 0, words * sizeof *live);
    for (size_t n = 0; n < g->open.count; n++, node += node_size(node, words)) {
        for (size_t i = 0; i < term_count(node + NODE_SLOTS, words); i++) {
            const term t = term_at(node + NODE_SLOTS, i, words);
            live[t.word] |= t.bits;
        }
    }
    if (words <= FEW_WORDS) memcpy(g->live, few, words * sizeof *few);
}

PGR_INLINE void settle_sized(grove *g, size_t words)
{
    const uint32_t *node = g->fresh.start;
    uint32_t *out = g->open.start;
    size_t count = 0;
    for (size_t i = 0; i < g->fresh.count; i++) {
        const uint32_t *slots = node + NODE_SLOTS, *samples = samples_of(node, words);
        const size_t size = node_size(node, words);
        const size_t set = class_set(g, node[NODE_ROW], first_member(slots, words));
        const bool impure = exceeds(slots, g->class_slots.sets + set, g->class_slots.stride, words);
        const bool stays_open = impure & exceeds(samples, g->in_bag, 1, words);
        vote_if(g, !impure, samples, set, words);
        memcpy(out, node, size * sizeof *node);
        out += size * stays_open;
        count += stays_open;
        node += size;
    }
    g->open.count = count;
    g->open.size = (size_t)(out - g->open.start);
    mark_live(g, words);
}

void pgr_forest_settle(grove *g) { WITH_KNOWN_SIZE(settle_sized, g); }

void pgr_forest_close_impure(grove *g, const uint32_t *node)
{
    const size_t words = g->words, first_set = node[NODE_ROW] * g->plan->n_classes;
    uint32_t largest = 0, n_tied = 0;
    for (size_t k = 0; k < g->plan->n_classes; k++) {
        const uint32_t *of_class = g->class_slots.sets + first_set + k;
        uint32_t size = 0;
        for (size_t i = 0; i < term_count(node + NODE_SLOTS, words); i++) {
            const term t = term_at(node + NODE_SLOTS, i, words);
            size += (uint32_t)pgr_popcount(t.bits & of_class[t.word * g->class_slots.stride]);
        }
        if (size > largest) n_tied = 0;
        largest = PGR_MAX(largest, size);
        if (size == largest) g->tied_classes[n_tied++] = (uint32_t)k;
    }
    const size_t winner = g->tied_classes[(uint64_t)g->tie_breaker * n_tied >> 32];
    vote_if(g, true, samples_of(node, words), first_set + winner, words);
}
